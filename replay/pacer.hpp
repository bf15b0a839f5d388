#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace tracefold::replay {

/// Holds one thread's calls back until they are due, and times them. In nanoseconds.
///
/// A call is due when the time outside MPI so far is what was planned so far. So the replayer's own work, and
/// any overshoot, come out of the waits and do not add up.
///
/// A longer delay, as by an interrupt, has already made other ranks wait. The recording had such delays too,
/// so it counts towards the next that is planned. Only if there are too few of those, it is made up for bit
/// by bit.
class Pacer {
 public:
  static std::int64_t now() {
    return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
  }

  Pacer();

  void start();
  /// The next call comes that long after the one before; `lag` of that is by which it keeps other ranks
  /// waiting.
  void expect_call(double compute, double lag = 0) {
    fraction_ += compute;
    const auto whole = static_cast<std::int64_t>(fraction_);
    fraction_ -= static_cast<double>(whole);
    const bool is_far_behind = delayed_ > elapsed() / kShareToWaitWith;
    const std::int64_t made_up = std::min(
        delayed_, std::max(static_cast<std::int64_t>(lag), is_far_behind ? whole / kShareToCatchUp : 0));
    delayed_ -= made_up;
    due_ += whole - made_up;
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
    if (const std::int64_t late = latest_ - due_; late > kLongestOvershoot) [[unlikely]] {
      delayed_ += late;
      due_ = latest_;
    }
  }
  /// The time since begin_call(), or since the latest end_call(), was spent in MPI.
  void end_call() {
    if (is_in_burst_) return;
    const std::int64_t before = latest_;
    look_at_clock();
    const std::int64_t spent = std::max<std::int64_t>(latest_ - before - own_cost_, 0);
    due_ += spent;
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
  /// Time that was lost where the program only waited is not made up for.
  void forgive() {
    look_at_clock();
    due_ = std::max(due_, latest_);
  }
  void wait_out(std::int64_t duration);

  [[nodiscard]] std::int64_t elapsed() const { return latest_ - start_; }
  [[nodiscard]] std::int64_t in_mpi() const { return in_mpi_; }
  [[nodiscard]] std::int64_t behind() const { return delayed_; }

 private:
  static constexpr std::int64_t kShareToCatchUp = 8;
  static constexpr std::int64_t kShareToWaitWith = 200;
  static constexpr std::int64_t kLongestOvershoot = 2000;

  std::int64_t own_cost_ = 0;  ///< Of timing a call.
  std::int64_t start_ = 0;
  std::int64_t due_ = 0;
  std::int64_t delayed_ = 0;
  double fraction_ = 0;
  std::int64_t latest_ = 0;
  std::int64_t in_mpi_ = 0;
  bool has_begun_ = false;
  bool is_in_burst_ = false;
};

}  // namespace tracefold::replay
