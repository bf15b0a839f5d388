#include "analysis/waits/search.hpp"

#include "analysis/waits/backward.hpp"
#include "analysis/waits/parcel.hpp"

namespace tracefold::waits {
namespace {

/// For each location, the run's number for each of its call paths.
using PathNumbers = std::vector<std::vector<PathId>>;

PathNumbers unite_paths(const std::vector<Readers::Yield>& yields, CallTree& tree) {
  PathNumbers numbers;
  for (const Readers::Yield& yield : yields) {
    std::vector<PathId>& own = numbers.emplace_back(1, CallTree::kTop);
    for (const ThreadProfile::Row& row : std::span{yield.profile.rows}.subspan(1))
      own.push_back(tree.child(own[row.path.parent], row.path.region));
  }
  return numbers;
}

PathNumbers hand_out(const Cast& cast, Crew& crew, const PathNumbers& numbers) {
  std::vector<ByteWriter> writers(crew.team().is_root() ? std::size_t(crew.team().size()) : 0);
  for (std::uint32_t location = 0; location < numbers.size(); ++location)
    pack(writers[std::size_t(crew.allotment().owner_of(cast.rank_of(location)))], numbers[location]);
  std::vector<Bytes> parcels(writers.size());
  std::ranges::transform(writers, parcels.begin(), &ByteWriter::take);
  const Bytes parcel = scatter(crew.team(), std::move(parcels));
  PathNumbers own;
  for (ByteReader in{parcel}; !in.at_end();) unpack(in, own.emplace_back());
  return own;
}

std::vector<ThreadResult> gather_results(Team& team, const std::vector<ReplayedThread>& threads) {
  const auto each_field = [](auto& result, auto visit) {
    visit(result.figures);
    visit(result.cells);
    visit(result.links);
    visit(result.stalls);
    visit(result.transfers);
  };
  ByteWriter out;
  for (const ReplayedThread& thread : threads)
    each_field(thread.result, [&out](const auto& field) { pack(out, field); });
  std::vector<ThreadResult> results;
  for (const Bytes& parcel : gather(team, out.bytes())) {
    for (ByteReader in{parcel}; !in.at_end();)
      each_field(results.emplace_back(), [&in](auto& field) { unpack(in, field); });
  }
  return results;
}

void complete_results(Outcome& outcome, std::vector<Readers::Yield>& yields, const PathNumbers& numbers) {
  for (std::size_t location = 0; location < yields.size(); ++location) {
    ThreadResult& result = outcome.threads[location];
    const std::vector<ThreadProfile::Row>& rows = yields[location].profile.rows;
    for (PathId path = 1; path < rows.size(); ++path) {
      const Spot spot{numbers[location][path]};
      result.cells.push_back({Metric::Visits, spot, static_cast<double>(rows[path].visits)});
      result.cells.push_back({Metric::Time, spot, static_cast<double>(rows[path].time)});
      if (rows[path].unexamined > 0)
        result.cells.push_back({Metric::Unexamined, spot, static_cast<double>(rows[path].unexamined)});
    }
    for (const Link& link : result.links) {
      result.cells.push_back({metric_of(link.kind, Metric::FirstShortTerm), {link.cause}, link.short_term});
      if (link.long_term > 0)
        result.cells.push_back({metric_of(link.kind, Metric::FirstLongTerm), {link.cause}, link.long_term});
    }
    for (Stall& stall : result.stalls) stall.start.path = numbers[stall.owner][stall.start.path];
    outcome.efforts.push_back(std::move(yields[location].effort));
  }
}

/// By call path: its time without waits, over the threads that could have shared it. Those are the first
/// threads, with their workers if any of these runs it; or the other threads; or all.
std::vector<double> mean_busy_times(const Cast& cast, const Outcome& outcome) {
  enum Runner : std::size_t { kFirst, kWorker, kOther };
  std::vector<std::array<double, 3>> busy(outcome.tree.size());
  for (std::size_t each = 0; each < outcome.threads.size(); ++each) {
    const Location& location = cast.definitions().locations[each];
    const Runner runner = location.is_openmp_worker ? kWorker : kOther;
    for (const Cell& cell : outcome.threads[each].cells) {
      if (cell.metric == Metric::Busy)
        busy[cell.spot.path][location.thread == 0 ? kFirst : runner] += cell.value;
    }
  }
  double firsts = 0;
  double workers = 0;
  double others = 0;
  for (std::uint32_t rank = 0; rank < cast.ranks(); ++rank) {
    if (!cast.is_present(rank)) continue;
    ++firsts;
    workers += cast.staff_of(rank).workers;
    others += std::max(double(cast.staff_of(rank).threads) - cast.staff_of(rank).workers - 1, 0.0);
  }
  std::vector<double> means(busy.size());
  std::ranges::transform(busy, means.begin(), [&](const std::array<double, 3>& times) {
    const double threads = (times[kFirst] + times[kWorker] > 0 ? firsts : 0) +
                           (times[kWorker] > 0 ? workers : 0) + (times[kOther] > 0 ? others : 0);
    return (times[kFirst] + times[kWorker] + times[kOther]) / std::max(threads, 1.0);
  });
  return means;
}

/// A call path's imbalance is divided among the threads as its time on the critical path is.
void add_imbalance(const Cast& cast, Outcome& outcome) {
  const std::vector<double> mean = mean_busy_times(cast, outcome);
  std::vector<double> critical(outcome.tree.size());
  for (const ThreadResult& thread : outcome.threads) {
    for (const Cell& cell : thread.cells) {
      if (cell.metric == Metric::CriticalPath) critical[cell.spot.path] += cell.value;
    }
  }
  for (ThreadResult& thread : outcome.threads) {
    for (std::size_t each = 0, count = thread.cells.size(); each < count; ++each) {
      const auto [metric, spot, value] = thread.cells[each];
      if (metric == Metric::CriticalPath && critical[spot.path] > mean[spot.path])
        thread.cells.push_back(
            {Metric::CriticalImbalance, spot, value * (1 - mean[spot.path] / critical[spot.path])});
    }
  }
}

}  // namespace

Outcome search(Team& team, EventSource& source, std::size_t ranks_worth_a_replayer) {
  Cast cast{source.definitions()};
  const bool do_all_replay = cast.ranks() >= ranks_worth_a_replayer * std::size_t(team.size());
  SoloTeam alone;
  Crew crew{do_all_replay ? team : alone, cast.ranks()};
  Scratch scratch;
  std::vector<ReplayedThread> threads;
  std::vector<Readers::Yield> yields;
  const bool replays = do_all_replay || team.is_root();
  {
    Readers readers{team, cast, source};
    if (replays) {
      threads = find_waits(cast, crew, readers, scratch);
    } else {
      readers.serve();
    }
    yields = readers.finish();
  }
  Outcome outcome;
  if (!replays) return outcome;
  const PathNumbers numbers = unite_paths(yields, outcome.tree);
  find_causes(cast, crew, scratch, threads, hand_out(cast, crew, numbers));
  outcome.threads = gather_results(crew.team(), threads);
  complete_results(outcome, yields, numbers);
  add_imbalance(cast, outcome);
  return outcome;
}

}  // namespace tracefold::waits
