// MPI-IO, on the replay's own files. Every view is one of bytes.
#include <algorithm>

#include "replay/mpi/handlers.hpp"
#include "replay/mpi/scratch_files.hpp"

namespace tracefold::replay {
namespace {

struct OpenFile {
  MPI_File handle = MPI_FILE_NULL;
  const ScratchFiles::File* file = nullptr;
  std::int64_t own_number = op::kNoComm;
  // How far this rank is through its part, if the program had a view.
  std::int64_t read = 0;
  std::int64_t written = 0;
};

struct OpenFiles {
  std::map<std::int64_t, OpenFile> by_id;
  std::map<std::int64_t, std::int64_t> id_by_own_number;
};

OpenFile& open_file(Stage& stage, std::int64_t id) {
  auto& files = stage.shared<OpenFiles>().by_id;
  const auto found = files.find(id);
  if (found == files.end()) throw Error{"the trace uses a file that it never opened"};
  return found->second;
}

/// Calls on files return their errors. One ends the job, so this is the last chance to clean up.
void check(Stage& stage, int result) {
  if (result == MPI_SUCCESS) return;
  stage.shared<ScratchFiles>().remove();
  throw Error{"file I/O in " + stage.options.io_dir + " failed: " + mpi_error_text(result)};
}

/// Never exclusive or sequential: the file may have been filled, and it may need seeks.
int mpi_mode(std::int64_t mode) {
  int bits = (mode & op::kReads) == 0 ? MPI_MODE_WRONLY : MPI_MODE_RDWR;
  if ((mode & op::kWrites) == 0) bits = MPI_MODE_RDONLY;
  for (const auto& [ours, theirs] :
       {std::pair{op::kCreates, MPI_MODE_CREATE}, std::pair{op::kDeletesOnClose, MPI_MODE_DELETE_ON_CLOSE},
        std::pair{op::kUnique, MPI_MODE_UNIQUE_OPEN}, std::pair{op::kAppends, MPI_MODE_APPEND}}) {
    if ((mode & ours) != 0) bits |= theirs;
  }
  return bits;
}

void open_scratch_file(Stage& stage, const op::FileOpen& recorded, const RecordedCall& call) {
  OpenFile opened{.file = &stage.shared<ScratchFiles>().at(stage, recorded.file),
                  .own_number = call.arguments.empty() ? op::kNoComm : call.arguments.front()};
  if ((recorded.mode & op::kCreates) == 0) ScratchFiles::make_exist(*opened.file);
  check(stage, stage.make(MPI_File_open, stage.comm(recorded.comm), opened.file->path.c_str(),
                          mpi_mode(recorded.mode), MPI_INFO_NULL, &opened.handle));
  auto& files = stage.shared<OpenFiles>();
  files.by_id[recorded.file] = opened;
  files.id_by_own_number[opened.own_number] = recorded.file;
}

void close_file(Stage& stage, const op::FileClose& recorded, const RecordedCall& /*call*/) {
  OpenFile closed = open_file(stage, recorded.file);
  auto& files = stage.shared<OpenFiles>();
  files.by_id.erase(recorded.file);
  files.id_by_own_number.erase(closed.own_number);
  // Files of one name in different directories are one here, so another rank may have deleted it.
  stage.make(MPI_File_close, &closed.handle);
}

void delete_file(Stage& stage, const op::FileDelete& recorded, const RecordedCall& /*call*/) {
  const ScratchFiles::File& file = stage.shared<ScratchFiles>().at(stage, recorded.file);
  ScratchFiles::make_exist(file);
  stage.make(MPI_File_delete, file.path.c_str(), MPI_INFO_NULL);
}

/// One from the end may fail, since the file's size is not recorded. The pointer then stays where it is.
Handler seeking(int (*seek)(MPI_File, MPI_Offset, int)) {
  return on<op::FileSeek>([seek](Stage& stage, const op::FileSeek& recorded, const RecordedCall& /*call*/) {
    const OpenFile& open = open_file(stage, recorded.file);
    int origin = recorded.origin == op::SeekOrigin::End ? MPI_SEEK_END : MPI_SEEK_CUR;
    if (recorded.origin == op::SeekOrigin::Start || open.file->has_view) origin = MPI_SEEK_SET;
    stage.make(seek, open.handle, MPI_Offset{open.file->has_view ? 0 : recorded.offset}, origin);
  });
}

/// For a call without an operation. Its arguments are the file, and a size if it has one.
Handler on_named_file(int (*make)(Stage&, const OpenFile&, MPI_Offset size)) {
  return [make](Stage& stage, const RecordedCall& call) {
    const auto& ids = stage.shared<OpenFiles>().id_by_own_number;
    const auto id = call.arguments.empty() ? ids.end() : ids.find(call.arguments.front());
    stage.waits_call_out = id == ids.end();
    if (id != ids.end()) check(stage, make(stage, open_file(stage, id->second), call.arguments.back()));
  };
}

int sync_file(Stage& stage, const OpenFile& open, MPI_Offset /*size*/) {
  int mode = 0;
  PMPI_File_get_amode(open.handle, &mode);
  const int result = stage.make(MPI_File_sync, open.handle);
  return (mode & MPI_MODE_RDONLY) != 0 ? MPI_SUCCESS : result;  // Only some libraries allow that.
}

int set_view(Stage& stage, const OpenFile& open, MPI_Offset /*size*/) {
  return stage.make(MPI_File_set_view, open.handle, MPI_Offset{0}, MPI_BYTE, MPI_BYTE, "native",
                    MPI_INFO_NULL);
}

int set_size(Stage& stage, const OpenFile& open, MPI_Offset size) {
  // The ranks' parts may reach beyond the program's file.
  return stage.make(MPI_File_set_size, open.handle,
                    std::max<MPI_Offset>(size, open.file->has_view ? open.file->filled : 0));
}

int preallocate(Stage& stage, const OpenFile& open, MPI_Offset size) {
  return stage.make(MPI_File_preallocate, open.handle, size);
}

/// The arguments of one read or write.
struct Transfer {
  MPI_File file;
  MPI_Offset offset;
  char* memory;
  Payload data;
};

Transfer transfer_for(Stage& stage, const op::FileStart& recorded, bool at_shared_pointer) {
  OpenFile& open = open_file(stage, recorded.file);
  const auto& scratch = stage.shared<ScratchFiles>();
  Transfer transfer{open.handle, recorded.offset, recorded.writes != 0 ? scratch.outgoing : scratch.incoming,
                    stage.buffers.payload(recorded.bytes)};
  if (open.file->has_view && !at_shared_pointer) {
    std::int64_t& moved = recorded.writes != 0 ? open.written : open.read;
    transfer.offset = open.file->own_start + std::exchange(moved, moved + recorded.bytes);
    if (recorded.offset == op::kAtFilePointer) PMPI_File_seek(open.handle, transfer.offset, MPI_SEEK_SET);
  }
  return transfer;
}

/// `make` leaves the request alone unless its call has one.
Handler transferring(std::string_view name, bool has_request,
                     int (*make)(Stage&, const Transfer&, MPI_Request*)) {
  return on<op::FileStart>([make, has_request, is_shared = uses_shared_pointer(name)](
                               Stage& stage, const op::FileStart& recorded, const RecordedCall& /*call*/) {
    LiveRequest request;
    check(stage, make(stage, transfer_for(stage, recorded, is_shared), &request.handle));
    if (has_request) stage.add_request(recorded.request, std::move(request));
  });
}

/// For the second half of a split collective.
Handler ending(auto* end) {
  return on<op::FileDone>([end](Stage& stage, const op::FileDone& recorded, const RecordedCall& /*call*/) {
    const auto& scratch = stage.shared<ScratchFiles>();
    MPI_Status status;
    check(stage, stage.make(end, open_file(stage, recorded.file).handle,
                            recorded.writes != 0 ? scratch.outgoing : scratch.incoming, &status));
  });
}

}  // namespace

#define TRACEFOLD_TRANSFER(function, has_request, ...)                                                     \
  handlers[#function] = transferring(                                                                      \
      #function, has_request, [](Stage& stage, const Transfer& t, [[maybe_unused]] MPI_Request* request) { \
        return stage.make(function, t.file, __VA_ARGS__);                                                  \
      })
