#include <catch2/catch.hpp>
#include <random>

#include "format/notes/notes.hpp"
#include "runtime/sampling/stack_source.hpp"
#include "runtime/sampling/timeline.hpp"

namespace tracefold {
namespace {

constexpr Nanoseconds kSamplePeriod = 5'000'000;

/// Gaps of about `length`, whose first quarter is in one function and the rest in another.
double share_of_first_function(Nanoseconds length, Nanoseconds in_calls) {
  SampleTimeline timeline;
  const std::array paths{timeline.child(SampleTimeline::kEmpty, 100),
                         timeline.child(SampleTimeline::kEmpty, 200)};
  std::mt19937_64 chance{length};
  std::map<SampleTimeline::Path, Nanoseconds> shown;
  SampleTimeline::Change last{0, SampleTimeline::kEmpty};
  bool is_in_order = true;
  const auto apply = [&](const std::vector<SampleTimeline::Change>& changes) {
    for (const SampleTimeline::Change& change : changes) {
      is_in_order = is_in_order && change.time >= last.time;
      shown[last.path] += change.time - last.time;
      last = change;
    }
  };
  Nanoseconds in_gaps = 0;
  for (Nanoseconds start = 0, tick = kSamplePeriod; start < 4000 * kSamplePeriod;) {
    const Nanoseconds end = start + length / 2 + chance() % length;
    for (; tick < end; tick += kSamplePeriod) {
      if (tick < start) continue;
      apply(timeline.add_sample({start, 0}, tick, paths[4 * (tick - start) < end - start ? 0 : 1],
                                kSamplePeriod));
    }
    apply(timeline.end_gap({start, 0}, {end, 0}, 1));
    in_gaps += end - start;
    start = end + chance() % in_calls;
  }
  REQUIRE(is_in_order);
  REQUIRE(shown[paths[0]] + shown[paths[1]] <= in_gaps);
  return static_cast<double>(shown[paths[0]]) / static_cast<double>(in_gaps);
}

TEST_CASE("a function gets its share of the time, however long the gaps between calls are") {
  const Nanoseconds length = GENERATE(100'000U, 2'000'000U, 7'000'000U, 60'000'000U);
  const Nanoseconds in_calls = GENERATE(1U, 2U) == 1 ? 1000 : 2 * length;
  CHECK(share_of_first_function(length, in_calls) == Approx(0.25).margin(0.035));
}

TEST_CASE("a long time without samples is no function's") {
  SampleTimeline timeline;
  const SampleTimeline::Path outer = timeline.child(SampleTimeline::kEmpty, 100);
  timeline.add_sample({0, 0}, kSamplePeriod, timeline.child(outer, 200), kSamplePeriod);
  const auto changes =
      timeline.add_sample({0, 0}, 1000 * kSamplePeriod, timeline.child(outer, 300), kSamplePeriod);
  REQUIRE(changes.size() == 3);
  CHECK(changes[1].path == timeline.child(outer, kNoSamples));
  CHECK(changes[2].time - changes[1].time == 998 * kSamplePeriod);
}

TEST_CASE("a note on a file keeps every byte of its path, and one that is cut short is refused") {
  std::mt19937_64 chance{7};
  for (int round = 0; round < 500; ++round) {
    FileTotals file{.layer = static_cast<IoLayer>(chance() % kIoLayers), .ranks = 3, .slowest = chance()};
    FileWork::for_each_number([&chance](std::uint64_t& number) { number = chance() >> chance() % 64; },
                              file.work);
    const std::size_t without_path = note_on(file).size();
    for (std::uint64_t left = chance() % 12; left > 0; --left) file.path += static_cast<char>(chance());
    const std::string note = note_on(file);
    REQUIRE(file_of_note(note) == file);
    REQUIRE_FALSE(file_of_note(note.substr(0, chance() % without_path)));
    REQUIRE_FALSE(file_of_note(note + "%4"));
  }
}

}  // namespace
}  // namespace tracefold
