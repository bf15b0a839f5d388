#include "simulated_job.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <chrono>
#include <cstdlib>
#include <list>
#include <map>
#include <new>

namespace tracefold::benchmark {
namespace {

constexpr std::size_t kStackBytes = std::size_t{128} << 10U;

struct Account {
  RankCost cost;
  std::size_t bytes = 0;
};

/// Null while the simulation does its own work.
Account* running = nullptr;

struct alignas(std::max_align_t) BlockHeader {
  Account* owner;
  std::size_t size;
};

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct Job {
  struct Rank {
    ucontext_t context{};
    int awaited = -1;
    bool has_started = false;
  };

  const std::function<void(Team&)>* member = nullptr;
  std::vector<Rank> ranks;
  std::map<std::pair<int, int>, std::list<Bytes>> in_flight;  ///< By receiver and sender.
  std::vector<int> ready;
  int current = 0;
  ucontext_t scheduler{};
};

Job* job = nullptr;

class SimulatedTeam final : public Team {
 public:
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return static_cast<int>(job->ranks.size()); }

  void send(int to, ByteSpan message) override {
    Account* const sender = std::exchange(running, nullptr);
    job->in_flight[{to, rank_}].emplace_back(message.begin(), message.end());
    if (int& awaited = job->ranks[static_cast<std::size_t>(to)].awaited; awaited == rank_) {
      awaited = -1;
      job->ready.push_back(to);
    }
    running = sender;
  }

  Bytes receive(int from) override {
    if (!job->in_flight.contains({rank_, from})) {
      Job::Rank& own = job->ranks[static_cast<std::size_t>(rank_)];
      own.awaited = from;
      swapcontext(&own.context, &job->scheduler);
    }
    const auto queue = job->in_flight.find({rank_, from});
    Bytes message(queue->second.front().begin(), queue->second.front().end());
    queue->second.pop_front();
    if (queue->second.empty()) job->in_flight.erase(queue);
    return message;
  }

 private:
  int rank_ = job->current;
};

void run_member() {
  SimulatedTeam team;
  (*job->member)(team);
}

void prepare_start(ucontext_t& context, std::byte* stack) {
  getcontext(&context);
  context.uc_stack = {stack, 0, kStackBytes};
  context.uc_link = &job->scheduler;
  makecontext(&context, run_member, 0);
}

}  // namespace

void untimed(const std::function<void()>& work) { running->cost.seconds -= seconds_of(work); }

std::vector<RankCost> simulate_job(int ranks, const std::function<void(Team&)>& member) {
  const auto count = static_cast<std::size_t>(ranks);
  void* stacks = mmap(nullptr, count * kStackBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stacks == MAP_FAILED) throw std::bad_alloc{};
  // Static, since a block that a rank leaves behind is freed after this returns.
  static std::vector<Account> accounts(count);
  static Job state{&member, std::vector<Job::Rank>(count)};
  job = &state;
  state.ready.reserve(2 * count);
  for (int rank = 0; rank < ranks; ++rank) state.ready.push_back(rank);
  while (!state.ready.empty()) {
    state.current = state.ready.back();
    state.ready.pop_back();
    const auto index = static_cast<std::size_t>(state.current);
    Job::Rank& rank = state.ranks[index];
    if (!std::exchange(rank.has_started, true))
      prepare_start(rank.context, static_cast<std::byte*>(stacks) + index * kStackBytes);
    const double seconds = seconds_of([&] {
      running = &accounts[index];
      swapcontext(&state.scheduler, &rank.context);
      running = nullptr;
    });
    accounts[index].cost.seconds += seconds;
  }
  std::vector<RankCost> costs;
  costs.reserve(count);
  for (const Account& account : accounts) costs.push_back(account.cost);
  return costs;
}

}  // namespace tracefold::benchmark

void* operator new(std::size_t size) {
  using tracefold::benchmark::BlockHeader;
  using tracefold::benchmark::running;
  void* block = std::malloc(sizeof(BlockHeader) + size);
  if (block == nullptr) throw std::bad_alloc{};
  if (running != nullptr)
    running->cost.peak_bytes = std::max(running->cost.peak_bytes, running->bytes += size);
  return new (block) BlockHeader{running, size} + 1;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  if (memory == nullptr) return;
  auto* header = static_cast<tracefold::benchmark::BlockHeader*>(memory) - 1;
  if (header->owner != nullptr) header->owner->bytes -= header->size;
  std::free(header);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
