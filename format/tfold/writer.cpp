#include "format/tfold/writer.hpp"

#include <optional>

#include "compression/merge.hpp"
#include "format/tfold/definitions_codec.hpp"
#include "format/tfold/sections.hpp"
#include "format/tfold/trace_codec.hpp"

namespace tracefold::tfold {
namespace {

void add_folded_sections(SectionWriter& file, const Definitions& definitions, const FoldedTrace& trace,
                         TimingMode timing) {
  ByteWriter names;
  put_definitions(names, definitions);
  ByteWriter run;
  run.number(timing.keeps_timestamps ? 1 + timing.bound : 0);
  put_run(run, definitions);
  const TraceBytes bytes = encode_trace(trace);
  file.add(SectionKind::Definitions, names.bytes());
  file.add(SectionKind::Graph, bytes.graph);
  file.add(SectionKind::Shapes, bytes.shapes);
  file.add(SectionKind::Values, bytes.values);
  file.add(SectionKind::Run, run.bytes());
  file.add(SectionKind::Histograms, bytes.histograms);
}

/// Carries every rank's blocks of timestamps to the file on rank 0. All ranks encode at once, but each
/// waits for its turn with a full block, so that rank 0 never holds more than one.
///
/// A message is a location and a block; an empty one says that the sender is done.
class TimestampFunnel final : public BlockSink {
 public:
  TimestampFunnel(Team& team, std::function<void(std::uint64_t, ByteSpan)> store)
      : team_{team}, store_{std::move(store)} {
    for (int rank = 1; team.is_root() && rank < team.size(); ++rank) unfinished_.push_back(rank);
  }

  void start_location(std::uint32_t location) { location_ = location; }

  void append(ByteSpan block) override {
    if (team_.is_root()) {
      store_(location_, block);
      take_turns();
      return;
    }
    ByteWriter message;
    message.number(location_);
    message.raw(block);
    send_in_turn(message.bytes());
  }

  void finish() {
    if (!team_.is_root()) send_in_turn({});
    while (!unfinished_.empty()) take_turns();
  }

 private:
  void send_in_turn(ByteSpan message) {
    team_.receive(0);
    team_.send(0, message);
  }

  void take_turns() {
    std::erase_if(unfinished_, [this](int rank) {
      team_.send(rank, {});
      const Bytes message = team_.receive(rank);
      if (message.empty()) return true;
      ByteReader in{message};
      const std::uint64_t location = in.number();
      store_(location, in.raw(in.remaining()));
      return false;
    });
  }

  Team& team_;
  std::function<void(std::uint64_t, ByteSpan)> store_;
  std::vector<int> unfinished_;
  std::uint32_t location_ = 0;
};

}  // namespace

void write(const std::filesystem::path& path, Team& team, const Definitions& definitions, FoldedTrace trace,
           TimingMode timing, const EventFeed& feed) {
  FirstFailure failure;
  failure.attempt([&] {
    reduce(
        team, [&](ByteSpan theirs) { merge(trace, unpack_trace(theirs, definitions)); },
        [&] { return pack(trace); });
  });
  std::optional<SectionWriter> file;
  failure.attempt([&] {
    if (!team.is_root()) return;
    seal(trace);
    add_folded_sections(file.emplace(path), definitions, trace, timing);
  });

  if (timing.keeps_timestamps) {
    TimestampFunnel funnel{team, [&](std::uint64_t location, ByteSpan block) {
                             failure.attempt([&] { file->add(SectionKind::Timestamps, block, location); });
                           }};
    for (const std::uint32_t index : locations_of(team, definitions)) {
      failure.attempt([&] {
        const Location& location = definitions.locations[index];
        funnel.start_location(index);
        TimestampEncoder encoder{funnel, timing.bound, location.begin,
                                 location.has_counters ? definitions.counters.size() : 0};
        feed(index, encoder);
        encoder.finish();
      });
    }
    funnel.finish();
  }
  if (all_agree(team, !failure) && team.is_root()) file->commit();
  failure.rethrow();
}

}  // namespace tracefold::tfold
