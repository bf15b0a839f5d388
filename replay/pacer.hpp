#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace tracefold::replay {

/// Holds one thread's calls back until they are due, and times them. In nanoseconds.
///
/// A call is due when the time outside MPI so far is what was planned so far. So the replayer's own work, and
/// any overshoot, come out of the waits and do not add up. A long delay is made up for bit by bit, so that it
/// does not swallow the waits that follow.
class Pacer {
 public:
  static std::int64_t now() {
    return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
  }

  void start();
  /// The next call comes that long after the one before.
  void expect_call(double compute) {
    fraction_ += compute;
    const auto whole = static_cast<std::int64_t>(fraction_);
    fraction_ -= static_cast<double>(whole);
    planned_ += whole;
    due_ = std::max(planned_, latest_ + whole - whole / kShareToCatchUp - kAlwaysCaughtUp);
    has_begun_ = false;
  }
  /// Until the call is due, as of the latest look at the clock.
  [[nodiscard]] std::int64_t spare_time() const { return due_ - latest_; }
  void look_at_clock() { latest_ = now(); }

  /// Only the first after expect_call() does anything. It spins, as the program's computing did: a sleep
  /// would be late, and would let the core cool down.
  void begin_call() {
    if (has_begun_) return;
    has_begun_ = true;
    do look_at_clock();
    while (latest_ < due_);
  }
  /// The time since begin_call(), or since the latest end_call(), was spent in MPI.
  void end_call() {
    if (is_in_burst_) return;
    const std::int64_t before = latest_;
    look_at_clock();
    const std::int64_t spent = std::max<std::int64_t>(latest_ - before - cost_of_looking_, 0);
    planned_ += spent;
    in_mpi_ += spent;
  }
  /// Times all that `calls` makes as one call, since a look at the clock would take longer than each.
  void make_burst(const auto& calls) {
    begin_call();
    is_in_burst_ = true;
    calls();
    is_in_burst_ = false;
    end_call();
  }
  void wait_out(std::int64_t duration);

  [[nodiscard]] std::int64_t elapsed() const { return latest_ - start_; }
  [[nodiscard]] std::int64_t in_mpi() const { return in_mpi_; }
  [[nodiscard]] std::int64_t behind() const { return std::max<std::int64_t>(latest_ - planned_, 0); }

 private:
  static constexpr std::int64_t kShareToCatchUp = 8;
  static constexpr std::int64_t kAlwaysCaughtUp = 2000;

  static std::int64_t time_to_look_at_clock();

  std::int64_t cost_of_looking_ = time_to_look_at_clock();
  std::int64_t start_ = 0;
  std::int64_t planned_ = 0;
  std::int64_t due_ = 0;
  double fraction_ = 0;
  std::int64_t latest_ = 0;
  std::int64_t in_mpi_ = 0;
  bool has_begun_ = false;
  bool is_in_burst_ = false;
};

}  // namespace tracefold::replay
