#include <catch2/catch.hpp>

#include <map>

#include "model/profile.hpp"
#include "runtime/decoder/record_decoder.hpp"
#include "support.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

constexpr LibraryCall kSend{"S", RegionRole::PointToPoint};
constexpr int kVerdict = Throttle::kVisitsToJudge;

/// A function's code starts at 100 times its letter.
constexpr Word address(char function) { return Word{100} * static_cast<Word>(function); }
constexpr Word enter_header(char function) { return header_of(RecordType::FunctionEnter, address(function)); }
constexpr Word leave_header(char function) {
  return header_of(RecordType::FunctionLeave, address(function) + 50);
}

/// Plays a thread's hooks, a nanosecond apart.
class Thread {
 public:
  Thread(Mute& mutes, std::size_t records_per_drain, char excluded = 0)
      : records_per_drain_{records_per_drain},
        decoder{{.stack_low = 10,
                 .stack_high = 1000,
                 .mutes = &mutes,
                 .throttles = true,
                 .excludes_function = [excluded](Word at) { return at == address(excluded); }},
                0,
                store_} {}

  Thread& enter(char function, Word frame) { return add(enter_header(function), {frame, 1}); }
  Thread& leave(char function, Word frame) { return add(leave_header(function), {frame}); }
  Thread& send(Word frame) {
    return add(header_of(RecordType::LibraryEnter, address_of(&kSend)), {frame, 1})
        .add(header_of(RecordType::LibraryLeave), {});
  }
  Thread& wait(Nanoseconds time) {
    now += time;
    return *this;
  }
  Thread& visit(char function, Word frame, int times, Nanoseconds inside = 0, Nanoseconds between = 0) {
    for (; times > 0; --times) enter(function, frame).wait(inside).leave(function, frame).wait(between);
    return *this;
  }
  void drain() {
    decoder.decode(records_, {0, 0, std::uint64_t{1} << TickScale::kRateShift});
    records_.clear();
  }

  /// By call paths such as "ma".
  std::map<std::string, PathTotals> finish() {
    drain();
    decoder.close(now, {});
    std::map<std::string, PathTotals> paths;
    std::string path;
    std::vector<Nanoseconds> entered;
    for (const StoredEvent& event : std::span{store_.events}.subspan(1, store_.events.size() - 2)) {
      if (event.kind == EventKind::Enter) {
        const Catalog::RegionSource& region = decoder.catalog().regions()[event.region];
        path += region.paradigm == Paradigm::Mpi ? 'S' : static_cast<char>(region.code.address / 100);
        entered.push_back(event.time);
      } else {
        paths[path].add({1, event.time - entered.back()});
        entered.pop_back();
        path.pop_back();
      }
    }
    return paths;
  }

  [[nodiscard]] Nanoseconds muted_at(char function) const {
    for (const Catalog::RegionSource& region : decoder.catalog().regions()) {
      if (region.code.address == address(function)) return region.muted_at;
    }
    return 0;
  }

 private:
  Thread& add(Word header, std::initializer_list<Word> words) {
    records_.insert(records_.end(), {header, ++now});
    records_.insert(records_.end(), words);
    if (++count_ % records_per_drain_ == 0) drain();
    return *this;
  }

  EventStore store_;
  std::vector<Word> records_;
  std::size_t records_per_drain_;
  std::size_t count_ = 0;

 public:
  Nanoseconds now = 0;
  RecordDecoder decoder;
};

}  // namespace

