#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <catch2/catch.hpp>
#include <functional>
#include <random>

#include "adapters/perf/kernel_group.hpp"
#include "runtime/metering/read_sharing.hpp"

namespace tracefold {
namespace {

using Kind = KernelEvent::Kind;

/// Plays the kernel and the processor for one event.
struct Simulation {
  explicit Simulation(Kind kind, std::uint16_t width = 48) {
    page.cap_user_rdpmc = 1;
    page.pmc_width = width;
    schedule(1, 0);
    reader.add(kind, &page);
    read();
    calls = 0;
  }

  /// Gives the event register `index` - 1, which starts at `start`; 0 is none.
  void schedule(std::uint32_t index, std::int64_t start) {
    page.lock += 2;
    page.index = index;
    page.offset = count - start;
  }

  std::int64_t read() {
    std::array<std::int64_t, 1> values{-1};
    is_read = reader.read(values);
    return values[0];
  }

  [[nodiscard]] Nanoseconds now() const { return time; }
  [[nodiscard]] bool pages_are_mapped() const { return is_mapped; }

  std::uint64_t read_register(std::uint32_t number) {
    ++register_reads;
    if (interruption) interruption();
    constexpr std::uint64_t kNoise = 0xa5a5a5a5a5a5a5a5;
    if (number + 1 != page.index) return kNoise;
    const std::uint64_t mask = UINT64_MAX >> (64U - page.pmc_width);
    return (static_cast<std::uint64_t>(count - page.offset) & mask) | (kNoise & ~mask);
  }

  bool read_group(std::span<std::int64_t> values) {
    ++calls;
    values[0] = count;
    if (after_call) after_call();
    return !fails;
  }

