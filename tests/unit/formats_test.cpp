#include <catch2/catch.hpp>

#include "format/cube/layout.hpp"
#include "format/cube/reader.hpp"
#include "format/cube/writer.hpp"
#include "format/otf2/reader.hpp"
#include "format/otf2/writer.hpp"
#include "format/tfold/event_cursor.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;
using Catch::Contains;

namespace {

void small_program(Script& script) {
  for (int step = 0; step < 30; ++step) {
    script.spend(100U + static_cast<unsigned>(step * script.rank));
    script.enter(1 + static_cast<RegionId>((step + script.rank) % 3));
    if (step % 7 == 3) script.mark_pause(40, step % 2 == 0);
    script.call(1, op::Send{0, (script.rank + 1) % script.ranks, step, 8L * (step % 4)});
    script.spend(5);
    script.leave();
  }
}

void write_cube(const SyntheticRun& run, const std::filesystem::path& path, Profile& sum) {
  std::vector<Profile> profiles;
  for (const Events& events : run.events) {
    ProfileBuilder builder{run.definitions.counters.size()};
    feed(events, builder);
    sum.add(profiles.emplace_back(builder.profile()));
  }
  const auto failures = run_team(static_cast<int>(profiles.size()), [&](Team& team) {
    cube::write(path, team, run.definitions,
                std::span{profiles}.subspan(static_cast<std::size_t>(team.rank()), 1));
  });
  REQUIRE(failures == std::vector<std::string>(profiles.size()));
}

/// Counts the inputs that `read` refuses. Any other exception, crash or hang fails the test.
template <class Read>
int refusals(int rounds, Read read) {
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    try {
      read();
    } catch (const Error&) {
      ++refused;
    }
  }
  return refused;
}

}  // namespace

TEST_CASE("every cut and every flipped bit of a .tfold file is reported with the file's name") {
  const ScratchFolder folder;
  SyntheticRun{3, small_program, 1}.write_tfold(folder / "good.tfold", {true, 0});
  const Bytes good = read_file(folder / "good.tfold");
  const auto open_and_verify = [&folder](ByteSpan bytes) {
    write_file(folder / "bad.tfold", bytes);
    tfold::Reader{folder / "bad.tfold"}.verify();
  };
  REQUIRE_NOTHROW(open_and_verify(good));
  for (std::size_t at = 0; at < good.size(); ++at) {
    CAPTURE(at);
    REQUIRE_THROWS_WITH(open_and_verify(ByteSpan{good}.first(at)), Contains("bad.tfold: "));
    Bytes flipped = good;
    flipped[at] ^= static_cast<std::uint8_t>(1U << (at % 8));
    REQUIRE_THROWS_WITH(open_and_verify(flipped), Contains("bad.tfold: "));
  }
  Bytes newer = good;
  newer[tfold::kMagic.size()] = 2;
  CHECK_THROWS_WITH(open_and_verify(newer), Contains("format version 2"));
}

TEST_CASE("damage behind a right checksum is refused or harmless") {
  const ScratchFolder folder;
  SyntheticRun{6, small_program}.write_tfold(folder / "good.tfold");
  const Bytes good = read_file(folder / "good.tfold");
  const std::vector<tfold::Section> sections = tfold::list_sections(good);
  Random random{8};
  CHECK(refusals(1500, [&] {
          ByteWriter file;
          file.raw(tfold::file_header());
          const tfold::Section& victim = sections[random.below(sections.size())];
          for (const tfold::Section& section : sections) {
            Bytes content(section.open().begin(), section.open().end());
            if (&section == &victim)
              content[random.below(content.size())] ^= static_cast<std::uint8_t>(1U << random.below(8));
            put_section(file, section.kind, content);
          }
          put_section(file, tfold::SectionKind::End, {});
          write_file(folder / "bad.tfold", file.bytes());
          const tfold::Reader reader{folder / "bad.tfold"};
          static_cast<void>(reader.profile());
          tfold::EventCursor cursor{reader, 0};
          Event event;
          for (int left = 1000; left > 0 && cursor.next(event);) --left;
        }) > 500);
}

