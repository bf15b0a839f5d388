#pragma once

#include <chrono>
#include <cstdint>

namespace tracefold::replay {

/// Holds one thread's calls back until they are due, and times them.
class Pacer {
 public:
  static std::int64_t now() {
    return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
  }

  void start() { due_ = start_ = now(); }
  /// The next call comes that long after the one before.
  void expect_call(std::int64_t compute) {
    due_ += compute;
    has_begun_ = false;
  }
  /// Only the first after expect_call() does anything.
  void begin_call() {
    if (has_begun_) return;
    has_begun_ = true;
    do latest_ = now();
    while (latest_ < due_);
  }
  /// The time since begin_call(), or since the latest end_call(), was spent in MPI.
  void end_call() {
    const std::int64_t spent = now() - latest_;
    latest_ += spent;
    due_ += spent;
    in_mpi_ += spent;
  }
  void wait_out(std::int64_t duration) {
    begin_call();
    while (now() < latest_ + duration) {
    }
    end_call();
  }

  [[nodiscard]] std::int64_t elapsed() const { return latest_ - start_; }
  [[nodiscard]] std::int64_t in_mpi() const { return in_mpi_; }

 private:
  std::int64_t start_ = 0;
  std::int64_t due_ = 0;
  std::int64_t latest_ = 0;
  std::int64_t in_mpi_ = 0;
  bool has_begun_ = false;
};

}  // namespace tracefold::replay
