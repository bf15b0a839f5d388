#include "replay/mpi/backstage.hpp"

#include "replay/mpi/stage.hpp"

namespace tracefold::replay {

Backstage::Backstage(const tfold::Reader& its_file, const Plan& its_plan, std::span<Buffers> its_buffers,
                     const Options& chosen, int rank)
    : file{its_file}, plan{its_plan}, buffers{its_buffers}, options{chosen}, world_rank{rank} {
  comms[kWorldComm].handle = MPI_COMM_WORLD;
  comms[kSelfComm].handle = MPI_COMM_SELF;
  PMPI_Comm_dup(MPI_COMM_WORLD, &private_world);
  prepare_for_create_group(private_world);
  PMPI_Comm_dup(MPI_COMM_SELF, &quiet_comm);
  if (plan.sharing) {
    order.emplace(*plan.sharing, plan.threads.size());
  } else {
    unbuffered = UnbufferedSends{plan.needs_buffering, private_world};
  }
}

void Backstage::close() {
  PMPI_Waitall(static_cast<int>(early_requests_.size()), early_requests_.data(), MPI_STATUSES_IGNORE);
  PMPI_Comm_free(&quiet_comm);
  PMPI_Comm_free(&private_world);
}

void* Backstage::scratch(std::int64_t bytes) {
  if (bytes > scratch_size_) {
    scratch_size_ = std::max(bytes, 2 * scratch_size_);
    if (!scratch_.emplace_back(std::calloc(static_cast<std::size_t>(scratch_size_) + 1, 1), std::free))
      throw Error{"there is not enough memory for a message of " + std::to_string(bytes) + " bytes"};
  }
  return scratch_.back().get();
}

std::size_t Backstage::receive_early(bool only_if_shared) {
  const std::unique_lock lock{mutex, std::try_to_lock};
  if (!lock || !plan.sharing) return 0;
  std::size_t count = 0;
  for (const auto& [id, live] : comms) {
    if (comms_being_made.contains(id)) continue;
    while (!live.is_busy && live.pending == MPI_REQUEST_NULL && live.handle != MPI_COMM_NULL) {
      int found = 0;
      MPI_Status status{};
      PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, live.handle, &found, &status);
      const Envelope envelope{id, status.MPI_SOURCE, status.MPI_TAG};
      int bytes = MPI_UNDEFINED;
      if (found != 0) PMPI_Get_count(&status, MPI_BYTE, &bytes);
      if (bytes == MPI_UNDEFINED || awaited.contains(envelope) ||
          (only_if_shared && plan.sharing->room_for(id, status.MPI_TAG) < 0))
        break;
      MPI_Request request = MPI_REQUEST_NULL;
      PMPI_Irecv(scratch(bytes), bytes, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, live.handle, &request);
      early_requests_.push_back(request);
      received_early.insert(envelope);
      ++count;
    }
  }
  std::erase_if(early_requests_, [](MPI_Request request) {
    int is_done = 0;
    PMPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    return is_done != 0;
  });
  return count;
}

}  // namespace tracefold::replay
