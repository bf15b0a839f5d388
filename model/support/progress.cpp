#include "model/support/progress.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>

namespace tracefold {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr std::uint64_t kUnitsPerLook = 1024;
constexpr std::string_view kEraseLine = "\r\x1b[K";

constinit std::optional<Clock::time_point> next_drawing;  // Nothing while progress is hidden.
constinit bool is_in_step = false;
volatile std::sig_atomic_t is_interrupted = 0;

void draw(std::string_view text) {
  const std::string line = std::string{kEraseLine}.append(text);
  [[maybe_unused]] const auto written = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace

void Progress::show_on_terminal() {
  if (isatty(STDERR_FILENO) != 0) next_drawing = Clock::now() + milliseconds{500};
}

void Progress::hide() { next_drawing.reset(); }

void Progress::interrupt() { is_interrupted = 1; }

Progress::Progress(std::string_view doing, std::uint64_t total)
    : doing_{doing}, total_{total}, is_outermost_{next_drawing && !is_in_step} {
  if (is_outermost_) is_in_step = true;
}

Progress::~Progress() {
  if (is_outermost_) is_in_step = false;
  if (is_drawn_) draw("");
}

void Progress::look_up() {
  if (is_interrupted != 0) throw Error{"interrupted"};
  next_look_ = done_ + kUnitsPerLook;
  if (!is_outermost_ || !next_drawing || Clock::now() < *next_drawing) return;
  next_drawing = Clock::now() + milliseconds{100};
  is_drawn_ = true;
  const double share = static_cast<double>(done_) / static_cast<double>(std::max<std::uint64_t>(total_, 1));
  draw("tracefold: " + std::string{doing_} + " " +
       (done_ <= total_ ? std::to_string(static_cast<int>(100 * share)) + "%" : std::to_string(done_)));
}

}  // namespace tracefold
