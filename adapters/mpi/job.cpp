#include "adapters/mpi/job.hpp"

#include "adapters/mpi/statuses.hpp"
#include "model/support/text.hpp"

namespace tracefold::mpi {
namespace {

constexpr int kSecondsWorthExplaining = 10;

/// Ranks that are not recorded never answer. No rank can know whether they exist or are merely slow, so
/// all that can be done is to say so. Rank 0 may be one of them, so the powers of two say it a little later.
void explain_delay(MpiHost& host, int rank, int seconds) {
  if ((rank & (rank - 1)) != 0) return;
  if (seconds != kSecondsWorthExplaining * (rank == 0 ? 1 : 2)) return;
  host.say_now("rank " + std::to_string(rank) + " has waited " + std::to_string(seconds) +
               " s for the others to start recording. If some run without Tracefold, the job cannot go on: "
               "start every program of it with 'tracefold run'");
}

}  // namespace

std::string library_name() {
  // A library of the same family may allow itself more than this one's header says.
  std::string text(64 * 1024, '\0');
  int length = 0;
  PMPI_Get_library_version(text.data(), &length);
  const std::string_view whole = text.c_str();
  return joined(split_list(whole.substr(0, whole.find_first_of(",\n")), '\t'), " ");
}

Job::Job(MpiHost& host, MpiTeam team, bool has_threads)
    : communicators{team.comm(), has_threads},
      requests{has_threads},
      windows{has_threads},
      files{has_threads},
      turns{has_threads},
      host_{host},
      team_{std::move(team)} {}

void Job::start(MpiHost& host, MPI_Comm everybody, bool has_threads) {
  if (was_started.exchange(true)) return;
  const Ticks start = host.now();
  MpiTeam team{everybody, [&host](int rank, int seconds) { explain_delay(host, rank, seconds); }};
  if (!host.join(team, library_name())) return team.close();
  StatusBytes::check_layout();
  current_job = new Job{host, team, has_threads};
  host.end_pause(start);
}

void Job::start_with_world(MpiHost& host) {
  int thread_level = MPI_THREAD_SINGLE;
  PMPI_Query_thread(&thread_level);
  start(host, MPI_COMM_WORLD, thread_level == MPI_THREAD_MULTIPLE);
  if (current() == nullptr) return;
  current()->ends_with_world_ = true;

  // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, newest first, while all of MPI still
  // works. So the results are written after the program's own callbacks, which other ranks may wait for.
  const auto on_delete = [](MPI_Comm, int, void*, void*) {
    current()->finish();
    return int{MPI_SUCCESS};
  };
  int keyval = MPI_KEYVAL_INVALID;
  PMPI_Comm_create_keyval(never_copy_attribute, on_delete, &keyval, nullptr);
  PMPI_Comm_set_attr(MPI_COMM_SELF, keyval, nullptr);
  PMPI_Comm_free_keyval(&keyval);
}

void Job::finish_with_sessions() {
  if (current() != nullptr && !current()->ends_with_world_) current()->finish();
}

void Job::finish() {
  Turns::end_solitude();
  current_job = nullptr;
  host_.finish(team_, communicators.definitions());
  team_.close();
  root_has_finished = team_.is_root();
}

}  // namespace tracefold::mpi
