#include "format/filter/filter.hpp"

#include <fnmatch.h>

#include <catch2/catch.hpp>

#include "format/filter/pattern.hpp"
#include "support.hpp"

using namespace tracefold;
using namespace tracefold::test;
using Catch::Contains;

namespace {

std::string random_text(Random& random, const std::vector<std::string>& pieces, std::uint64_t most) {
  std::string text;
  for (std::uint64_t left = random.below(most + 1); left > 0; --left)
    text += pieces[random.below(pieces.size())];
  return text;
}

Filter regions(const std::string& rules) { return {"f", "SCOREP_REGION_NAMES_BEGIN\n" + rules}; }

bool drops(const Filter& filter, const std::string& name) { return filter.excludes(name, name, ""); }

}  // namespace

TEST_CASE("patterns match what fnmatch matches") {
  Random random{21};
  int matches = 0;
  for (int round = 0; round < 200'000; ++round) {
    const std::string pattern =
        random_text(random, {"a",     "b",    "*",    "?",     "/",           "\\*",           "\\a",
                             "\\\\",  "]",    "-",    "!",     "[ab]",        "[!a]",          "[^b]",
                             "[a-c]", "[]a]", "[a-]", "[\\]]", "[[:digit:]]", "[![:alpha:]-]", "[[:punct:]]",
                             "[*]",   "[[]"},
                    4);
    const std::string ending = random.one_in(10) ? (random.one_in(2) ? "[a" : "\\") : "";
    const std::string text = random_text(random, {"a", "a", "b", "c", "*", "/", "]", "[", "-", "7", "\\"}, 4);
    const bool expected = fnmatch((pattern + ending).c_str(), text.c_str(), 0) == 0;
    if (pattern_matches(pattern + ending, text) != expected) FAIL(pattern << ending << " on " << text);
    if (const auto literal = literal_of(pattern + ending); literal && (*literal == text) != expected)
      FAIL("the literal " << pattern << ending << " on " << text);
    matches += expected ? 1 : 0;
  }
  CHECK(matches > 5000);
}

TEST_CASE("the last rule that matches wins") {
  const Filter filter = regions("EXCLUDE * keep_not INCLUDE keep* main\nEXCLUDE keep_out?");
  CHECK(drops(filter, "other"));
  CHECK(drops(filter, "keep_out1"));
  for (const char* name : {"main", "keep_not", "keep_out"}) CHECK(!drops(filter, name));
  CHECK(!drops(Filter{"f", "# nothing\n\n"}, "other"));
}

TEST_CASE("MANGLED lasts until DEMANGLED or the next rule") {
  const Filter filter = regions("EXCLUDE a MANGLED b DEMANGLED c MANGLED d EXCLUDE e INCLUDE MANGLED kept");
  for (const char* name : {"a", "c", "e"})
    CHECK((filter.excludes(name, "x", "") && !filter.excludes("x", name, "")));
  for (const char* name : {"b", "d"})
    CHECK((filter.excludes("x", name, "") && !filter.excludes(name, "x", "")));
  CHECK(!filter.excludes("a", "kept", ""));
}

TEST_CASE("no region rule rescues an excluded file, and MPI is never excluded") {
  const Filter filter = regions(
      "INCLUDE f SCOREP_REGION_NAMES_END SCOREP_FILE_NAMES_BEGIN EXCLUDE * INCLUDE */src/*.c "
      "SCOREP_FILE_NAMES_END");
  CHECK(filter.excludes("f", "f", "/usr/include/vector"));
  CHECK(!filter.excludes("f", "f", "/home/src/deep/a.c"));
  CHECK(!filter.excludes("f", "f", ""));
  CHECK(!filter.excludes(Region{"MPI_Send", "MPI_Send", "MPI", 0, Paradigm::Mpi}));
}

TEST_CASE("a backslash escapes a blank or a hash, but not a line end") {
  const Filter filter = regions("EXCLUDE f(int,\\ int) a\\#b c#d\ne\\\nf g\\\\ h");
  for (const char* name : {"f(int, int)", "a#b", "c", "f", "g\\", "h"}) CHECK(drops(filter, name));
  for (const char* name : {"d", "c#d", "e"}) CHECK(!drops(filter, name));
}

