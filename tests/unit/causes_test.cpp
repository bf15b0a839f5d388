#include <catch2/catch.hpp>
#include <sstream>

#include "analysis/explain/output.hpp"
#include "analysis/explain/sums.hpp"
#include "staged_run.hpp"

using namespace tracefold;
using namespace tracefold::test;
using op::CollectiveKind;
using waits::WaitKind;

namespace {

double short_cost(const Analysis& analysis, WaitKind kind, int location = -1,
                  const std::string& region = "") {
  return sum_of(analysis, waits::metric_of(kind, waits::Metric::FirstShortTerm), location, region);
}

double long_cost(const Analysis& analysis, WaitKind kind, int location = -1, const std::string& region = "") {
  return sum_of(analysis, waits::metric_of(kind, waits::Metric::FirstLongTerm), location, region);
}

std::vector<std::string> finding_kinds(const Analysis& analysis) {
  std::vector<std::string> kinds(analysis.findings.size());
  std::ranges::transform(analysis.findings, kinds.begin(), &Finding::kind);
  return kinds;
}

/// Rounds of messages and collectives after work of random lengths. Returns the waiting in it.
double stage_random_rounds(StagedRun& run, int ranks, Random& random, Nanoseconds pauses) {
  double waiting = 0;
  for (int round = 0; round < 400; ++round) {
    const int sender = static_cast<int>(random.below(std::uint64_t(ranks)));
    const int receiver = (sender + static_cast<int>(random.between(1, ranks - 1))) % ranks;
    for (const int rank : {sender, receiver}) {
      run[rank].work(random.one_in(2) ? "left" : "right", run[rank].now() + random.below(1000));
      if (pauses > 0 && random.one_in(9)) run[rank].pause(run[rank].now() + random.below(pauses));
    }
    const Nanoseconds both = std::max(run[sender].now(), run[receiver].now());
    const bool blocks = random.one_in(2);
    waiting += static_cast<double>(both - run[receiver].now() + (blocks ? both - run[sender].now() : 0));
    run[sender].send(receiver, blocks ? both + 5 : run[sender].now(), round % 3, blocks ? 100'000 : 8);
    run[receiver].receive(sender, both + 7, round % 3);
    if (!random.one_in(60)) continue;
    const int members = random.one_in(2) ? ranks : 2;
    Nanoseconds last = 0;
    for (int rank = 0; rank < members; ++rank) last = std::max(last, run[rank].now());
    for (int rank = 0; rank < members; ++rank) {
      waiting += static_cast<double>(last - run[rank].now());
      run[rank].collective(CollectiveKind::Allreduce, last + 3, op::kAnyPeer, members == ranks ? 0 : 3);
    }
  }
  return waiting;
}

std::string printed(const Analysis& analysis) {
  std::ostringstream text;
  write_json(text, analysis);
  return text.str();
}

}  // namespace

TEST_CASE("a wait is divided among the call paths in which its cause took longer") {
  StagedRun run{2};
  run[0].work("same", 100).work("own", 300).receive(1, 1000);
  run[1].work("same", 100).work("first", 700).work("second", 900).send(0, 910);
  const Analysis analysis = run.analysis();
  CHECK(short_cost(analysis, WaitKind::LateSender, 1, "first") == Approx(450));
  CHECK(short_cost(analysis, WaitKind::LateSender, 1, "second") == Approx(150));
  CHECK(short_cost(analysis, WaitKind::LateSender, -1, "same") == 0);
}

TEST_CASE("waiting that is passed on is a long-term cost of the first delay") {
  StagedRun run{3};
  run[0].work("slow", 600).send(1, 600);
  run[1].receive(0, 600).work("own", 800).send(2, 800);
  run[2].receive(1, 800).work("last", 850);
  const Analysis analysis = run.analysis();
  CHECK(short_cost(analysis, WaitKind::LateSender, 0, "slow") == Approx(600));
  CHECK(long_cost(analysis, WaitKind::LateSender, 0, "slow") == Approx(600));
  CHECK(short_cost(analysis, WaitKind::LateSender, 1, "own") == Approx(200));
  CHECK(long_cost(analysis, WaitKind::LateSender, 1) == 0);

  CHECK(sum_of(analysis, waits::Metric::CriticalPath, 0, "slow") == 600);
  CHECK(sum_of(analysis, waits::Metric::CriticalPath) == 850);
  CHECK(sum_of(analysis, waits::Metric::CriticalImbalance, 0, "slow") == Approx(400));
}

TEST_CASE("a delay is not charged again after the two ranks were in step") {
  const int first_late = GENERATE(0, 1);
  StagedRun run{2};
  run[first_late].work("early", 1000).send(1 - first_late, 1000);
  run[1 - first_late].receive(first_late, 1000);
  run[0].collective(CollectiveKind::Barrier, 1500);
  run[1].work("late", 1500).collective(CollectiveKind::Barrier, 1500);
  const Analysis analysis = run.analysis();
  CHECK(short_cost(analysis, WaitKind::AtBarrier, 1, "late") == Approx(500));
  CHECK(short_cost(analysis, WaitKind::LateSender, first_late, "early") == Approx(1000));
  CHECK(long_cost(analysis, WaitKind::LateSender) == 0);
}

TEST_CASE("a delay is found many thousand calls before the wait that it causes") {
  StagedRun run{3};
  run[1].work("slow", 5000);
  for (int message = 0; message < 20'000; ++message) {
    for (const int rank : {0, 1}) run[rank].work("same", run[rank].now() + 10).send(2, run[rank].now());
  }
  run[0].receive(1, run[1].now());
  run[1].send(0, run[1].now());
  CHECK(short_cost(run.analysis(), WaitKind::LateSender, 1, "slow") == Approx(5000));
}

TEST_CASE("the efficiencies tell imbalance from serialisation and from transfer") {
  StagedRun run{2};
  run[0].work("MPI_Init", 1000).work("work", 1400).send(1, 1500, 0, 100'000).work("MPI_Finalize", 2500);
  run[1].work("MPI_Init", 1000).receive(0, 1600).work("work", 1800).work("MPI_Finalize", 2500);
  const Analysis analysis = run.analysis();
  const Efficiency::Factors factors = analysis.efficiency.factors();
  CHECK(factors.parallel.value_or(0) == Approx(300.0 / 800));
  CHECK(factors.load_balance.value_or(0) == Approx(300.0 / 400));
  CHECK(factors.communication.value_or(0) == Approx(400.0 / 800));
  CHECK(factors.serialisation.value_or(0) == Approx(400.0 / 600));
  CHECK(factors.transfer.value_or(0) == Approx(600.0 / 800));
  CHECK(sum_of(analysis, WaitKind::AtFinalize) == 300);
  CHECK(sum_of(analysis, waits::Metric::CriticalPath) == 800);
}

TEST_CASE("all waiting has a cause, and the critical path is as long as the run") {
  Random random{static_cast<std::uint64_t>(GENERATE(range(0, 12)))};
  const auto ranks = static_cast<int>(random.between(2, 9));
  StagedRun run{ranks};
  const double planted = stage_random_rounds(run, ranks, random, 0);
  const Analysis analysis = run.analysis();
  double waiting = 0;
  double costs = 0;
  for (const WaitKind kind : {WaitKind::LateSender, WaitKind::LateReceiver, WaitKind::AtNxn}) {
    waiting += sum_of(analysis, kind);
    costs += short_cost(analysis, kind) + long_cost(analysis, kind);
  }
  CHECK(waiting == planted);
  CHECK(costs == Approx(planted));
  CHECK(sum_of(analysis, waits::Metric::CriticalPath) == Approx(analysis.efficiency.span * 1e9));
}

TEST_CASE("any number of processes find the same, also with wrong clocks and pauses") {
  const int seed = GENERATE(range(0, 6));
  Random random{static_cast<std::uint64_t>(seed)};
  const auto ranks = static_cast<int>(random.between(3, 9));
  StagedRun run{ranks};
  stage_random_rounds(run, ranks, random, 3000);
  for (Process& process : run.definitions().processes)
    process.first_offset.offset = process.last_offset.offset = random.between(0, seed % 2 == 0 ? 0 : 2000);
  const std::string alone = printed(run.analysis());
  CHECK(alone.find("\"unmatched_ends\": 0") != std::string::npos);
  for (const int processes : {2, 3, 11}) {
    CHECK(printed(run.analysis(processes, 0)) == alone);
    CHECK(printed(run.analysis(processes, 100)) == alone);
  }
}

TEST_CASE("operations that make no sense together end in the same result on any number of processes") {
  int analyzed = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const SyntheticRun run = random_run(seed);
    const auto found_by = [&run](int processes) {
      std::string text;
      run_team(processes, [&](Team& team) {
        RunSource source{run};
        waits::Outcome outcome = waits::search(team, source, 0);
        if (team.is_root()) text = printed(analysis_of(run.definitions, std::move(outcome)));
      });
      return text;
    };
    // Some name a window or a root that does not exist, and are refused.
    const std::string alone = found_by(1);
    if (alone.empty()) continue;
    ++analyzed;
    CHECK(found_by(3) == alone);
  }
  CHECK(analyzed > 30);
}

TEST_CASE("a send that only moves when its rank is back in MPI is told from a slow one") {
  const Nanoseconds arrival = GENERATE(900'000U, 1'050'000U, 9'000'000U);
  StagedRun run{2};
  run[0].receive(1, arrival, 0, 100'000);
  run[1].enter("MPI_Isend").does(op::SendStart{0, 0, 0, 100'000, 1}).leave(1000).work("work", 500'000);
  // A call that does nothing, as to MPI_PROC_NULL, does not divide the stall.
  run[1].work("MPI_Send", 500'100).work("work", 1'000'000);
  run[1].enter("MPI_Wait").does(op::SendDone{1}).leave(std::max<Nanoseconds>(arrival, 1'000'100));
  const Analysis analysis = run.analysis();
  const bool has_stalled = arrival == 1'050'000;
  CHECK(sum_of(analysis, waits::Metric::StalledSend) == (has_stalled ? 999'000 : 0));
  CHECK(std::ranges::count(finding_kinds(analysis), "no_progress") == (has_stalled ? 1 : 0));
}

TEST_CASE("a rank that is always late is named, one that is late in turn is not, and noise is no finding") {
  const std::string slow = GENERATE("one", "in turn", "none");
  Random random{1};
  StagedRun run{4};
  for (Nanoseconds step = 0; step < 100; ++step) {
    Nanoseconds last = 0;
    for (int rank = 0; rank < 4; ++rank) {
      const bool is_late = slow != "none" && Nanoseconds(rank) == (slow == "one" ? 2 : step % 4);
      last = std::max(
          last, run[rank].work("solve", run[rank].now() + (is_late ? 1500 : 1000) + random.below(50)).now());
    }
    for (int rank = 0; rank < 4; ++rank) run[rank].collective(CollectiveKind::Allreduce, last + 5);
  }
  const Analysis analysis = run.analysis();
  const std::vector<std::string> kinds = finding_kinds(analysis);
  CHECK(std::ranges::count(kinds, "slow_rank") == (slow == "one" ? 1 : 0));
  CHECK(std::ranges::count(kinds, "wait_at_nxn") == (slow == "none" ? 0 : 1));
  CHECK(kinds.empty() == (slow == "none"));
  for (const Finding& finding : analysis.findings) {
    if (slow != "one") break;
    CHECK(finding.problem.starts_with("Rank 2"));
    CHECK(finding.source == "staged.c:1");
  }
}

TEST_CASE("a long copy that happens to end after its sender's work is no stall") {
  StagedRun run{2};
  run[0].receive(1, 16'000'000, 0, 64'000'000);
  run[1].enter("MPI_Isend").does(op::SendStart{0, 0, 0, 64'000'000, 1}).leave(1000);
  run[1].work("work", GENERATE(9'000'000U, 13'000'000U, 15'900'000U));
  run[1].enter("MPI_Wait").does(op::SendDone{1}).leave(16'000'000);
  CHECK(sum_of(run.analysis(), waits::Metric::StalledSend) == 0);
}

TEST_CASE("an imbalance is found, and a note given, where the waiting itself cannot be seen") {
  StagedRun run{2};
  run[0].work("work", 1000).work("MPI_Comm_dup", 2010);
  run[1].work("work", 1000).work("extra", 2000).work("MPI_Comm_dup", 2010);
  const Analysis analysis = run.analysis();
  REQUIRE(finding_kinds(analysis) == std::vector<std::string>{"load_imbalance"});
  CHECK_THAT(analysis.findings.front().problem, Catch::Contains("Rank 1") && Catch::Contains("extra"));
  REQUIRE(analysis.notes.size() == 1);
  CHECK_THAT(analysis.notes.front(), Catch::Contains("1.02 us, chiefly MPI_Comm_dup"));
}

TEST_CASE("an idle rank is named, and none of its equal partners") {
  StagedRun run{8};
  for (Nanoseconds step = 1; step <= 50; ++step) {
    for (int rank = 0; rank < 8; ++rank)
      run[rank]
          .work("solve", rank == 3 ? run[rank].now() : 1000 * step)
          .collective(CollectiveKind::Barrier, 1000 * step);
  }
  const Analysis analysis = run.analysis();
  CHECK(std::ranges::count(finding_kinds(analysis), "idle_rank") == 1);
  for (const Finding& finding : analysis.findings)
    CHECK(finding.problem.starts_with(finding.kind == "idle_rank" ? "Rank 3 " : "Some ranks "));
}

TEST_CASE("the waits of many threads are a part of their time, and not of one thread's") {
  StagedRun run{2, 4};
  for (int thread = 0; thread < 4; ++thread) {
    run[thread].receive(1, 1000, thread);
    run[4 + thread].work("work", 1000).send(0, 1000, thread);
  }
  const Analysis analysis = run.analysis();
  REQUIRE(!analysis.findings.empty());
  CHECK(analysis.efficiency.gain_from(analysis.findings.front().seconds) == Approx(500e-9));
}

TEST_CASE("messages that only move after both ranks have computed overlap nothing") {
  const bool is_put_off = GENERATE(true, false);
  StagedRun run{2};
  for (const int rank : {0, 1}) {
    run[rank].enter("MPI_Irecv").does(op::ReceiveStart{0, 1 - rank, 0, 1'000'000, 1}).leave(100);
    run[rank].enter("MPI_Isend").does(op::SendStart{0, 1 - rank, 0, 1'000'000, 2}).leave(200);
    run[rank].work("work", 2'000'000).enter("MPI_Waitall").does(op::SendDone{2});
    run[rank].does(op::ReceiveDone{0, 1 - rank, 0, 1'000'000, 1}).leave(is_put_off ? 2'600'000 : 2'001'000);
  }
  const Analysis analysis = run.analysis();
  CHECK(explain::overlap_of(*analysis.waits).value_or(-1) == Approx(is_put_off ? 0 : 1).margin(0.001));
  REQUIRE(finding_kinds(analysis) == std::vector<std::string>(is_put_off ? 1 : 0, "no_progress"));
  if (is_put_off) CHECK(analysis.findings.front().seconds == Approx(1.2e-3));
}

TEST_CASE(
    "the ranks that an excerpt leaves out do not lower the mean that the critical path is held against") {
  StagedRun run{4};
  run.definitions().run.warnings.emplace_back(kExcerptWarning);
  run[0].work("work", 300).send(1, 300);
  run[1].work("work", 100).receive(0, 300);
  CHECK(sum_of(run.analysis(), waits::Metric::CriticalImbalance, -1, "work") == Approx(100));
}
