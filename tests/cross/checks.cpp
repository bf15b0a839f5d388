#include "tests/cross/checks.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <thread>

#include "tests/cross/recorder.hpp"

namespace {

using namespace tracefold;
using Visits = std::map<std::string, int>;

constexpr Nanoseconds kSleep = 20'000'000;
/// An emulator's counter follows a clock of the host's, which may be being adjusted.
constexpr Nanoseconds kTolerance = 500'000;

std::atomic<int> failures = 0;
thread_local Nanoseconds fell_asleep = 0;
thread_local Nanoseconds woke = 0;

void expect(bool holds, const std::string& promise) {
  if (holds) return;
  std::fprintf(stderr, "not true: %s\n", promise.c_str());
  ++failures;
}

Visits visits_of_work(const std::string& above) {
  const Visits below{{"", 1},
                     {"/calls", 1},
                     {"/calls/leaf", 3000},
                     {"/calls/large_frame", 1},
                     {"/calls/large_frame/leaf", 1},
                     {"/calls/growing_frame", 1},
                     {"/calls/growing_frame/leaf", 2},
                     {"/calls/recurse", 1},
                     {"/calls/recurse/recurse", 1},
                     {"/calls/recurse/recurse/recurse", 1},
                     {"/calls/region", 1},
                     {"/calls/region/leaf", 1},
                     {"/catcher", 1},
                     {"/catcher/above_thrower", 1},
                     {"/catcher/above_thrower/thrower", 1},
                     {"/catcher/large_frame", 1},
                     {"/catcher/large_frame/leaf", 1}};
  Visits visits;
  const std::string work = above + "/work";
  for (const auto& [path, count] : below) visits[work + path] = count;
  return visits;
}

void check_tree(const CallPaths& recorded, Visits expected) {
  for (const auto& [path, call] : recorded) {
    expect(call.visits == expected[path], path + " has " + std::to_string(expected[path]) +
                                              " visits; it has " + std::to_string(call.visits));
  }
  for (const auto& [path, visits] : expected) expect(recorded.contains(path), path + " was recorded");
}

/// `host` sleeps after it has skipped the rest of `callee`, and only then calls another function.
void check_closed_on_time(CallPaths& recorded, const std::string& host, const std::string& callee) {
  expect(recorded[host + callee].left + kSleep - kTolerance <= recorded[host + "/large_frame"].entered,
         host + callee + " ends where it is skipped");
}

void check_counter(const Clock& clock) {
  expect(clock.uses_counter(), "hooks read the processor's counter");
  const double hertz = 1e18 / static_cast<double>(clock.scale().length_of(1'000'000'000));
  std::printf("the counter runs at %.1f MHz\n", hertz / 1e6);
#if defined(__aarch64__)
  std::uint64_t stated = 0;
  asm("mrs %0, cntfrq_el0" : "=r"(stated));
  expect(std::abs(hertz / static_cast<double>(stated) - 1) < 0.01,
         "that is the rate which the processor states");
#endif
}

}  // namespace

void sleep_unrecorded() {
  fell_asleep = monotonic_now();
  while (monotonic_now() < fell_asleep + kSleep) usleep(1000);
  woke = monotonic_now();
}

int run_checks(void (*everything)(), void* (*work)(void*)) {
  const Clock& clock = start_recording();
  std::array<std::thread, 2> threads;
  for (std::thread& thread : threads) {
    thread = std::thread{[work] {
      work(nullptr);
      CallPaths recorded = finish_thread();
      check_tree(recorded, visits_of_work(""));
      check_closed_on_time(recorded, "/work/catcher", "/above_thrower");
    }};
  }
  const Nanoseconds start = monotonic_now();
  everything();
  const Nanoseconds end = monotonic_now();
  for (std::thread& thread : threads) thread.join();
  // The last sleep is to lie well inside the span that the clock's scale is taken from.
  usleep(kSleep / 1000);

  CallPaths recorded = finish_thread();
  Visits expected = visits_of_work("/everything");
  for (const char* path :
       {"", "/sleeper", "/jump_target", "/jump_target/above_jumper", "/jump_target/above_jumper/jumper",
        "/jump_target/large_frame", "/jump_target/large_frame/leaf"})
    expected[std::string{"/everything"} + path] = 1;
  check_tree(recorded, expected);
  check_closed_on_time(recorded, "/everything/work/catcher", "/above_thrower");
  check_closed_on_time(recorded, "/everything/jump_target", "/above_jumper");

  const CallPath sleeper = recorded["/everything/sleeper"];
  expect(start <= recorded["/everything"].entered + kTolerance &&
             sleeper.entered <= fell_asleep + kTolerance && woke <= sleeper.left + kTolerance &&
             recorded["/everything"].left <= end + kTolerance,
         "recorded times agree with the system's clock");
  check_counter(clock);
  return failures == 0 ? 0 : 1;
}