TEST_CASE("throttling mutes tiny, hot functions, wherever the drains fall") {
  Mute mutes;
  const std::size_t records_per_drain = GENERATE(1U, 777U, 1'000'000U);
  Thread thread{mutes, records_per_drain};
  thread.enter('m', 900);

  SECTION("after exactly 10,000 visits, and the later time is the caller's") {
    const auto paths = thread.visit('a', 800, 25'000).leave('m', 900).finish();
    CHECK(paths.at("ma").visits == 10'000);
    CHECK(paths.at("ma").inclusive == 10'000);
    CHECK(paths.at("m").inclusive == 50'001);
    CHECK(thread.muted_at('a') == 20'001);
    CHECK(thread.decoder.tally().region_events == 50'004);
  }
  SECTION("not one that takes long") {
    CHECK(thread.visit('a', 800, 25'000, 5'000).finish().at("ma").visits == 25'000);
    CHECK(thread.muted_at('a') == 0);
  }
  SECTION("not one that is called seldom") {
    CHECK(thread.visit('a', 800, 25'000, 0, 300'000).finish().at("ma").visits == 25'000);
  }
  SECTION("one that becomes tiny, at its next verdict") {
    CHECK(thread.visit('a', 800, kVerdict, 9'000).visit('a', 800, 25'000).finish().at("ma").visits == 20'000);
  }
  SECTION("despite a visit during which the thread was off its core") {
    CHECK(thread.visit('a', 800, 1, 900'000'000).visit('a', 800, 25'000).finish().at("ma").visits == 10'000);
  }
  SECTION("not one that has called MPI, even through another") {
    thread.enter('a', 800).enter('b', 700).send(600).leave('b', 700).leave('a', 800);
    const auto paths = thread.visit('a', 800, 25'000).visit('c', 800, 25'000).finish();
    CHECK(paths.at("ma").visits == 25'001);
    CHECK(paths.at("mc").visits == 10'000);
  }
  SECTION("whose callees then belong to its caller") {
    const auto paths =
        thread.visit('a', 800, kVerdict).enter('a', 800).visit('b', 700, 3).leave('a', 800).finish();
    CHECK(paths.at("mb").visits == 3);
    CHECK_FALSE(paths.contains("mab"));
  }
  SECTION("in a recursion, whose open visits then end without their leaves") {
    thread.enter('a', 850).enter('g', 820).enter('a', 810).visit('a', 800, kVerdict).wait(1'000'000);
    const auto paths = thread.leave('g', 820).wait(5'000'000).visit('b', 700, 1).finish();
    CHECK(paths.at("maga").inclusive == 20'000);
    CHECK(paths.at("mag").inclusive == 1'020'002);
    CHECK(paths.at("ma").inclusive == 1'020'003);
    CHECK(paths.at("mb").visits == 1);
  }
  SECTION("for another thread too, from the same time on") {
    Thread other{mutes, 1'000'000};
    other.enter('w', 900)
        .visit('a', 800, 5)
        .enter('a', 800)
        .wait(9'000'000)
        .visit('b', 700, 1)
        .visit('a', 800, 9);
    thread.visit('a', 800, kVerdict).drain();
    const auto paths = other.finish();
    CHECK(paths.at("wa").visits == 6);
    CHECK(paths.at("wa").inclusive == 5 + 20'001 - 12);
    CHECK(paths.at("wb").visits == 1);
    CHECK(other.muted_at('a') == 20'001);
  }
}

TEST_CASE("only the hooks of dropped functions are found needless") {
  Mute mutes;
  Thread thread{mutes, 1'000'000, 'x'};
  // The last two have no enter, as when that hook is silent already.
  thread.enter('m', 900).visit('x', 800, 2).visit('y', 800, 1).leave('x', 800).leave('y', 800).drain();
  NeedlessHooks hooks = thread.decoder.take_needless_hooks();
  CHECK(hooks.records == 5);
  CHECK(hooks.headers.size() == 2);
  CHECK(hooks.headers.find(enter_header('x')) != nullptr);
  CHECK(hooks.headers.find(leave_header('x')) != nullptr);
  CHECK_FALSE(thread.finish().contains("mx"));
  CHECK(thread.muted_at('x') == 0);

  Thread late{mutes, 1'000'000, 'x'};
  late.wait(100).enter('w', 900).leave('x', 800).drain();
  CHECK(late.decoder.take_needless_hooks().records == 1);
}

TEST_CASE("a dropped function on another stack does not end its caller") {
  Mute mutes;
  Thread thread{mutes, 1'000'000, 'x'};
  const auto paths =
      thread.enter('h', 5000).visit('x', 4900, 1).visit('b', 4900, 1).leave('h', 5000).finish();
  CHECK(paths.at("hb").visits == 1);
}
