#include <catch2/catch.hpp>

#include "compression/common_definitions.hpp"
#include "format/notes/notes.hpp"
#include "format/tfold/reader.hpp"
#include "support.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

/// Odd ranks mute "b", which each rank knows by another id, and rank 3 has the most overhead.
Definitions rank_alone(std::uint32_t rank) {
  Definitions own;
  own.regions.assign({{"a", "a", ""}, {"b", "b", ""}});
  if (rank == 3) std::swap(own.regions[0], own.regions[1]);
  own.processes.resize(1);
  own.locations.push_back({.begin = 1000 + rank});
  Intrusion& intrusion = own.run.intrusion;
  if (rank % 2 == 1) intrusion.muted.push_back({rank == 3 ? 0U : 1U, 1, 9000 - rank, 9000 - rank});
  if (rank == 4) intrusion.filter = "my.filter";
  intrusion.mean = intrusion.worst = {rank == 3 ? 4096U : 512U, 0, 40};
  return own;
}

}  // namespace

TEST_CASE("what the ranks muted and spent becomes one fact of the run") {
  Intrusion merged;
  run_team(7, [&merged](Team& team) {
    const Definitions own = rank_alone(static_cast<std::uint32_t>(team.rank()));
    const CommonDefinitions common = agree_on_definitions(team, own, false);
    if (team.is_root()) merged = common.definitions.run.intrusion;
  });
  CHECK(merged == Intrusion{{{1, 3, 7995, 7999}}, "my.filter", {1024, 0, 40}, {4096, 0, 40}, 3});
}

TEST_CASE("a rough time is within a 64th, and stays as it is") {
  Random random{31};
  for (int round = 0; round < 10'000; ++round) {
    const Nanoseconds time = random.below(std::uint64_t{1} << random.below(61));
    const Nanoseconds rough = rough_time(rough_code(time));
    REQUIRE(std::max(rough, time) - std::min(rough, time) <= time / 64);
    REQUIRE(rough_code(rough) == rough_code(time));
  }
  CHECK(rough_code(UINT64_MAX) < kRoughCodes);
}

TEST_CASE("an intrusion reads back from a folded trace and from notes") {
  const ScratchFolder folder;
  SyntheticRun run{3, [](Script& script) { random_program(script, 1); }};
  const Intrusion intrusion{
      {{1, 3, 5, 5}, {4, 1, 70'000, 9'000'000'000}}, "a \"b\"", {64, 0, 3}, {4096, 1, 7}, 2};
  run.definitions.run.intrusion = intrusion;
  run.write_tfold(folder / "a.tfold");
  CHECK(tfold::Reader{folder / "a.tfold"}.definitions().run.intrusion == intrusion);

  const auto notes = notes_on(intrusion);
  Random random{32};
  int ignored = 0;
  for (int round = 0; round < 2000; ++round) {
    std::map<std::string, std::string> texts{notes.begin(), notes.end()};
    std::string& victim = texts[notes[random.below(notes.size())].first];
    if (round > 0) victim[random.below(victim.size())] = "09 ,-x"[random.below(6)];
    Definitions back = run.definitions;
    back.run = {};
    read_intrusion_notes([&texts](const std::string& name) { return texts[name]; }, std::identity{}, back);
    if (round == 0) REQUIRE(back.run.intrusion == intrusion);
    REQUIRE_NOTHROW(back.run.intrusion.check(kRegionCount, 3));
    REQUIRE(back.run.warnings.empty() != (back.run.intrusion == Intrusion{}));
    ignored += static_cast<int>(back.run.warnings.size());
  }
  CHECK(ignored > 500);
}
