#include "format/metrics_note.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

namespace tracefold {

std::string note_on(const Metrics& metrics, std::size_t most_letters) {
  Metrics kept = metrics.without_series();
  const auto is_too_long = [&] { return 2 * pack(kept).size() > most_letters; };
  if (is_too_long()) kept.preemptions.clear();
  if (is_too_long()) kept.nodes.clear();
  if (is_too_long()) kept.gauges.clear();
  return is_too_long() ? "" : fmt::format("{:02x}", fmt::join(pack(kept), ""));
}

void read_metrics_note(std::string_view note, Definitions& definitions) {
  if (note.empty()) return;
  try {
    Bytes bytes;
    for (; !note.empty(); note.remove_prefix(2)) {
      const std::span digits{note.substr(0, 2)};
      const char* const end = digits.data() + digits.size();
      if (digits.size() < 2 || std::from_chars(digits.data(), end, bytes.emplace_back(), 16).ptr != end)
        throw Error{"it is not hexadecimal"};
    }
    definitions.metrics = unpack_metrics(bytes, definitions.processes.size()).without_series();
  } catch (const Error& error) {
    definitions.run.warnings.push_back(
        std::string{"the note on units, gauges and interrupts does not fit this file, and is ignored: "} +
        error.what());
  }
}

}  // namespace tracefold
