#include <catch2/catch.hpp>

#include "analysis/explain/sums.hpp"
#include "staged_run.hpp"

using namespace tracefold;
using namespace tracefold::test;
using op::CollectiveKind;
using waits::WaitKind;

namespace {

waits::Figures figures_of(const Analysis& analysis) {
  return explain::summed_figures(analysis.waits.value_or(waits::Outcome{}));
}

/// Rank r comes at arrivals[r], and all leave at 1000.
Analysis meeting_of(CollectiveKind kind, const std::vector<Nanoseconds>& arrivals, int root = op::kAnyPeer,
                    CommId comm = kWorldComm) {
  StagedRun run{static_cast<int>(arrivals.size())};
  int rank = 0;
  for (const Nanoseconds time : arrivals) run[rank++].work("work", time).collective(kind, 1000, root, comm);
  return run.analysis();
}

std::vector<double> waits_of_three(const Analysis& analysis, WaitKind kind) {
  return {sum_of(analysis, kind, 0), sum_of(analysis, kind, 1), sum_of(analysis, kind, 2)};
}

}  // namespace

TEST_CASE("a receive waits until its send is entered, and a send until its receive is") {
  StagedRun run{2};
  run[0].work("work", 100).receive(1, 750).work("work", 800).send(1, 2000, 1, 1'000'000).send(1, 2010, 2);
  run[1].work("work", 700).send(0, 710).work("work", 1900).receive(0, 2005, 1).work("work", 3000);
  run[1].receive(0, 3010, 2);
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::LateSender, 0) == 600);
  CHECK(sum_of(analysis, WaitKind::LateSender, 1) == 0);
  CHECK(sum_of(analysis, WaitKind::LateReceiver) == 1100);
  CHECK(figures_of(analysis).messages == 3);
  CHECK(figures_of(analysis).unmatched_ends == 0);
}

TEST_CASE("a call that ends several requests waits for the last, and a poll for none") {
  const std::string call = GENERATE("MPI_Waitall", "MPI_Testall");
  StagedRun run{3};
  run[0].enter("MPI_Irecv").does(op::ReceiveStart{op::kUnknown, op::kUnknown, op::kUnknown, 8, 1}).leave(10);
  run[0].enter("MPI_Irecv").does(op::ReceiveStart{0, op::kAnyPeer, 0, 8, 2}).leave(20);
  run[0].enter("MPI_Isend").does(op::SendStart{0, 1, 5, 1'000'000, 3}).leave(100);
  run[0].enter(call).does(op::ReceiveDone{0, 2, 0, 8, 2}).does(op::ReceiveDone{0, 1, 0, 8, 1});
  run[0].does(op::SendDone{3}).leave(1000);
  run[1].work("work", 400).send(0, 410).work("work", 900).receive(0, 1000, 5);
  run[2].work("work", 600).send(0, 610);
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::LateSender) == (call == "MPI_Waitall" ? 500 : 0));
  CHECK(sum_of(analysis, WaitKind::LateReceiver) == 0);
}

TEST_CASE("a short late sender does not hide a long late receiver") {
  StagedRun run{3};
  run[0].enter("MPI_Isend").does(op::SendStart{0, 1, 0, 1'000'000, 1}).leave(0);
  run[0].enter("MPI_Irecv").does(op::ReceiveStart{0, 2, 0, 8, 2}).leave(0);
  run[0].enter("MPI_Waitall").does(op::SendDone{1}).does(op::ReceiveDone{0, 2, 0, 8, 2}).leave(1000);
  run[1].work("slow", 900).receive(0, 1000);
  run[2].work("work", 50).send(0, 60);
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::LateSender) == 50);
  CHECK(sum_of(analysis, WaitKind::LateReceiver) == 0);
  CHECK(sum_of(analysis, waits::Metric::LateReceiverAfterSender) == 850);
  CHECK(sum_of(analysis, waits::Metric::CriticalPath, 1, "slow") == 900);
}

TEST_CASE("a wrong clock does not make the run longer") {
  StagedRun run{2};
  for (const int rank : {0, 1})
    run[rank].work("work", 1000).collective(CollectiveKind::Barrier, 1010).work("work", 2000);
  run.definitions().processes[1] = {.first_offset = {0, 500}, .last_offset = {0, 500}};
  const Analysis analysis = run.analysis();
  CHECK(analysis.efficiency.span == Approx(2000e-9));
  CHECK(analysis.efficiency.factors().serialisation.value_or(0) == Approx(1));
}

