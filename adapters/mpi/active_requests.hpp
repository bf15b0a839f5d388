// The requests that have started and not ended. Nothing here takes a lock.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <deque>

#include "adapters/mpi/handles.hpp"
#include "model/operations.hpp"
#include "model/wait_notes.hpp"

namespace tracefold::mpi {

/// What the record of a request's completion will need. It holds no MPI handle that could be freed first.
struct PendingRequest {
  enum class Kind : std::uint8_t {
    Send,
    Receive,
    PartitionedReceive,  ///< Gets exactly what was posted.
    SendAndReceive,
    Collective,
    RemoteAccess,
    FileRead,
    FileWrite,
  };

  Kind kind = Kind::Send;
  bool cancel_asked = false;
  std::int64_t id = op::kNoRequest;
  std::int64_t send_id = op::kNoRequest;  ///< Of a SendAndReceive, whose `id` is the receive's.
  note::Awaited awaited =
      note::Awaited::of(note::Kind::Other, op::kNoComm);  ///< Its `comm` is also the window or file.
  std::int64_t capacity = 0;                              ///< Of a PartitionedReceive or a SendAndReceive.
  op::CollectiveDone collective{};
};

/// A library may give the same handle to all requests that are complete from the start. So a handle leads
/// to a list, in which the address of the program's variable decides, or else age.
class ActiveRequests {
 public:
  struct Entry {
    Entry* older;  ///< Means nothing in the oldest.
    Entry* newer;  ///< Also links the unused entries.
    std::uint64_t handle;
    const MPI_Request* variable;
    PendingRequest request;
  };

  /// Copies only the members that the request's kind has.
  Entry& make(MPI_Request handle, const MPI_Request* variable, const PendingRequest& request) {
    if (unused_ == nullptr) [[unlikely]] {
      grow();
    }
    Entry& entry = *std::exchange(unused_, unused_->newer);
    entry.handle = key_of(handle);
    entry.variable = variable;
    entry.request.kind = request.kind;
    entry.request.cancel_asked = false;
    entry.request.id = request.id;
    entry.request.awaited.what = request.awaited.what;
    entry.request.awaited.whom = request.awaited.whom;
    if (request.kind == PendingRequest::Kind::Collective) {
      entry.request.collective = request.collective;
    } else if (request.kind > PendingRequest::Kind::Receive) {
      entry.request.send_id = request.send_id;
      entry.request.capacity = request.capacity;
    }
    return entry;
  }

  void recycle(Entry& entry) { entry.newer = std::exchange(unused_, &entry); }

  void link_as_newest(Entry& entry) {
    List& list = list_for(entry);
    entry.newer = nullptr;
    entry.older = list.newest;
    (list.oldest == nullptr ? list.oldest : list.newest->newer) = &entry;
    list.newest = &entry;
    ++size_;
  }

  void link_as_oldest(Entry& entry) {
    List& list = list_for(entry);
    entry.newer = list.oldest;
    (list.oldest == nullptr ? list.newest : list.oldest->older) = &entry;
    list.oldest = &entry;
    ++size_;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  // These three give null if there is none.
  Entry* oldest_of(MPI_Request handle);
  Entry* find(MPI_Request handle, const MPI_Request* variable) {
    const List* list = find_list(key_of(handle));
    return list == nullptr || list->oldest == nullptr ? nullptr : &choose(*list, variable);
  }
  Entry* unlink(MPI_Request handle, const MPI_Request* variable) {
    List* list = find_list(key_of(handle));
    if (list == nullptr || list->oldest == nullptr) return nullptr;
    Entry* entry = &choose(*list, variable);
    --size_;
    if (entry == list->oldest) [[likely]] {
      list->oldest = entry->newer;
    } else {
      entry->older->newer = entry->newer;
      (entry->newer == nullptr ? list->newest : entry->newer->older) = entry->older;
    }
    return entry;
  }

 private:
  /// It stays when it is empty, since libraries soon give out the same handle again.
  struct List {
    std::uint64_t handle = 0;
    Entry* oldest = nullptr;
    Entry* newest = nullptr;  ///< Means nothing in an empty list.
    // All variables lie between these, which saves the search for a handle that was copied elsewhere.
    std::uintptr_t lowest = 0;
    std::uintptr_t highest = 0;
  };

  List* find_list(std::uint64_t handle) {
    List*& recent = recent_[slot_of<kRecentBits>(handle)];
    if (recent != nullptr && recent->handle == handle) [[likely]] {
      return recent;
    }
    return recent = look_up(handle);
  }

  List& list_for(const Entry& entry) {
    List* found = find_list(entry.handle);
    List& list = found != nullptr ? *found : add_list(entry.handle);
    const auto address = reinterpret_cast<std::uintptr_t>(entry.variable);
    if (list.oldest == nullptr) {
      list.lowest = list.highest = address;
    } else {
      list.lowest = std::min(list.lowest, address);
      list.highest = std::max(list.highest, address);
    }
    return list;
  }

  static Entry& choose(const List& list, const MPI_Request* variable) {
    if (list.oldest->variable == variable || list.oldest->newer == nullptr) [[likely]] {
      return *list.oldest;
    }
    return search(list, variable);
  }

  static Entry& search(const List& list, const MPI_Request* variable);
  List* look_up(std::uint64_t handle) noexcept;
  List& add_list(std::uint64_t handle);
  void grow();

  static constexpr unsigned kRecentBits = 7;
  std::array<List*, 1U << kRecentBits> recent_{};  ///< Into `lists_`, whose search is longer.
  FlatMap<std::uint64_t, List> lists_;
  std::size_t size_ = 0;
  Entry* unused_ = nullptr;
  std::deque<Entry> entries_;
};

}  // namespace tracefold::mpi
