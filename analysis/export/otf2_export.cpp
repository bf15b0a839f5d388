#include "analysis/export/otf2_export.hpp"

#include <fmt/format.h>

#include "analysis/export/metrics_excerpt.hpp"
#include "analysis/export/retelling.hpp"
#include "analysis/files/headroom.hpp"
#include "analysis/text/units.hpp"
#include "format/otf2/writer.hpp"

namespace tracefold {
namespace {

namespace fs = std::filesystem;

/// A time that is kept to within a bound may lie past the end of its location.
class EndClamp final : public EventSink {
 public:
  EndClamp(const Location& location, EventSink& sink)
      : end_{location.begin + location.duration}, sink_{sink} {}

  void consume(std::span<const Event> events) override {
    if (events.empty() || events.back().time <= end_) return sink_.consume(events);
    for (Event event : events) {
      if (event.time > end_) event.pause = 0;
      event.time = std::min(event.time, end_);
      sink_.consume({&event, 1});
    }
  }

 private:
  Nanoseconds end_;
  EventSink& sink_;
};

void export_as_recorded(EventSource& source, const fs::path& directory) {
  const Definitions& definitions = source.definitions();
  Progress progress{"exporting", definitions.event_count() * otf2::passes_over(definitions)};
  SoloTeam team;
  otf2::write(directory, team, definitions, [&](std::uint32_t location, EventSink& sink) {
    EndClamp clamp{definitions.locations[location], sink};
    ProgressSink counted{progress, clamp};
    source.read(location, counted);
  });
}

/// A send that was cancelled, or whose receive is missing, counts among those that were jumped over, and
/// would put its lane out of line for good.
bool can_jump(const OpenTrace& trace) {
  const Definitions& definitions = trace.events->definitions();
  if (trace.file.kind != FileKind::Folded || definitions.run.lacks_messages) return false;
  if (definitions.origin) return !definitions.origin->has_cancellations;
  return std::ranges::none_of(definitions.regions,
                              [](const Region& region) { return region.name == "MPI_Cancel"; });
}

Nanoseconds time_of_events(const Definitions& definitions, std::uint64_t events) {
  const std::uint64_t most = std::ranges::max(definitions.locations, {}, &Location::events).events;
  const Nanoseconds length = definitions.global_end() - definitions.global_begin();
  return Pace::scaled(length, std::min(1.0, static_cast<double>(events) / static_cast<double>(most + 1)));
}

/// The passages that end before the selection does.
struct Shortfall {
  bool of_time = false;
  bool of_events = false;
};

Shortfall shortfall_of(const Outline& outline, const Walk& walk, const Selection& selection) {
  Shortfall shortfall;
  for (std::size_t index = 0; index < walk.ends.size(); ++index) {
    const Outline::Passage& passage = outline.passages[index];
    if (!passage.ends_early || walk.ends[index] > selection.to) continue;
    (passage.ends_by_count ? shortfall.of_events : shortfall.of_time) = true;
  }
  return shortfall;
}

/// Widens each margin while it proves too narrow, though never to the whole of a long run. Moving ranks back
/// takes many jumps, so that too is only done once it proves necessary.
std::pair<Outline, Walk> plan(const OpenTrace& trace, const Selection& selection, const fs::path& scratch,
                              std::uint64_t margin_events) {
  constexpr std::uint64_t kWidening = 8;
  const std::uint64_t widest = margin_events * kWidening * kWidening * kWidening;
  const Definitions& definitions = trace.events->definitions();
  const Nanoseconds begin = definitions.global_begin();
  bool jumps = can_jump(trace);
  Reach reach;
  if (!trace.events->has_timestamps() && selection.to != UINT64_MAX) reach.most_events = 4 * margin_events;
  for (std::uint64_t events_before = margin_events, events_after = margin_events;;) {
    const Nanoseconds before = time_of_events(definitions, events_before);
    reach.jump_to = jumps && selection.from > begin + before ? selection.from - before : 0;
    reach.stop_at =
        selection.to + std::min(time_of_events(definitions, events_after), UINT64_MAX - selection.to);
    Outline outline = outline_of(trace, selection, reach, scratch);
    if (!outline.is_countable) {
      jumps = false;
      continue;
    }
    Walk walk =
        (trace.events->has_timestamps() ? walk_recorded : walk_synthesized)(outline, definitions, selection);
    const bool is_ahead = walk.pace && walk.verdicts.premature > 0;
    const Shortfall shortfall = shortfall_of(outline, walk, selection);
    if (shortfall.of_events) {
      reach.most_events *= 4;
      continue;
    }
    if (is_ahead && !reach.moves_back) {
      reach.moves_back = true;
      continue;
    }
    const bool starts_earlier = (is_ahead || walk.verdicts.jumped_too_far) && events_before < widest;
    const bool stops_later = shortfall.of_time && events_after < widest;
    if (!starts_earlier && !stops_later) return {std::move(outline), std::move(walk)};
    if (starts_earlier) events_before *= kWidening;
    if (stops_later) events_after *= kWidening;
  }
}

/// With all times on rank 0's clock. `events` is what has to be read, and not what is written.
Definitions definitions_of_export(Definitions definitions, const Selection& selection, Outline& outline,
                                  const Walk& walk) {
  definitions.metrics = metrics_within(definitions, selection);
  const Nanoseconds old_start =
      definitions.processes.front().global_time(definitions.locations.front().begin);
  const Nanoseconds earliest = std::max(selection.from, definitions.global_begin());
  for (std::size_t index = 0; index < definitions.locations.size(); ++index) {
    Location& location = definitions.locations[index];
    const Outline::Passage& passage = outline.passages[index];
    location = {.rank = location.rank, .thread = location.thread, .begin = earliest};
    if (passage.milestones.first == passage.milestones.end) continue;
    Milestone first;
    Milestone last;
    outline.milestones.load(passage.milestones.first, {&first, 1});
    outline.milestones.load(passage.milestones.end - 1, {&last, 1});
    location.events = last.event + 1;
    if (!passage.starts_late) location.begin = std::clamp(first.time, earliest, selection.to);
    location.duration =
        (passage.ends_early ? selection.to : std::clamp(last.time, location.begin, selection.to)) -
        location.begin;
  }
  for (Process& process : definitions.processes) process.first_offset = process.last_offset = {};
  if (definitions.run.started_at != 0)
    definitions.run.started_at += definitions.locations.front().begin - old_start;
  if (walk.pace) definitions.counters.clear();
  if (definitions.origin) definitions.origin->forget_ticks();
  return definitions;
}

std::string synthesis_warning(const Definitions& source, const Walk& walk) {
  std::string text = fmt::format("{} from histograms: their order is causal, but they were not measured",
                                 kSynthesizedWarning);
  if (walk.pace->working < 0.995)
    text += fmt::format("; to fit the recorded duration, the time outside MPI is shortened by {:.0f}%",
                        100 * (1 - walk.pace->working));
  if (walk.overrun > 0.05) text += fmt::format("; the run comes out {:.0f}% too long", 100 * walk.overrun);
  if (const std::uint64_t acausal = walk.forced + walk.verdicts.premature; acausal > 0)
    text +=
        fmt::format("; {} receives or collectives could not be put after their causes", count_text(acausal));
  if (!source.counters.empty()) text += "; counters are left out";
  return text;
}

std::string excerpt_warning(const Definitions& source, const Selection& selection) {
  RankList ranks;
  for (std::uint32_t rank = 0; rank < source.processes.size(); ++rank) {
    if (selection.has_rank(rank)) ranks.push_back(rank);
  }
  const Nanoseconds begin = source.global_begin();
  const auto seconds = [&](Nanoseconds time) {
    return to_seconds(std::clamp(time, begin, source.global_end()) - begin);
  };
  return fmt::format(
      "{} of ranks {} from {:.9f} s to {:.9f} s; messages, collectives and other operations that reach "
      "outside it are left out",
      kExcerptWarning, ranks.to_string(), seconds(selection.from), seconds(selection.to));
}

}  // namespace

std::vector<std::string> export_otf2(const OpenTrace& trace, const Selection& selection,
                                     const fs::path& directory, std::uint64_t margin_events) {
  const Definitions& source = trace.events->definitions();
  constexpr double kShortestRecord = 2;
  naming_file(trace.file.path, [&] {
    const Nanoseconds from = can_jump(trace) ? selection.from : 0;
    require_disk(directory, static_cast<double>(events_to_read(source, selection, from, selection.to)),
                 kShortestRecord);
  });
  if (trace.events->has_timestamps() && !selection.is_excerpt()) {
    export_as_recorded(*trace.events, directory);
    return {};
  }
  std::pair<Outline, Walk> planned = plan(trace, selection, directory, margin_events);
  auto& [outline, walk] = planned;
  std::vector<std::string> warnings;
  if (walk.pace) warnings.push_back(synthesis_warning(source, walk));
  if (selection.is_excerpt()) warnings.push_back(excerpt_warning(source, selection));
  if (walk.verdicts.unconfirmed_lanes > 0) {
    warnings.push_back(
        fmt::format("some pairs of ranks ({}) always have messages under way around the excerpt; these are "
                    "taken to be received in the order of their sends",
                    walk.verdicts.unconfirmed_lanes));
  }
  Definitions definitions = definitions_of_export(source, selection, outline, walk);
  definitions.run.warnings.insert(definitions.run.warnings.end(), warnings.begin(), warnings.end());

  Progress progress{"exporting", definitions.event_count() * otf2::passes_over(definitions)};
  const Retelling retelling{trace, selection, outline, walk, progress};
  SoloTeam team;
  otf2::write(directory, team, definitions,
              [&](std::uint32_t location, EventSink& sink) { retelling.feed(location, sink); });
  return warnings;
}

}  // namespace tracefold