TEST_CASE("a killed job counts until its last finished communication") {
  StagedRun run{2};
  for (const int rank : {0, 1}) run[rank].work("work", 1000).collective(CollectiveKind::Barrier, 1010);
  run[0].work("work", 1500).work("MPI_Collective", 9000);
  run.definitions().run.complete = false;
  const Analysis analysis = run.analysis();
  CHECK(analysis.efficiency.span == Approx(1010e-9));
  CHECK(sum_of(analysis, waits::Metric::CriticalPath) == 1010);
}

TEST_CASE("receives match in the order in which they were posted, and cancelled requests match nothing") {
  StagedRun run{2};
  for (int request = 1; request <= 3; ++request)
    run[0].enter("MPI_Irecv").does(op::ReceiveStart{0, 1, 0, 8, request}).leave(10);
  run[0].enter("MPI_Wait").does(op::Cancelled{1}).leave(20);
  run[0].enter("MPI_Wait").does(op::ReceiveDone{0, 1, 0, 8, 3}).leave(600);
  run[0].enter("MPI_Wait").does(op::ReceiveDone{0, 1, 0, 8, 2}).leave(610);
  run[1].enter("MPI_Isend").does(op::SendStart{0, 0, 0, 8, 1}).leave(5);
  run[1].enter("MPI_Wait").does(op::Cancelled{1}).leave(8);
  run[1].work("work", 100).send(0, 110).work("work", 500).send(0, 510);
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::LateSender) == 480);
  CHECK(sum_of(analysis, waits::Metric::WrongOrderSameSource) == 480);
  CHECK(figures_of(analysis).unmatched_ends == 0);
}

TEST_CASE("a wait is in the wrong order if an earlier message is received after it") {
  StagedRun run{3};
  run[0].receive(1, 510).receive(2, 520).receive(2, 910);
  run[1].work("work", 500).send(0, 505);
  run[2].work("work", 100).send(0, 105).work("work", 900).send(0, 905);
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::LateSender) == 500 + 380);
  CHECK(sum_of(analysis, waits::Metric::WrongOrderOtherSource) == 500);
  CHECK(sum_of(analysis, waits::Metric::WrongOrderSameSource) == 0);
  CHECK(std::ranges::count(analysis.findings, "wrong_order", &Finding::kind) == 1);
}

TEST_CASE("the wrong order is no finding if the other message belongs to a later exchange") {
  StagedRun run{3};
  run[0].receive(1, 510).send(1, 515).receive(2, 520);
  run[1].work("work", 500).send(0, 505).receive(0, 520);
  run[2].work("work", 100).send(0, 105);
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, waits::Metric::WrongOrderOtherSource) == 500);
  CHECK(std::ranges::count(analysis.findings, "wrong_order", &Finding::kind) == 0);
}

TEST_CASE("a probe's wait is counted apart, and leaves the message to the receive") {
  StagedRun run{2};
  run[0].enter("MPI_Probe").does(op::Probe{0, 1, 0, 8}).leave(410).receive(1, 420);
  run[1].work("work", 400).send(0, 405);
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::InProbe) == 400);
  CHECK(sum_of(analysis, WaitKind::LateSender) == 0);
  CHECK(figures_of(analysis).messages == 1);
}

TEST_CASE("each kind of collective waits for those that it needs") {
  using Times = std::vector<double>;
  const std::vector<Nanoseconds> arrivals{300, 100, 700};
  CHECK(waits_of_three(meeting_of(CollectiveKind::Barrier, arrivals), WaitKind::AtBarrier) ==
        Times{400, 600, 0});
  CHECK(waits_of_three(meeting_of(CollectiveKind::Allreduce, arrivals), WaitKind::AtNxn) ==
        Times{400, 600, 0});
  CHECK(waits_of_three(meeting_of(CollectiveKind::Bcast, arrivals, 0), WaitKind::LateBroadcast) ==
        Times{0, 200, 0});
  CHECK(waits_of_three(meeting_of(CollectiveKind::Gather, arrivals, 0), WaitKind::EarlyReduce) ==
        Times{400, 0, 0});
  CHECK(waits_of_three(meeting_of(CollectiveKind::Scan, arrivals), WaitKind::EarlyScan) == Times{0, 200, 0});
  // Roots and the order of a scan are those of the communicator.
  CHECK(waits_of_three(meeting_of(CollectiveKind::Bcast, arrivals, 0, 2), WaitKind::LateBroadcast) ==
        Times{400, 600, 0});
  CHECK(waits_of_three(meeting_of(CollectiveKind::Scan, arrivals, op::kAnyPeer, 2), WaitKind::EarlyScan) ==
        Times{400, 600, 0});
  const Analysis uneven = meeting_of(CollectiveKind::Alltoallv, arrivals);
  CHECK(sum_of(uneven, WaitKind::AtNxn) == 0);
  CHECK(sum_of(uneven, WaitKind::OtherCollective) == 1000);
}

