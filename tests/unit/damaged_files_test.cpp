#include <catch2/catch.hpp>

#include "format/cube/reader.hpp"
#include "format/cube/tar.hpp"
#include "format/cube/writer.hpp"
#include "format/filter/filter.hpp"
#include "format/filter/pattern.hpp"
#include "format/manifest.hpp"
#include "format/otf2/framing.hpp"
#include "format/otf2/reader.hpp"
#include "format/otf2/writer.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;
using namespace std::string_literals;
using Catch::Contains;
namespace fs = std::filesystem;

namespace {

Profile sum_of_locations(EventSource& source) {
  Profile sum{source.definitions().counters.size()};
  for (std::uint32_t location = 0; location < source.definitions().locations.size(); ++location) {
    ProfileBuilder builder{source.definitions().counters.size()};
    source.read(location, builder);
    sum.add(builder.profile());
  }
  return sum;
}

void three_calls(Script& script) {
  for (RegionId region = 1; region <= 3; ++region) {
    script.spend(100000);
    script.enter(region);
    script.call(1, op::Send{0, 1 - script.rank, 7, 64});
    script.spend(50000);
    script.leave();
  }
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  REQUIRE(text.find(from) != std::string::npos);
  return text.replace(text.find(from), from.size(), to);
}

Bytes flipped(Bytes bytes, std::size_t at) {
  bytes[at] ^= static_cast<std::uint8_t>(1U << (at % 8));
  return bytes;
}

std::vector<std::uint64_t> numbers_of(const Profile& profile) {
  std::vector<std::uint64_t> numbers;
  for (PathId path = 1; path < profile.tree().size(); ++path) {
    const PathTotals& totals = profile.totals(path);
    numbers.insert(numbers.end(),
                   {profile.tree()[path].region, totals.visits, totals.inclusive, totals.longest});
    numbers.insert(numbers.end(), totals.traffic.bytes.begin(), totals.traffic.bytes.end());
  }
  return numbers;
}

struct Archive {
  Archive() { otf2::write(folder.path(), team, run.definitions, run.event_feed()); }

  /// As if another tool had written it.
  void disown() const {
    fs::remove(folder / "traces/checksums");
    edit("traces.otf2", "Tracefold", "Othertool");
  }
  void edit(const std::string& name, std::string_view from, std::string_view to) const {
    write_file(folder / name, as_bytes(replaced(std::string{as_text(read_file(folder / name))}, from, to)));
  }
  [[nodiscard]] std::unique_ptr<EventSource> open() const { return otf2::open(folder / "traces.otf2"); }
  [[nodiscard]] std::string warning() const { return open()->definitions().run.warnings.at(0); }

  ScratchFolder folder;
  SyntheticRun run{2, three_calls};
  SoloTeam team;
};

struct CubeFile {
  CubeFile() {
    const SyntheticRun run{2, three_calls};
    std::vector<Profile> profiles;
    for (const Events& events : run.events) {
      ProfileBuilder builder{0};
      feed(events, builder);
      profiles.push_back(builder.profile());
    }
    SoloTeam team;
    cube::write(folder / "a.cubex", team, run.definitions, profiles);
    bytes = read_file(folder / "a.cubex");
    for (const auto& [name, content] : cube::list_members(bytes)) members[name] = as_text(content);
  }

  void edit(const std::string& name, std::string_view from, std::string_view to) {
    members[name] = replaced(members[name], from, to);
  }
  /// Reads `members` as they are now, with right checksums.
  [[nodiscard]] cube::Contents read() const {
    cube::TarWriter tar{folder / "b.cubex"};
    for (const auto& [name, content] : members) {
      tar.begin_member(name);
      tar.write(as_bytes(content));
    }
    tar.commit();
    return cube::read(folder / "b.cubex");
  }

  ScratchFolder folder;
  Bytes bytes;
  std::map<std::string, std::string> members;
};

}  // namespace

TEST_CASE("damaged: every cut and flip in our own OTF2 archive is refused by name, or changes no number") {
  const Archive archive;
  const std::vector<std::uint64_t> right = numbers_of(sum_of_locations(*archive.open()));
  const std::string name =
      GENERATE("traces.otf2", "traces.def", "traces/1.def", "traces/1.evt", "traces/checksums");
  const fs::path path = archive.folder / name;
  const Bytes good = read_file(path);
  for (std::size_t at = 0; at < good.size(); ++at) {
    for (const Bytes& bad : {flipped(good, at), Bytes(good.begin(), good.begin() + static_cast<long>(at))}) {
      CAPTURE(name, at, bad.size());
      fs::remove(path);
      write_file(path, bad);
      try {
        const auto source = archive.open();
        REQUIRE(numbers_of(sum_of_locations(*source)) == right);
        // Only the anchor's counts of snapshots and thumbnails go unnoticed.
        if (source->definitions().run.warnings.empty())
          REQUIRE((name == "traces.otf2" && at + 11 >= good.size()));
      } catch (const Error& error) {
        REQUIRE_THAT(error.what(), Contains(path.string() + ": "));
      }
    }
  }
}

