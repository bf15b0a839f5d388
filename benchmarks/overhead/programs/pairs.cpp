// Times enter/exit pairs beside the floor. Only the hooked copy of calls.c has hooks.
//   pairs loop|tree|threads CALLS_A_TURN
#include <atomic>
#include <string_view>
#include <thread>

#include "calls.h"
#include "tree.hpp"
#include "turns.hpp"

namespace {

using Workload = void (*)(Walker*, std::uint64_t);

Contestant walking(const char* name, Workload workload, Walker& walker, std::uint64_t calls) {
  return {name, [workload, &walker, calls] {
            const std::uint64_t before = walker.calls;
            workload(&walker, calls);
            return walker.calls - before;
          }};
}

/// A second thread that lasts the whole run, and is busy with a workload or asleep.
class Companion {
 public:
  ~Companion() {
    set(stop);
    thread_.join();
  }

  /// Returns once the thread has taken it up. Null puts it to sleep.
  void set(Workload workload) {
    wanted_ = workload;
    wanted_.notify_one();
    while (current_ != workload) std::this_thread::yield();
  }

 private:
  static void stop(Walker* /*walker*/, std::uint64_t /*calls*/) {}

  void serve() {
    constexpr std::uint64_t kCallsBetweenLooks = 1000;
    Walker walker{};
    for (;;) {
      const Workload workload = current_ = wanted_.load();
      if (workload == stop) return;
      if (workload == nullptr) wanted_.wait(nullptr);
      while (workload != nullptr && wanted_ == workload) workload(&walker, kCallsBetweenLooks);
    }
  }

  std::atomic<Workload> wanted_ = nullptr;
  std::atomic<Workload> current_ = nullptr;
  std::thread thread_{[this] { serve(); }};
};

void floor_loop(Walker* walker, std::uint64_t calls) { walker->calls += floor_pairs(calls); }

/// The floor is timed beside a second thread too, since two processors may share a core or a power budget.
void time_threads(std::uint64_t calls) {
  Companion companion;
  Walker walker{};
  const auto with = [&](const char* name, Workload workload, Workload beside) -> Contestant {
    return {name, [&, workload, beside] {
              companion.set(beside);
              workload(&walker, calls);
              return calls;
            }};
  };
  take_turns({with("floor", floor_loop, nullptr), with("hooked", hooked_loop, nullptr),
              with("hooked_beside", hooked_loop, hooked_loop), with("floor_beside", floor_loop, floor_loop)})
      .print();
}

void time_tree(std::uint64_t calls) {
  const std::vector<Node> nodes = make_tree();
  Walker plain{nodes.data(), 1, 0};
  Walker hooked = plain;
  Walker floor{};
  take_turns({walking("floor", floor_loop, floor, calls), walking("hooked", hooked_tree, hooked, calls),
              walking("plain", plain_tree, plain, calls)})
      .print();
}

void time_loop(std::uint64_t calls) {
  Walker walker{};
  take_turns({walking("floor", floor_loop, walker, calls / 2), walking("hooked", hooked_loop, walker, calls)})
      .print();
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)(std::uint64_t)> choices{
      {"loop", time_loop}, {"tree", time_tree}, {"threads", time_threads}};
  if (argc != 3 || !choices.contains(argv[1])) {
    std::fputs("usage: pairs loop|tree|threads CALLS_A_TURN\n", stderr);
    return 2;
  }
  choices.at(argv[1])(std::stoull(argv[2]));
}
