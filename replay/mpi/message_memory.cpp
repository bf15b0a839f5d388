#include "replay/mpi/message_memory.hpp"

#include <mpi.h>

#include <cstring>

namespace tracefold::replay {
namespace {

constexpr std::int64_t kMebibyte = 1 << 20;

std::int64_t power_above(std::int64_t bytes) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(bytes | 63) + 1));
}

}  // namespace

MessageMemory::MessageMemory(std::int64_t its_room, std::int64_t reach)
    : start{static_cast<char*>(std::calloc(static_cast<std::size_t>(its_room) + 1, 1)), std::free},
      room{its_room} {
  if (!start) throw Error{"there is not enough memory for a message of " + std::to_string(room) + " bytes"};
  // A first write takes a page fault, and pages that are only read are all one page, and unfairly quick.
  explicit_bzero(data(), static_cast<std::size_t>(std::min(room, reach)));
}

LoanPool::LoanPool(const BufferNeeds& needs)
    : classes_(BufferShape::kClasses), unplanned_reach_{std::max(needs.largest_receive, kMebibyte)} {
  // The program's columns may have shared one matrix, whereas each has its own here.
  std::int64_t left_for_gaps = 256 * kMebibyte;
  const auto has_gaps = [](const BufferNeeds::Loans& loans) {
    return loans.largest_extent > loans.largest_bytes;
  };
  std::int64_t loans_with_gaps = 0;
  for (const BufferNeeds::Loans& loans : needs.loans)
    loans_with_gaps += has_gaps(loans) ? loans.most_open : 0;

  for (std::size_t index = 0; index < classes_.size(); ++index) {
    const BufferNeeds::Loans& loans = needs.loans[index];
    if (loans.most_open == 0) continue;
    Class& alike = classes_[index];
    alike.room = power_above(loans.largest_extent);
    if (has_gaps(loans)) {
      alike.room =
          std::min(loans.largest_extent, std::max(left_for_gaps / loans_with_gaps, 2 * loans.largest_bytes));
      left_for_gaps -= std::min(left_for_gaps / loans.most_open, alike.room) * loans.most_open;
      loans_with_gaps -= loans.most_open;
    }
    // How much a receive gets is unknown if another thread completes it.
    alike.reach = std::max(
        loans.reach, loans.open > 0 && loans.reach == 0 ? std::min(loans.largest_extent, kMebibyte) : 0);
    alike.spare.reserve(static_cast<std::size_t>(loans.most_open));
    for (std::int64_t i = 0; i < loans.most_open; ++i) add(index, alike.room, alike.reach);
  }
}

void LoanPool::add(std::size_t size_class, std::int64_t room, std::int64_t reach) {
  MessageMemory& memory = all_.emplace_back(room, reach);
  memory.home = this;
  memory.size_class = size_class;
  classes_[size_class].spare.push_back(&memory);
}

MessageMemory& LoanPool::next_for(const BufferShape& shape) {
  const std::size_t index = shape.size_class();
  Class& alike = classes_[index];
  if (alike.spare.empty()) [[unlikely]] {
    const std::scoped_lock lock{mutex_};
    for (MessageMemory* memory : sent_back_) take_back(*memory);
    sent_back_.clear();
  }
  if (alike.spare.empty() || alike.spare.back()->room < shape.bytes) [[unlikely]] {
    const bool is_planned = alike.room > 0 && alike.room >= shape.bytes;
    const std::int64_t room =
        std::min(power_above(shape.extent()), std::max(power_above(shape.bytes), 16 * kMebibyte));
    add(index, is_planned ? alike.room : room,
        is_planned ? alike.reach : std::min(shape.extent(), shape.receives ? unplanned_reach_ : room));
  }
  return *alike.spare.back();
}

MessageMemory& LoanPool::lend(const BufferShape& shape) {
  MessageMemory& memory = next_for(shape);
  classes_[memory.size_class].spare.pop_back();
  memory.is_lent = true;
  return memory;
}

void LoanPool::take_back(MessageMemory& memory) {
  memory.is_lent = false;
  classes_[memory.size_class].spare.push_back(&memory);
}

void LoanPool::send_back(MessageMemory& memory) {
  const std::scoped_lock lock{mutex_};
  sent_back_.push_back(&memory);
}

BufferShape fitted(BufferShape shape, std::int64_t room) {
  if (shape.has_gaps() && shape.extent() > room)
    shape.stride = shape.block + (room - shape.bytes) / (shape.bytes / shape.block - 1);
  return shape;
}

/// No rank can tell when its buffered messages will have left, so there is address space for all of them, up
/// to what MPI can be given. Libraries reuse the start of the buffer, and only that takes memory.
void attach_send_buffer(const BufferNeeds& needs) {
  if (needs.buffered_in_all == 0) return;
  static std::mutex mutex;
  static std::optional<MessageMemory> attached;
  static std::int64_t wanted = 0;
  static std::int64_t busy = 0;
  const std::scoped_lock lock{mutex};
  if (attached) {
    void* address = nullptr;
    int size = 0;
    PMPI_Buffer_detach(static_cast<void*>(&address), &size);
  }
  wanted = std::min<std::int64_t>(wanted + needs.buffered_in_all, INT32_MAX);
  busy = std::min(busy + 2 * needs.largest_buffered_burst, 64 * kMebibyte);
  attached.emplace(wanted, busy);
  PMPI_Buffer_attach(attached->data(), static_cast<int>(wanted));
}

}  // namespace tracefold::replay
