#include "replay/calibrate/measurements.hpp"

namespace tracefold::predict {
namespace {

/// The median of a few, since the first is always slow.
double settled(Workbench& bench, std::int64_t touched_bytes, const auto& work) {
  std::vector<double> times(3);
  for (double& time : times)
    time = bench.repeat(MPI_COMM_SELF, touched_bytes, [&] { return bench.time_of(work); });
  return median_of(times);
}

double copy_time(Workbench& bench, std::int64_t bytes) {
  const auto count = static_cast<int>(bytes);
  return settled(bench, bytes, [&] {
    MPI_Sendrecv(bench.out(), count, MPI_BYTE, 0, 0, bench.in(), count, MPI_BYTE, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
  });
}

double poll_time(Workbench& bench) {
  constexpr int kPolls = 64;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
  const double time = settled(bench, 0, [&] {
    for (int poll = 0, has_ended = 0; poll < kPolls; ++poll)
      MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE);
  });
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return time / kPolls;
}

/// A column of a matrix.
double piece_time(Workbench& bench) {
  constexpr int kPieces = 1024;
  constexpr int kRow = 65;
  MPI_Datatype column = MPI_DATATYPE_NULL;
  MPI_Type_vector(kPieces, 1, kRow, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  const double time = settled(bench, 0, [&] {
    int position = 0;
    MPI_Pack(bench.out(), 1, column, bench.in(), Workbench::kLargest, &position, MPI_COMM_SELF);
  });
  MPI_Type_free(&column);
  return time / kPieces;
}

}  // namespace

void measure_local_costs(Workbench& bench, Calibration& calibration) {
  for (std::int64_t bytes = 128; bytes <= Workbench::kLargest; bytes *= 4)
    calibration.copy.points[bytes] = copy_time(bench, bytes);
  calibration.poll = poll_time(bench);
  calibration.piece = piece_time(bench);
}

}  // namespace tracefold::predict
