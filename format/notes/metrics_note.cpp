#include "format/notes/metrics_note.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/support/numbers.hpp"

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
      const auto byte = whole_number_in<std::uint8_t>(note.substr(0, 2), 16);
      if (note.size() < 2 || !byte) throw Error{"it is not hexadecimal"};
      bytes.push_back(*byte);
    }
    definitions.metrics = unpack_metrics(bytes, definitions.processes.size()).without_series();
  } catch (const Error& error) {
    definitions.run.warnings.push_back(
        std::string{"the note on units, gauges and interrupts does not fit this file, and is ignored: "} +
        error.what());
  }
}

}  // namespace tracefold
