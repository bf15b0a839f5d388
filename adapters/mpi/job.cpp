#include "adapters/mpi/job.hpp"

#include <array>
#include <string>

#include "model/text.hpp"

namespace tracefold::mpi {
namespace {

/// For example "Open MPI v4.1.4" or "MPICH Version: 4.0.2".
std::string library_name() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  PMPI_Get_library_version(text.data(), &length);
  const std::string_view whole = text.data();
  return joined(split_list(whole.substr(0, whole.find_first_of(",\n")), '\t'), " ");
}

}  // namespace

Job::Job(MpiHost& host, MpiTeam team, bool has_threads)
    : communicators{has_threads}, requests{has_threads}, host_{host}, team_{std::move(team)} {}

void Job::start(MpiHost& host) {
  MpiTeam team;
  if (!host.join(team, library_name())) return team.close();
  int thread_level = MPI_THREAD_SINGLE;
  PMPI_Query_thread(&thread_level);
  current_job = new Job{host, team, thread_level == MPI_THREAD_MULTIPLE};

  // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, newest first, while all of MPI still
  // works. So the results are written after the program's own callbacks, which other ranks may wait for.
  int keyval = MPI_KEYVAL_INVALID;
  PMPI_Comm_create_keyval(never_copy_attribute, finish, &keyval, current_job);
  PMPI_Comm_set_attr(MPI_COMM_SELF, keyval, nullptr);
  PMPI_Comm_free_keyval(&keyval);
}

int Job::finish(MPI_Comm /*comm*/, int /*keyval*/, void* /*value*/, void* job) {
  Job& self = *static_cast<Job*>(job);
  current_job = nullptr;
  self.host_.finish(self.team_, self.communicators.definitions());
  self.team_.close();
  return MPI_SUCCESS;
}

}  // namespace tracefold::mpi
