// MPI-IO. Nothing here asks the library about a file, since that could touch the file system.
#pragma once

#include "adapters/mpi/semantics/request_ends.hpp"

namespace tracefold::mpi::meaning {

inline std::int64_t file_id(MPI_File file) {
  return Job::current()->files.find(file).value_or(FileInfo{}).id;
}

inline std::int64_t file_mode(int mode) {
  constexpr std::array<std::pair<int, std::int64_t>, 9> kBits{
      {{MPI_MODE_RDONLY, op::kReads},
       {MPI_MODE_WRONLY, op::kWrites},
       {MPI_MODE_RDWR, op::kReads | op::kWrites},
       {MPI_MODE_CREATE, op::kCreates},
       {MPI_MODE_EXCL, op::kExclusive},
       {MPI_MODE_DELETE_ON_CLOSE, op::kDeletesOnClose},
       {MPI_MODE_UNIQUE_OPEN, op::kUnique},
       {MPI_MODE_SEQUENTIAL, op::kSequential},
       {MPI_MODE_APPEND, op::kAppends}}};
  std::int64_t bits = 0;
  for (const auto& [theirs, ours] : kBits) bits |= (mode & theirs) != 0 ? ours : 0;
  return bits;
}

/// Its argument is the process's own number for the file, by which calls without an operation name it.
struct FileOpen : AfterMeeting<FileOpen> {
  static void announce(Call& call, MPI_Comm comm, const char* name, auto... /*rest*/) {
    if (FileWatcher* const watcher = call.host().files()) watcher->expect_mpi_file(name);
    AfterMeeting::announce(call, comm);
  }
  static void describe(Call& call, MPI_Comm comm, const char* name, int mode, MPI_Info /*info*/,
                       MPI_File* file) {
    const CommInfo parent = call.comm(comm);
    const std::int64_t id = Call::communicators().define_copy(parent, Communicator::Kind::File, name);
    Job::current()->files.put(*file, {id, (mode & MPI_MODE_DELETE_ON_CLOSE) != 0 && parent.rank == 0, {}});
    call.at_start(op::Argument{id});
    call.at_end(op::FileOpen{parent.id, id, file_mode(mode)});
  }
};

struct FileClose {
  static int run(Call& call, auto* real, MPI_File* file) {
    const std::optional<FileInfo> closed = file == nullptr ? std::nullopt : Job::current()->files.take(*file);
    if (closed && closed->id != op::kNoComm) call.await(call.join(closed->id, closed->collectives + 1));
    return call.on_success(call.forward(real, file), [&] {
      if (!closed || closed->id == op::kNoComm) return;
      if (closed->is_deleted_on_close) call.at_end(op::FileDelete{closed->id});
      call.at_end(op::FileClose{closed->id});
    });
  }
};

struct FileDelete : AfterSuccess<FileDelete> {
  static void describe(Call& call, const char* name, MPI_Info /*info*/) {
    call.at_end(op::FileDelete{
        Call::communicators().define_copy(call.comm(MPI_COMM_SELF), Communicator::Kind::File, name)});
  }
};

struct FileSeek : AfterSuccess<FileSeek> {
  static void describe(Call& call, MPI_File file, MPI_Offset offset, int whence) {
    op::FileSeek seek{file_id(file), offset, op::SeekOrigin::Start};
    if (whence == MPI_SEEK_CUR) seek.origin = op::SeekOrigin::Current;
    if (whence == MPI_SEEK_END) seek.origin = op::SeekOrigin::End;
    if (seek.file != op::kNoComm) call.at_end(seek);
  }
};

/// For a call that is collective over the file that is its first argument.
template <class Meaning>
struct AfterFileMeeting : AfterSuccess<Meaning> {
  static void announce(Call& call, MPI_File file, auto... /*rest*/) {
    await_members(call, Job::current()->files, file);
  }
};

struct FileSeekShared : AfterFileMeeting<FileSeekShared> {
  static void describe(Call& call, auto... arguments) { FileSeek::describe(call, arguments...); }
};

struct FileSetting : AfterFileMeeting<FileSetting> {
  static void describe(Call& call, MPI_File file, auto... /*rest*/) {
    call.at_start(op::Argument{file_id(file)});
  }
};

struct FileResize : AfterFileMeeting<FileResize> {
  static void describe(Call& call, MPI_File file, MPI_Offset size) {
    FileSetting::describe(call, file);
    call.at_start(op::Argument{size});
  }
};

/// Keeps the library's own POSIX calls out of the trace until the access that they serve is in it.
class HeldFileCalls {
 public:
  explicit HeldFileCalls(Call& call) : watcher_{call.host().files()} {
    if (watcher_ != nullptr) watcher_->hold_records(true);
  }
  HeldFileCalls(const HeldFileCalls&) = delete;
  HeldFileCalls& operator=(const HeldFileCalls&) = delete;
  ~HeldFileCalls() { release(); }

