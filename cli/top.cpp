#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <iostream>
#include <thread>

#include "analysis/top/standing.hpp"
#include "cli/command.hpp"
#include "cli/option_values.hpp"
#include "model/support/error.hpp"
#include "model/support/text.hpp"
#include "runtime/recovery/recovery.hpp"

namespace tracefold::cli {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::size_t kDefaultTopRows = 15;
/// Reading takes at most a fifth of the time, however large the journal is.
constexpr int kRestPerReading = 4;

Seconds interval_in(const Arguments& arguments) {
  if (!arguments.has("--interval")) return Seconds{2};
  const double seconds = number_before("", arguments.text("--interval")).value_or(0);
  if (seconds < 0.1 || seconds > 86400) refuse_value(arguments, "--interval", "seconds, from 0.1 to 86400");
  return Seconds{seconds};
}

top::Snapshot read_snapshot(const std::filesystem::path& run) {
  const std::optional<std::filesystem::path> unfinished = unfinished_directory(run);
  if (!unfinished) return top::Snapshot::of_finished(report_on(run));
  top::Snapshot snapshot;
  const bool is_running =
      journal::read_profiles(*unfinished, std::bind_front(&top::Snapshot::add, &snapshot));
  snapshot.state = is_running ? top::JobState::Running : top::JobState::Stopped;
  // The first says only that the job is running, or is not.
  std::vector<std::string>& warnings = snapshot.definitions.run.warnings;
  std::erase_if(warnings, [](const std::string& text) { return text.starts_with(journal::kStillRunning); });
  return snapshot;
}

/// A job that is making its journal, or replacing it by its results, has neither for a moment.
top::Snapshot read_patiently(const std::filesystem::path& run) {
  constexpr int kTries = 20;
  for (int tries = 1;; ++tries) {
    const auto has_journal = [&run] {
      std::error_code ignored;
      return std::filesystem::exists(run / kJournalName, ignored);
    };
    const bool had_journal = has_journal();
    try {
      top::Snapshot snapshot = read_snapshot(run);
      if (!had_journal || snapshot.state == top::JobState::Finished || unfinished_directory(run))
        return snapshot;
    } catch (const std::runtime_error&) {
      if (tries >= kTries || !(had_journal || has_journal())) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  }
}

std::size_t rows_to_show(const Arguments& arguments, const top::Standing& standing, bool fills_screen) {
  if (const std::optional<std::size_t> rows = rows_in(arguments)) return *rows;
  winsize screen{};
  if (!fills_screen || ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) != 0 || screen.ws_row == 0)
    return kDefaultTopRows;
  const std::size_t other_lines = 7 + 2 * standing.definitions->run.warnings.size();
  return std::max<std::size_t>(screen.ws_row, other_lines + 1) - other_lines;
}

int show_top(const Arguments& arguments) {
  const bool as_json = arguments.has("--json");
  const bool fills_screen = isatty(STDOUT_FILENO) != 0 && !as_json && !arguments.has("--count");
  const Seconds interval = interval_in(arguments);
  const std::size_t count = arguments.count("--count").value_or(fills_screen ? 0 : 1);
  // The job comes first, if they share a node. Nothing depends on this having worked.
  [[maybe_unused]] const int niceness = nice(10);
  top::Watch watch;
  for (std::size_t frame = 1;; ++frame) {
    const auto start = std::chrono::steady_clock::now();
    const top::Standing standing = watch.update(read_patiently(arguments.text("DIR")));
    const Seconds reading = std::chrono::steady_clock::now() - start;
    const bool is_last = frame == count || standing.state != top::JobState::Running;
    const std::size_t rows = rows_to_show(arguments, standing, fills_screen);
    if (!as_json) {
      std::cout << (frame == 1 && (is_last || !fills_screen) ? "" : fills_screen ? "\033[H\033[2J" : "\n");
      top::write_text(std::cout, standing, rows);
    } else if (is_last) {
      top::write_json(std::cout, standing, rows);
    }
    if (!std::cout.flush() || is_last) return 0;
    std::this_thread::sleep_for(std::max(interval - reading, kRestPerReading * reading));
  }
}

}  // namespace

Command top_command() {
  return {
      "top",
      "Show a running job's hottest regions and its imbalance",
      "It only reads the job's journal. The first view covers the run so far, and each later one the time "
      "since the view before. On a terminal it goes on until the job ends; elsewhere it prints one view.",
      {{"DIR", "", "The experiment directory"},
       {"--interval", "SECONDS", "The time between views (default 2)"},
       {"--count", "N", "Print N views one below the other, or with 0 until the job ends"},
       {"--top", "N", "Show N regions, or all for 0 (default 15, or what fits the terminal)"},
       {"--json", "", "Print only the last view, as one JSON object"}},
      show_top};
}

}  // namespace tracefold::cli
