// merge_ranks X Y Z FILE: writes the folded trace of a made-up halo exchange on X x Y x Z ranks, with the
// code that a real job runs, and prints what that cost its ranks.
// With STEPS after FILE, it is a whole run that can be simulated: from MPI_Init to MPI_Finalize, with
// rhythms.
#include <algorithm>
#include <iostream>
#include <random>

#include "compression/adoption.hpp"
#include "compression/common_definitions.hpp"
#include "compression/folder.hpp"
#include "compression/rhythm/round_meter.hpp"
#include "format/tfold/writer.hpp"
#include "model/operations.hpp"
#include "simulated_job.hpp"

namespace {

using namespace tracefold;
using Grid = std::array<std::int64_t, 3>;

constexpr int kSteps = 20;
constexpr std::int64_t kRowComm = 2;
constexpr int kRanksPerHost = 128;
enum : RegionId { kProgram, kIrecv, kIsend, kWaitall, kAllreduce, kInit, kFinalize };

struct Halo {
  Grid grid{};
  int steps = kSteps;
  bool is_whole_run = false;
};

Definitions own_definitions(const Halo& halo, int rank) {
  const Grid& grid = halo.grid;
  Definitions own;
  own.run.command = {"halo"};
  own.regions.push_back({"halo", "halo", "", 0, Paradigm::Measurement, RegionRole::Program});
  for (const char* name :
       {"MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Allreduce", "MPI_Init", "MPI_Finalize"}) {
    if (own.regions.size() == kInit && !halo.is_whole_run) break;
    own.regions.push_back({name, name, "MPI", 0, Paradigm::Mpi, RegionRole::PointToPoint});
    own.sites.push_back({"halo", 100 * own.sites.size()});
  }
  own.communicators = {{.members = RankList::range(0, grid[0] * grid[1] * grid[2])},
                       {},
                       {.parent = kWorldComm, .members = RankList::range(rank - rank % grid[0], grid[0])}};
  own.processes.push_back(
      {"node" + std::to_string(rank / kRanksPerHost), static_cast<std::uint64_t>(rank), {}, {}, {0, 1, 2}});
  own.locations.emplace_back();
  return own;
}

class HaloRank {
 public:
  HaloRank(const Halo& halo, int rank) : halo_{halo}, noise_{static_cast<unsigned>(rank) + 1} {
    for (std::int64_t stride = 1; const std::int64_t size : halo.grid) {
      if (rank / stride % size > 0) neighbours_.push_back(rank - stride);
      if (rank / stride % size + 1 < size) neighbours_.push_back(rank + stride);
      stride *= size;
    }
  }

  FoldedTrace run() {
    pass(EventKind::Enter, kProgram);
    if (halo_.is_whole_run) call(kInit);
    const Nanoseconds start = time_;
    for (int step = 0; step < halo_.steps; ++step) exchange(step);
    if (halo_.is_whole_run) {
      pass(EventKind::Enter, kFinalize);
      location.mpi_span = time_ - start;
      location.mpi_time = in_calls_;
      pass(EventKind::Leave, kFinalize);
    }
    pass(EventKind::Leave, kProgram);
    FoldedTrace trace = folder_.finish();
    location.duration = trace.length.whole;
    return trace;
  }

  Location location;
  RoundMeter meter{[](RegionId region) {
    if (region == kProgram) return RoundMeter::Meaning::Compute;
    return region == kInit ? RoundMeter::Meaning::Init : RoundMeter::Meaning::Call;
  }};

 private:
  void consume(const Event& event) {
    folder_.consume({&event, 1});
    if (halo_.is_whole_run) meter.consume({&event, 1});
  }
  void pass(EventKind kind, RegionId region) {
    const Nanoseconds delta = 1000 + noise_() % 50'000;
    if (kind == EventKind::Leave && region != kInit) in_calls_ += delta;
    consume({.time = time_ += delta,
             .region = region,
             .site = kind == EventKind::Enter ? region : kUnknownSite,
             .kind = kind});
  }
  template <class Operation>
  void pass(const Operation& operation) {
    const auto fields = fields_of(operation);
    consume({.time = time_, .data = fields.data(), .kind = Operation::kKind, .size = fields.size()});
  }
  void call(RegionId region, const auto&... operations) {
    pass(EventKind::Enter, region);
    (pass(operations), ...);
    pass(EventKind::Leave, region);
  }

