#include <catch2/catch.hpp>
#include <map>
#include <random>

#include "runtime/decoder/record_decoder.hpp"
#include "support.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

/// Regions whose name is a letter: small for code, a capital for a user region.
class DescribedThread {
 public:
  explicit DescribedThread(bool drains_often, bool throttles = false)
      : drains_often_{drains_often},
        decoder_{{.stack_low = 10,
                  .stack_high = 1000,
                  .warn = [this](const std::string& text) { warnings.push_back(text); },
                  .throttles = throttles,
                  .excludes_described = [](const RegionDescription& region) { return region.name == "x"; }},
                 0,
                 store_} {}

  /// "a(" enters a, and "a)" leaves it.
  DescribedThread& play(std::string_view script, Word frame = 0) {
    for (std::size_t at = 0; at < script.size(); at += 2) {
      const Word address = address_of(&region(script[at]));
      if (script[at + 1] == '(') add({header_of(RecordType::DescribedEnter, address), ++time_, frame, 0});
      if (script[at + 1] == ')') add({header_of(RecordType::DescribedLeave, address), ++time_});
    }
    return *this;
  }
  DescribedThread& jump_to(Word frame) {
    add({header_of(RecordType::FunctionLeave), ++time_, frame});
    return *this;
  }

  const DescribedRegion& region(char letter) {
    static constexpr std::string_view kLetters = "abcxAB";
    const auto [entry, is_new] = regions_.try_emplace(letter);
    if (is_new) {
      entry->second.description = {.name = kLetters.substr(kLetters.find(letter), 1),
                                   .paradigm = letter < 'a' ? Paradigm::User : Paradigm::Compiler,
                                   .obeys_filter = true,
                                   .is_throttled = letter != 'c'};
    }
    return entry->second;
  }

  /// As "a(b())", or with each event's time.
  std::string tree(bool with_times = false) {
    drain();
    decoder_.close(time_, {});
    std::string text;
    for (const StoredEvent& event : std::span{store_.events}.subspan(1, store_.events.size() - 2)) {
      if (event.kind == EventKind::Enter)
        text += decoder_.catalog().regions()[event.region].described->description.name;
      text += event.kind == EventKind::Enter ? '(' : ')';
      if (with_times) text += std::to_string(event.time);
    }
    return text;
  }

  std::vector<std::string> warnings;

 private:
  void add(std::initializer_list<Word> words) {
    records_.insert(records_.end(), words);
    if (drains_often_) drain();
  }
  void drain() {
    decoder_.decode(records_, {0, 0, std::uint64_t{1} << TickScale::kRateShift});
    records_.clear();
  }

  bool drains_often_;
  std::map<char, DescribedRegion> regions_;
  EventStore store_;
  RecordDecoder decoder_;
  Word time_ = 0;
  std::vector<Word> records_;
};

}  // namespace

TEST_CASE("described regions are balanced") {
  DescribedThread thread{GENERATE(false, true)};
  SECTION("a leave ends what is open inside") { CHECK(thread.play("a(b(c(a)b(b)").tree() == "a(b(c()))b()"); }
  SECTION("a leave without a visit is passed over") { CHECK(thread.play("b)a(b)c(c)a)").tree() == "a(c())"); }
  SECTION("a jump ends one that has a frame") {
    CHECK(thread.play("a(").play("b(", 500).jump_to(600).play("c(").tree() == "a(b()c())");
  }
  SECTION("a helper's last user region is its caller's") {
    CHECK(thread.play("a(b(A(b)c(c)A)a)").tree() == "a(b()A(c()))");
  }
  SECTION("an excluded one falls silent") {
    CHECK(thread.play("x(a(a)x)").tree() == "a()");
    CHECK(thread.region('x').is_silent());
  }
  CHECK(thread.warnings.empty());
}

TEST_CASE("only described regions that ask for it, and hold no user region, are muted") {
  DescribedThread thread{false, true};
  for (std::uint32_t visit = 0; visit < 2 * Throttle::kVisitsToJudge; ++visit)
    thread.play("a(a)b(A(A)b)c(c)");
  const std::string tree = thread.tree();
  CHECK(std::ranges::count(tree, 'a') == Throttle::kVisitsToJudge);
  for (const char kept : {'b', 'A', 'c'}) {
    CHECK(std::ranges::count(tree, kept) == 2 * Throttle::kVisitsToJudge);
    CHECK(!thread.region(kept).is_silent());
  }
  CHECK(thread.region('a').is_silent());
}

TEST_CASE("any described records give the same events, wherever the drains fall") {
  std::mt19937 chance{9};
  for (int round = 0; round < 300; ++round) {
    std::string script;
    for (int record = 0; record < 40; ++record) script += {"abcxAB"[chance() % 6], "()"[chance() % 2]};
    DescribedThread at_once{false};
    DescribedThread one_by_one{true};
    INFO(script);
    REQUIRE(at_once.play(script).tree(true) == one_by_one.play(script).tree(true));
    REQUIRE(at_once.warnings == one_by_one.warnings);
  }
}
