#include <catch2/catch.hpp>
#include <sstream>

#include "analysis/explain/output.hpp"
#include "analysis/explain/sums.hpp"
#include "model/thread_operations.hpp"
#include "staged_run.hpp"

using namespace tracefold;
using namespace tracefold::test;
using waits::Metric;
using waits::WaitKind;

namespace {

constexpr op::LockAcquire kTakeMutex{op::LockKind::Pthread, 7};
constexpr op::LockRelease kDropMutex{op::LockKind::Pthread, 7};

StagedRun with_workers(int ranks, int threads) {
  StagedRun run{ranks, threads};
  for (Location& location : run.definitions().locations) location.is_openmp_worker = location.thread != 0;
  return run;
}

/// The team of the threads from `master` on begins at that one's time.
void fork_team(StagedRun& run, int master, int size) {
  const Nanoseconds time = run[master].does(op::TeamFork{size}).now();
  for (int index = 0; index < size; ++index)
    run[master + index].does(op::TeamBegin{0, 0, index, size}, time).enter("parallel");
}

void join_team(StagedRun& run, int master, int size, Nanoseconds time) {
  for (int index = 0; index < size; ++index)
    run[master + index].work("implicit barrier", time).leave(time).does(op::TeamEnd{0});
  run[master].does(op::TeamJoin{0});
}

double delay_cost(const Analysis& analysis, WaitKind kind, int location, const std::string& region) {
  return sum_of(analysis, waits::metric_of(kind, Metric::FirstShortTerm), location, region) +
         sum_of(analysis, waits::metric_of(kind, Metric::FirstLongTerm), location, region);
}

Finding finding_of(const Analysis& analysis, const std::string& kind) {
  const auto found = std::ranges::find(analysis.findings, kind, &Finding::kind);
  REQUIRE(found != analysis.findings.end());
  return *found;
}

}  // namespace

TEST_CASE("barriers wait for the last thread, and workers are idle in serial code") {
  StagedRun run = with_workers(1, 3);
  run[0].enter("main").work("setup", 1000);
  fork_team(run, 0, 3);
  run[0].work("solve", 2000).work("barrier", 4010).work("tidy", 5010);
  run[1].work("solve", 4000).work("barrier", 4010).work("tidy", 4510);
  run[2].work("solve", 2500).work("barrier", 4010).work("tidy", 5010);
  join_team(run, 0, 3, 5010);
  run[0].work("output", 6000);
  const Analysis analysis = run.analysis();

  CHECK(sum_of(analysis, WaitKind::AtThreadBarrier, 0) == 2000);
  CHECK(sum_of(analysis, WaitKind::AtThreadBarrier, 1) == 0);
  CHECK(sum_of(analysis, WaitKind::AtThreadBarrier, 2) == 1500);
  CHECK(sum_of(analysis, WaitKind::AtImplicitBarrier) == 500);
  CHECK(sum_of(analysis, Metric::IdleThreads, 0, "setup") == Approx(2000));
  CHECK(sum_of(analysis, Metric::IdleThreads, 0, "output") == Approx(1980));
  CHECK(sum_of(analysis, Metric::IdleThreads) == Approx(3980));
  CHECK(delay_cost(analysis, WaitKind::AtThreadBarrier, 1, "solve") == Approx(3500));
  CHECK(sum_of(analysis, Metric::CriticalPath, 1, "solve") == 3000);
  CHECK(sum_of(analysis, Metric::CriticalPath, 0, "setup") == 1000);
  CHECK(sum_of(analysis, Metric::CriticalPath) == 6000);
  CHECK(sum_of(analysis, Metric::CriticalImbalance, -1, "solve") == Approx(3000 - 5500.0 / 3));

  const Efficiency::Hybrid hybrid = analysis.efficiency.hybrid().value_or(Efficiency::Hybrid{});
  CHECK(hybrid.parallel == Approx(9990.0 / 18000));
  CHECK(hybrid.serial == Approx(14020.0 / 18000));
  CHECK(hybrid.load_balance == Approx(10020.0 / 14020));
  CHECK(hybrid.synchronisation == Approx(9990.0 / 10020));
  CHECK(finding_of(analysis, "thread_imbalance").seconds == Approx(3500e-9 / 3));
  CHECK_THAT(finding_of(analysis, "thread_imbalance").problem,
             Catch::Contains("Thread 1 of rank 0") && Catch::Contains("solve"));
  CHECK(finding_of(analysis, "idle_threads").seconds == Approx(2000e-9 / 3));
}