TEST_CASE("damaged: a missing file of an OTF2 archive is named") {
  const Archive archive;
  const std::string name = GENERATE("traces.def", "traces/1.def", "traces/1.evt");
  fs::remove(archive.folder / name);
  CHECK_THROWS_WITH(archive.open(), Contains(name + ": No such file"));
}

TEST_CASE("damaged: another tool's OTF2 archive is held to what its files say of each other") {
  const Archive archive;
  archive.disown();
  REQUIRE(archive.open()->definitions().run.warnings.empty());
  const std::string enter = "\x0c\x01\x02";
  SECTION("a newer format") {
    archive.edit("traces.otf2", "OTF2\0\3\2\3"s, "OTF2\0\3\3\11"s);
    CHECK_THROWS_WITH(archive.open(), Contains("traces.otf2: it needs OTF2 9."));
  }
  SECTION("an unknown record") {
    archive.edit("traces/1.evt", enter, "\xf0\x01\x02");
    CHECK_THAT(archive.open()->definitions().run.warnings.back(),
               Contains("1.evt: records of an unknown kind"));
  }
  SECTION("a record less") {
    archive.edit("traces/1.evt", "\x0c\x01\x06", "");
    CHECK_THROWS_WITH(archive.open(), Contains("1.evt: it has 16 records") && Contains("announces 17"));
  }
  SECTION("a record more") {
    archive.edit("traces/1.evt", enter, enter + enter);
    CHECK_THAT(archive.warning(), Contains("1.evt: it has more records"));
  }
  SECTION("a late time") {
    archive.edit("traces/1.evt", "\0\0\x0d\x01\x03"s, "\1\0\x0d\x01\x03"s);
    CHECK_THAT(archive.warning(), Contains("1.evt: it has times far outside"));
  }
  SECTION("a falling time") {
    archive.edit("traces/1.evt", "\0\0"s + enter, "\1\0"s + enter);
    CHECK_THROWS_WITH(archive.open(), Contains("1.evt: ") && Contains("earlier than the one before"));
  }
  SECTION("one location without definitions") {
    fs::remove(archive.folder / "traces/1.def");
    CHECK_THAT(archive.warning(), Contains("1.def is missing"));
  }
}

TEST_CASE("damaged: lengths that the OTF2 library would believe are refused") {
  using enum otf2::FileRole;
  const std::string huge = "\4\xff\xff\xff\x7f";
  const auto [role, record, cause] = GENERATE_COPY(table<otf2::FileRole, std::string, std::string>(
      {{GlobalDefinitions, "\x12\x08\0\0\0"s + huge, "longer than its record"},
       {GlobalDefinitions, "\x0a\x03\0ab"s, "a string has no end"},
       {LocalDefinitions, "\x05\x06\0"s + huge, "longer than its record"},
       {Events, "\x53\x06\0"s + huge, "longer than its record"},
       {Events, "\x06\x05" + huge, "longer than its record"},
       {Events, "\x06\x01\0\x06\x01\0"s, "an event is missing"},
       {Events, "\x0e\xff\0\0\0\0\0\0\0\1"s, "middle of a record"}}));
  const std::string file = "\3\x42" + std::string(16, '\0') + record + "\2\1";
  CHECK_THROWS_WITH(otf2::check_framing(as_bytes(file), role, 1U << 18U), Contains(cause));
}

TEST_CASE("damaged: every cut and flip in our own CUBE profile is refused, or changes nothing") {
  const CubeFile file;
  const cube::Contents right = cube::parse(file.bytes);
  for (std::size_t at = 0; at < file.bytes.size(); ++at) {
    CAPTURE(at);
    if (at < file.bytes.size() - 512) REQUIRE_THROWS_AS(cube::parse(ByteSpan{file.bytes}.first(at)), Error);
    try {
      const cube::Contents back = cube::parse(flipped(file.bytes, at));
      REQUIRE(
          (back.definitions == right.definitions && numbers_of(back.profile) == numbers_of(right.profile)));
    } catch (const Error& error) {
      REQUIRE_THAT(error.what(), Contains("damaged") || Contains("cut short") || Contains("not a CUBE"));
    }
  }
}

