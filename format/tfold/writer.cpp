#include "format/tfold/writer.hpp"

#include <algorithm>

#include "compression/merger.hpp"
#include "compression/timestamps/encoder.hpp"
#include "compression/transfer.hpp"
#include "compression/walker.hpp"
#include "format/file.hpp"
#include "format/tfold/definitions_codec.hpp"
#include "format/tfold/funnel.hpp"
#include "format/tfold/label_codec.hpp"
#include "format/tfold/part.hpp"
#include "format/tfold/rhythm_codec.hpp"
#include "format/tfold/run_codec.hpp"
#include "format/tfold/timestamp_section.hpp"
#include "model/support/heap_trim.hpp"

namespace tracefold::tfold {
namespace {

using Output = std::function<void(ByteSpan sections)>;

Bytes section_of(SectionKind kind, ByteSpan content) {
  ByteWriter out;
  put_section(out, kind, content);
  return out.take();
}

/// Follows a location's events through its folded traces, whose edges are the contexts of its timestamps.
class TimestampWriter final : public EventSink {
 public:
  TimestampWriter(const Recording& recording, TimingMode timing, std::size_t counters, Output output,
                  std::function<void(FoldedTrace)> done_with)
      : recording_{recording},
        output_{std::move(output)},
        done_with_{std::move(done_with)},
        encoder_{timing.bound, recording.begin, recording.has_counters ? counters : 0} {
    // Before the events flow, since making the first trace may read them too.
    start_next_trace();
  }

  void consume(std::span<const Event> events) override {
    while (!events.empty()) {
      while (!walker_ || walker_->events_left() == 0) {
        if (!start_next_trace()) throw Error{"a thread has more timestamps than events"};
      }
      const std::size_t count =
          std::min<std::uint64_t>({events.size(), walker_->events_left(), kEventsAtOnce});
      std::array<std::uint32_t, kEventsAtOnce> exits;
      walker_->take(std::span{exits}.first(count));
      encoder_.add(exits, events.first(count));
      events = events.subspan(count);
      events_ += count;
      if (encoder_.is_full()) write_block();
    }
  }

  void finish() {
    do {
      if (walker_ && walker_->events_left() != 0) throw Error{"a thread has more events than timestamps"};
    } while (start_next_trace());
  }

 private:
  /// Fewer than a full block has room for.
  static constexpr std::size_t kEventsAtOnce = 256;

  bool start_next_trace() {
    write_block();
    encoder_.release_memory();
    walker_.reset();
    branches_.clear();
    std::optional<FoldedTrace> trace = recording_.next_trace();
    if (!trace) return false;
    start_walker(*trace);
    done_with_(*std::exchange(trace, std::nullopt));
    release_freed_memory();
    return true;
  }

  /// The walker reads copies of the branches, so that the trace can make room for the timestamps.
  void start_walker(FoldedTrace& trace) {
    std::vector<Pattern*> originals;
    for (FlowNode& node : trace.nodes) {
      for (Step& step : node.steps) {
        if (Pattern& pattern = step.branch.values.front().pattern; !pattern.empty())
          originals.push_back(&pattern);
      }
    }
    branches_.reserve(originals.size());
    for (Pattern* pattern : originals) branches_.push_back(std::exchange(*pattern, Pattern{*pattern}));
    walker_.emplace(trace, recording_.location);
    for (std::size_t i = 0; i < originals.size(); ++i) std::swap(*originals[i], branches_[i]);
  }

  void write_block() {
    if (encoder_.empty()) return;
    ByteWriter content;
    TimestampHeader{recording_.location, std::exchange(written_, events_),
                    encoder_.last_time() - recording_.begin}
        .put(content);
    content.raw(encoder_.take_block());
    output_(section_of(SectionKind::Timestamps, content.bytes()));
  }

  const Recording& recording_;
  Output output_;
  std::function<void(FoldedTrace)> done_with_;
  TimestampEncoder encoder_;
  std::vector<Pattern> branches_;
  std::optional<Walker> walker_;
  std::uint64_t events_ = 0;
  std::uint64_t written_ = 0;
};

class FileWriter {
 public:
  FileWriter(const std::filesystem::path& path, Team& team, const Definitions& definitions, TimingMode timing)
      : team_{team}, definitions_{definitions}, timing_{timing} {
    failure_.attempt([&] {
      if (team.is_root()) file_.emplace(path).write(file_header());
    });
  }

