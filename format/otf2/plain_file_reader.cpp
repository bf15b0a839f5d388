#include "format/otf2/plain_file_reader.hpp"

#include "format/otf2/plain_files.hpp"

namespace tracefold::otf2 {
namespace {

std::int64_t plain_size(std::uint64_t bytes) {
  return bytes == OTF2_UNDEFINED_UINT64 ? 0 : static_cast<std::int64_t>(bytes);
}

op::Transfer transfer_of(std::uint64_t mode) {
  if (mode == OTF2_IO_OPERATION_MODE_READ) return op::Transfer::Read;
  return mode == OTF2_IO_OPERATION_MODE_WRITE ? op::Transfer::Write : op::Transfer::Flush;
}

}  // namespace

std::int64_t PlainFileReader::number_of(CommId file) {
  const auto [entry, is_new] = archive_.plain_files.try_emplace({rank_, file}, kNoLabel);
  const std::uint64_t paradigm = archive_.origin.communicators[file].io_paradigm;
  if (!is_new || paradigm >= archive_.origin.io_paradigms.size()) return entry->second;
  const std::string& identification = archive_.origin.io_paradigms[paradigm].identification;
  if (identification != kPosixIdentification && identification != kStdioIdentification) return kNoLabel;
  Definitions& definitions = archive_.definitions;
  std::vector<LabelId>& own = definitions.processes[rank_].labels;
  own.push_back(static_cast<LabelId>(definitions.labels.size()));
  definitions.labels.push_back(
      {identification == kPosixIdentification ? Label::Kind::PosixFile : Label::Kind::StdioFile,
       archive_.copies.copy_of(definitions.communicators[file].name),
       std::string{stream_.is_in_mpi() ? kOpenedByMpi : ""},
       {file}});
  return entry->second = std::ssize(own) - 1;
}

std::int64_t PlainFileReader::number_of_handle(std::uint64_t handle) {
  const auto file = archive_.files.find(static_cast<OTF2_IoHandleRef>(handle));
  return file == archive_.files.end() ? kNoLabel : number_of(file->second);
}

bool PlainFileReader::add(std::int64_t record, const RecordArguments& arguments) {
  using op::foreign;
  using op::kUnknown;
  if (record < foreign("io_create_handle") || record > foreign("io_operation_complete")) return false;
  if (record == foreign("io_delete_file")) {
    const auto file = archive_.files_by_path.find(static_cast<OTF2_IoFileRef>(arguments[1]));
    const std::int64_t number = file == archive_.files_by_path.end() ? kNoLabel : number_of(file->second);
    if (number != kNoLabel) stream_.add(op::IoDelete{number});
    return number != kNoLabel;
  }
  const std::int64_t handle = number_of_handle(arguments[0]);
  if (handle == kNoLabel) return false;
  switch (record) {
    case foreign("io_create_handle"): stream_.add(op::IoOpen{handle, kUnknown}); break;
    case foreign("io_destroy_handle"): stream_.add(op::IoClose{handle}); break;
    case foreign("io_duplicate_handle"):
      stream_.add(op::IoDuplicate{number_of_handle(arguments[1]), handle});
      break;
    case foreign("io_seek"):
      if (arguments[2] > OTF2_IO_SEEK_FROM_END) break;
      stream_.add(op::IoSeek{handle, static_cast<std::int64_t>(arguments[1]),
                             static_cast<op::SeekOrigin>(arguments[2]),
                             static_cast<std::int64_t>(arguments[3])});
      break;
    case foreign("io_operation_begin"):
      stream_.add(op::IoStart{handle, begun_[{handle, arguments[4]}] = transfer_of(arguments[1]), kUnknown,
                              plain_size(arguments[3])});
      break;
    case foreign("io_operation_complete"): {
      const auto begun = begun_.extract({handle, arguments[2]});
      const bool is_nested = archive_.definitions.label(rank_, handle)->detail == kOpenedByMpi;
      if (begun)
        stream_.add(op::IoDone{handle, begun.mapped(), plain_size(arguments[1]), 1, is_nested ? 1 : 0});
      break;
    }
    default: break;
  }
  return true;
}

}  // namespace tracefold::otf2