#define TRACEFOLD_WHOLE(verb, way, ...)                                            \
  TRACEFOLD_TRANSFER(MPI_File_##verb##way, false, __VA_ARGS__, MPI_STATUS_IGNORE); \
  TRACEFOLD_TRANSFER(MPI_File_i##verb##way, true, __VA_ARGS__, request)
#define TRACEFOLD_SPLIT(verb, way, ...)                                 \
  TRACEFOLD_TRANSFER(MPI_File_##verb##way##_begin, false, __VA_ARGS__); \
  handlers["MPI_File_" #verb #way "_end"] = ending(MPI_File_##verb##way##_end)
#define TRACEFOLD_ALL_WAYS(verb, ...)                                                   \
  TRACEFOLD_WHOLE(verb, , __VA_ARGS__);                                                 \
  TRACEFOLD_WHOLE(verb, _all, __VA_ARGS__);                                             \
  TRACEFOLD_WHOLE(verb, _shared, __VA_ARGS__);                                          \
  TRACEFOLD_WHOLE(verb, _at, t.offset, __VA_ARGS__);                                    \
  TRACEFOLD_WHOLE(verb, _at_all, t.offset, __VA_ARGS__);                                \
  TRACEFOLD_TRANSFER(MPI_File_##verb##_ordered, false, __VA_ARGS__, MPI_STATUS_IGNORE); \
  TRACEFOLD_SPLIT(verb, _all, __VA_ARGS__);                                             \
  TRACEFOLD_SPLIT(verb, _ordered, __VA_ARGS__);                                         \
  TRACEFOLD_SPLIT(verb, _at_all, t.offset, __VA_ARGS__)

void add_files(Handlers& handlers) {
  handlers.insert({
      {"MPI_File_open", on<op::FileOpen>(open_scratch_file)},
      {"MPI_File_close", on<op::FileClose>(close_file)},
      {"MPI_File_delete", on<op::FileDelete>(delete_file)},
      {"MPI_File_seek", seeking(MPI_File_seek)},
      {"MPI_File_seek_shared", seeking(MPI_File_seek_shared)},
      {"MPI_File_sync", on_named_file(sync_file)},
      {"MPI_File_set_view", on_named_file(set_view)},
      {"MPI_File_set_size", on_named_file(set_size)},
      {"MPI_File_preallocate", on_named_file(preallocate)},
  });
  TRACEFOLD_ALL_WAYS(read, t.memory, t.data.count, t.data.type);
  TRACEFOLD_ALL_WAYS(write, t.memory, t.data.count, t.data.type);
}

}  // namespace tracefold::replay
