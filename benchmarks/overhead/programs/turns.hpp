// Benchmarks that take short turns in one process, so that a change in the machine's speed meets all alike.
#pragma once

#include <benchmark/benchmark.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

inline std::uint64_t read_clock() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  std::uint64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#elif defined(__powerpc64__)
  return __builtin_ppc_get_timebase();
#else
  return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
#endif
}

/// The least that an enter/exit pair can cost: two clock reads and two stores, with no call.
inline std::uint64_t floor_pairs(std::uint64_t pairs) {
  constexpr std::size_t kWords = 2048;
  std::array<volatile std::uint64_t, kWords> buffer;
  for (std::uint64_t pair = 0; pair < pairs; ++pair) {
    buffer[2 * pair % kWords] = read_clock();
    buffer[2 * pair % kWords + 1] = read_clock();
  }
  return pairs;
}

struct Contestant {
  std::string name;
  /// One turn. Returns how many operations it made.
  std::function<std::uint64_t()> run;
};

/// Prints each contestant's seconds and operations, and the seconds an operation in its median turn.
class Totals final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      Total& total = totals_[run.run_name.function_name];
      const double operations = run.counters.at("operations");
      total.seconds += run.real_accumulated_time;
      total.operations += operations;
      total.turns.insert(run.real_accumulated_time / operations);
    }
  }

  void print() const {
    for (const auto& [name, total] : totals_) {
      const double typical = *std::next(total.turns.begin(), std::ssize(total.turns) / 2);
      std::printf("total %s %.9f %.0f %.6e\n", name.c_str(), total.seconds, total.operations, typical);
    }
  }

 private:
  struct Total {
    double seconds = 0;
    double operations = 0;
    std::multiset<double> turns;
  };
  std::map<std::string, Total> totals_;
};

/// The order goes back and forth. Google Benchmark's own interleaving would differ between MPI ranks.
inline Totals take_turns(const std::vector<Contestant>& contestants) {
  constexpr int kTurns = 20;
  for (int turn = 0; turn < kTurns; ++turn) {
    for (std::size_t place = 0; place < contestants.size(); ++place) {
      const Contestant& contestant = contestants[turn % 2 == 0 ? place : contestants.size() - 1 - place];
      benchmark::RegisterBenchmark(contestant.name.c_str(), [&contestant](benchmark::State& state) {
        for ([[maybe_unused]] const auto once : state)
          state.counters["operations"] = static_cast<double>(contestant.run());
      })->Iterations(1);
    }
  }
  Totals totals;
  benchmark::RunSpecifiedBenchmarks(&totals);
  benchmark::ClearRegisteredBenchmarks();
  return totals;
}
