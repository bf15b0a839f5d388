#include "replay/predict/prediction.hpp"

#include <catch2/catch.hpp>

#include "replay/machine/machine_file.hpp"
#include "replay/predict/latency_tolerance.hpp"
#include "synthetic_run.hpp"

namespace tracefold::test {
namespace {

using predict::Machine;
using predict::Prediction;
using Ends = std::vector<std::int64_t>;

/// L = 1000 ns, o = 200 and 300 ns, g = 400 ns, G = 1 ns. A rendezvous is three such messages.
Machine paper_machine() {
  return predict::machine_from(R"({"poll": "50 ns", "network": {"eager_limit": "10 kB", "ranges": [
    {"from": 0, "latency": "1.5 us", "bandwidth": "1 GB/s",
     "send_overhead": "200 ns", "receive_overhead": "300 ns", "gap": "400 ns"},
    {"from": 10001, "latency": "4.5 us", "bandwidth": "1 GB/s",
     "send_overhead": "200 ns", "receive_overhead": "300 ns", "gap": "400 ns"}]}})");
}

/// A program between MPI_Init and MPI_Finalize. Script::call() is an MPI_Send, which does for any operation.
class PaperRun {
 public:
  static constexpr RegionId kOther = 7;

  PaperRun(int ranks, const std::function<void(Script&)>& program, const std::string& other = "MPI_Test")
      : run_{ranks, [&](Script& script) {
               script.enter(8, 1);
               script.leave();
               program(script);
               script.enter(9, 2);
               script.leave();
               script.spend(1);
             }} {
    for (RegionId region = kFirstMpiRegion;
         const std::string& name : std::vector<std::string>{"MPI_Send", other, "MPI_Init", "MPI_Finalize"})
      run_.definitions.regions[region++].name = name;
    for (Location& location : run_.definitions.locations) location.mpi_span = location.duration;
  }

  RunFacts& facts() { return run_.definitions.run; }

  Prediction on(const Machine& machine, const predict::PredictOptions& options = {}) const {
    const ScratchFolder folder;
    run_.write_tfold(folder / "trace.tfold", {true, 0});
    const tfold::Reader file{folder / "trace.tfold"};
    return naming_file("trace", [&] { return predict::predict_run(file, machine, options); });
  }

  /// In nanoseconds, by rank.
  Ends ends(const Machine& machine = paper_machine(), double compute_scale = 1) const {
    Ends ends;
    for (const Prediction::Sides& rank : on(machine, {.compute_scale = compute_scale}).ranks)
      ends.push_back(std::llround(rank.predicted.wall * 1e9));
    return ends;
  }

 private:
  SyntheticRun run_;
};

void send_to(Script& script, int peer, std::int64_t bytes, int tag = 0) {
  script.call(3, op::Send{kWorldComm, peer, tag, bytes});
}
void receive_from(Script& script, int peer, int tag = 0) {
  script.call(4, op::Receive{kWorldComm, peer, tag});
}

void other_call(Script& script, Nanoseconds duration, const auto&... operations) {
  script.enter(PaperRun::kOther, 5);
  [[maybe_unused]] const auto add = [&script](const auto& operation) {
    const auto values = fields_of(operation);
    script.operation(operation.kKind, {values.begin(), values.end()});
  };
  (add(operations), ...);
  script.spend(duration);
  script.leave();
}

op::Collective collective_of(op::CollectiveKind kind, std::int64_t bytes, std::int64_t root = op::kAnyPeer) {
  return {kWorldComm, root, kind, bytes, bytes, bytes, bytes};
}

void ten_round_trips(Script& script) {
  for (int trip = 0; trip < 10; ++trip) {
    if (script.rank == 0) send_to(script, 1, 100);
    receive_from(script, 1 - script.rank);
    if (script.rank == 1) send_to(script, 0, 100);
  }
}

PaperRun one_message(std::int64_t bytes, Nanoseconds receiver_computes) {
  return {2, [=](Script& script) {
            if (script.rank == 0) return send_to(script, 1, bytes);
            script.spend(receiver_computes);
            receive_from(script, 0);
          }};
}