TEST_CASE("damaged: the members of a CUBE profile must fit each other") {
  CubeFile file;
  const auto [member, from, to, cause] = GENERATE(table<std::string, std::string, std::string, std::string>(
      {{"anchor.xml", "<cube version=\"4.4", "<cube version=\"5.1", "needs a reader of CUBE 5.1"},
       {"anchor.xml", "<?xml", "\x1f\x8b", "anchor.xml is compressed"},
       {"anchor.xml", "<metric id=\"1", "<metric id=\"0", "two metrics have one id"},
       {"anchor.xml", "<metric id=\"1", "<metric id=\"77", "no metric for 1.data"},
       {"anchor.xml", "<region id=\"1", "<region id=\"0", "two regions have one id"},
       {"anchor.xml", "calleeId=\"1", "calleeId=\"q", "not a number"},
       {"anchor.xml", "<location Id=\"1", "<location Id=\"0", "another's id"},
       {"anchor.xml", "<rank>1", "<rank>4000000000", "a rank is out of range"},
       {"anchor.xml", "</name>\n<class>node", std::string(2000, 'x') + "</name><class>node",
        "than 1024 bytes"},
       {"0.data", "CUBEX", "ZCUBEX", "0.data is compressed"},
       {"0.data", "DATA", "DATA12345678", "the size of 0.data"},
       {"0.data", "DATA\1\0\0\0\0\0\0\0"s, "DATA" + std::string(8, '\xff'), "a sum is out of range"},
       {"0.index", "\2\0\0\0"s, "\1\0\0\0"s, "two rows for one call"},
       {"0.index", "INDEX\1\0\0\0\0"s, "INDEX\1\0\0\0\2"s, "a reader of its version 2"}}));
  file.edit(member, from, to);
  CHECK_THROWS_WITH(file.read(), Contains("b.cubex: ") && Contains(cause));
}

TEST_CASE("damaged: a CUBE profile that lacks a part, or has too little time in a caller, says so") {
  CubeFile file;
  SECTION("values") {
    file.members.erase("1.data");
    CHECK_THROWS_WITH(file.read(), Contains("1.data is missing"));
  }
  SECTION("a metric") {
    file.edit("anchor.xml", "<uniq_name>time", "<uniq_name>tame");
    CHECK_THAT(file.read().definitions.run.warnings.at(0), Contains("no metric 'time'"));
  }
  SECTION("time") {
    file.edit("anchor.xml", "Tracefold::Complete", "Other");
    REQUIRE(file.read().definitions.run.warnings.empty());
    file.members["1.data"].replace(10, 16, 16, '\0');
    CHECK_THAT(file.read().definitions.run.warnings.at(0), Contains("less time than its callees"));
  }
}

TEST_CASE("damaged: no depth of XML or JSON overflows the stack") {
  constexpr std::size_t kDepth = 200'000;
  CubeFile file;
  std::erase_if(file.members, [](const auto& member) { return member.first != "anchor.xml"; });
  const std::size_t paths = file.read().profile.tree().size();
  file.edit("anchor.xml", "</program>",
            repeated("<cnode calleeId='1'>", kDepth) + repeated("</cnode>", kDepth) + "</program>");
  file.edit("anchor.xml", "</system>",
            repeated("<systemtreenode>", kDepth) + repeated("</systemtreenode>", kDepth) + "</system>");
  CHECK(file.read().profile.tree().size() == paths + kDepth);

  const std::string nest = std::string(kDepth, '[') + std::string(kDepth, ']');
  CHECK_THROWS_WITH(run_facts_in("{\"command\":" + nest + "}"), Contains("not a Tracefold manifest"));
  CHECK_THROWS_WITH(run_facts_in(std::string(4'000'001, '[')), Contains("more than 4000000 values"));
}

TEST_CASE("damaged: a filter has limits, and says if it may be cut") {
  const std::string start = "SCOREP_REGION_NAMES_BEGIN EXCLUDE ";
  CHECK(Filter{"f", start + "a SCOREP_REGION_NAMES_END"}.warning().empty());
  CHECK_THAT((Filter{"f", start + "a"}.warning()), Contains("f: it ends before SCOREP_REGION_NAMES_END"));
  const std::string name(20000, 'a');
  CHECK(Filter{"f", start + name}.excludes(name, name, ""));
  CHECK_THROWS_WITH((Filter{"f", start + name + "*"}), Contains("f:1: ") && Contains("16384 bytes"));
  CHECK_THROWS_WITH((Filter{"f", start + repeated("a ", 1'000'001)}), Contains("more than 1000000 patterns"));
  // Trying each way to share the name among the stars would never end.
  CHECK_FALSE(pattern_matches(repeated("*a", 100) + "b", name));
}

TEST_CASE(
    "damaged: a file with the name of our temporary is left alone, and a failed commit leaves nothing") {
  const ScratchFolder folder;
  write_file(folder / "out.tracefold-partial", as_bytes("mine"));
  fs::create_symlink("absent", folder / "out.1.tracefold-partial");
  for (const std::string_view text : {"older", "newer"}) {
    OutputFile file{folder / "out"};
    file.write(as_bytes(text));
    file.commit();
    CHECK(as_text(read_file(folder / "out")) == text);
  }
  CHECK(as_text(read_file(folder / "out.tracefold-partial")) == "mine");
  fs::create_directory(folder / "folder");
  CHECK_THROWS_WITH(OutputFile{folder / "folder"}.commit(), Contains("Is a directory"));
  CHECK(std::distance(fs::directory_iterator{folder.path()}, {}) == 4);
}
