#include "adapters/mpi/forwarders.hpp"

#include <mutex>
#include <string>

#include "adapters/mpi/call_table.hpp"

namespace tracefold::mpi {
namespace {

/// The journal knows calls by their addresses, and a name may lie in a library that is unloaded early.
const LibraryCall* lasting(const LibraryCall& call) {
  if (const std::optional<std::size_t> index = index_of_call(call.name)) return &row_at(*index).call;
  return new LibraryCall{(new std::string{call.name})->c_str(), call.role, call.milestone};
}

}  // namespace

void ForwardingTarget::warn() noexcept {
  if (has_warned.exchange(true)) return;
  mpi_host().note_call(*call);
  FirstFailure{}.attempt([this] {
    mpi_host().note_gap(
        std::string{call->name} +
        " is only timed, because Tracefold was built for a version of this MPI library without it");
  });
}

void* forwarder_for(const LibraryCall& call, void* real, Forwarding how) {
  static constinit std::mutex mutex;
  const std::scoped_lock lock{mutex};
  for (std::size_t number = 0; number < kStubCount; ++number) {
    ForwardingTarget& target = forwarding_targets[number];
    if (target.real == nullptr) {
      target.call = lasting(call);
      target.how = how;
      target.real = real;
    }
    if (target.real == real && std::string_view{target.call->name} == call.name) return stub(number);
  }
  return real;
}

}  // namespace tracefold::mpi
