#include "runtime/decoder/record_decoder.hpp"

#include <catch2/catch.hpp>

#include "support.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

constexpr LibraryCall kInit{"I", RegionRole::Function, LibraryCall::Milestone::StartsMpi};
constexpr LibraryCall kSendCall{"S", RegionRole::PointToPoint};
constexpr LibraryCall kFinalize{"F", RegionRole::Function, LibraryCall::Milestone::EndsMpi};

/// Plays a thread's hooks. A function's address is a letter; records come a nanosecond apart, and the
/// counter, if there is one, is ten times the time.
class FedThread {
 public:
  /// With `drains_often`, the buffer is drained and overwritten after every record.
  FedThread(bool drains_often, std::size_t counters) : counters_{counters}, drains_often_{drains_often} {}

  FedThread& enter(char function, Word frame) {
    return add(header_of(RecordType::FunctionEnter, static_cast<Word>(function)), {frame, 1});
  }
  FedThread& leave(Word frame) { return add(header_of(RecordType::FunctionLeave), {frame}); }
  FedThread& enter_at(char function, Word frame, Word site) {
    return add(header_of(RecordType::AddressedEnter, static_cast<Word>(function)), {frame, site});
  }
  FedThread& leave_at(char function, Word frame) {
    return add(header_of(RecordType::AddressedLeave, static_cast<Word>(function)), {frame});
  }
  FedThread& begin(char name, Word frame) {
    return add(header_of(RecordType::UserBegin, 1), {frame, 1, static_cast<Word>(name)});
  }
  FedThread& end(char name, Word frame) {
    return add(header_of(RecordType::UserEnd, 1), {frame, 1, static_cast<Word>(name)});
  }
  FedThread& call(const LibraryCall& function, Word frame) { return enter(function, frame).leave_library(); }
  FedThread& enter(const LibraryCall& function, Word frame) {
    return add(header_of(RecordType::LibraryEnter, address_of(&function)), {frame, 1});
  }
  FedThread& leave_library() { return add(header_of(RecordType::LibraryLeave), {}); }
  FedThread& pause(Word length) {
    records_.insert(records_.end(), {header_of(RecordType::Pause), time_ + length, time_});
    time_ += length;
    return *this;
  }

  /// The calls as "a(b()c())".
  std::string tree() {
    drain();
    decoder.close(time_, {});
    std::string text;
    for (const StoredEvent& event : std::span{store_.events}.subspan(1, store_.events.size() - 2)) {
      REQUIRE(event.values == std::vector(counters_, static_cast<std::int64_t>(event.time) * 10));
      text += event.kind == EventKind::Enter ? name_of(decoder.catalog().regions()[event.region]) + "(" : ")";
    }
    return text;
  }

 private:
  EventStore store_;
  std::size_t counters_;

 public:
  std::vector<std::string> warnings;
  RecordDecoder decoder{
      {counters_, 10, 1000, [this](const std::string& text) { warnings.push_back(text); }}, 0, store_};

 private:
  static std::string name_of(const Catalog::RegionSource& source) {
    if (source.paradigm == Paradigm::Compiler) return {static_cast<char>(source.code.address)};
    return source.paradigm == Paradigm::Mpi ? source.library_call->name : source.name;
  }

  FedThread& add(Word header, std::initializer_list<Word> words) {
    records_.insert(records_.end(), {header, ++time_});
    records_.insert(records_.end(), words);
    records_.insert(records_.end(), counters_, time_ * 10);
    if (drains_often_) drain();
    return *this;
  }

  void drain() {
    decoder.decode(records_, {0, 0, std::uint64_t{1} << TickScale::kRateShift});
    std::ranges::fill(records_, 0);
    records_.clear();
  }

  bool drains_often_;
  Word time_ = 0;
  std::vector<Word> records_;
};

}  // namespace

