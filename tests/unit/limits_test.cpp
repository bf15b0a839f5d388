// The writer's side of the limits. tests/e2e/test_tfold_limits.py has the files that break them.
#include <catch2/catch.hpp>

#include "compression/merger.hpp"
#include "format/tfold/definitions_codec.hpp"
#include "format/tfold/part.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;
using namespace tracefold::tfold;
using Catch::Contains;

namespace {

Bytes without_padding(Bytes packet) {
  while (packet.back() == 0) packet.pop_back();
  packet.resize(packet.size() + 8);
  return packet;
}

}  // namespace

TEST_CASE("definitions that unfold beyond their allowance are padded until they are read") {
  Definitions definitions = SyntheticRun{1, [](Script& /*script*/) {}}.definitions;
  definitions.sites.resize(300, {"", 0, std::string(1 << 20, 'f'), 0});
  const Bytes packet = encode_definitions(definitions);
  const auto decode = [](const Bytes& bytes) {
    Allowance allowance{bytes.size()};
    return decode_definitions(bytes, allowance);
  };
  CHECK((decode(packet).sites == definitions.sites));
  CHECK(packet.size() < 10'000);
  CHECK_THROWS_WITH(decode(without_padding(packet)), Contains("unfolds to"));
}

TEST_CASE("a stretch of a recursion that compresses to almost nothing is read") {
  constexpr std::size_t kDepth = 20'000;
  const SyntheticRun run{1, [](Script& script) {
                           for (std::size_t i = 0; i < kDepth; ++i) script.enter(1);
                           for (std::size_t i = 0; i < kDepth; ++i) script.leave();
                         }};
  std::uint64_t events = 0;
  std::size_t padded = 0;
  for (const FoldedTrace& trace : run.fold(0)) {
    ByteWriter file;
    file.raw(file_header());
    file.raw(part_sections(trace, run.definitions, {}, false));
    put_section(file, SectionKind::End, {});
    const std::vector<Section> sections = list_sections(file.bytes());
    events += Part{sections[0], sections[1], 1, 0}.decode(run.definitions).event_count();
    const ByteSpan statistics = sections[1].open();
    padded += statistics.size() > without_padding({statistics.begin(), statistics.end()}).size() ? 1 : 0;
  }
  CHECK(events == 2 * kDepth + 2);
  CHECK(padded > 0);
}

TEST_CASE("ranks are not merged so far that their sums of time would overflow") {
  const SyntheticRun run{16, [](Script& script) { script.spend(Nanoseconds{1} << 61U); }};
  std::vector<FoldedTrace> parts;
  Merger merger{[&parts](FoldedTrace trace) { parts.push_back(std::move(trace)); }};
  for (std::uint32_t rank = 0; rank < 16; ++rank) merger.add(run.fold(rank).front());
  parts.push_back(merger.take());
  std::size_t members = 0;
  for (const FoldedTrace& part : parts) {
    CHECK(part.members.size() < 4);
    CHECK(part.nodes[1].exclusive >> 61U == part.members.size());
    members += part.members.size();
  }
  CHECK(members == 16);
}