TEST_CASE("workers that are idle during the MPI library's own I/O are not idle in serial code") {
  StagedRun run = with_workers(1, 2);
  fork_team(run, 0, 2);
  for (const int thread : {0, 1}) run[thread].work("work", 100);
  join_team(run, 0, 2, 100);
  run[0].enter("MPI_File_write").work("pwrite", 1000).leave(1000);
  run.definitions().regions.back().paradigm = Paradigm::Io;
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, Metric::IdleThreads, -1, "pwrite") == 900);
  CHECK(analysis.efficiency.threads.value_or(Efficiency::Threads{.idle = 1}).idle == 0);
  CHECK(std::ranges::count(analysis.findings, "idle_threads", &Finding::kind) == 0);
}

TEST_CASE("threads with equal work get no finding") {
  StagedRun run = with_workers(1, 2);
  for (Nanoseconds step = 1; step <= 300; ++step) {
    fork_team(run, 0, 2);
    run[0].work("solve", step * 1000 - 10 - step % 2);
    run[1].work("solve", step * 1000 - 11 + step % 2);
    join_team(run, 0, 2, step * 1000);
  }
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::AtImplicitBarrier) == 300);
  CHECK(sum_of(analysis, Metric::CriticalPath) == 300'000);
  CHECK(analysis.findings.empty());
}

TEST_CASE("a task that runs in a barrier is work, and waiting for another thread's task is told apart") {
  StagedRun run = with_workers(1, 2);
  const auto run_task = [&run](int thread, Nanoseconds from, Nanoseconds until) {
    run[thread]
        .enter("implicit barrier")
        .does(op::TaskBegin{0, 1}, from)
        .work("task", until)
        .does(op::TaskEnd{1});
  };
  fork_team(run, 0, 2);
  run[0].work("create", 1000);
  run_task(0, 1000, 3000);
  run_task(1, 100, 600);
  for (const int thread : {0, 1}) run[thread].leave(3005).leave(3005).does(op::TeamEnd{0});
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::AtImplicitBarrier, 1) == 1000 - 500);
  CHECK(sum_of(analysis, WaitKind::ForTasks, 1) == 2000);
  CHECK(sum_of(analysis, WaitKind::AtImplicitBarrier, 0) + sum_of(analysis, WaitKind::ForTasks, 0) == 0);
}

TEST_CASE("a lock is waited for until its previous holder lets go, and the holders' work is the cause") {
  StagedRun run = with_workers(1, 3);
  fork_team(run, 0, 3);
  for (int thread = 0; thread < 3; ++thread) {
    const auto turn = static_cast<Nanoseconds>(thread) * 1000;
    run[thread]
        .enter("critical")
        .does(op::LockAcquire{op::LockKind::OpenMp, 0}, turn + 2)
        .work("update", turn + 1000);
    run[thread].does(op::LockRelease{op::LockKind::OpenMp, 0}).leave(turn + 1001);
  }
  join_team(run, 0, 3, 3002);
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::ForOpenMpLock, 0) == 0);
  CHECK(sum_of(analysis, WaitKind::ForOpenMpLock, 1) == 1000);
  CHECK(sum_of(analysis, WaitKind::ForOpenMpLock, 2) == 2000);
  CHECK(sum_of(analysis, Metric::CriticalPath, -1, "update") == 3 * 998);
  CHECK_THAT(finding_of(analysis, "lock_contention").problem, Catch::Contains("holder is in update"));
}

TEST_CASE("a wait is kept when rounding has put its end before its cause") {
  StagedRun run = with_workers(1, 2);
  fork_team(run, 0, 2);
  run[0].work("barrier", 990).enter("pthread_mutex_lock").does(kTakeMutex).leave(990).work("update", 3000);
  run[0].enter("pthread_mutex_unlock").does(kDropMutex).leave(3000);
  run[1]
      .work("solve", 1000)
      .work("barrier", 1000)
      .enter("pthread_mutex_lock")
      .does(kTakeMutex, 2990)
      .leave(2990);
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::AtThreadBarrier, 0) == 990);
  CHECK(sum_of(analysis, WaitKind::ForMutex, 1) == 1990);
}

