#include "replay/gap_reader.hpp"

#include <algorithm>

namespace tracefold::replay {
namespace {

constexpr double kPicosecond = 1e-3;
constexpr double kLongestWait = 10;

Nanoseconds end_of_init(const tfold::Reader& file, std::uint32_t location) {
  const std::vector<Location>& locations = file.definitions().locations;
  while (locations[location].thread != 0) --location;
  return CallReader{file, location, Expander::Times::Means, 0}.time();
}

}  // namespace

GapReader::GapReader(const tfold::Reader& file, std::uint32_t location, const Options& options, double factor)
    : calls_{file, location,
             options.draws == Draws::Independent ? Expander::Times::Scattered : Expander::Times::Means,
             options.seed},
      factor_{factor},
      event_cost_{kPicosecond * static_cast<double>(file.definitions().run.hook_costs.event)},
      call_cost_{kPicosecond * static_cast<double>(file.definitions().run.hook_costs.mpi_call)} {
  const Location& recorded = file.definitions().locations[location];
  // Histograms include the pauses, which come after every so many events.
  if (!file.has_timestamps())
    pause_per_event_ = static_cast<double>(recorded.paused) / static_cast<double>(recorded.events);
  if (recorded.thread != 0) late_by_ = static_cast<std::int64_t>(calls_.time() - end_of_init(file, location));
}

bool GapReader::read(Gap& gap, std::uint64_t most_events) {
  const CallReader::Progress progress = calls_.read(gap.call, most_events);
  if (progress == CallReader::Progress::Unfinished) return false;
  const RecordedCall& call = gap.call;
  gap.is_end = progress == CallReader::Progress::End;

  const auto repeats = static_cast<double>(call.repeats);
  const auto events = static_cast<double>(call.events_before);
  const auto operations =
      static_cast<double>(std::exchange(operations_before_, call.operations.size() + call.arguments.size()));
  const double time =
      static_cast<double>(call.compute_before) + static_cast<double>(std::exchange(late_by_, 0));
  const double unpaused = std::max(0.0, time - pause_per_event_ * (2 * repeats + events + operations));
  gap.measured = factor_ * unpaused;
  gap.hooks = std::min(factor_, 1.0) * std::min(unpaused, call_cost_ * repeats + event_cost_ * events);

  gap.is_repeat = gap.is_spin = gap.is_waiting = false;
  gap.ends_round.reset();
  if (gap.is_end || call.is_nested) return true;
  RoundCutter::Call summary{call.site};
  if (!call.arguments.empty()) summary.add(EventKind::Argument);
  for (const RecordedCall::Operation& operation : call.operations) summary.add(operation.kind);
  gap.is_repeat = cutter_.is_repeat(summary);
  gap.is_spin = gap.is_repeat && unpaused < repeats * RoundCutter::kSpinGap;
  spin_allowed_ += gap.is_spin ? -time - static_cast<double>(call.duration) : kLongestWait * unpaused;
  gap.is_waiting = gap.is_spin && spin_allowed_ > 0;
  gap.ends_round = cutter_.add(summary);
  if (gap.ends_round) spin_allowed_ = 0;
  return true;
}

}  // namespace tracefold::replay
