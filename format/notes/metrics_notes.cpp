#include <fmt/format.h>
#include <fmt/ranges.h>

#include "format/notes/notes.hpp"
#include "model/support/numbers.hpp"

namespace tracefold {
namespace {

constexpr const char* kMetricsNote = "Metrics";

}  // namespace

Notes notes_on(const Metrics& metrics, std::size_t most_letters) {
  Metrics kept = metrics.without_series();
  const auto is_too_long = [&] { return 2 * pack(kept).size() > most_letters; };
  if (is_too_long()) kept.preemptions.clear();
  if (is_too_long()) kept.nodes.clear();
  if (is_too_long()) kept.gauges.clear();
  const Bytes bytes = is_too_long() ? Bytes{} : pack(kept);
  if (bytes.empty()) return {};
  return {{kMetricsNote, fmt::format("{:02x}", fmt::join(bytes, ""))}};
}

void read_metrics_notes(const NoteLookup& note, Definitions& definitions) {
  const std::string text = note(kMetricsNote);
  if (text.empty()) return;
  try {
    Bytes bytes;
    for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(2)) {
      const auto byte = whole_number_in<std::uint8_t>(rest.substr(0, 2), 16);
      if (rest.size() < 2 || !byte) throw Error{"it is not hexadecimal"};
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
