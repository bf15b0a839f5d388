// What all measurements share: buffers, a clock, and the way of repeating. Times are nanoseconds.
#pragma once

#include <mpi.h>

#include <functional>
#include <vector>

#include "replay/pacer.hpp"

namespace tracefold::predict {

class Workbench {
 public:
  static constexpr std::int64_t kLargest = std::int64_t{32} << 20U;
  /// No larger size is tried after one that takes this long.
  static constexpr double kLongEnough = 40e6;

  Workbench();

  static double now() { return static_cast<double>(replay::Pacer::now()); }
  static void compute_for(double time);
  [[nodiscard]] double time_of(const auto& work) const {
    const double start = now();
    work();
    return std::max(1.0, now() - start - clock_cost_);
  }

  /// Computes on other data, and then writes a message of that size. It takes equally long on all ranks.
  void cool_down(std::int64_t bytes);
  static constexpr std::int64_t kLargestToCool = std::int64_t{1} << 20U;

  /// How many messages of that size are timed in a row.
  static int batch_of(std::int64_t bytes);
  // The buffers of a batch's messages.
  char* out(std::int64_t bytes = 0, int index = 0) { return out_.data() + offset(bytes, index); }
  char* in(std::int64_t bytes = 0, int index = 0) { return in_.data() + offset(bytes, index); }

  /// Collective. Runs `trial` for some milliseconds, and gives the mean of its results without the highest.
  /// Before each, the ranks rewrite what they will send and read what they have received, as a program would:
  /// a library is much quicker with data that nobody touches.
  double repeat(MPI_Comm comm, std::int64_t touched_bytes, const std::function<double()>& trial);

 private:
  static std::int64_t offset(std::int64_t bytes, int index);
  void touch(std::int64_t bytes);

  std::vector<char> out_;
  std::vector<char> in_;
  double clock_cost_ = 0;
  std::int64_t cooled_ = 0;  ///< In bytes, ever.
};

double median_of(std::vector<double> values);
int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);
int over_all_ranks(int value, MPI_Op how);
/// Collective: rank 0's value, or the largest.
double first_ranks(double value, MPI_Comm comm);
double largest_of(double value, MPI_Comm comm);
/// Collective. Runs `sweep` up to five times, as far as that time allows. A machine's speed wanders.
void sweep_for(double time, MPI_Comm comm, const std::function<void()>& sweep);

}  // namespace tracefold::predict
