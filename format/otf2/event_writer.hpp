#pragma once

#include <map>
#include <vector>

#include "format/otf2/annotation_records.hpp"
#include "format/otf2/hidden_roots.hpp"
#include "format/otf2/library_chunk.hpp"
#include "format/otf2/plain_files.hpp"
#include "format/otf2/thread_records.hpp"
#include "format/otf2/ticks.hpp"
#include "format/otf2/window_records.hpp"
#include "model/stream.hpp"

namespace tracefold::otf2 {

/// What all locations of an archive share.
struct ArchiveContext {
  const Definitions& definitions;
  References references;
  HiddenRoots hidden_roots;
  ThreadSurvey threads;
  AnnotationReferences annotations{definitions};
  PlainFiles plain_files{definitions, references};
};

/// Turns one location's events into OTF2 records.
class EventWriter final : public EventSink {
 public:
  /// `writer` encodes the rare records, into `chunk`.
  EventWriter(EventFile& file, OTF2_EvtWriter* writer, LibraryChunk& chunk, const ArchiveContext& context,
              std::uint32_t location);

  void consume(std::span<const Event> events) override;

 private:
  std::size_t write_plain_calls(std::span<const Event> events);
  void write_event(const Event& event);
  void write_foreign(const Event& event);
  template <Tag kTag, class Operation>
  void write_request(const Event& event);
  void write_region_event(const Event& event);
  void write_operation(const Event& event);
  OTF2_ErrorCode write_rare_operation(const Event& event);
  void take_from_library(OTF2_ErrorCode result);
  template <Tag kTag, class Message>
  void write_message(const Event& event);
  [[nodiscard]] std::int64_t written_rank(std::int64_t comm, std::int64_t peer) const;
  std::int64_t written_root(const op::Collective& call);
  void write_pause(const Event& event);
  OTF2_ErrorCode write_program_begin(Nanoseconds time);

  EventFile& file_;
  OTF2_EvtWriter* writer_;
  LibraryChunk& chunk_;
  const ArchiveContext& context_;
  const Location& location_;
  const Origin::Location* origin_;  ///< Null unless the events were imported.
  TickRate rate_;
  FineTicks fine_ticks_;
  bool is_in_collective_ = false;
  bool skips_leave_ = false;
  WindowRecords windows_;
  ThreadRecords threads_;
  std::map<std::int64_t, std::uint64_t> rooted_calls_;      ///< By intercommunicator.
  std::map<std::int64_t, std::int64_t> roots_of_requests_;  ///< Where the root is hidden.
  std::size_t depth_ = 0;
  Nanoseconds last_time_ = 0;
  std::vector<OTF2_Type> counter_types_;
};

}  // namespace tracefold::otf2
