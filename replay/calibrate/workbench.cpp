#include "replay/calibrate/workbench.hpp"

#include <algorithm>
#include <numeric>

#include "replay/machine/machine.hpp"

namespace tracefold::predict {
namespace {

constexpr std::int64_t kLineBytes = 64;

}  // namespace

Workbench::Workbench() : out_(kLargest), in_(kLargest) {
  constexpr int kReadings = 101;
  std::vector<double> costs(kReadings);
  for (double& cost : costs) cost = time_of([] {});
  clock_cost_ = median_of(costs);
}

void Workbench::compute_for(double time) {
  for (const double end = now() + time; now() < end;) {
  }
}

void Workbench::cool_down(std::int64_t bytes) {
  constexpr std::int64_t kPortion = std::int64_t{16} << 10U;
  constexpr std::int64_t kOtherData = kLargest / 2;
  constexpr double kTimeToWriteAByte = 0.2;
  const double end = now() + kCoolingTime;
  for (; now() < end; cooled_ += kPortion) {
    volatile char* const data = in_.data() + kOtherData + cooled_ % kOtherData;
    for (std::int64_t at = 0; at < kPortion; at += kLineBytes) data[at] = static_cast<char>(data[at] ^ 1);
  }
  std::fill_n(out_.data(), bytes, static_cast<char>(cooled_ / kPortion));
  compute_for(end + kCoolingTime / 10 + kTimeToWriteAByte * static_cast<double>(bytes) - now());
}

int Workbench::batch_of(std::int64_t bytes) {
  constexpr std::int64_t kBatchBytes = std::int64_t{256} << 10U;
  constexpr std::int64_t kLongestBatch = 8;
  return static_cast<int>(std::clamp<std::int64_t>(kBatchBytes / (bytes + 1), 1, kLongestBatch));
}

std::int64_t Workbench::offset(std::int64_t bytes, int index) {
  const std::int64_t start = (bytes + kLineBytes - 1) / kLineBytes * kLineBytes * index;
  return start + bytes <= kLargest ? start : 0;
}

void Workbench::touch(std::int64_t bytes) {
  volatile char* const sent = out_.data();
  const volatile char* const received = in_.data();
  for (std::int64_t at = 0; at < std::min(bytes, kLargest); at += kLineBytes) {
    sent[at] = static_cast<char>(received[at] ^ 1);
  }
}

double Workbench::repeat(MPI_Comm comm, std::int64_t touched_bytes, const std::function<double()>& trial) {
  constexpr double kDuration = 1.5e6;
  constexpr std::size_t kMostTrials = 200;
  std::vector<double> results;
  const double end = now() + kDuration;
  for (int goes_on = 1; goes_on != 0;) {
    touch(touched_bytes);
    goes_on = now() < end && results.size() < kMostTrials ? 1 : 0;
    // It also lets the ranks start together.
    MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_MIN, comm);
    results.push_back(trial());
  }
  // The highest are those of the first trial, and of any that lost its core.
  std::ranges::sort(results);
  results.resize(std::max<std::size_t>(1, results.size() * 9 / 10));
  return std::reduce(results.begin(), results.end()) / static_cast<double>(results.size());
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

int over_all_ranks(int value, MPI_Op how) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, how, MPI_COMM_WORLD);
  return value;
}

double first_ranks(double value, MPI_Comm comm) {
  MPI_Bcast(&value, 1, MPI_DOUBLE, 0, comm);
  return value;
}

double largest_of(double value, MPI_Comm comm) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, comm);
  return value;
}

void sweep_for(double time, MPI_Comm comm, const std::function<void()>& sweep) {
  constexpr int kMostSweeps = 5;
  const double start = Workbench::now();
  for (int done = 1; done <= kMostSweeps; ++done) {
    sweep();
    if (first_ranks(Workbench::now() - start, comm) * (done + 1) / done > time) return;
  }
}

}  // namespace tracefold::predict
