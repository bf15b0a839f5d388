#include "analysis/export/local_pairs.hpp"

#include <utility>

#include "model/foreign_records.hpp"
#include "model/operations.hpp"

namespace tracefold {

void LocalPairs::rewind() {
  unclosed_since_ = std::exchange(open_since_, {});
  position_ = 0;
}

bool LocalPairs::open(const Key& key) {
  const auto unclosed = unclosed_since_.find(key);
  if (unclosed != unclosed_since_.end() && position_ >= unclosed->second) return false;
  open_since_.emplace(key, position_);
  return true;
}

bool LocalPairs::keeps(const Event& event) {
  ++position_;
  switch (event.kind) {
    case EventKind::FileOpen: return open({kHandle, event.as<op::FileOpen>().file, 0});
    case EventKind::FileClose: return close({kHandle, event.as<op::FileClose>().file, 0});
    case EventKind::FileStart: return open({kRequest, 0, event.as<op::FileStart>().request});
    case EventKind::FileDone: return close({kRequest, 0, event.as<op::FileDone>().request});
    case EventKind::IoOpen:
    case EventKind::IoDuplicate: return open({kHandle, event.data[0], 2});
    case EventKind::IoClose: return close({kHandle, event.data[0], 2});
    case EventKind::IoStart: return open({kHandle, event.data[0], 3});
    case EventKind::IoDone: return close({kHandle, event.data[0], 3});
    case EventKind::RemoteAccess: {
      const auto access = event.as<op::RemoteAccess>();
      return access.request == op::kNoRequest ? open({kAccess, access.window, access.peer})
                                              : open({kRequest, 0, access.request});
    }
    case EventKind::RemoteDone: return close({kRequest, 0, event.as<op::RemoteDone>().request});
    case EventKind::WindowSync: return keeps_sync(event);
    case EventKind::Foreign: return keeps_foreign(event);
    default: return true;
  }
}

bool LocalPairs::keeps_sync(const Event& event) {
  using op::SyncKind;
  const auto [window, peer, kind, group] = event.as<op::WindowSync>();
  if (kind == SyncKind::LockShared || kind == SyncKind::LockExclusive) return open({kLock, window, peer});
  if (kind == SyncKind::Post || kind == SyncKind::Start || kind == SyncKind::Wait) return true;
  open_since_.erase(open_since_.lower_bound({kAccess, window, peer}),
                    open_since_.upper_bound({kAccess, window, peer == op::kAnyPeer ? INT64_MAX : peer}));
  return kind != SyncKind::Unlock || close({kLock, window, peer});
}

/// Any record that is not listed may depend on one outside the excerpt.
bool LocalPairs::keeps_foreign(const Event& event) {
  using op::foreign;
  const auto [id, other, record, values] = event.as<op::Foreign>();
  switch (record) {
    case foreign("io_create_handle"): return open({kHandle, id, 1});
    case foreign("io_destroy_handle"): return close({kHandle, id, 1});
    case foreign("io_operation_begin"): return open({kRequest, id, values[3]});
    case foreign("io_operation_issued"): return open_since_.contains({kRequest, id, values[0]});
    case foreign("io_operation_complete"): return close({kRequest, id, values[1]});
    case foreign("rma_put"):
    case foreign("rma_get"): return open({kRequest, id, values[2]});
    case foreign("rma_atomic"): return open({kRequest, id, values[4]});
    case foreign("rma_op_complete_blocking"):
    case foreign("rma_op_complete_non_blocking"): return close({kRequest, id, values[0]});
    case foreign("rma_request_lock"): return open({kLock, id, values[0]});
    case foreign("rma_release_lock"): return close({kLock, id, values[0]});
    default: return record == foreign("io_seek") || record == foreign("io_delete_file");
  }
}

}  // namespace tracefold