  void release() {
    if (FileWatcher* const watcher = std::exchange(watcher_, nullptr)) watcher->hold_records(false);
  }

 private:
  FileWatcher* watcher_;
};

/// A read or write: blocking, with a request, or the first half of a split one. Its last argument tells
/// which.
template <bool Writes, bool IsCollective>
struct FileAccess {
  template <class Buffer>
  static int run(Call& call, auto* real, MPI_File file, Buffer* buffer, auto count, MPI_Datatype type,
                 auto... last) {
    return access(
        call, [&](auto... own) { return call.forward(real, file, buffer, count, type, own...); },
        {file, op::kAtFilePointer, count, type}, last...);
  }

  template <class Buffer>
  static int run(Call& call, auto* real, MPI_File file, MPI_Offset offset, Buffer* buffer, auto count,
                 MPI_Datatype type, auto... last) {
    return access(
        call, [&](auto... own) { return call.forward(real, file, offset, buffer, count, type, own...); },
        {file, offset, count, type}, last...);
  }

 private:
  struct Asked {
    MPI_File file;
    std::int64_t offset;
    std::int64_t count;
    MPI_Datatype type;
  };

  /// Notes what the call waits for, which is also what its request will.
  static note::Awaited announce(Call& call, MPI_File file) {
    note::Awaited awaited;
    if constexpr (IsCollective) {
      const FileInfo info = count_collective(Job::current()->files, file);
      awaited = call.join(info.id, info.collectives);
    } else {
      awaited = note::Awaited::of(note::Kind::File, file_id(file));
    }
    call.await(awaited);
    return awaited;
  }

  static PendingRequest start(Call& call, const Asked& asked, const note::Awaited& awaited, bool blocks) {
    const std::int64_t file = awaited.comm();
    if (file == op::kNoComm) return {};
    const std::int64_t id = Call::requests().next_id();
    call.at_start(op::FileStart{file, Writes, IsCollective, blocks ? 1 : 0, asked.offset,
                                bytes_of(asked.count, asked.type), id});
    return {.kind = Writes ? PendingRequest::Kind::FileWrite : PendingRequest::Kind::FileRead,
            .id = id,
            .awaited = awaited};
  }

  static int access(Call& call, auto forward, const Asked& asked, MPI_Status* given) {
    const StatusOut status{given};
    const note::Awaited awaited = announce(call, asked.file);
    HeldFileCalls held{call};
    return call.on_success(forward(status.get()), [&] {
      const PendingRequest begun = start(call, asked, awaited, true);
      held.release();
      record_completion(call, begun, *status.get());
    });
  }

  static int access(Call& call, auto forward, const Asked& asked, MPI_Request* request) {
    const note::Awaited awaited = announce(call, asked.file);
    const HeldFileCalls held{call};
    return call.on_success(forward(request),
                           [&] { Call::requests().add(request, start(call, asked, awaited, false)); });
  }

  static int access(Call& call, auto forward, const Asked& asked) {
    const note::Awaited awaited = announce(call, asked.file);
    const HeldFileCalls held{call};
    return call.on_success(forward(), [&] {
      const PendingRequest begun = start(call, asked, awaited, false);
      Job::current()->files.with(asked.file, [&begun](FileInfo& info) { info.split_access = begun; });
    });
  }
};
using FileRead = FileAccess<false, false>;
using FileWrite = FileAccess<true, false>;
using FileReadAll = FileAccess<false, true>;
using FileWriteAll = FileAccess<true, true>;

struct FileEnd {
  static int run(Call& call, auto* real, MPI_File file, auto* buffer, MPI_Status* given) {
    const StatusOut status{given};
    Job::current()->files.with(file,
                               [&call](const FileInfo& info) { call.await(info.split_access.awaited); });
    return call.on_success(call.forward(real, file, buffer, status.get()), [&] {
      PendingRequest begun;
      Job::current()->files.with(file,
                                 [&begun](FileInfo& info) { begun = std::exchange(info.split_access, {}); });
      record_completion(call, begun, *status.get());
    });
  }
};

}  // namespace tracefold::mpi::meaning
