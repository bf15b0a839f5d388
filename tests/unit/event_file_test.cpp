#include <catch2/catch.hpp>

#include "format/otf2/library_chunk.hpp"
#include "model/metric_values.hpp"
#include "support.hpp"

using namespace tracefold;
using namespace tracefold::otf2;
using namespace tracefold::test;

namespace {

/// An archive with location 0, whose events the library writes.
class LibraryFile {
 public:
  LibraryFile(const std::filesystem::path& folder, LibraryChunk* chunk)
      : archive_{OTF2_Archive_Open(folder.c_str(), "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                   OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)} {
    static constexpr OTF2_FlushCallbacks kFlush{
        [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; },
        nullptr};
    OTF2_Archive_SetFlushCallbacks(archive_, &kFlush, nullptr);
    if (chunk != nullptr) OTF2_Archive_SetMemoryCallbacks(archive_, &LibraryChunk::kCallbacks, chunk);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive_);
    OTF2_Archive_OpenEvtFiles(archive_);
  }
  LibraryFile(const LibraryFile&) = delete;
  LibraryFile& operator=(const LibraryFile&) = delete;
  ~LibraryFile() { OTF2_Archive_Close(archive_); }

  OTF2_EvtWriter* writer() { return OTF2_Archive_GetEvtWriter(archive_, 0); }

