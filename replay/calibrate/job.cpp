// Which ranks of the job measure what.
#include <sched.h>
#include <unistd.h>

#include <ctime>

#include "model/support/text.hpp"
#include "replay/calibrate/measurements.hpp"

namespace tracefold::predict {
namespace {

/// Ranks that have nothing to do leave their cores to those that measure.
void sleep_until_all_are_here() {
  constexpr useconds_t kNap = 5000;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int is_over = 0; MPI_Test(&request, &is_over, MPI_STATUS_IGNORE) == MPI_SUCCESS && is_over == 0;)
    usleep(kNap);
}

/// Between rank 0 and the lowest other rank that `is_candidate`.
LinkTimes measure_link_to(Workbench& bench, bool is_candidate) {
  const int rank = rank_in(MPI_COMM_WORLD);
  const int partner = over_all_ranks(is_candidate && rank != 0 ? rank : INT32_MAX, MPI_MIN);
  MPI_Comm pair = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0 || rank == partner ? 0 : MPI_UNDEFINED, rank, &pair);
  LinkTimes times;
  if (pair != MPI_COMM_NULL) {
    times = measure_link(bench, pair);
    MPI_Comm_free(&pair);
  }
  sleep_until_all_are_here();
  return times;
}

bool lacks_cores(MPI_Comm node) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  const bool is_known = sched_getaffinity(0, sizeof cores, &cores) == 0;
  MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node);
  return over_all_ranks(is_known && CPU_COUNT(&cores) < size_of(node) ? 1 : 0, MPI_MAX) != 0;
}

void describe_job(Calibration& calibration) {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string_view version = text.c_str();
  calibration.library = joined(split_list(version.substr(0, version.find_first_of(",\n")), '\t'), " ");
  text.assign(MPI_MAX_PROCESSOR_NAME, '\0');
  MPI_Get_processor_name(text.data(), &length);
  calibration.host = text.substr(0, static_cast<std::size_t>(length));
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  calibration.date =
      text.substr(0, std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts)));
}

}  // namespace

/// To the last rank, which is the likeliest to be on another node. A side that leaves MPI_Init late makes
/// only the other wait, so the shorter wait counts.
double measure_connect_delay() {
  constexpr double kReceiversLead = 1e6;
  const int rank = rank_in(MPI_COMM_WORLD);
  const int last = size_of(MPI_COMM_WORLD) - 1;
  if (last == 0 || (rank != 0 && rank != last)) return 0;
  if (rank == 0) Workbench::compute_for(kReceiversLead);
  const double start = Workbench::now();
  double receivers_wait = 0;
  if (rank == last) {
    MPI_Recv(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    receivers_wait = Workbench::now() - start;
    MPI_Send(&receivers_wait, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    return 0;
  }
  MPI_Send(nullptr, 0, MPI_BYTE, last, 0, MPI_COMM_WORLD);
  MPI_Recv(&receivers_wait, 1, MPI_DOUBLE, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return std::min(Workbench::now() - start, receivers_wait);
}

Calibration measure_machine() {
  constexpr double kMostSpread = 0.25;
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const bool is_first = rank_in(MPI_COMM_WORLD) == 0;
  const bool is_on_first_node = largest_of(is_first ? 1 : 0, node) != 0;
  Calibration calibration{
      .ranks = size_of(MPI_COMM_WORLD),
      .nodes = over_all_ranks(rank_in(node) == 0 ? 1 : 0, MPI_SUM),
      .ranks_per_node = static_cast<std::uint32_t>(first_ranks(size_of(node), MPI_COMM_WORLD))};
  describe_job(calibration);
  const bool is_crowded = lacks_cores(node);
  MPI_Comm_free(&node);

  Workbench bench;
  calibration.network = measure_link_to(bench, calibration.nodes == 1 || !is_on_first_node);
  if (calibration.nodes > 1 && calibration.ranks_per_node > 1)
    calibration.within_node = measure_link_to(bench, is_on_first_node);
  if (is_first) measure_local_costs(bench, calibration);
  sleep_until_all_are_here();
  if (is_crowded) {
    calibration.warnings.emplace_back(
        "there are more ranks than cores, so the collectives were not timed, and the other times may be too "
        "long");
  } else {
    measure_collectives(bench, calibration);
  }
  if (is_first && drop_disturbed_collectives(calibration))
    calibration.warnings.emplace_back(
        "a barrier took far longer than its messages, as if ranks lacked cores, so the times of collectives "
        "are left out");
  if (calibration.network.spread > kMostSpread)
    calibration.warnings.emplace_back(
        "repeats of one measurement differed by over 25%; calibrate on a machine that is otherwise idle");
  return calibration;
}

}  // namespace tracefold::predict