TEST_CASE("the decoder balances a thread's records") {
  const bool drains_often = GENERATE(false, true);
  FedThread thread{drains_often, GENERATE(0U, 1U)};

  SECTION("a call inside a call counts once, and only pauses between calls are taken out") {
    thread.call(kInit, 800)
        .pause(10)
        .enter(kSendCall, 800)
        .enter('c', 700)
        .pause(100)
        .call(kSendCall, 600)
        .leave(700);
    CHECK(thread.leave_library().call(kFinalize, 800).tree() == "I()S(c(S()))F()");
    CHECK(thread.decoder.summary().mpi_time == 105);
    CHECK(thread.decoder.summary().paused == 10);
  }
  SECTION("frames skipped by an exception end at the next call from further out") {
    CHECK(
        thread.enter('m', 900).enter('a', 800).enter('b', 700).enter('c', 800).leave(800).leave(900).tree() ==
        "m(a(b())c())");
  }
  SECTION("frames skipped by longjmp out of a recursion end with the function that it lands in") {
    CHECK(thread.enter_at('r', 900, 1)
              .enter_at('r', 800, 2)
              .enter_at('r', 700, 2)
              .leave_at('r', 900)
              .enter_at('x', 900, 3)
              .tree() == "r(r(r()))x()");
  }
  SECTION("an inlined function does not end the one whose frame it shares") {
    CHECK(
        thread.enter_at('a', 900, 1).enter_at('b', 900, 1).leave_at('b', 900).enter_at('c', 800, 2).tree() ==
        "a(b()c())");
  }
  SECTION("a function that threw is ended by its next call from the same place") {
    CHECK(thread.enter_at('a', 900, 1).enter_at('a', 900, 1).tree() == "a()a()");
  }
  SECTION("a handler on another stack nests where it interrupts") {
    CHECK(thread.enter('m', 900).enter('h', 5000).leave(5000).enter('a', 800).tree() == "m(h()a())");
  }
  SECTION("functions without known frames match by address") {
    CHECK(thread.enter_at('a', 0, 1)
              .enter_at('b', 0, 2)
              .leave_at('x', 0)
              .leave_at('a', 0)
              .enter_at('c', 0, 3)
              .tree() == "a(b())c()");
  }
  SECTION("a leave without an enter is ignored") { CHECK(thread.leave(900).enter('a', 900).tree() == "a()"); }
  SECTION("user regions nest with functions") {
    CHECK(thread.enter('m', 900)
              .begin('R', 850)
              .begin('Q', 850)
              .enter('a', 850)
              .leave(850)
              .end('Q', 850)
              .end('R', 850)
              .tree() == "m(R(Q(a())))");
    CHECK(thread.warnings.empty());
  }
  SECTION("a region begun and ended through helper functions belongs to their caller") {
    thread.enter('m', 900).enter('s', 800).begin('R', 750).leave(800).enter('a', 800).leave(800);
    CHECK(thread.enter('e', 800).end('R', 750).leave(800).enter('b', 800).tree() == "m(s()R(a()e())b())");
    CHECK(thread.warnings.empty());
  }
  SECTION("overlapping and unopened user regions get warnings") {
    CHECK(thread.begin('R', 900).begin('Q', 900).end('R', 900).end('Q', 900).tree() == "R(Q())");
    REQUIRE(thread.warnings.size() == 2);
    CHECK_THAT(thread.warnings[0], Catch::Contains("'Q' was still open when 'R' ended"));
    CHECK_THAT(thread.warnings[1], Catch::Contains("'Q' was ended while it was not open"));
  }
  SECTION("MPI time counts between Init and Finalize") {
    CHECK(thread.call(kSendCall, 900)
              .call(kInit, 900)
              .call(kSendCall, 900)
              .call(kSendCall, 900)
              .call(kFinalize, 900)
              .tree() == "S()I()S()S()F()");
    CHECK(thread.decoder.summary().mpi_span == 5);
    CHECK(thread.decoder.summary().mpi_time == 2);
    CHECK(thread.decoder.summary().events == 12);
  }
}