TEST_CASE("a filter reads the same with any line ends and a byte order mark") {
  const std::string end = GENERATE("\n", "\r\n", "\r");
  const std::string text =
      "\xef\xbb\xbf" + end + "SCOREP_REGION_NAMES_BEGIN # a" + end + end + "\tEXCLUDE f" + end;
  CHECK(drops(Filter{"f", text}, "f"));
  CHECK_THROWS_WITH((Filter{"my.filter", text + "SCOREP_FILE_NAMES_END" + end}), Contains("my.filter:5: "));
}

TEST_CASE("a no-break space parts words, unless it is escaped") {
  const std::string blank = "\xc2\xa0";
  const Filter filter =
      regions(blank + "EXCLUDE" + blank + "f" + blank + "g " + pattern_for("h" + blank + "i"));
  CHECK((drops(filter, "f") && drops(filter, "g") && !drops(filter, "h")));
  CHECK(filter.excludes("h" + blank + "i", "", ""));
}

TEST_CASE("no filter excludes the marks that the recorder always keeps") {
  const Filter filter = regions("EXCLUDE *");
  CHECK(filter.excludes(Region{"solve", "", "", 0, Paradigm::User}));
  for (const char* name : {"tracefold_progress", "tracefold_phase: push", "MEASUREMENT OFF"})
    CHECK(!filter.excludes(Region{name, "", "", 0, Paradigm::User}));
}

TEST_CASE("a word in the wrong place is refused with its line") {
  const auto [text, message] = GENERATE(table<std::string, std::string>(
      {{"\nEXCLUDE f", "f:2: found 'EXCLUDE', but expected SCOREP_REGION_NAMES_BEGIN"},
       {"SCOREP_REGION_NAMES_BEGIN\n\nexclude f", "f:3: found 'exclude', but expected EXCLUDE or INCLUDE"},
       {"SCOREP_REGION_NAMES_BEGIN SCOREP_FILE_NAMES_BEGIN", "expected SCOREP_REGION_NAMES_END"},
       {"SCOREP_FILE_NAMES_BEGIN EXCLUDE MANGLED a", "f:1: found 'MANGLED'"},
       {"SCOREP_FILE_NAMES_BEGIN EXCLUDE a SCOREP_FILE_NAMES_END b", "found 'b'"},
       {std::string{"\xff\xfeS\0", 4}, "save it as UTF-8"}}));
  CHECK_THROWS_WITH((Filter{"f", text}), Contains(message));
  CHECK_THROWS_WITH(Filter::read("/"), Contains("/: Is a directory"));
}

TEST_CASE("any text as a filter is accepted or refused with a line") {
  Random random{22};
  int accepted = 0;
  for (int round = 0; round < 20'000; ++round) {
    const std::string rules = random_text(random,
                                          {"EXCLUDE ", " INCLUDE ", " MANGLED ", " SCOREP_REGION_NAMES_END ",
                                           "\\", "#", "\n", "\r", " ", "[", "[:", "]", "*", "a", "\xff"},
                                          12);
    try {
      const Filter filter = regions(rules);
      if (drops(filter, "a")) REQUIRE_THAT(rules, Contains("EXCLUDE"));
      ++accepted;
    } catch (const Error& error) {
      REQUIRE_THAT(error.what(), Catch::Matches("f:[0-9]+: found '[\\s\\S]*"));
    }
  }
  CHECK(accepted > 2000);
}

TEST_CASE("a written filter excludes its regions and no others, whatever their names") {
  const std::vector<std::string> pieces{"a",
                                        "*",
                                        "?",
                                        "[",
                                        "]",
                                        "\\",
                                        " ",
                                        "\t",
                                        "#",
                                        "!",
                                        "operator[]",
                                        "INCLUDE",
                                        "SCOREP_REGION_NAMES_END",
                                        "\xc3\xa9"};
  Random random{23};
  for (int round = 0; round < 5000; ++round) {
    const Region chosen{"a comment\nINCLUDE *",
                        random_text(random, pieces, 2) + pieces[random.below(pieces.size())], ""};
    CAPTURE(chosen.canonical_name);
    const Filter filter{"f", block_excluding(std::array{&chosen})};
    REQUIRE(filter.excludes(chosen));
    for (int other = 0; other < 10; ++other) {
      const std::string name = random_text(random, pieces, 3);
      REQUIRE(drops(filter, name) == (name == chosen.canonical_name));
    }
  }
}
