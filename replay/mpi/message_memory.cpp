#include "replay/mpi/message_memory.hpp"

#include <mpi.h>

#include <cstdlib>
#include <cstring>
#include <numeric>

namespace tracefold::replay {
namespace {

constexpr std::int64_t kMebibyte = 1 << 20;

std::int64_t power_above(std::int64_t bytes) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(bytes | 63) + 1));
}

bool has_gaps(const BufferNeeds::Loans& loans) { return loans.largest_extent > loans.largest_bytes; }

/// In whole cache lines, with room for a last block that is longer.
std::int64_t column_width(const BufferNeeds::Loans& loans) { return (2 * loans.block + 63) / 64 * 64; }

std::int64_t columns_per_matrix(const BufferNeeds::Loans& loans) {
  return loans.block == 0 ? 0 : loans.stride / column_width(loans);
}

}  // namespace

MessageMemory::MessageMemory(std::int64_t its_room, std::int64_t reach)
    : start{static_cast<char*>(std::calloc(static_cast<std::size_t>(its_room) + 1, 1)), std::free},
      room{its_room} {
  if (!start) throw Error{"there is not enough memory for a message of " + std::to_string(room) + " bytes"};
  make_ready(reach);
}

MessageMemory::MessageMemory(const MessageMemory& matrix, std::int64_t offset)
    : start{matrix.start, matrix.data() + offset}, room{matrix.room - offset}, ready{room} {}

/// A first write takes a page fault, and pages that are only read are all one page, and unfairly quick.
void MessageMemory::make_ready(std::int64_t reach) {
  reach = std::min(reach, room);
  if (reach <= ready) return;
  explicit_bzero(data() + ready, static_cast<std::size_t>(reach - ready));
  ready = reach;
}

LoanPool::LoanPool(const BufferNeeds& needs) : classes_(BufferShape::kClasses) {
  // Gaps are narrowed if they would take more than this.
  std::int64_t left_for_gaps = 256 * kMebibyte;
  std::int64_t classes_with_gaps = std::ranges::count_if(needs.loans, has_gaps);
  Matrices matrices;
  for (std::size_t index = 0; index < classes_.size(); ++index) {
    const BufferNeeds::Loans& loans = needs.loans[index];
    if (loans.most_open == 0) continue;
    Class& alike = classes_[index];
    alike.room = power_above(loans.largest_extent);
    // How much a receive gets is unknown if another thread completes it.
    const bool is_unknown = loans.open > 0 && loans.reach == 0;
    alike.reach = is_unknown ? std::min(loans.largest_extent, kMebibyte) : loans.reach;
    if (loans.open == 0) alike.unit = std::gcd(loans.sizes, 8);
    alike.spare.reserve(static_cast<std::size_t>(loans.most_open));
    if (has_gaps(loans)) {
      const std::int64_t share = left_for_gaps / std::max<std::int64_t>(classes_with_gaps--, 1);
      const std::int64_t columns = columns_per_matrix(loans);
      const std::int64_t matrix_count = columns > 1 ? (loans.most_open + columns - 1) / columns : 0;
      if (matrix_count > 0 && loans.largest_extent <= share / matrix_count) {
        alike.room = loans.largest_extent;
        left_for_gaps -= alike.room * matrix_count;
        add_columns(index, loans, matrices);
        continue;
      }
      alike.room = std::min(loans.largest_extent, std::max(share / loans.most_open, 2 * loans.largest_bytes));
      left_for_gaps -= std::min(share / loans.most_open, alike.room) * loans.most_open;
    }
    for (std::int64_t i = 0; i < loans.most_open; ++i) add(index, {alike.room, alike.reach});
  }
}

void LoanPool::add(std::size_t size_class, MessageMemory memory) {
  memory.home = this;
  memory.size_class = size_class;
  classes_[size_class].spare.push_back(&all_.emplace_back(std::move(memory)));
}

/// Messages of one layout lie in each other's gaps, as in the program. Apart, they would take several times
/// the pages, and so the misses of address translation.
void LoanPool::add_columns(std::size_t size_class, const BufferNeeds::Loans& loans, Matrices& matrices) {
  const std::array key{loans.block, loans.stride};
  const std::int64_t room = loans.largest_extent + loans.stride;
  for (std::int64_t i = 0; i < loans.most_open; ++i) {
    auto found = matrices.find(key);
    if (found == matrices.end() || found->second.memory.room < room ||
        found->second.next_column == columns_per_matrix(loans))
      found = matrices.insert_or_assign(key, Matrix{{room, 0}}).first;
    Matrix& matrix = found->second;
    matrix.memory.make_ready(classes_[size_class].reach + loans.stride);
    add(size_class, {matrix.memory, matrix.next_column++ * column_width(loans)});
  }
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
    add(index, is_planned ? MessageMemory{alike.room, alike.reach}
                          : MessageMemory{room, shape.receives ? 0 : shape.extent()});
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
