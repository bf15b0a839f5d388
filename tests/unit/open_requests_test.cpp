#include "analysis/waits/open_requests.hpp"

#include <catch2/catch.hpp>
#include <map>

#include "analysis/messages/peers.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;

TEST_CASE("open requests are kept as in a map, however they are numbered") {
  using Role = waits::Part::Role;
  const std::int64_t stride = GENERATE(1, 4096, -7);
  test::Random random{5};
  waits::OpenRequests<int> requests;
  std::map<std::pair<Role, std::int64_t>, int> expected;
  for (int step = 1; step < 20'000; ++step) {
    const std::pair key{random.one_in(4) ? Role::Send : Role::Receive, stride * random.between(0, step / 50)};
    const auto earlier = expected.extract(key);
    int found = 0;
    if (random.one_in(2)) {
      found = requests.add(key.first, key.second, step).value_or(0);
      expected.emplace(key, step);
    } else {
      requests.take(key.first, key.second, found);
    }
    if (found != (earlier ? earlier.mapped() : 0)) FAIL("at step " << step);
  }
  CHECK(!expected.empty());
}

TEST_CASE("peers become world ranks in irregular groups, across intercommunicators and in self") {
  Definitions definitions;
  definitions.processes.resize(6);
  definitions.communicators = {{kNone, 0, RankList::range(0, 6)},
                               {},
                               {kWorldComm, 0, RankList{std::vector{4, 2, 3, 5}}},
                               {kWorldComm, 0, RankList::range(0, 2), RankList::range(2, 3)}};
  Peers peers{definitions};
  CHECK(peers.at(2, 2, 1) == 2);
  CHECK(peers.at(2, 2, 3) == 5);
  CHECK(peers.at(4, kSelfComm, 0) == 4);
  CHECK(peers.at(0, 3, 1) == 3);
  CHECK(peers.at(2, 3, 1) == 1);
  CHECK(peers.at(0, kWorldComm, -1) == kNone);
  CHECK(peers.find(2, 2, 4) == kNone);
  CHECK_THROWS_WITH(peers.at(2, 2, 4), Catch::Contains("has not"));
}
