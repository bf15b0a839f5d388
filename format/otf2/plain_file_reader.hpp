#pragma once

#include <map>

#include "format/otf2/event_stream.hpp"
#include "format/otf2/foreign_records.hpp"

namespace tracefold::otf2 {

/// Gives the I/O records of POSIX and stdio handles the meaning that they have when Tracefold records them.
class PlainFileReader {
 public:
  PlainFileReader(ArchiveDefinitions& archive, std::uint32_t rank, EventStream& stream)
      : archive_{archive}, rank_{rank}, stream_{stream} {}

  /// False for any other record.
  bool add(std::int64_t record, const RecordArguments& arguments);

 private:
  /// kNoLabel unless it is such a handle.
  std::int64_t number_of(CommId file);
  std::int64_t number_of_handle(std::uint64_t handle);

  ArchiveDefinitions& archive_;
  std::uint32_t rank_;
  EventStream& stream_;
  std::map<std::pair<std::int64_t, std::uint64_t>, op::Transfer> begun_;
};

}  // namespace tracefold::otf2