TEST_CASE("messages take their LogGP times", "[predict]") {
  CHECK(PaperRun{2, ten_round_trips}.ends() == Ends{20 * 1600, 19 * 1600 + 200});
  CHECK(one_message(100, 0).ends() == Ends{200, 1600});
  CHECK(one_message(100, 5000).ends() == Ends{200, 5300});
  CHECK(one_message(100, 5000).ends(paper_machine(), 0.5) == Ends{200, 2800});
  const PaperRun five_in_a_row{2, [](Script& script) {
                                 for (int each = 0; each < 5; ++each)
                                   script.rank == 0 ? send_to(script, 1, 100) : receive_from(script, 0);
                               }};
  CHECK(five_in_a_row.ends() == Ends{4 * 500 + 200, 4 * 500 + 1600});
}

TEST_CASE("a send waits for its receiver as its protocol and mode say", "[predict]") {
  CHECK(one_message(20'000, 0).ends() == Ends{3000 + 20'400, 24'500});
  CHECK(one_message(20'000, 50'000).ends() == Ends{51'800 + 20'400, 51'800 + 21'500});
  Machine acknowledging = paper_machine();
  acknowledging.network.acknowledged_above = 50;
  CHECK(one_message(100, 5000).ends(acknowledging) == Ends{5300 + 1500, 5300});

  const auto sending = [](std::int64_t bytes) {
    return [bytes](Script& script) {
      if (script.rank == 0) return other_call(script, 0, op::Send{kWorldComm, 1, 0, bytes});
      script.spend(5000);
      receive_from(script, 0);
    };
  };
  CHECK(PaperRun{2, sending(100), "MPI_Ssend"}.ends() == Ends{5300 + 1500, 5300});
  CHECK(PaperRun{2, sending(20'000), "MPI_Bsend"}.ends() == Ends{200, 6800 + 21'500});
}

TEST_CASE("a rendezvous goes on during computing only with overlap or polls", "[predict]") {
  const auto program = [](int polls) {
    return [polls](Script& script) {
      if (script.rank == 1) return receive_from(script, 0);
      script.call(3, op::SendStart{kWorldComm, 1, 0, 20'000, 1});
      script.spend(10'000);
      if (polls > 0) other_call(script, 7);
      script.spend(90'000);
      script.call(6, op::SendDone{1});
    };
  };
  CHECK(PaperRun{2, program(0)}.ends() == Ends{100'200 + 20'400, 100'200 + 21'500});
  CHECK(PaperRun{2, program(1)}.ends() == Ends{100'450, 10'250 + 21'500});
  Machine offloading = paper_machine();
  offloading.network.sender_overlap = 1;
  CHECK(PaperRun{2, program(0)}.ends(offloading) == Ends{100'200, 24'500});
}

TEST_CASE("the first message after computing pays for the cold caches", "[predict]") {
  Machine machine = paper_machine();
  machine.network.cold_extra.points = {{0, 1000}, {200, 3000}};
  const auto ends_after = [&](Nanoseconds computing) {
    return PaperRun{2,
                    [=](Script& script) {
                      script.spend(script.rank == 0 ? computing : 0);
                      for (int each = 0; each < 2; ++each)
                        script.rank == 0 ? send_to(script, 1, 100) : receive_from(script, 0);
                    }}
               .ends(machine)[1] -
           static_cast<std::int64_t>(computing);
  };
  CHECK(ends_after(0) == 500 + 1600);
  CHECK(ends_after(25'000) == 500 + 500 + 1600);
  CHECK(ends_after(900'000) == 2000 + 500 + 1600);
}

TEST_CASE("a rank that waits before it has sent anything is slow to connect, once", "[predict]") {
  Machine machine = paper_machine();
  machine.connect_delay = 100'000;
  CHECK(PaperRun{2, ten_round_trips}.ends(machine)[0] == 100'000 + 300 + 19 * 1600);
  const PaperRun exchange{2, [](Script& script) {
                            script.call(5, op::ReceiveStart{kWorldComm, 1 - script.rank, 0, 100, 1});
                            send_to(script, 1 - script.rank, 100);
                            script.call(6, op::ReceiveDone{kWorldComm, 1 - script.rank, 0, 100, 1});
                          }};
  CHECK(exchange.ends(machine) == Ends(2, 1600));
  const auto ends_of = [&](const op::Collective& call) {
    return PaperRun{2, [&](Script& script) { script.call(3, call); }}.ends(machine);
  };
  CHECK(ends_of(collective_of(op::CollectiveKind::Bcast, 100, 0)) == Ends{500, 100'000 + 300});
  CHECK(ends_of(collective_of(op::CollectiveKind::Allreduce, 100)) == Ends(2, 1600));
}

TEST_CASE("no rank gets or gives bytes faster than its link carries them", "[predict]") {
  Machine machine = predict::machine_from(R"({"network": {"latency": 0, "bandwidth": "1 GB/s"}})");
  machine.network.eager_limit = GENERATE(predict::kNoLimit, std::int64_t{0});
  machine.network.receiver_overlap = GENERATE(0.0, 1.0);
  const auto fan_in = [&](std::array<std::int64_t, 4> sizes, Nanoseconds last_computes) {
    return PaperRun{4,
                    [=](Script& script) {
                      script.spend(script.rank == 3 ? last_computes : 0);
                      if (script.rank > 0)
                        return send_to(script, 0, sizes.at(static_cast<std::size_t>(script.rank)));
                      for (int from = 1; from < 4; ++from)
                        script.call(5, op::ReceiveStart{kWorldComm, from, 0, 5000, from});
                      for (int from = 1; from < 4; ++from)
                        script.call(6, op::ReceiveDone{kWorldComm, from, 0, 5000, from});
                    }}
        .ends(machine)[0];
  };
  CHECK(fan_in({0, 1000, 1000, 1000}, 0) == 3000);
  CHECK(fan_in({0, 1000, 1000, 1000}, 9000) == 10'000);
  CHECK(fan_in({0, 5000, 0, 10}, 4000) == 5010);

  const auto ten_of = [&](op::CollectiveKind kind) {
    return PaperRun{4,
                    [=](Script& script) {
                      for (int each = 0; each < 10; ++each) script.call(3, collective_of(kind, 1000, 0));
                    }}
        .ends(machine)[0];
  };
  CHECK(ten_of(op::CollectiveKind::Gather) == 30'000);
  CHECK(ten_of(op::CollectiveKind::Scatter) == 30'000);
  CHECK(ten_of(op::CollectiveKind::Reduce) >= 10'000);

  const PaperRun one_large_block{
      4,
      [](Script& script) {
        const op::Collective call =
            collective_of(op::CollectiveKind::Gatherv, script.rank == 1 ? 9000 : 0, 0);
        if (script.rank > 0) return script.call(3, call);
        other_call(script, 0, op::Argument{0}, op::Argument{9000}, op::Argument{0}, op::Argument{0}, call);
      },
      "MPI_Gatherv"};
  CHECK(std::ranges::max(one_large_block.ends(machine)) == 9000);
}

TEST_CASE("an exchange takes what calibration expects of it", "[predict]") {
  const std::int64_t bytes = GENERATE(10, 1000, 20'000);
  Machine machine = paper_machine();
  machine.network.acknowledged_above = 100;
  machine.network.sender_overlap = GENERATE(0.0, 0.9);
  for (predict::Link::Range& range : machine.network.ranges)
    range.send.per_byte = range.receive.per_byte = 0.75;
  const PaperRun run{2,
                     [bytes](Script& script) {
                       other_call(script, 0, op::Send{kWorldComm, 1 - script.rank, 0, bytes},
                                  op::Receive{kWorldComm, 1 - script.rank});
                     },
                     "MPI_Sendrecv"};
  CHECK(run.on(machine).whole.predicted.wall * 1e9 ==
        Approx(machine.network.exchange_time(static_cast<double>(bytes))));
}

TEST_CASE("wildcards get what they matched, and cancelled receives nothing", "[predict]") {
  const PaperRun run{3,
                     [](Script& script) {
                       if (script.rank > 0) {
                         script.spend(script.rank == 1 ? 0 : 7000);
                         return send_to(script, 0, 100, script.rank);
                       }
                       script.call(3, op::ReceiveStart{kWorldComm, 1, 1, 100, 1});
                       other_call(script, 0, op::Cancel{1});
                       script.call(6, op::Cancelled{1});
                       script.call(3, op::ReceiveStart{kWorldComm, op::kAnyPeer, op::kAnyTag, 100, 2});
                       script.call(6, op::ReceiveDone{kWorldComm, 2, 2, 100, 2});
                       script.spend(1000);
                       script.call(7, op::Probe{kWorldComm, 1, 1, 100});
                       receive_from(script, 1, 1);
                     },
                     "MPI_Cancel"};
  CHECK(run.ends() == Ends{7000 + 1600 + 1000, 200, 7200});
}

TEST_CASE("in a collective, a rank waits for those that it depends on", "[predict]") {
  const auto ends_of = [](const op::Collective& call, int late_rank,
                          const Machine& machine = paper_machine()) {
    return PaperRun{4,
                    [&](Script& script) {
                      script.spend(script.rank == late_rank ? 10'000 : 0);
                      script.call(3, call);
                    }}
        .ends(machine);
  };
  using Kind = op::CollectiveKind;
  CHECK(ends_of(collective_of(Kind::Barrier, 0), 2) == Ends(4, 10'000 + 2 * 1500));
  CHECK(ends_of(collective_of(Kind::Allreduce, 100), 2) == Ends(4, 10'000 + 2 * 1600));
  CHECK(ends_of(collective_of(Kind::Allgather, 100), 2) == Ends(4, 10'000 + 1600 + 1700));
  CHECK(ends_of(collective_of(Kind::Alltoall, 100), 2) == Ends(4, 10'000 + 1600 + 2 * 500));
  CHECK(ends_of(collective_of(Kind::Bcast, 100, 0), 0) == Ends{11'000, 13'200, 13'200, 13'200});
  CHECK(ends_of(collective_of(Kind::Bcast, 100, 0), 2) == Ends{1000, 3200, 10'300, 3200});
  CHECK(ends_of(collective_of(Kind::Reduce, 100, 0), 2) == Ends{13'200, 200, 10'200, 200});
  CHECK(ends_of(collective_of(Kind::Reduce, 100, 0), 0) == Ends{10'600, 200, 200, 200});

  Machine cluster = paper_machine();
  cluster.collective_extras[0].points[0] = 70;
  cluster.within_node = predict::Link{.ranges = {{.time = {100, 0}}}};
  cluster.ranks_per_node = 2;
  CHECK(ends_of(collective_of(Kind::Barrier, 0), 2, cluster) == Ends(4, 10'000 + 100 + 1500 + 70));
  CHECK(one_message(100, 0).ends(cluster) == Ends{0, 100});
}

TEST_CASE("a non-blocking collective hides behind computing as far as the machine overlaps", "[predict]") {
  const PaperRun run{
      2, [](Script& script) {
        script.call(3, op::CollectiveStart{collective_of(op::CollectiveKind::Allreduce, 100), 1});
        script.spend(5000);
        script.call(4, op::CollectiveDone{.request = 1});
      }};
  CHECK(run.ends() == Ends(2, 5000 + 1600));
  Machine offloading = paper_machine();
  offloading.network.receiver_overlap = 0.75;
  CHECK(run.ends(offloading) == Ends(2, 5000 + 400));
}

TEST_CASE("a put is complete after its round trip", "[predict]") {
  const PaperRun run{2, [](Script& script) {
                       if (script.rank == 0)
                         script.call(3, op::RemoteAccess{2, 0, op::AccessKind::Put, 100, 0, 0});
                       script.call(4, op::WindowSync{2, op::kAnyPeer, op::SyncKind::Fence, op::kNoComm});
                     }};
  CHECK(run.ends() == Ends(2, 1600 + 1500 + 1500));
}

TEST_CASE("waiting by polls is worked out anew, and other calls keep their time", "[predict]") {
  const PaperRun polling{2, [](Script& script) {
                           script.spend(10'000);
                           if (script.rank == 0) return send_to(script, 1, 100);
                           script.call(3, op::ReceiveStart{kWorldComm, 0, 0, 100, 1});
                           for (int poll = 0; poll < 1000; ++poll) other_call(script, 40);
                           other_call(script, 40, op::ReceiveDone{kWorldComm, 0, 0, 100, 1});
                         }};
  CHECK(polling.ends() == Ends{10'200, 11'600});
  const PaperRun working{1, [](Script& script) {
                           script.spend(10'000);
                           for (int poll = 0; poll < 1000; ++poll) other_call(script, 40);
                           script.enter(PaperRun::kOther, 6);
                           script.operation(EventKind::SendDone, {0});
                           script.leave();
                         }};
  CHECK(working.ends() == Ends{10'000 + 1000 * 50});

  const Prediction writing = PaperRun{1,
                                      [](Script& script) {
                                        script.spend(3000);
                                        other_call(script, 1000);
                                      },
                                      "MPI_File_write"}
                                 .on(paper_machine(), {.compute_scale = 0.5});
  CHECK(writing.whole.predicted.wall == Approx(2500e-9));
  CHECK(writing.functions.at(0).kept == Approx(1000e-9));
  CHECK_THAT(writing.warnings.at(0), Catch::Contains("40%") && Catch::Contains("MPI_File_write"));
}

TEST_CASE("a run that cannot go on gets a warning or an error", "[predict]") {
  const Prediction head_on = PaperRun{
      2, [](Script& script) {
        send_to(script, 1 - script.rank, 20'000);
        receive_from(script, 1 - script.rank);
      }}.on(paper_machine());
  CHECK(head_on.whole.predicted.wall == Approx(24'500e-9));
  CHECK_THAT(head_on.warnings.at(0), Catch::Contains("buffer sends of up to 20000 bytes"));

  PaperRun unanswered{2, [](Script& script) {
                        script.spend(700);
                        if (script.rank == 1) receive_from(script, 0);
                      }};
  CHECK_THROWS_WITH(unanswered.ends(), Catch::Contains("rank 1 in MPI_Send waits"));
  unanswered.facts().complete = false;
  CHECK(unanswered.ends() == Ends{700, 700});
  CHECK_THAT(unanswered.on(paper_machine()).warnings.at(0), Catch::Contains("not complete"));
}

TEST_CASE("another latency or bandwidth changes each message by so much", "[predict]") {
  const PaperRun run{2, ten_round_trips};
  const auto changed = [](double latency, double bandwidth) {
    Machine machine = paper_machine();
    machine.network.set_latency(latency);
    machine.network.set_bandwidth(bandwidth);
    return machine;
  };
  CHECK(run.ends(changed(1500, 1)) == run.ends());
  CHECK(run.ends(changed(11'500, 1))[0] == 20 * 11'600);
  CHECK(run.ends(changed(100, 1))[0] == 20 * 200);
  CHECK(run.ends(changed(1500, 0.1))[0] == 20 * 2500);
  CHECK(run.ends(changed(0, HUGE_VAL))[0] == 0);
  CHECK(one_message(20'000, 0).ends(changed(2500, 2))[1] == 3 * 2500 + 10'000);
  const Prediction prediction = run.on(paper_machine());
  REQUIRE(prediction.tolerances.size() == 3);
  for (const auto& [slowdown, latency] : prediction.tolerances)
    CHECK(latency.value() == Approx(slowdown * 1600e-9));
}

TEST_CASE("the search for latency tolerance finds bends in few simulations", "[predict]") {
  constexpr std::array kSlowdowns{0.01, 0.02, 0.05};
  constexpr double kTime = 1e9;
  Random random{GENERATE(range(std::uint64_t{0}, std::uint64_t{50}))};
  const auto slack = static_cast<double>(random.below(100'000));
  const auto exposed = static_cast<double>(random.below(100));
  const auto hidden = static_cast<double>(1 + random.below(10'000));
  const auto delay = [&](double latency) {
    return exposed * latency + hidden * std::max(0.0, latency - slack);
  };
  int simulations = 0;
  const auto found = predict::latencies_that_cost(kSlowdowns, kTime, 30'000, [&](double latency) {
    ++simulations;
    return kTime + delay(latency);
  });
  for (std::size_t index = 0; index < kSlowdowns.size(); ++index) {
    CHECK(delay(0.98 * found[index].value()) < kSlowdowns[index] * kTime);
    CHECK(delay(1.02 * found[index].value()) > kSlowdowns[index] * kTime);
  }
  CHECK(simulations <= 12);
  CHECK(predict::latencies_that_cost(kSlowdowns, kTime, 10, [](double) { return kTime; }) ==
        std::vector<std::optional<double>>(3));
}

TEST_CASE("any correct program ends, and the same whether its steps are kept or read again", "[predict]") {
  const std::uint64_t seed = GENERATE(range(std::uint64_t{0}, std::uint64_t{12}));
  const PaperRun run{
      5, [seed](Script& script) {
        Random shared{seed};
        Random own{seed * 10 + static_cast<std::uint64_t>(script.rank)};
        std::int64_t requests = 0;
        for (int step = 0; step < 400; ++step) {
          script.spend(own.below(5000));
          const auto from = static_cast<int>(shared.below(5));
          const auto to = static_cast<int>(shared.below(5));
          const std::int64_t bytes = std::int64_t{1} << shared.below(16);
          if (shared.one_in(10))
            script.call(7, collective_of(static_cast<op::CollectiveKind>(shared.below(op::kCollectiveKinds)),
                                         bytes, from));
          if (script.rank == to)
            script.call(5, op::ReceiveStart{kWorldComm, own.one_in(2) ? from : op::kAnyPeer, step % 3, bytes,
                                            ++requests});
          if (script.rank == from) send_to(script, to, bytes, step % 3);
          if (script.rank == to) script.call(6, op::ReceiveDone{kWorldComm, from, step % 3, bytes, requests});
        }
      }};
  Machine machine = paper_machine();
  machine.network.sender_overlap = static_cast<double>(seed % 2);
  machine.network.receiver_overlap = seed % 4 < 2 ? 0 : 1;
  machine.network.acknowledged_above = seed % 3 == 0 ? 100 : predict::kNoLimit;
  const Prediction kept = run.on(machine, {.finds_tolerance = false});
  CHECK(kept.warnings.empty());
  for (const std::size_t memory : {0UL, 30'000UL})
    CHECK(run.on(machine, {.finds_tolerance = false, .memory = memory}).whole.predicted.mpi ==
          kept.whole.predicted.mpi);
}

TEST_CASE("operations that make no sense give a time or an error, and never a hang", "[predict]") {
  const std::uint64_t seed = GENERATE(range(std::uint64_t{0}, std::uint64_t{40}));
  PaperRun run{3, [seed](Script& script) {
                 Random random{seed * 3 + static_cast<std::uint64_t>(script.rank)};
                 std::int64_t requests = 0;
                 for (int call = 0; call < 60; ++call) {
                   const auto kind =
                       static_cast<EventKind>(random.between(2, static_cast<std::int64_t>(EventKind::Turn)));
                   std::vector<std::int64_t> values;
                   for (const FieldSchema& field : schema_of(kind).fields) {
                     values.push_back(field.role == FieldRole::NewRequest     ? ++requests
                                      : field.role == FieldRole::Request      ? random.between(0, requests)
                                      : field.role == FieldRole::Communicator ? 2 * random.between(0, 1)
                                                                              : random.between(0, 2));
                   }
                   script.enter(kFirstMpiRegion, 3);
                   script.operation(kind, values);
                   script.leave();
                   script.spend(10);
                 }
               }};
  run.facts().complete = seed % 2 == 0;
  try {
    const double time = run.on(paper_machine()).whole.predicted.wall;
    CHECK((time >= 0 && time < 1));
  } catch (const Error& error) {
    CHECK_THAT(error.what(), Catch::StartsWith("trace: "));
  }
}

}  // namespace
}  // namespace tracefold::test
