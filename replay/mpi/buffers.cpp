#include "replay/mpi/buffers.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>

namespace tracefold::replay {

Buffers::Memory Buffers::allocate(std::int64_t bytes, std::int64_t touched) {
  Memory memory{std::calloc(static_cast<std::size_t>(bytes) + 1, 1), std::free};
  if (!memory) throw Error{"there is not enough memory for a message of " + std::to_string(bytes) + " bytes"};
  // Pages that were never written are all one page, and unfairly quick to read.
  explicit_bzero(memory.get(), static_cast<std::size_t>(std::min(bytes, touched)));
  return memory;
}

Buffers::Buffers(const BufferNeeds& needs)
    : outgoing_{allocate(needs.largest_send, needs.largest_send)},
      incoming_{allocate(needs.largest_capacity, needs.largest_receive)} {
  if (needs.buffered_messages == 0) return;
  // The program's own buffer size is not recorded. Memory that is never used costs nothing.
  constexpr std::int64_t kLimit = INT_MAX;
  const std::int64_t size = std::min(std::clamp<std::int64_t>(needs.buffered_bytes, 0, kLimit) +
                                         std::min(needs.buffered_messages, kLimit) * MPI_BSEND_OVERHEAD,
                                     kLimit);
  PMPI_Buffer_attach(owned_.emplace_back(allocate(size, 0)).get(), static_cast<int>(size));
}

void Buffers::prepare(const RecordedCall& call, std::int64_t spare_time) {
  constexpr std::int64_t kBytesPerNanosecond = 4;
  if (call.operations.empty()) return;
  const RecordedCall::Operation& first = call.operations.front();
  if (first.kind != EventKind::Send && first.kind != EventKind::SendStart) return;
  const std::int64_t bytes = first.as<op::Send>().peer == op::kNullPeer ? 0 : first.as<op::Send>().bytes;
  if (bytes / kBytesPerNanosecond < spare_time) explicit_bzero(outgoing(), static_cast<std::size_t>(bytes));
}

Buffers::Loan Buffers::lend(std::int64_t bytes) {
  const auto size_class = static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(bytes) | 63U));
  if (size_class >= 63) throw Error{"a message size is out of range"};
  std::vector<void*>& spare = spare_[size_class];
  if (spare.empty())
    return {owned_.emplace_back(allocate(std::int64_t{1} << size_class, 0)).get(), size_class};
  void* memory = spare.back();
  spare.pop_back();
  return {memory, size_class};
}

void Buffers::take_back(Loan loan) {
  if (loan.memory != nullptr) spare_[loan.size_class].push_back(loan.memory);
}

Payload Buffers::payload(std::int64_t bytes) {
  if (bytes <= INT_MAX) return {static_cast<int>(bytes), MPI_BYTE};
  const auto [known, is_new] = large_types_.try_emplace(bytes, MPI_DATATYPE_NULL);
  if (is_new) {
    constexpr int kPiece = 1 << 30;
    std::array<MPI_Datatype, 2> types{MPI_DATATYPE_NULL, MPI_BYTE};
    PMPI_Type_contiguous(kPiece, MPI_BYTE, types.data());
    const std::array<int, 2> counts{static_cast<int>(bytes / kPiece), static_cast<int>(bytes % kPiece)};
    const std::array<MPI_Aint, 2> offsets{0, bytes / kPiece * kPiece};
    PMPI_Type_create_struct(2, counts.data(), offsets.data(), types.data(), &known->second);
    PMPI_Type_commit(&known->second);
    PMPI_Type_free(types.data());
  }
  return {1, known->second};
}

}  // namespace tracefold::replay