 private:
  OTF2_Archive* archive_;
};

/// Of any width, with 0 and the undefined value among them.
std::uint64_t any_number(Random& random) {
  if (random.one_in(10)) return random.one_in(2) ? 0 : UINT64_MAX;
  return u64(random.any()) >> random.below(64);
}

void write_to_both(Random& random, OTF2_TimeStamp time, EventFile& file, OTF2_EvtWriter* library) {
  const std::uint64_t wide = any_number(random);
  const std::uint64_t other = any_number(random);
  const auto narrow = static_cast<std::uint32_t>(any_number(random));
  const auto tag = static_cast<std::uint32_t>(any_number(random));
  const auto both = [&]<Tag kTag>(std::integral_constant<Tag, kTag>, auto write, auto... fields) {
    file.write<kTag>(time, fields...);
    check(write(library, nullptr, time, fields...), "testing");
  };
#define BOTH(name, ...) \
  both(std::integral_constant<Tag, Tag::name>{}, OTF2_EvtWriter_##name __VA_OPT__(, ) __VA_ARGS__)
  switch (random.below(12)) {
    case 0: return BOTH(Enter, narrow);
    case 1: return BOTH(Leave, narrow);
    case 2: return BOTH(MpiSend, narrow, 1U, tag, wide);
    case 3: return BOTH(MpiRecv, narrow, 2U, tag, wide);
    case 4: return BOTH(MpiIsend, narrow, 3U, tag, wide, other);
    case 5: return BOTH(MpiIrecv, narrow, 4U, tag, wide, other);
    case 6: return BOTH(MpiIsendComplete, wide);
    case 7: return BOTH(MpiIrecvRequest, wide);
    case 8: return BOTH(MpiRequestCancelled, wide);
    case 9: return BOTH(MpiCollectiveBegin);
    case 10: return BOTH(MpiCollectiveEnd, kCollectiveCodes[3], narrow, tag, wide, other);
    default: break;
  }
#undef BOTH
  std::vector<std::int64_t> values(1 + random.below(kMaxValues));
  std::vector<OTF2_MetricValue> theirs;
  std::vector<OTF2_Type> types;
  for (std::int64_t& value : values) {
    value = static_cast<std::int64_t>(any_number(random));
    types.push_back(random.one_in(2)   ? OTF2_TYPE_UINT64
                    : random.one_in(2) ? OTF2_TYPE_INT64
                                       : OTF2_TYPE_DOUBLE);
    theirs.push_back({.unsigned_int = types.back() == OTF2_TYPE_DOUBLE ? real_bits_of(value) : u64(value)});
  }
  file.write_counters(time, types, values);
  OTF2_EvtWriter_Metric(library, nullptr, time, kCounterClass, static_cast<std::uint8_t>(values.size()),
                        types.data(), theirs.data());
}

/// One of each way in which a record says how long it is.
void write_rare(std::uint64_t number, OTF2_TimeStamp time, OTF2_EvtWriter* writer) {
  const AttributeList attributes = attribute_list(1, number);
  const std::vector<OTF2_StringRef> words(number % 300, 70000);
  const auto narrow = static_cast<std::uint32_t>(number);
  OTF2_EvtWriter_ProgramBegin(writer, attributes.get(), time, 1, static_cast<std::uint32_t>(words.size()),
                              words.data());
  OTF2_EvtWriter_BufferFlush(writer, nullptr, time, number);
  OTF2_EvtWriter_MpiRequestTest(writer, nullptr, time, number);
  OTF2_EvtWriter_Enter(writer, nullptr, time, narrow);
  OTF2_EvtWriter_MpiCollectiveBegin(writer, nullptr, time);
  OTF2_EvtWriter_ParameterUnsignedInt(writer, nullptr, time, narrow, number);
}

/// The number of records that the library reads from a file, once that is in the archive.
std::uint64_t count_records(const std::filesystem::path& archive) {
  OTF2_Reader* reader = OTF2_Reader_Open((archive / "traces.otf2").c_str());
  OTF2_Reader_SetSerialCollectiveCallbacks(reader);
  OTF2_Reader_SelectLocation(reader, 0);
  OTF2_Reader_OpenEvtFiles(reader);
  std::uint64_t count = 0;
  check(OTF2_Reader_ReadAllLocalEvents(reader, OTF2_Reader_GetEvtReader(reader, 0), &count), "testing");
  OTF2_Reader_Close(reader);
  return count;
}

}  // namespace

TEST_CASE("an event file has the bytes that the OTF2 library would write") {
  const ScratchFolder folder;
  Random random{1};
  EventFile file{folder / "own.evt", OTF2_CHUNK_SIZE_MIN};
  {
    LibraryChunk chunk;
    LibraryFile lender{folder / "lender", &chunk};
    LibraryFile reference{folder / "reference", nullptr};
    for (OTF2_TimeStamp time = 1; time < 3000; time += random.below(3)) {
      write_to_both(random, time, file, reference.writer());
      if (!random.one_in(30)) continue;
      const std::uint64_t number = any_number(random);
      for (OTF2_EvtWriter* writer : {reference.writer(), lender.writer()}) write_rare(number, time, writer);
      chunk.move_to(file);
    }
  }
  file.close();
  CHECK((read_file(folder / "own.evt") == read_file(folder / "reference/traces/0.evt")));
}

TEST_CASE("no record is lost where the library's chunk or the file's is full") {
  const ScratchFolder folder;
  Random random{2};
  std::uint64_t written = 0;
  std::optional<EventFile> file;
  {
    LibraryChunk chunk;
    LibraryFile lender{folder.path(), &chunk};
    file.emplace(folder / "traces/0.evt", OTF2_CHUNK_SIZE_MIN);
    for (OTF2_TimeStamp time = 0; time < 4000; time += random.below(2)) {
      write_rare(any_number(random), time, lender.writer());
      chunk.move_to(*file);
      const std::vector<Event> calls(random.below(40), {.time = time, .region = 300});
      written += 6 + file->write_calls(calls, [](const Event&) { return true; });
    }
    CHECK_THROWS_WITH(file->write<Tag::Enter>(1, 1U), Catch::Contains("earlier than the one before"));
  }
  CHECK(file->close() == written);
  CHECK(std::filesystem::file_size(folder / "traces/0.evt") > 10 * OTF2_CHUNK_SIZE_MIN);
  CHECK(count_records(folder.path()) == written);
}