  perf_event_mmap_page page{};
  std::int64_t count = 0;
  Nanoseconds time = 1000;
  bool is_mapped = true;
  bool fails = false;
  bool is_read = false;
  int calls = 0;
  int register_reads = 0;
  std::function<void()> interruption;
  std::function<void()> after_call;
  PageReader<Simulation> reader{*this};
};

TEST_CASE("a register of any width gives the whole count as it passes zero", "[counters]") {
  Simulation machine{Kind::Hardware, GENERATE(as<std::uint16_t>{}, 32, 40, 48, 64)};
  machine.count = std::int64_t{1} << 50;
  machine.schedule(3, -100);
  for (int step = 0; step < 5; ++step) {
    machine.count += 50;
    CHECK(machine.read() == machine.count);
  }
  CHECK(machine.calls == 0);
}

TEST_CASE("a register is not touched unless the page allows it", "[counters]") {
  Simulation machine{Kind::Hardware};
  machine.count = 77;
  SECTION("the event has no register") { machine.schedule(0, 0); }
  SECTION("no capability") { machine.page.cap_user_rdpmc = 0; }
  SECTION("no width") { machine.page.pmc_width = 0; }
  SECTION("the page is being written") { ++machine.page.lock; }
  SECTION("after a fork") { machine.is_mapped = false; }
  CHECK(machine.read() == 77);
  CHECK(machine.calls == 1);
  CHECK(machine.register_reads == 0);
}

TEST_CASE("a count is exact however the thread is switched in mid-read", "[counters]") {
  std::mt19937_64 random{GENERATE(1U, 2U, 3U)};
  Simulation machine{Kind::Hardware, 32};
  const auto maybe_switch = [&] {
    if (random() % 2 == 0) return;
    machine.count += static_cast<std::int64_t>(random() % 1000);
    machine.schedule(static_cast<std::uint32_t>(random() % 5),
                     -static_cast<std::int64_t>(random() % INT32_MAX));
  };
  machine.interruption = maybe_switch;
  for (int step = 0; step < 2000; ++step) {
    maybe_switch();
    machine.count += static_cast<std::int64_t>(random() % 1000);
    const std::int64_t value = machine.read();
    REQUIRE(value == machine.count);
  }
  CHECK(machine.calls > 0);
  CHECK(machine.calls < 1000);
}

TEST_CASE("a page that keeps changing ends in a system call", "[counters]") {
  Simulation machine{Kind::Hardware};
  machine.count = 5;
  machine.interruption = [&] { machine.schedule(2, -9); };
  CHECK(machine.read() == 5);
  CHECK(machine.calls == 1);
}

TEST_CASE("a software event is asked for only when its page has moved", "[counters]") {
  const Kind kind = GENERATE(Kind::Switch, Kind::Fault);
  Simulation machine{kind};
  const auto happen = [&] {
    ++machine.count;
    if (kind == Kind::Fault) machine.page.data_head += 8;
    if (kind == Kind::Switch) machine.page.lock += 2;
  };
  machine.time += 1'000'000'000;
  CHECK(machine.read() == 0);
  CHECK(machine.calls == 0);
  happen();
  machine.after_call = happen;
  CHECK(machine.read() == 1);
  machine.after_call = nullptr;
  CHECK(machine.read() == 2);
  CHECK(machine.read() == 2);
  CHECK(machine.calls == 2);
}

TEST_CASE("a thread's clock goes on with the time only while that is safe", "[counters]") {
  Simulation machine{Kind::Clock};
  machine.time += 300;
  CHECK(machine.read() == 300);
  CHECK(machine.calls == 0);
  machine.count = 400;
  SECTION("not past a switch") {
    machine.time += 9000;
    machine.page.lock += 2;
    CHECK(machine.read() == 400);
  }
  SECTION("not for long") {
    machine.time += PageReader<Simulation>::kLongestStretch;
    CHECK(machine.read() == 400);
  }
  SECTION("not from a system call that was interrupted") {
    machine.page.lock += 2;
    machine.after_call = [&] { machine.time += 50'000; };
    machine.read();
    machine.count += 50'000;
    CHECK(machine.read() == 50'400);
  }
  SECTION("and never back") {
    machine.page.lock += 2;
    machine.count = 290;
    CHECK(machine.read() == 300);
    machine.time += 20;
    CHECK(machine.read() == 310);
  }
  SECTION("nor after a failure") {
    machine.page.lock += 2;
    machine.fails = true;
    for (int step = 0; step < 2; ++step) {
      CHECK(machine.read() == 300);
      CHECK_FALSE(machine.is_read);
    }
  }
}

std::vector<KernelEvent> events_named(std::initializer_list<const char*> names) {
  std::vector<KernelEvent> events;
  for (const char* name : names) events.push_back(kernel_event_named(name).value());
  return events;
}

TEST_CASE("what the real pages tell lies between two real reads", "[counters]") {
  auto events = events_named({"perf::TASK-CLOCK", "perf::PAGE-FAULTS", "perf::CPU-CLOCK", "perf::CS"});
  // Counting switches takes a privilege.
  if (KernelGroup{events}.error() != 0) events.pop_back();
  KernelGroup group{events};
  REQUIRE(group.error() == 0);
  constexpr std::size_t kPages = 1500;  // Enough for the faults to go round their ring.
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* memory = mmap(nullptr, kPages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, kPages * page, MADV_NOHUGEPAGE);
  std::array<std::int64_t, 4> before{};
  std::array<std::int64_t, 4> told{};
  std::array<std::int64_t, 4> after{};
  for (std::size_t step = 0; step < 10 * kPages; ++step) {
    if (step % 10 == 0) static_cast<volatile char*>(memory)[step / 10 * page] = 1;
    if (step % 1000 == 505) usleep(100);
    const bool all_read = group.read_group(before) && group.read(told) && group.read_group(after);
    REQUIRE(all_read);
    for (std::size_t i = 0; i < events.size(); ++i) {
      const bool is_clock = events[i].kind == Kind::Clock;
      // A clock may lag by one system call, and differ in rate by a thousandth.
      if (told[i] < before[i] - (is_clock ? 6000 : 0) || told[i] > after[i] + (is_clock ? 1000 : 0))
        FAIL("event " << i << ": " << before[i] << ", " << told[i] << ", " << after[i]);
    }
  }
  munmap(memory, kPages * page);
  CHECK(told[1] >= static_cast<std::int64_t>(kPages));
}

TEST_CASE("the child of a fork that runs no handlers can still read", "[counters]") {
  KernelGroup group{events_named({"task-clock"})};
  std::array<std::int64_t, 1> values{};
  REQUIRE(group.read(values));
  const auto child = static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
  if (child == 0) _exit(group.read(values) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("one read serves adjacent events, but never both ends of a region", "[counters]") {
  const auto [first_enters, second_enters, is_shared] = GENERATE(table<bool, bool, bool>(
      {{false, true, true}, {false, false, true}, {true, true, true}, {true, false, false}}));
  ReadSharing sharing{500};
  CHECK_FALSE(sharing.serves(first_enters, 1000));
  sharing.note_read(1000, 1500);
  CHECK(sharing.serves(second_enters, 1550) == is_shared);
}

TEST_CASE("a read is shared for a bounded time from its end", "[counters]") {
  ReadSharing sharing{500};
  sharing.note_read(1000, 1500);
  SECTION("which sharing does not prolong") {
    CHECK(sharing.serves(false, 1600));
    CHECK(sharing.serves(false, 1749));
    CHECK_FALSE(sharing.serves(false, 1750));
  }
  SECTION("however slow reads are") {
    sharing = ReadSharing{9000};
    sharing.note_read(1000, 10'000);
    CHECK(sharing.serves(false, 10'499));
    CHECK_FALSE(sharing.serves(false, 10'500));
  }
  SECTION("and not into the leave of a region whose enter it served") {
    CHECK(sharing.serves(true, 1510));
    CHECK_FALSE(sharing.serves(false, 1520));
  }
  SECTION("and not at all if it was interrupted") {
    sharing.note_read(2000, 9000);
    CHECK_FALSE(sharing.serves(true, 9001));
  }
}

}  // namespace
}  // namespace tracefold
