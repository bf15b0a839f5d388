#include <catch2/catch.hpp>
#include <cstring>

#include "model/annotation_table.hpp"
#include "model/markers.hpp"
#include "model/profile.hpp"
#include "runtime/decoder/record_decoder.hpp"
#include "support.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

constexpr LibraryCall kSwitchedCall{"S", RegionRole::PointToPoint};

/// Random calls, operations and switches, a nanosecond apart.
struct SwitchedRun {
  std::vector<std::vector<Word>> records;
  std::uint64_t readings_while_on = 0;

  explicit SwitchedRun(Random& random) {
    std::vector<bool> is_library;
    bool is_off = false;
    for (Word time = 1; time < 200; ++time) {
      const Word frame = 1000 - 4 * is_library.size();
      const bool is_in_library = !is_library.empty() && is_library.back();
      const std::uint64_t choice = random.below(8);
      if (choice == 0) {
        is_off = !is_off;
        records.push_back(mark(is_off, time));
      } else if (choice == 1 && !is_in_library) {
        records.push_back(
            {header_of(RecordType::Annotation, static_cast<Word>(EventKind::Reading)), time, 0, 0, 1});
        readings_while_on += is_off ? 0 : 1;
      } else if (choice <= 4 && !is_in_library) {
        is_library.push_back(choice == 4);
        records.push_back({choice == 4 ? header_of(RecordType::LibraryEnter, address_of(&kSwitchedCall))
                                       : header_of(RecordType::FunctionEnter, choice),
                           time, frame, 1});
      } else if (is_in_library) {
        records.push_back({header_of(RecordType::Operation, static_cast<Word>(EventKind::SendDone)), time, 1,
                           header_of(RecordType::LibraryLeave), time});
        is_library.pop_back();
      } else if (!is_library.empty()) {
        records.push_back({header_of(RecordType::FunctionLeave), time, frame + 4});
        is_library.pop_back();
      }
    }
  }

  static std::vector<Word> mark(bool is_off, Word time) {
    std::vector<Word> words(4 + words_for(kOffRegion.size()));
    words[0] = header_of(is_off ? RecordType::UserBegin : RecordType::UserEnd, kOffRegion.size());
    words[1] = time;
    std::memcpy(&words[4], kOffRegion.data(), kOffRegion.size());
    return words;
  }
};

const TickScale& nanosecond_ticks() {
  static const TickScale scale{0, 0, std::uint64_t{1} << TickScale::kRateShift};
  return scale;
}

/// With a `handover`, a second decoder takes the first one's saved state before that record.
Events decode_switched(const SwitchedRun& run, std::size_t handover,
                       std::vector<Catalog::RegionSource>& regions) {
  EventStore store;
  const RecordDecoder::Setup setup{0, 10, 1000, [](const std::string& text) { FAIL(text); }};
  auto decoder = std::make_unique<RecordDecoder>(setup, 0, store);
  for (std::size_t index = 0; index < run.records.size(); ++index) {
    decoder->decode(run.records[index], nanosecond_ticks());
    REQUIRE(decoder->event_count() == store.events.size());
    if (index != handover) continue;
    ByteWriter saved;
    decoder->save(saved);
    auto next = std::make_unique<RecordDecoder>(setup, 0, store);
    next->restore(decoder->catalog().notes(), saved.bytes());
    decoder = std::move(next);
  }
  decoder->close(200, {});
  REQUIRE(decoder->summary().events == store.events.size());
  regions = decoder->catalog().regions();
  return store.events;
}

}  // namespace

TEST_CASE("whenever recording is switched, events stay nested and nothing begins while it is off") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const SwitchedRun run{random};
    std::vector<Catalog::RegionSource> regions;
    const Events events = decode_switched(run, SIZE_MAX, regions);
    CHECK(decode_switched(run, random.below(run.records.size()), regions) == events);

    std::vector<RegionId> open;
    bool is_off = false;
    std::uint64_t readings = 0;
    for (const StoredEvent& event : events) {
      if (event.kind == EventKind::Switch) is_off = event.values.front() == 0;
      if (event.kind == EventKind::Reading) ++readings;
      if (event.kind == EventKind::SendDone) REQUIRE(regions[open.back()].paradigm == Paradigm::Mpi);
      if (event.kind == EventKind::Enter) {
        REQUIRE(is_off == (regions[event.region].name == kOffRegion));
        open.push_back(event.region);
      } else if (event.kind == EventKind::Leave) {
        REQUIRE(open.back() == event.region);
        open.pop_back();
      }
    }
    CHECK(open.empty());
    CHECK(readings == run.readings_while_on);
  }
}

TEST_CASE("a parameter's time runs to its next value or to the end of its region") {
  const auto parameter = [](Nanoseconds time, std::int64_t value) {
    return StoredEvent{EventKind::Parameter, time, 0, kUnknownSite, {0, 0, value}};
  };
  ProfileBuilder builder{0};
  feed({{EventKind::Enter, 0, 0},
        parameter(10, 1),
        {EventKind::Enter, 20, 1},
        parameter(25, 1),
        {EventKind::Leave, 30, 1},
        {EventKind::Enter, 40, 1},
        {EventKind::Leave, 50, 1},
        parameter(70, 2),
        {EventKind::Leave, 100, 0}},
       builder);
  Definitions definitions;
  definitions.labels = {{Label::Kind::Parameter, "n"}};
  definitions.processes.emplace_back().labels = {0};
  AnnotationTable table;
  table.add(builder.profile().annotations(), definitions, 0);
  CHECK(table.parameters.size() == 3);
  CHECK(table.parameters.at({1, "n", "1"}).time == 60);
  CHECK(table.parameters.at({1, "n", "2"}).time == 30);
  CHECK(table.parameters.at({2, "n", "1"}).time == 5);
}

TEST_CASE("stored annotations come back as they were, and cut ones are refused") {
  constexpr std::size_t kPaths = 5;
  Random random{1};
  Annotations annotations;
  for (Nanoseconds time = 0; time < 60; ++time) {
    const std::array<std::int64_t, 3> fields{random.between(0, 2), random.between(0, 3), random.any()};
    annotations.note(static_cast<PathId>(random.below(kPaths)),
                     {.time = time,
                      .data = fields.data(),
                      .kind = random.one_in(2) ? EventKind::Parameter : EventKind::Reading});
  }
  ByteWriter first;
  annotations.put(first);
  ByteReader whole{first.bytes()};
  ByteWriter second;
  Annotations::get(whole, kPaths).put(second);
  CHECK(second.bytes() == first.bytes());
  for (std::size_t size = 0; size < first.bytes().size(); ++size) {
    ByteReader cut{ByteSpan{first.bytes()}.first(size)};
    REQUIRE_THROWS_AS(Annotations::get(cut, kPaths), Error);
  }

  Definitions definitions;
  definitions.labels = {{Label::Kind::Parameter, "a"}, {Label::Kind::Counter, "b", "unit"}};
  definitions.processes.emplace_back().labels = {0, 1};
  AnnotationTable table;
  table.add(annotations, definitions, 0);
  const Bytes packed = table.pack();
  CHECK(AnnotationTable::unpack(packed, kPaths).pack() == packed);
  CHECK_THROWS_AS(AnnotationTable::unpack(packed, 1), Error);
}
