// The facts of a run, and what its events refer to.
#include "analysis/report/text_parts.hpp"
#include "reader/tables.hpp"

namespace tracefold::reading {
namespace {

Table numbered(std::size_t count, NumberedRows::Put put) {
  return std::make_unique<NumberedRows>(0, count, std::move(put));
}

void put_unless_empty(RowBlock& block, std::string_view name, std::string_view text) {
  text.empty() ? block.unknown(name) : block.text(name, text);
}

/// A profile only counts visits.
void put_event_count(RowBlock& block, const OpenRun& run, std::uint64_t events) {
  run.file().kind == FileKind::Profile ? block.unknown("events") : block.unsigned_integer("events", events);
}

class MemberRows final : public RowSource {
 public:
  explicit MemberRows(const Definitions& definitions) : communicators_{definitions.communicators} {}

  void fill(RowBlock& block) override {
    for (std::size_t rows = 0; rows < RowBlock::kUsualRows && group_ < 2 * communicators_.size();) {
      const Communicator& communicator = communicators_[group_ / 2];
      const auto& runs = (group_ % 2 == 0 ? communicator.members : communicator.other_members).runs();
      if (run_ == runs.size()) {
        ++group_;
        run_ = 0;
        peer_ = 0;
        continue;
      }
      block.unsigned_integer("comm", group_ / 2);
      block.unsigned_integer("side", group_ % 2);
      block.integer("peer", peer_++);
      block.integer("world_rank", runs[run_].first + runs[run_].stride * step_);
      block.end_row();
      ++rows;
      if (++step_ < runs[run_].count) continue;
      ++run_;
      step_ = 0;
    }
  }

 private:
  const std::vector<Communicator>& communicators_;
  std::size_t group_ = 0;  ///< Each communicator has two, of which the second is mostly empty.
  std::size_t run_ = 0;
  std::int64_t step_ = 0;
  std::int64_t peer_ = 0;
};

}  // namespace

Table fact_table(OpenRun& run) {
  return numbered(1, [&run, &about = run.description()](RowBlock& block, std::size_t /*row*/) {
    const FileKind kind = run.file().kind;
    block.text("file", run.file().path.native());
    block.text("format", kind == FileKind::Folded ? "tfold" : kind == FileKind::Otf2 ? "otf2" : "cubex");
    block.unsigned_integer("ranks", about.definitions->processes.size());
    block.unsigned_integer("threads", about.definitions->locations.size());
    block.seconds("seconds", about.definitions->wall_time());
    put_event_count(block, run, about.definitions->event_count());
    block.flag("has_timestamps", about.has_timestamps);
    block.text("timing", about.timing);
    block.flag("complete", about.facts.complete);
    put_unless_empty(block, "mpi_library", about.facts.mpi_library);
  });
}

Table text_table(std::vector<std::string> texts) {
  const std::size_t count = texts.size();
  return numbered(
      count, [all = std::move(texts)](RowBlock& block, std::size_t row) { block.text("text", all[row]); });
}

Table rank_table(OpenRun& run) {
  const Definitions& definitions = *run.description().definitions;
  std::vector<std::uint32_t> threads(definitions.processes.size());
  for (const Location& location : definitions.locations) ++threads[location.rank];
  return numbered(threads.size(), [&definitions, threads, times = reporting::wall_times(definitions)](
                                      RowBlock& block, std::size_t rank) {
    block.unsigned_integer("rank", rank);
    put_unless_empty(block, "host", definitions.processes[rank].host);
    block.integer("threads", threads[rank]);
    block.seconds("seconds", times[rank]);
  });
}

Table thread_table(OpenRun& run, const ThreadChoice& choice) {
  const Definitions& definitions = *run.description().definitions;
  const std::vector<std::uint32_t> chosen = choice.locations(definitions, run.file().path);
  return numbered(chosen.size(), [&run, &definitions, chosen](RowBlock& block, std::size_t row) {
    const Location& location = definitions.locations[chosen[row]];
    block.integer("rank", location.rank);
    block.integer("thread", location.thread);
    put_event_count(block, run, location.events);
    block.seconds("seconds", location.duration);
  });
}

Table region_table(OpenRun& run) {
  const std::vector<Region>& regions = run.description().definitions->regions;
  return numbered(regions.size(), [&regions](RowBlock& block, std::size_t row) {
    const Region& region = regions[row];
    block.text("name", region.name);
    block.text("canonical_name", region.canonical_name.empty() ? region.name : region.canonical_name);
    block.text("paradigm", name_of(region.paradigm));
    block.text("file", region.file);
    block.integer("line", region.line);
  });
}

Table member_table(OpenRun& run) { return std::make_unique<MemberRows>(run.trace().definitions()); }

}  // namespace tracefold::reading
