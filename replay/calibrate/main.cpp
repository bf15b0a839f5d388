// The calibration for one MPI library. `tracefold calibrate` becomes this: calibrate-LIBRARY FILE text|json
#include <sched.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>
#include <iostream>

#include "model/support/error.hpp"
#include "replay/calibrate/measurements.hpp"
#include "replay/machine/machine_file.hpp"
#include "replay/mpi/messages.hpp"

namespace tracefold::predict {
namespace {

using replay::kBadInput;
using replay::say;

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

int over_all_ranks(int value, MPI_Op how) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, how, MPI_COMM_WORLD);
  return value;
}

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

/// Nothing is overwritten, and no part of a file is left.
void write_new_file(const std::string& path, const std::string& text) {
  std::FILE* const file = std::fopen(path.c_str(), "wxe");
  if (file == nullptr && errno == EEXIST)
    throw Error{path + ": it already exists, and is never overwritten; choose another name"};
  if (file == nullptr) throw system_failure("cannot create " + path);
  const bool is_written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (std::fclose(file) == 0 && is_written) return;
  const int cause = errno;
  std::remove(path.c_str());
  throw system_failure("cannot write " + path, cause);
}

/// Collective. Rank 0 does the work, and all learn whether it went well.
bool first_rank_manages(const auto& work) {
  int has_failed = 0;
  try {
    if (rank_in(MPI_COMM_WORLD) == 0) work();
  } catch (const std::exception& error) {
    say(error.what());
    has_failed = 1;
  }
  return over_all_ranks(has_failed, MPI_MAX) == 0;
}

bool calibrate(const std::string& path, bool as_json) {
  const bool may_start = first_rank_manages([&] {
    if (size_of(MPI_COMM_WORLD) < 2) {
      throw Error{
          "calibrate needs 2 or more ranks, and the MPI library sees one; start it with that library's "
          "launcher: mpirun -n 2 tracefold calibrate -o " +
          path};
    }
    write_new_file(path, "");
    std::remove(path.c_str());
  });
  if (!may_start) return false;
  const Calibration calibration = measure_machine();
  return first_rank_manages([&] {
    const Machine machine = fit_machine(calibration);
    const std::string text = machine_file_text(machine, calibration);
    for (const std::string& warning : calibration.warnings) say("warning: " + warning);
    write_new_file(path, text);
    std::cout << (as_json ? text
                          : machine_summary(machine, calibration) + "\nWritten to " + printable(path) + "\n");
    if (!std::cout.flush()) throw system_failure("cannot write the output");
  });
}

}  // namespace
}  // namespace tracefold::predict

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only running out of memory
  using namespace tracefold::predict;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 2) {
    say("this program is started by 'tracefold calibrate'");
    return kBadInput;
  }
  MPI_Init(nullptr, nullptr);
  const bool is_done = calibrate(words[0], words[1] == "json");
  MPI_Finalize();
  return is_done ? 0 : kBadInput;
}
