#include "format/otf2/plain_files.hpp"

#include "format/otf2/file_records.hpp"

namespace tracefold::otf2 {
namespace {

/// These calls block, so a thread has one at a time, apart from the MPI-IO request that it serves.
constexpr std::uint64_t kOnlyOperation = 0;

OTF2_ErrorCode write_plain_start(OTF2_EvtWriter* writer, Nanoseconds time, OTF2_IoHandleRef handle,
                                 const op::IoStart& start) {
  const AttributeList offset = start.offset >= 0 ? attribute_list(kOffsetAttribute, u64(start.offset))
                                                 : AttributeList{nullptr, OTF2_AttributeList_Delete};
  OTF2_IoOperationMode mode = OTF2_IO_OPERATION_MODE_FLUSH;
  if (start.transfer == op::Transfer::Read) mode = OTF2_IO_OPERATION_MODE_READ;
  if (start.transfer == op::Transfer::Write) mode = OTF2_IO_OPERATION_MODE_WRITE;
  return OTF2_EvtWriter_IoOperationBegin(writer, offset.get(), time, handle, mode,
                                         OTF2_IO_OPERATION_FLAG_NONE, u64(start.bytes), kOnlyOperation);
}

}  // namespace

PlainFiles::PlainFiles(const Definitions& definitions, const References& references) {
  if (definitions.origin || definitions.labels.empty()) return;
  std::map<std::string_view, OTF2_IoFileRef> paths;
  OTF2_IoHandleRef next_handle = 0;
  for (CommId id = 0; id < definitions.communicators.size(); ++id) {
    if (definitions.communicators[id].kind != Communicator::Kind::File) continue;
    paths.try_emplace(definitions.communicators[id].name, references[id].path);
    ++next_handle;
    posix_ = kMpiIo + 1;
  }
  first_path_ = static_cast<OTF2_IoFileRef>(paths.size());
  for (const Process& process : definitions.processes) {
    std::vector<std::uint32_t>& positions = positions_.emplace_back();
    for (const LabelId id : process.labels) {
      const Label& label = definitions.labels.at(id);
      positions.push_back(label.is_file() ? static_cast<std::uint32_t>(handles_.size()) : kNone);
      if (!label.is_file()) continue;
      const auto path = paths.try_emplace(label.name, static_cast<OTF2_IoFileRef>(paths.size())).first;
      handles_.push_back(
          {next_handle++, path->second, label.kind == Label::Kind::PosixFile ? posix() : stdio(), &label});
    }
  }
}

const PlainFiles::Handle* PlainFiles::find(std::uint32_t rank, std::int64_t number) const {
  if (rank >= positions_.size() || u64(number) >= positions_[rank].size()) return nullptr;
  const std::uint32_t position = positions_[rank][u64(number)];
  return position == kNone ? nullptr : &handles_[position];
}

OTF2_ErrorCode PlainFiles::write(OTF2_EvtWriter* writer, std::uint32_t rank, const Event& event) const {
  const Handle* const handle = find(rank, event.data[0]);
  if (handle == nullptr) return OTF2_SUCCESS;
  const Nanoseconds time = event.time;
  switch (event.kind) {
    case EventKind::IoOpen: return write_open(writer, time, handle->own, event.as<op::IoOpen>().mode);
    case EventKind::IoClose: return OTF2_EvtWriter_IoDestroyHandle(writer, nullptr, time, handle->own);
    case EventKind::IoDuplicate: {
      const Handle* const original = find(rank, event.as<op::IoDuplicate>().original);
      if (original == nullptr) return OTF2_SUCCESS;
      return OTF2_EvtWriter_IoDuplicateHandle(writer, nullptr, time, original->own, handle->own,
                                              OTF2_IO_STATUS_FLAG_NONE);
    }
    case EventKind::IoDelete:
      return OTF2_EvtWriter_IoDeleteFile(writer, nullptr, time, handle->paradigm, handle->path);
    case EventKind::IoSeek: {
      const auto seek = event.as<op::IoSeek>();
      return OTF2_EvtWriter_IoSeek(writer, nullptr, time, handle->own, seek.offset, seek_code(seek.origin),
                                   seek.result < 0 ? OTF2_UNDEFINED_UINT64 : u64(seek.result));
    }
    case EventKind::IoStart: return write_plain_start(writer, time, handle->own, event.as<op::IoStart>());
    case EventKind::IoDone:
      return OTF2_EvtWriter_IoOperationComplete(writer, nullptr, time, handle->own,
                                                u64(event.as<op::IoDone>().bytes), kOnlyOperation);
    default: return OTF2_SUCCESS;  // OTF2 has no record for a new size or name.
  }
}

}  // namespace tracefold::otf2