TEST_CASE("the critical path goes through a thread that is joined, and joins and conditions are no fault") {
  StagedRun run{1, 2};
  run[0].work("setup", 100).enter("pthread_create").does(op::ThreadCreate{1}).leave(110);
  run[0].enter("pthread_mutex_lock").does(kTakeMutex).leave(110);
  run[0].enter("pthread_cond_wait").does(kDropMutex).does(kTakeMutex, 1010).leave(1010);
  run[0].enter("pthread_mutex_unlock").does(kDropMutex).leave(1010);
  run[0].enter("pthread_join").does(op::ThreadWait{1}, 5010).leave(5010).work("output", 5100);
  run[1]
      .does(op::ThreadBegin{1}, 120)
      .work("load", 1000)
      .enter("pthread_mutex_lock")
      .does(kTakeMutex)
      .leave(1000);
  run[1]
      .enter("pthread_mutex_unlock")
      .does(kDropMutex)
      .leave(1001)
      .work("solve", 5000)
      .does(op::ThreadEnd{1});
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::ForCondition, 0) == 900);
  CHECK(sum_of(analysis, WaitKind::InJoin, 0) == 3990);
  CHECK(sum_of(analysis, WaitKind::ForMutex) == 0);
  CHECK(sum_of(analysis, Metric::CriticalPath, 1, "solve") == 3999);
  CHECK(sum_of(analysis, Metric::CriticalPath) == 5100);
  CHECK(analysis.findings.empty());
}

TEST_CASE("a rank that waits for another's slow worker finds it as the cause, in any number of processes") {
  const auto staged = [] {
    StagedRun run = with_workers(2, 2);
    for (const int master : {0, 2}) fork_team(run, master, 2);
    for (const int thread : {0, 2, 3}) run[thread].work("solve", 1000);
    run[1].work("solve", 5000);
    join_team(run, 0, 2, 5000);
    join_team(run, 2, 2, 1000);
    run[0].send(1, 5001);
    run[2].receive(0, 5002);
    return run;
  };
  const Analysis analysis = staged().analysis();
  CHECK(sum_of(analysis, WaitKind::LateSender, 2) == 4000);
  CHECK(delay_cost(analysis, WaitKind::AtImplicitBarrier, 1, "solve") == Approx(8000));
  CHECK(finding_of(analysis, "thread_imbalance").seconds == Approx(4000e-9 / 2 + 4000e-9));
  const auto json = [](const Analysis& each) {
    std::ostringstream text;
    write_json(text, each);
    return text.str();
  };
  CHECK(json(staged().analysis(2)) == json(analysis));
  CHECK(json(staged().analysis(2, 100)) == json(analysis));
}

TEST_CASE("thread operations in any order are analyzed, and no thread waits for longer than it lives") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random{seed};
    StagedRun run = with_workers(1, 3);
    Nanoseconds lives = 0;
    for (int thread = 0; thread < 3; ++thread) {
      StagedRun::Actor actor = run[thread];
      int depth = 0;
      for (int step = 0; step < 600; ++step) {
        const Nanoseconds time = actor.now() + random.below(3) * random.below(50);
        const std::int64_t number = random.between(0, 1);
        constexpr std::array kNames{"barrier", "implicit barrier",  "critical",
                                    "task",    "pthread_cond_wait", "solve"};
        switch (random.below(12)) {
          case 0: actor.does(op::TeamFork{3}, time); break;
          case 1:
            actor.does(op::TeamBegin{number, 0, random.between(0, 2), random.between(0, 3)}, time);
            break;
          case 2: actor.does(op::TeamEnd{number}, time); break;
          case 3: actor.does(kTakeMutex, time); break;
          case 4: actor.does(kDropMutex, time); break;
          case 5: actor.does(op::TaskEnd{1}, time); break;
          case 6: actor.does(op::ThreadCreate{number}, time).does(op::ThreadWait{1 - number}); break;
          case 7: actor.does(op::ThreadBegin{number}, time).does(op::ThreadEnd{1 - number}); break;
          case 8:
          case 9:
            actor.enter(kNames.at(random.below(kNames.size())));
            ++depth;
            break;
          default:
            if (depth > 0) actor.leave(time);
            depth = std::max(depth - 1, 0);
        }
      }
      lives += actor.now();
    }
    const Analysis analysis = run.analysis();
    double waiting = 0;
    for (std::size_t kind = 0; kind < waits::kWaitKinds; ++kind)
      waiting += sum_of(analysis, static_cast<WaitKind>(kind));
    CHECK(waiting > 0);
    CHECK(waiting <= static_cast<double>(lives));
    CHECK(sum_of(analysis, Metric::CriticalPath) <= static_cast<double>(analysis.definitions.wall_time()));
  }
}
