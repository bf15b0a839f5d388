#include "format/otf2/file_records.hpp"

namespace tracefold::otf2 {

OTF2_IoSeekOption seek_code(op::SeekOrigin origin) {
  constexpr std::array<OTF2_IoSeekOption, 3> kOrigins{OTF2_IO_SEEK_FROM_START, OTF2_IO_SEEK_FROM_CURRENT,
                                                      OTF2_IO_SEEK_FROM_END};
  return kOrigins.at(static_cast<std::size_t>(origin));
}

OTF2_ErrorCode write_open(OTF2_EvtWriter* writer, Nanoseconds time, OTF2_IoHandleRef handle,
                          std::int64_t mode) {
  const auto flag = [mode](op::FileMode bit, std::uint32_t code) { return (mode & bit) != 0 ? code : 0; };
  OTF2_IoAccessMode access = OTF2_IO_ACCESS_MODE_READ_ONLY;
  if ((mode & op::kWrites) != 0)
    access = (mode & op::kReads) != 0 ? OTF2_IO_ACCESS_MODE_READ_WRITE : OTF2_IO_ACCESS_MODE_WRITE_ONLY;
  return OTF2_EvtWriter_IoCreateHandle(writer, nullptr, time, handle, access,
                                       flag(op::kCreates, OTF2_IO_CREATION_FLAG_CREATE) |
                                           flag(op::kTruncates, OTF2_IO_CREATION_FLAG_TRUNCATE) |
                                           flag(op::kExclusive, OTF2_IO_CREATION_FLAG_EXCLUSIVE) |
                                           flag(op::kUnique, OTF2_IO_CREATION_FLAG_UNIQUE) |
                                           flag(op::kSequential, OTF2_IO_CREATION_FLAG_NO_SEEK),
                                       flag(op::kAppends, OTF2_IO_STATUS_FLAG_APPEND) |
                                           flag(op::kDeletesOnClose, OTF2_IO_STATUS_FLAG_DELETE_ON_CLOSE));
}

namespace {

OTF2_ErrorCode write_start(OTF2_EvtWriter* writer, Nanoseconds time, OTF2_IoHandleRef handle,
                           const op::FileStart& start) {
  const AttributeList offset = start.offset >= 0 ? attribute_list(kOffsetAttribute, u64(start.offset))
                                                 : AttributeList{nullptr, OTF2_AttributeList_Delete};
  OTF2_IoOperationFlag flags = OTF2_IO_OPERATION_FLAG_NONE;
  if (start.collective != 0) flags |= OTF2_IO_OPERATION_FLAG_COLLECTIVE;
  if (start.blocking == 0) flags |= OTF2_IO_OPERATION_FLAG_NON_BLOCKING;
  const OTF2_ErrorCode code = OTF2_EvtWriter_IoOperationBegin(
      writer, offset.get(), time, handle,
      start.writes != 0 ? OTF2_IO_OPERATION_MODE_WRITE : OTF2_IO_OPERATION_MODE_READ, flags, u64(start.bytes),
      u64(start.request));
  if (code != OTF2_SUCCESS || start.blocking != 0) return code;
  return OTF2_EvtWriter_IoOperationIssued(writer, nullptr, time, handle, u64(start.request));
}

}  // namespace

OTF2_ErrorCode write_file_record(OTF2_EvtWriter* writer, const References& references, const Event& event) {
  const Nanoseconds time = event.time;
  if (event.kind == EventKind::FileOpen) {
    const auto open = event.as<op::FileOpen>();
    return write_open(writer, time, references[open.file].own, open.mode);
  }
  // All the others name their file first.
  const References::Entry& file = references[event.as<op::FileClose>().file];
  switch (event.kind) {
    case EventKind::FileClose: return OTF2_EvtWriter_IoDestroyHandle(writer, nullptr, time, file.own);
    case EventKind::FileDelete: return OTF2_EvtWriter_IoDeleteFile(writer, nullptr, time, kMpiIo, file.path);
    case EventKind::FileStart: return write_start(writer, time, file.own, event.as<op::FileStart>());
    case EventKind::FileSeek: {
      const auto seek = event.as<op::FileSeek>();
      return OTF2_EvtWriter_IoSeek(
          writer, nullptr, time, file.own, seek.offset, seek_code(seek.origin),
          seek.origin == op::SeekOrigin::Start ? u64(seek.offset) : OTF2_UNDEFINED_UINT64);
    }
    default: {
      const auto done = event.as<op::FileDone>();
      return OTF2_EvtWriter_IoOperationComplete(writer, nullptr, time, file.own, u64(done.bytes),
                                                u64(done.request));
    }
  }
}

}  // namespace tracefold::otf2
