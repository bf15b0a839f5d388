#include "format/otf2/writer.hpp"

#include <algorithm>

#include "format/otf2/archive_facts.hpp"
#include "format/otf2/checksums.hpp"
#include "format/otf2/definition_writer.hpp"
#include "format/otf2/event_writer.hpp"
#include "format/otf2/team_callbacks.hpp"

namespace tracefold::otf2 {
namespace {

std::uint64_t chunk_bytes_above(std::uint64_t longest) {
  return std::min<std::uint64_t>((longest / OTF2_CHUNK_SIZE_MIN + 1) * OTF2_CHUNK_SIZE_MIN,
                                 OTF2_CHUNK_SIZE_MAX);
}

/// An event must fit in one chunk: the longest lists the words of the command line.
std::uint64_t event_chunk_bytes(const Definitions& definitions) {
  return chunk_bytes_above(definitions.run.command.size() * kMaxVarintBytes);
}

/// So must a definition: the longest are the group of all ranks and the command line.
std::uint64_t definition_chunk_bytes(const Definitions& definitions) {
  std::uint64_t longest = definitions.locations.size() * kMaxVarintBytes;
  for (const Region& region : definitions.regions)
    longest = std::max({longest, 3 * region.name.size(), 3 * region.canonical_name.size()});
  return chunk_bytes_above(longest);
}

// With no callback after a flush, the library adds no flush records: the flushes happen after the run.
constexpr OTF2_FlushCallbacks kFlushAlways{
    [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; },
    nullptr};

struct Destination {
  Anchor anchor;
  OTF2_Archive* archive = nullptr;
  LibraryChunk chunk;
  Checksums checksums;  ///< On rank 0.
};

/// Adds the number of records and the two checksums to `summary`.
void write_location(Destination& destination, const ArchiveContext& context, std::uint32_t index,
                    const EventFeed& feed, ByteWriter& summary) {
  const Definitions& definitions = context.definitions;
  const Location& location = definitions.locations[index];
  OTF2_Archive* const archive = destination.archive;
  destination.chunk.reset();
  OTF2_EvtWriter* events =
      checked(OTF2_Archive_GetEvtWriter(archive, location_ref(definitions, index)), "opening an event file");
  EventFile file{destination.anchor.events(location_ref(definitions, index)), event_chunk_bytes(definitions)};
  EventWriter sink{file, events, destination.chunk, context, index};
  feed(index, sink);
  // The library's file has only the rare records, and gives way to the whole one.
  check(OTF2_Archive_CloseEvtWriter(archive, events), "closing an event file");
  const std::uint64_t records = file.close();

  OTF2_DefWriter* local = checked(OTF2_Archive_GetDefWriter(archive, location_ref(definitions, index)),
                                  "opening a definition file");
  const Process& process = definitions.processes[location.rank];
  for (const ClockOffset& offset : {process.first_offset, process.last_offset}) {
    if (process.last_offset == ClockOffset{}) break;  // The times are on one clock already.
    check(OTF2_DefWriter_WriteClockOffset(local, offset.time, offset.offset, 0), "writing a clock offset");
  }
  check(OTF2_Archive_CloseDefWriter(archive, local), "closing a definition file");
  ErrorCapture::check_quiet_failures("writing events");
  const MappedFile local_file{destination.anchor.local_definitions(location_ref(definitions, index))};
  summary.number(records);
  summary.fixed64(checksum_of(local_file.bytes()));
  summary.fixed64(file.checksum());
}

void write_contents(Destination& destination, Team& team, const Definitions& definitions,
                    const EventFeed& feed, FirstFailure& failure) {
  OTF2_Archive* const archive = destination.archive;
  const auto collective = [&](OTF2_ErrorCode (*step)(OTF2_Archive*)) {
    const OTF2_ErrorCode code = step(archive);
    failure.attempt([code] { check(code, "opening or closing the files"); });
  };
  collective(OTF2_Archive_OpenEvtFiles);
  collective(OTF2_Archive_OpenDefFiles);
  const ArchiveContext context{definitions, References{definitions}, HiddenRoots{team, definitions, feed},
                               ThreadSurvey{team, definitions, feed}};
  ByteWriter summary;
  for (const std::uint32_t index : locations_of(team, definitions)) {
    failure.attempt([&] { write_location(destination, context, index, feed, summary); });
  }
  collective(OTF2_Archive_CloseEvtFiles);
  collective(OTF2_Archive_CloseDefFiles);

  std::vector<std::uint64_t> records;
  std::vector<Checksums::Location> sums;
  for (const Bytes& message : gather(team, summary.bytes())) {
    for (ByteReader in{message}; !in.at_end();) {
      records.push_back(in.number());
      sums.push_back({in.fixed64(), in.fixed64()});
    }
  }
  if (!team.is_root() || records.size() != definitions.locations.size()) return;
  failure.attempt([&] {
    for (std::size_t index = 0; index < sums.size(); ++index)
      destination.checksums.locations[location_ref(definitions, index)] = sums[index];
    write_facts(archive, definitions.run);
    write_global_definitions(checked(OTF2_Archive_GetGlobalDefWriter(archive), "opening the definitions"),
                             definitions, records, context.threads.lineups());
  });
}

void write_checksums(Destination& destination) {
  const Anchor anchor = Anchor::read(destination.anchor.path);
  destination.checksums.anchor = anchor.checksum;
  destination.checksums.global_definitions = checksum_of(MappedFile{anchor.global_definitions()}.bytes());
  destination.checksums.write(anchor);
}

}  // namespace

void write(const std::filesystem::path& directory, Team& team, const Definitions& definitions,
           const EventFeed& feed) {
  const ErrorCapture capture;
  FirstFailure failure;
  Destination destination{{directory / kOtf2Name}};
  OTF2_Archive*& archive = destination.archive;
  failure.attempt([&] {
    archive = checked(
        OTF2_Archive_Open(directory.c_str(), "traces", OTF2_FILEMODE_WRITE, event_chunk_bytes(definitions),
                          definition_chunk_bytes(definitions), OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE),
        "opening the archive");
    check(OTF2_Archive_SetFlushCallbacks(archive, &kFlushAlways, nullptr), "opening the archive");
    check(OTF2_Archive_SetMemoryCallbacks(archive, &LibraryChunk::kCallbacks, &destination.chunk),
          "opening the archive");
  });
  OTF2_CollectiveContext context{&team};
  if (all_agree(team, !failure)) {
    failure.attempt([&] {
      check(OTF2_Archive_SetCollectiveCallbacks(archive, &team_callbacks(), nullptr, &context, nullptr),
            "creating the archive");
    });
  }
  const bool is_created = all_agree(team, !failure);
  if (is_created) write_contents(destination, team, definitions, feed, failure);

  // An archive that has failed is left open: the library can crash when it flushes such a file again.
  failure.attempt([&] {
    if (!is_created) return;
    check(OTF2_Archive_Close(archive), "closing the archive");
    ErrorCapture::check_quiet_failures("closing the archive");
  });
  const bool is_whole = all_agree(team, !failure);
  // The archive must not be lost for the sake of its checksums, so their failure is dropped.
  if (is_whole && team.is_root()) FirstFailure{}.attempt([&] { write_checksums(destination); });
  if (!is_whole && team.is_root() && is_created) {
    std::error_code ignored;
    for (const char* name : {"traces.otf2", "traces.def", "traces"})
      std::filesystem::remove_all(directory / name, ignored);
  }
  failure.rethrow();
}

std::uint64_t passes_over(const Definitions& definitions) {
  return 1 + (HiddenRoots::may_occur(definitions) ? 1U : 0U) +
         (ThreadSurvey::is_needed(definitions) ? 1U : 0U);
}

std::string library_version() { return OTF2_VERSION; }

}  // namespace tracefold::otf2