  void write(std::span<const Recording> recordings) {
    const bool sends = timing_.keeps_timestamps || recordings.size() > 1 ||
                       std::ranges::any_of(recordings, &Recording::has_stretches);
    through_funnel(sends, [&] {
      for (const Recording& recording : recordings) write_own(recording);
    });
    // A rank that has failed still takes its place in the tree.
    FirstFailure merging;
    std::vector<Bytes> set_aside;
    output_ = [&set_aside](ByteSpan sections) { set_aside.emplace_back(sections.begin(), sections.end()); };
    merging.attempt([&] {
      reduce(
          team_, [&](ByteSpan theirs) { merger_.add(unpack_trace(theirs)); },
          [&] { return pack(merger_.take()); });
    });
    failure_.attempt([&] {
      merging.rethrow();
      if (!team_.is_root()) return;
      if (FoldedTrace trace = merger_.take(); !trace.members.empty()) write_part(std::move(trace));
    });
    through_funnel(!set_aside.empty(), [&] {
      for (const Bytes& sections : set_aside) output_(sections);
    });
    if (!timing_.keeps_timestamps) write_rhythms(recordings);
    failure_.attempt([&] {
      if (!file_) return;
      file_->write(section_of(SectionKind::Definitions, encode_definitions(definitions_)));
      file_->write(section_of(SectionKind::Run, encode_run(definitions_, timing_)));
      if (const Bytes labels = encode_labels(definitions_); !labels.empty())
        file_->write(section_of(SectionKind::Labels, labels));
      if (const Bytes metrics = pack(definitions_.metrics); !metrics.empty())
        file_->write(section_of(SectionKind::Metrics, metrics));
      file_->write(section_of(SectionKind::End, {}));
    });
    if (all_agree(team_, !failure_) && file_) file_->commit();
    failure_.rethrow();
  }

 private:
  /// Collective. A funnel takes a message from every rank, so it is spared if only rank 0 has sections.
  void through_funnel(bool may_have_sections, const std::function<void()>& produce) {
    SoloTeam alone;
    Funnel funnel{all_agree(team_, team_.is_root() || !may_have_sections) ? alone : team_,
                  [this](ByteSpan sections) {
                    written_ += sections.size();
                    failure_.attempt([&] { file_->write(sections); });
                  }};
    output_ = [&funnel](ByteSpan sections) { funnel.add(sections); };
    failure_.attempt(produce);
    funnel.finish();
  }

  /// Collective.
  void write_rhythms(std::span<const Recording> recordings) {
    constexpr std::size_t kLeastBytes = 64;
    constexpr std::size_t kShareOfFile = 8;
    std::vector<RoundSeries> series;
    failure_.attempt([&] {
      for (const Recording& recording : recordings) merge(series, recording.rounds);
    });
    FirstFailure merging;
    merging.attempt([&] {
      reduce(
          team_, [&](ByteSpan theirs) { merge(series, unpack_rounds(theirs)); },
          [&] { return pack(series); });
    });
    failure_.attempt([&] {
      merging.rethrow();
      if (!file_) return;
      const Nanoseconds span = std::ranges::max(definitions_.locations, {}, &Location::mpi_span).mpi_span;
      const Bytes rhythms = encode_rhythms(rhythms_of(series, definitions_.processes.size(), span),
                                           std::max(kLeastBytes, written_ / kShareOfFile));
      if (!rhythms.empty()) file_->write(section_of(SectionKind::Rhythms, rhythms));
    });
  }

  void write_part(FoldedTrace trace) {
    const bool is_only_part =
        team_.is_root() && !trace.is_stretch && trace.members.size() == definitions_.locations.size();
    output_(part_sections(std::move(trace), definitions_, timing_, is_only_part));
  }

  /// A large trace waits for its merge in packed form, since coding timestamps takes as much memory again.
  void write_with_timestamps(const Recording& recording, const std::function<void(FoldedTrace)>& take) {
    constexpr std::size_t kLarge = std::size_t{1} << 20U;
    Bytes packed;
    {
      TimestampWriter timestamps{recording, timing_, definitions_.counters.size(), output_,
                                 [&](FoldedTrace trace) {
                                   if (is_own_part(trace) || memory_of(trace) < kLarge)
                                     return take(std::move(trace));
                                   packed = pack(trace);
                                 }};
      recording.feed(timestamps);
      timestamps.finish();
    }
    if (!packed.empty()) take(unpack_trace(packed));
  }

  [[nodiscard]] bool is_own_part(const FoldedTrace& trace) const {
    return trace.is_stretch || (team_.is_root() && definitions_.locations.size() == 1);
  }

  void write_own(const Recording& recording) {
    const auto take = [this](FoldedTrace trace) {
      if (is_own_part(trace)) return write_part(std::move(trace));
      merger_.add(std::move(trace));
    };
    if (timing_.keeps_timestamps) return write_with_timestamps(recording, take);
    while (std::optional<FoldedTrace> trace = recording.next_trace()) take(std::move(*trace));
  }

  Team& team_;
  const Definitions& definitions_;
  TimingMode timing_;
  FirstFailure failure_;
  std::optional<OutputFile> file_;
  std::size_t written_ = 0;
  Output output_;
  Merger merger_{[this](FoldedTrace trace) { write_part(std::move(trace)); }};
};

}  // namespace

void write(const std::filesystem::path& path, Team& team, const Definitions& definitions, TimingMode timing,
           std::span<const Recording> recordings) {
  FileWriter{path, team, definitions, timing}.write(recordings);
}

}  // namespace tracefold::tfold