TEST_CASE("a .tfold that cannot be created fails on rank 0 and hangs nobody") {
  const SyntheticRun run{4, small_program};
  CHECK_THROWS_WITH(run.write_tfold("/nonexistent/a.tfold", {true, 0}),
                    Contains("cannot create /nonexistent/a.tfold"));
}

TEST_CASE("CUBE rows are in the order that Cube expects") {
  // A(B(D(F)), C(E)), numbered from 1 in the order of the alphabet.
  const std::vector<std::vector<std::uint32_t>> children{{1}, {2, 3}, {4}, {5}, {6}, {}, {}};
  CHECK(cube::row_order(children, false) == std::vector<std::uint32_t>{1, 2, 4, 6, 3, 5});
  CHECK(cube::row_order(children, true) == std::vector<std::uint32_t>{1, 2, 3, 4, 6, 5});
}

TEST_CASE("a CUBE profile reads back with the totals of every call path") {
  const ScratchFolder folder;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    SyntheticRun run{1 + static_cast<int>(seed % 5), [seed](Script& script) { random_program(script, seed); },
                     seed % 3};
    run.definitions.run.warnings = {"line one\nline <two> & \"three\""};
    Profile sum{run.definitions.counters.size()};
    write_cube(run, folder / "a.cubex", sum);
    cube::Contents back = cube::read(folder / "a.cubex");
    REQUIRE(back.definitions.regions == run.definitions.regions);
    REQUIRE(back.definitions.counters == run.definitions.counters);
    REQUIRE(back.definitions.run.warnings == run.definitions.run.warnings);
    REQUIRE(back.definitions.wall_time() == run.definitions.wall_time());
    REQUIRE(back.profile.tree().size() == sum.tree().size());
    const std::vector<PathId> paths = CallTree{back.profile.tree()}.add_all(sum.tree());
    const auto row = [](const Profile& profile, PathId path) {
      const PathTotals& totals = profile.totals(path);
      std::vector values{totals.visits, totals.inclusive, totals.longest};
      values.insert(values.end(), totals.traffic.bytes.begin(), totals.traffic.bytes.end());
      values.insert(values.end(), profile.counters(path).begin(), profile.counters(path).end());
      return values;
    };
    for (PathId path = 1; path < paths.size(); ++path)
      REQUIRE(row(back.profile, paths[path]) == row(sum, path));
  }
}

TEST_CASE("a damaged CUBE profile is refused or harmless") {
  const ScratchFolder folder;
  Profile sum;
  write_cube({2, small_program}, folder / "good.cubex", sum);
  const Bytes good = read_file(folder / "good.cubex");
  Random random{9};
  CHECK(refusals(1000, [&] {
          Bytes bytes = good;
          for (int i = 0; i < 5; ++i)
            bytes[random.below(bytes.size())] = static_cast<std::uint8_t>(random.any());
          write_file(folder / "bad.cubex", bytes);
          cube::read(folder / "bad.cubex");
        }) > 100);
  write_file(folder / "bad.cubex", ByteSpan{good}.first(good.size() / 2));
  CHECK_THROWS_WITH(cube::read(folder / "bad.cubex"), Contains("cut short"));
}

TEST_CASE("an OTF2 archive reads back with its times, counters and messages") {
  const ScratchFolder folder;
  SyntheticRun run{3, small_program, 2};
  SoloTeam team;
  otf2::write(folder.path(), team, run.definitions, run.event_feed());
  const auto source = otf2::open(folder / "traces.otf2");
  CHECK(source->definitions().regions == run.definitions.regions);
  CHECK(source->definitions().communicators == run.definitions.communicators);
  CHECK(source->definitions().locations == run.definitions.locations);
  for (std::uint32_t rank = 0; rank < 3; ++rank) {
    // OTF2 has no call sites, and no counters at the program's own begin and end.
    const Events back = events_of(*source, rank);
    Events& expected = run.events[rank];
    for (StoredEvent& event : expected) event.site = kUnknownSite;
    expected.front().values = expected[1].values;
    expected.back().values = expected[expected.size() - 2].values;
    CHECK((back == expected));
  }
}
