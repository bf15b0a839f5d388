// Reads and writes the records that are carried along as they are, all from one table.
#pragma once

#include "format/otf2/callback.hpp"
#include "format/otf2/definition_reader.hpp"
#include "format/otf2/references.hpp"
#include "model/foreign_records.hpp"

namespace tracefold::otf2 {

/// A record's arguments in OTF2's order, with the archive's references.
using RecordArguments = std::array<std::uint64_t, 6>;

class RecordListener : public CallbackTarget {
 public:
  virtual ~RecordListener() = default;
  /// Called first for every record.
  virtual void begin_record(OTF2_TimeStamp ticks, const OTF2_AttributeList* attributes) = 0;
  /// `record` is a position in op::kForeignWords.
  virtual void on_record(std::int64_t record, const RecordArguments& arguments) = 0;
  virtual void on_lost_record(const char* name) = 0;
};

/// Sets a callback for every kind of record that has no event of its own. Their user data is a
/// RecordListener.
void listen_to_other_records(OTF2_EvtReaderCallbacks* callbacks);

/// Nothing if the record refers to a definition that is not kept. May add a group to `archive`.
std::optional<op::Foreign> foreign_record(std::int64_t record, const RecordArguments& arguments,
                                          ArchiveDefinitions& archive);

/// Where an io_operation_begin keeps its attribute Offset.
inline constexpr std::size_t kOffsetValue = 4;

OTF2_ErrorCode write_foreign_record(OTF2_EvtWriter* writer, const References& references,
                                    OTF2_TimeStamp ticks, const op::Foreign& foreign);

}  // namespace tracefold::otf2