TEST_CASE("a collective without data that its ranks pass at different times holds nobody up") {
  StagedRun run{2};
  run[0].collective(CollectiveKind::Allreduce, 50, op::kAnyPeer, 0, 0);
  run[1].work("work", 900).collective(CollectiveKind::Allreduce, 950, op::kAnyPeer, 0, 0);
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::AtNxn) == 0);
  CHECK(figures_of(analysis).corrections == 0);
}

TEST_CASE("completion is the time after the first rank has left") {
  StagedRun run{2};
  run[0].collective(CollectiveKind::Barrier, 520);
  run[1].work("work", 500).collective(CollectiveKind::Barrier, 590);
  CHECK(sum_of(run.analysis(), waits::Metric::BarrierCompletion) == 70);
}

TEST_CASE("offsets of clocks are applied, and what they leave wrong is corrected") {
  const bool knows_offset = GENERATE(true, false);
  StagedRun run{2};
  // Rank 1's clock is 300 behind.
  run[0].work("work", 1000).send(1, 1010).receive(1, 1520);
  run[1].work("work", 600).receive(0, 710).work("work", 1210).send(0, 1215);
  if (knows_offset) run.definitions().processes[1] = {.first_offset = {0, 300}, .last_offset = {0, 300}};
  const Analysis analysis = run.analysis();
  CHECK(figures_of(analysis).corrections == (knows_offset ? 0 : 1));
  CHECK(sum_of(analysis, WaitKind::LateSender, 1) == (knows_offset ? 100 : 110));
  CHECK(sum_of(analysis, WaitKind::LateSender, 0) == (knows_offset ? 500 : 490));
}

TEST_CASE("waiting that the recorder causes is not the program's, even when it is passed on") {
  StagedRun run{3};
  run[0].work("work", 200).pause(900).send(1, 900);
  run[1].work("work", 100).receive(0, 900).send(2, 900);
  run[2].work("work", 200).receive(1, 900);
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::LateSender, 1) == 100);
  CHECK(sum_of(analysis, WaitKind::LateSender, 2) == 0);
  CHECK(sum_of(analysis, waits::Metric::ForRecorder) == 1400);
  CHECK(analysis.efficiency.span == Approx(200e-9));
}

TEST_CASE("what lacks its other end is counted, and the rest is still found") {
  StagedRun run{3};
  run[0].receive(1, 50, 9).send(2, 60, 9).receive(1, 510).collective(CollectiveKind::Barrier, 700);
  run[1].work("work", 500).send(0, 505).collective(CollectiveKind::Barrier, 700);
  run[2].work("work", 100);
  const Analysis analysis = run.analysis(GENERATE(1, 3));
  CHECK(sum_of(analysis, WaitKind::LateSender) == 440);
  CHECK(sum_of(analysis, WaitKind::AtBarrier) == 0);
  CHECK(figures_of(analysis).unmatched_ends == 2);
  CHECK(figures_of(analysis).unmatched_collectives == 2);
  CHECK(analysis.notes.size() == 1);
}

TEST_CASE("a root may go on to send what another rank needs before it joins the broadcast") {
  StagedRun run{3};
  run[0].work("work", 300).collective(CollectiveKind::Bcast, 310, 0).send(1, 320);
  run[1].receive(0, 330).collective(CollectiveKind::Bcast, 340, 0);
  run[2].collective(CollectiveKind::Bcast, 315, 0);
  const Analysis analysis = run.analysis(GENERATE(1, 2));
  CHECK(sum_of(analysis, WaitKind::LateSender) == 310);
  CHECK(sum_of(analysis, WaitKind::LateBroadcast) == 300);
  CHECK(analysis.notes.empty());
}

TEST_CASE("a request may end in another thread, or long after it began") {
  StagedRun run{2, 2};
  run[0].enter("MPI_Irecv").does(op::ReceiveStart{0, op::kAnyPeer, 7, 8, 1}).leave(10);
  const Nanoseconds messages = GENERATE(1U, 40'000U);
  for (Nanoseconds each = 1; each <= messages; ++each) {
    run[0].send(1, 10 + each);
    run[3].work("work", 20 + each).receive(0, 20 + each);
  }
  run[1].work("work", 100'000).enter("MPI_Wait").does(op::ReceiveDone{0, 1, 7, 8, 1}).leave(100'900);
  run[2].work("work", 100'800).send(0, 100'810, 7);
  const Analysis analysis = run.analysis();
  CHECK(sum_of(analysis, WaitKind::LateSender, 1) == 800);
  CHECK(figures_of(analysis).messages == messages + 1);
  CHECK(figures_of(analysis).unmatched_ends == 0);
}
