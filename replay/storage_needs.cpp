#include "replay/storage_needs.hpp"

#include <algorithm>

namespace tracefold {
namespace {

/// The limit leaves room for sums.
std::int64_t checked(std::int64_t size) {
  constexpr std::int64_t kBeyondAnyStorage = std::int64_t{1} << 60U;
  if (size < 0 || size > kBeyondAnyStorage)
    throw Error{"a size or offset in a window or file is out of range"};
  return size;
}

void raise(std::int64_t& largest, std::int64_t size) { largest = std::max(largest, checked(size)); }

}  // namespace

bool uses_shared_pointer(std::string_view name) {
  return name.find("_shared") != std::string_view::npos || name.find("_ordered") != std::string_view::npos;
}

void StorageNeeds::note_start(const op::FileStart& start, bool is_shared) {
  raise(largest_transfer, start.bytes);
  FileUse& use = files[start.file];
  FileUse::Direction& direction = start.writes != 0 ? use.written : use.read;
  direction.total = checked(direction.total + start.bytes);
  if (start.offset != op::kAtFilePointer) {
    under_way_[start.request] = checked(start.offset);
  } else if (is_shared) {
    direction.shared_total += start.bytes;
  } else {
    under_way_[start.request] = std::exchange(use.pointer, checked(use.pointer + start.bytes));
  }
}

/// It takes the bytes that were moved, so that a read that met the end of the file meets it again.
void StorageNeeds::note_end(const op::FileDone& done) {
  const auto start = under_way_.extract(done.request);
  if (!start || done.bytes <= 0) return;
  FileUse& use = files[done.file];
  raise((done.writes != 0 ? use.written : use.read).end, start.mapped() + checked(done.bytes));
}

void StorageNeeds::note_seek(const op::FileSeek& seek, bool is_shared) {
  FileUse& use = files[seek.file];
  const std::int64_t distance = checked(seek.offset < 0 ? wrapping_mul(seek.offset, -1) : seek.offset);
  if (seek.origin == op::SeekOrigin::End) {
    // The file's size is not recorded, but it was at least this.
    if (seek.offset < 0) raise(use.read.end, distance);
    if (!is_shared) use.pointer = 0;
  } else if (is_shared) {
    raise(use.furthest_shared_seek, seek.offset < 0 ? 0 : distance);
  } else {
    const std::int64_t origin = seek.origin == op::SeekOrigin::Current ? use.pointer : 0;
    use.pointer = checked(std::max<std::int64_t>(origin + seek.offset, 0));
  }
}

void StorageNeeds::note(const RecordedCall& call, const Definitions& definitions, std::int64_t /*rank*/) {
  const std::string& name = definitions.regions[call.region].name;
  if (!call.arguments.empty() && name == "MPI_File_set_view") files_with_views.insert(call.arguments.front());
  for (const RecordedCall::Operation& operation : call.operations) {
    switch (operation.kind) {
      case EventKind::RemoteAccess: {
        const auto access = operation.as<op::RemoteAccess>();
        const std::int64_t bytes = std::max(checked(access.sent), checked(access.received));
        raise(largest_access, bytes);
        raise(accesses[{access.window, access.peer}],
              access.kind == op::AccessKind::CompareAndSwap ? access.received : bytes);
        break;
      }
      case EventKind::FileOpen: {
        FileUse& use = files[operation.as<op::FileOpen>().file];
        use.mode = operation.as<op::FileOpen>().mode;
        if (!call.arguments.empty()) use.own_number = call.arguments.front();
        break;
      }
      case EventKind::FileStart: note_start(operation.as<op::FileStart>(), uses_shared_pointer(name)); break;
      case EventKind::FileDone: note_end(operation.as<op::FileDone>()); break;
      case EventKind::FileSeek: note_seek(operation.as<op::FileSeek>(), uses_shared_pointer(name)); break;
      default: break;
    }
  }
}

}  // namespace tracefold
