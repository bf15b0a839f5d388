// The wrappers that start and join threads.
#include <algorithm>
#include <mutex>
#include <optional>
#include <vector>

#include "adapters/pthread/recorded_calls.hpp"
#include "adapters/threads/references.hpp"
#include "model/support/flat_map.hpp"
#include "model/team.hpp"
#include "model/thread_operations.hpp"
#include "runtime/hooks/thread_hooks.hpp"
#include "runtime/own_work.hpp"

namespace tracefold::pthreads {
namespace {

constinit const DescribedRegion kCreate{call("pthread_create", RegionRole::ThreadCreate)};
constinit const DescribedRegion kJoin{call("pthread_join", RegionRole::ThreadWait)};

/// The sequence number of each thread that may yet be joined. The thread notes it itself, since its creator
/// must not read the handle, which the thread may have freed.
class Joinable {
 public:
  void note(pthread_t thread, std::int64_t sequence) {
    with_sequences([&](Sequences& all) {
      std::vector<std::int64_t>& owners = all.find_or_add(thread, [] { return std::vector<std::int64_t>{}; });
      if (owners.size() == kMostOwners) owners.erase(owners.begin());
      owners.push_back(sequence);
    });
  }
  /// A handle passes to a new thread as soon as it is joined. So this gives its latest owner among those that
  /// were created `before` the join began.
  std::optional<std::int64_t> take(pthread_t thread, std::int64_t before) {
    std::optional<std::int64_t> sequence;
    with_sequences([&](Sequences& all) {
      std::vector<std::int64_t>* const owners = all.find(thread);
      if (owners == nullptr) return;
      const auto last =
          std::find_if(owners->rbegin(), owners->rend(), [=](auto each) { return each < before; });
      if (last == owners->rend()) return;
      sequence = *last;
      owners->erase(std::next(last).base());
    });
    return sequence;
  }

 private:
  static constexpr std::size_t kMostOwners = 16;
  using Sequences = FlatMap<std::uint64_t, std::vector<std::int64_t>>;

  void with_sequences(auto use) {
    if (!is_listening()) return;
    const SignalHold signals;
    const OwnWork own_work;
    FirstFailure{}.attempt([&] {
      const std::scoped_lock lock{mutex_};
      if (sequences_ == nullptr) sequences_ = new Sequences;
      use(*sequences_);
    });
  }

  std::mutex mutex_;
  Sequences* sequences_ = nullptr;
};

constinit Joinable joinable;
constinit std::atomic<std::int64_t> threads_created = 0;

struct Start {
  void* (*routine)(void*);
  void* argument;
  std::int64_t sequence;
};

void* run_thread(void* start) {
  const auto [routine, argument, sequence] = *static_cast<Start*>(start);
  {
    const OwnWork own_work;
    delete static_cast<Start*>(start);
  }
  constexpr std::uint64_t kAfterOpenMp = std::uint64_t{1} << 32U;
  if (Farewell* const farewell = own_farewell(kAfterOpenMp + static_cast<std::uint64_t>(sequence))) {
    append_operation(op::ThreadBegin{sequence}, kNow);
    farewell->promise(EventKind::ThreadEnd, sequence);
    joinable.note(pthread_self(), sequence);
  }
  return routine(argument);
}

bool has_stack_for_drains(const pthread_attr_t* attributes) {
  constexpr std::size_t kLeastStack = 64 << 10;
  std::size_t size = kLeastStack;
  if (attributes != nullptr) pthread_attr_getstacksize(attributes, &size);
  return size >= kLeastStack;
}

int create(pthread_t* thread, const pthread_attr_t* attributes, void* (*routine)(void*), void* argument) {
  if (!records_call(true)) return pthread_create(thread, attributes, routine, argument);
  threads::keep_journal();
  enter_call(kCreate);
  const std::int64_t sequence = threads_created++;
  Start* start = nullptr;
  if (is_listening() && has_stack_for_drains(attributes) && threads::admit_thread()) {
    const OwnWork own_work;
    start = new (std::nothrow) Start{routine, argument, sequence};
  }
  const int result = start == nullptr ? pthread_create(thread, attributes, routine, argument)
                                      : pthread_create(thread, attributes, run_thread, start);
  if (start != nullptr && result == 0) {
    append_operation(op::ThreadCreate{sequence}, kAsBefore);
  } else {
    const OwnWork own_work;
    delete start;
  }
  leave_region(kCreate);
  return result;
}

int join(pthread_t thread, void** value) {
  if (!records_call(false)) return pthread_join(thread, value);
  enter_call(kJoin);
  const std::int64_t before = threads_created;
  const int result = pthread_join(thread, value);
  const Ticks now = time_for_records();
  if (const auto sequence = result == 0 ? joinable.take(thread, before) : std::nullopt)
    append_operation(op::ThreadWait{*sequence}, now);
  leave_region(kJoin, now);
  return result;
}

}  // namespace

void* thread_wrapper_of(std::string_view name) {
  return wrapper_among(name, {{kCreate, create}, {kJoin, join}});
}

}  // namespace tracefold::pthreads
