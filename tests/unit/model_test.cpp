#include <algorithm>
#include <catch2/catch.hpp>
#include <map>

#include "model/operations.hpp"
#include "model/support/flat_map.hpp"
#include "model/support/text.hpp"
#include "model/unifier.hpp"
#include "support.hpp"

using namespace tracefold;
using namespace tracefold::test;

TEST_CASE("numbers and text survive the byte codec") {
  Random random{1};
  std::vector<std::int64_t> values{0, -1, 127, 128, INT64_MIN, INT64_MAX};
  for (int i = 0; i < 1000; ++i) values.push_back(random.any() >> random.below(64));
  ByteWriter out;
  for (const std::int64_t value : values) out.signed_number(value);
  out.text({"a\0b", 3});
  ByteReader in{out.bytes()};
  for (const std::int64_t value : values) REQUIRE(in.signed_number() == value);
  CHECK(in.text() == std::string{"a\0b", 3});
  CHECK_THROWS_AS(in.number(), Error);
  CHECK_THROWS_WITH(ByteReader{Bytes(11, 0xff)}.number(), Catch::Contains("wider than 64 bits"));
  CHECK_THROWS_WITH((ByteReader{Bytes{100, 1}}.count()), Catch::Contains("longer than the data"));
}

TEST_CASE("FlatMap behaves as std::map under random inserts and erases") {
  Random random{2};
  FlatMap<std::uint64_t, int> map;
  std::map<std::uint64_t, int> expected;
  for (int step = 0; step < 20000; ++step) {
    const std::uint64_t key = random.below(300) * 64;
    REQUIRE((map.find(key) != nullptr) == expected.contains(key));
    if (random.one_in(2)) {
      REQUIRE(map.find_or_add(key, [step] { return step; }) == expected.try_emplace(key, step).first->second);
    } else {
      map.erase(key);
      expected.erase(key);
    }
  }
  CHECK(map.size() == expected.size());
}

TEST_CASE("a rank list is the same however it is put together") {
  Random random{3};
  for (int round = 0; round < 500; ++round) {
    std::vector<int> all;
    std::array<std::vector<int>, 2> parts;
    for (int rank = 0; rank < 60; rank += random.one_in(4) ? 3 : 1) {
      all.push_back(rank);
      parts[rank > round % 60 ? 1 : 0].push_back(rank);
    }
    RankList united{parts[0]};
    const RankList rest{parts[1]};
    for (const RankList::Run& run : rest.runs()) united.append(run);
    REQUIRE(united == RankList{all});
    REQUIRE(united.to_vector() == all);
    for (int rank = -2; rank < 64; ++rank) {
      REQUIRE(united.index_of(rank).value_or(united.size()) == std::ranges::find(all, rank) - all.begin());
    }
  }
  CHECK(RankList{std::vector{0, 1, 2, 3, 8, 10, 12, 14, 20}}.to_string() == "0-3,8-14:2,20");
}

TEST_CASE("every field of every operation has a name, and a peer follows its communicator") {
  for (std::size_t kind = 0; kind < kEventKinds; ++kind) {
    const EventSchema& schema = schema_of(static_cast<EventKind>(kind));
    REQUIRE(!schema.name.empty());
    REQUIRE(schema.fields.size() <= kMaxValues);
    for (const FieldSchema& field : schema.fields) {
      REQUIRE(!field.name.empty());
      if (field.role == FieldRole::Peer) REQUIRE(schema.fields.front().role == FieldRole::Communicator);
    }
  }
}

TEST_CASE("communicators unify by parent, members and sequence") {
  const Communicator world{kNone, 0, RankList::range(0, 4), {}, {}};
  const RankList low = RankList::range(0, 2);
  Definitions first;
  first.communicators = {world, {0, 0, low, {}, {}}, {0, 1, low, {}, {}}};
  Definitions second;
  second.communicators = {
      world, {0, 0, RankList::range(1, 3), {}, {}}, {0, 1, low, {}, {}}, {1, 0, low, {}, {}}};
  CHECK(Unifier{first}.add_all(second).communicators == std::vector<CommId>{0, 3, 2, 4});
  CHECK(first.communicators[4].parent == 3);
}

TEST_CASE("clock offsets are interpolated") {
  const Process process{"", 0, {1000, 50}, {3000, 70}, {}};
  CHECK(process.global_time(2000) == 2060);
  CHECK(process.global_time(0) == 40);
}

TEST_CASE("text stays text") {
  CHECK(valid_utf8("gr\xc3\xbc\xc3\x9f \xf0\x9f\x98\x80") == "gr\xc3\xbc\xc3\x9f \xf0\x9f\x98\x80");
  CHECK(valid_utf8("a\xff\xc0\x80\xe2\x82") ==
        "a\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd");
  CHECK(printable(std::string{"\xc2\x9b\xc3\xa9\xe2\x80"} + "\xae") == "\\xc2\\x9b\xc3\xa9\\xe2\\x80\\xae");
  CHECK(printable("a\x1b[2J\n") == "a\\x1b[2J\\x0a");
  CHECK(split_list(" a, ,b c ,") == std::vector<std::string>{"a", "b c"});
}

TEST_CASE("a team's collectives work for any size") {
  const int size = GENERATE(1, 2, 3, 7, 8, 13);
  std::string expected;
  for (int rank = 0; rank < size; ++rank) expected += static_cast<char>('a' + rank);
  const auto failures = run_team(size, [&](Team& team) {
    const std::string own = expected.substr(static_cast<std::size_t>(team.rank()), 1);
    std::string sum = own;
    reduce(
        team, [&](ByteSpan theirs) { sum += as_text(theirs); },
        [&] {
          return Bytes{sum.begin(), sum.end()};
        });
    if (as_text(broadcast(team, {sum.begin(), sum.end()})) != expected) throw Error{"reduce"};
    if (as_text(scatter(team, gather(team, as_bytes(own)))) != own) throw Error{"scatter"};
    if (!all_agree(team, true) || all_agree(team, team.rank() != size - 1)) throw Error{"agree"};
  });
  CHECK(failures == std::vector<std::string>(static_cast<std::size_t>(size)));
}

TEST_CASE("a failure inside a reduction reaches the root and hangs nobody") {
  const auto failures = run_team(8, [](Team& team) {
    reduce(
        team, [](ByteSpan /*theirs*/) {},
        [&team] { return team.rank() == 7 ? throw Error{"no memory"} : Bytes{}; });
  });
  const std::string passed_on = "another rank failed";
  CHECK(failures == std::vector<std::string>{passed_on, "", "", "", passed_on, "", passed_on, "no memory"});
}