  void exchange(int step) {
    std::int64_t done = started_;
    for (const std::int64_t peer : neighbours_) {
      call(kIrecv, op::ReceiveStart{kWorldComm, peer, step, 4096, ++started_});
      call(kIsend, op::SendStart{kWorldComm, peer, step, 4096, ++started_});
    }
    pass(EventKind::Enter, kWaitall);
    for (const std::int64_t peer : neighbours_) {
      pass(op::ReceiveDone{kWorldComm, peer, step, 4096, ++done});
      pass(op::SendDone{++done});
    }
    pass(EventKind::Leave, kWaitall);
    call(kAllreduce, op::Collective{kRowComm, op::kAnyPeer, op::CollectiveKind::Allreduce, 8, 8, 8, 8, 8, 0});
  }

  const Halo& halo_;
  std::minstd_rand noise_;
  std::vector<std::int64_t> neighbours_;
  Folder folder_{{0, [](RegionId region) { return region != kProgram; }}};
  Nanoseconds time_ = 0;
  Nanoseconds in_calls_ = 0;
  std::int64_t started_ = 0;
};

void finish_rank(Team& team, const Halo& halo, const std::filesystem::path& path) {
  // The trace is made twice, so that the ranks that wait need not all hold theirs.
  Definitions own = own_definitions(halo, team.rank());
  std::vector<RoundSeries> rounds;
  benchmark::untimed([&] {
    HaloRank rank{halo, team.rank()};
    rank.run();
    own.locations.front() = rank.location;
    if (halo.is_whole_run) rounds = rank.meter.finish();
  });
  const CommonDefinitions common = agree_on_definitions(team, own, false);
  const auto next_trace = [&, is_given = false]() mutable {
    std::optional<FoldedTrace> trace;
    if (std::exchange(is_given, true)) return trace;
    benchmark::untimed([&] { trace = HaloRank{halo, team.rank()}.run(); });
    std::vector<Membership> memberships;
    memberships.reserve(own.communicators.size());
    for (const Communicator& communicator : own.communicators)
      memberships.push_back(membership_in(communicator, team.rank()));
    adopt(*trace, {common.first_location, common.own_ids.regions, common.own_ids.sites}, memberships, 0);
    return trace;
  };
  adopt(rounds, common.first_location, common.own_ids.sites);
  const tfold::Recording recording{
      .location = common.first_location, .next_trace = next_trace, .rounds = std::move(rounds)};
  tfold::write(path, team, common.definitions, {}, {&recording, 1});
}

void measure(const Halo& halo, const std::filesystem::path& path) {
  const auto ranks = static_cast<int>(halo.grid[0] * halo.grid[1] * halo.grid[2]);
  const auto costs = benchmark::simulate_job(ranks, [&](Team& team) { finish_rank(team, halo, path); });
  // Rank 0 is listed apart: it encodes the file, and holds what the file says of each rank.
  benchmark::RankCost sum;
  for (const benchmark::RankCost& cost : std::span{costs}.subspan(1))
    sum = {sum.seconds + cost.seconds, sum.peak_bytes + cost.peak_bytes};
  std::cout << sum.seconds / (ranks - 1) << ' ' << sum.peak_bytes / (costs.size() - 1) << ' '
            << costs.front().seconds << ' ' << costs.front().peak_bytes << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words{argv + 1, argv + argc};
    if (words.size() != 4 && words.size() != 5) throw Error{"usage: merge_ranks X Y Z FILE [STEPS]"};
    const Grid grid{std::stol(words[0]), std::stol(words[1]), std::stol(words[2])};
    measure(words.size() == 5 ? Halo{grid, std::stoi(words[4]), true} : Halo{grid}, words[3]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
