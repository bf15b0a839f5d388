// Tasks in GCC's runtime. It copies a task's data, so what Tracefold knows of the task travels ahead of them.
#include <alloca.h>

#include <cstring>
#include <memory>

#include "adapters/openmp/member.hpp"
#include "adapters/openmp/wrappers.hpp"

namespace tracefold::openmp {
namespace {

using TaskBody = void(void* data);
using Copier = void(void* to, void* from);

struct TaskHead {
  /// The runtime expects a loop's bounds and reductions, or a detached task's event, at the start.
  std::array<Word, 3> first_words;
  TaskBody* body;
  TaskName name;
  std::size_t data_offset;
  std::size_t bytes_set_by_runtime;
  bool is_of_loop;
  // Until the task has its copy.
  Copier* copier;
  void* original;
};

Word code_of(const TaskHead& head) { return address_of(reinterpret_cast<void*>(head.body)) + 1; }

void* data_of(TaskHead& head) { return reinterpret_cast<char*>(&head) + head.data_offset; }

void copy_task(void* to, void* from) {
  TaskHead& head = *new (to) TaskHead{*static_cast<const TaskHead*>(from)};
  head.copier(data_of(head), head.original);
}

void run_task(void* argument) {
  TaskHead& head = *static_cast<TaskHead*>(argument);
  std::memcpy(data_of(head), head.first_words.data(), head.bytes_set_by_runtime);
  Member* const member = Member::own();
  if (member == nullptr) return head.body(data_of(head));
  const DescribedRegion& region = member->task_region(Construct::Task, code_of(head));
  if (!member->push({&region, &member->level(), &head})) return head.body(data_of(head));
  // The runtime makes a loop's tasks out of sight, so each is announced when it starts.
  if (head.is_of_loop) {
    const DescribedRegion& creation = region_of(Construct::CreateTask, region.description.code);
    const Ticks now = time_for_records();
    enter_region(creation, 0, 0, now);
    head.name = member->create_task();
    leave_region(creation, now);
  }
  Member::begin_task(region, head.name);
  head.body(data_of(head));
  Member::end_task(region, true);
  member->pop();
}

/// `call` takes the first five arguments of the real function.
void create_tasks(TaskHead head, Word site, long size, long alignment, auto call) {
  constexpr long kMostCopiedOnStack = 16 << 10;
  Member* const member = Member::own();
  if (member == nullptr || (head.copier == nullptr && size + alignment > kMostCopiedOnStack))
    return call(head.body, head.original, head.copier, size, alignment);

  // A loop's call also waits for its tasks.
  const DescribedRegion& creation =
      member->task_region(head.is_of_loop ? Construct::TaskGroup : Construct::CreateTask, code_of(head));
  enter_region(creation, 0, site);
  if (!head.is_of_loop) head.name = member->create_task();

  const auto bytes = static_cast<std::size_t>(size);
  const std::size_t boundary = std::max(static_cast<std::size_t>(alignment), alignof(TaskHead));
  head.data_offset = (sizeof head + boundary - 1) / boundary * boundary;
  const std::size_t whole = head.data_offset + bytes;
  head.bytes_set_by_runtime = bytes < head.bytes_set_by_runtime ? 0 : head.bytes_set_by_runtime;
  if (head.copier != nullptr) {
    call(run_task, &head, copy_task, static_cast<long>(whole), static_cast<long>(boundary));
  } else {
    // With a copier of Tracefold's, the runtime would put all of a loop's tasks on the stack.
    std::size_t room = whole + boundary;
    void* block = alloca(room);
    TaskHead& copy = *new (std::align(boundary, whole, block, room)) TaskHead{head};
    if (bytes > 0) std::memcpy(data_of(copy), head.original, bytes);
    call(run_task, &copy, static_cast<Copier*>(nullptr), static_cast<long>(whole),
         static_cast<long>(boundary));
  }
  leave_region(creation);
}

void create_task(TaskBody* body, void* data, Copier* copier, long size, long alignment, Word condition,
                 unsigned flags, Word dependences, Word priority, Word event) {
  const auto call = [=](auto... first) {
    call_real<"GOMP_task">(first..., condition, flags, dependences, priority, event);
  };
  constexpr unsigned kDetaches = 1U << 13U;
  const bool detaches = (flags & kDetaches) != 0;
  // The program's copier would look for the event in the original.
  if (detaches && copier != nullptr) return call(body, data, copier, size, alignment);
  create_tasks({.body = body,
                .bytes_set_by_runtime = detaches ? sizeof(void*) : 0,
                .copier = copier,
                .original = data},
               place_of(__builtin_return_address(0)), size, alignment, call);
}

template <Symbol kName>
void create_loop_tasks(TaskBody* body, void* data, Copier* copier, long size, long alignment, unsigned flags,
                       Word count, Word priority, Word start, Word end, Word step) {
  constexpr unsigned kReduces = 1U << 12U;
  TaskHead head{.body = body,
                .bytes_set_by_runtime = 2 * sizeof(Word),
                .is_of_loop = true,
                .copier = copier,
                .original = data};
  if ((flags & kReduces) != 0) std::memcpy(head.first_words.data(), data, sizeof head.first_words);
  create_tasks(head, place_of(__builtin_return_address(0)), size, alignment,
               [=](auto... first) { call_real<kName>(first..., flags, count, priority, start, end, step); });
}

}  // namespace

void offer_gomp_tasks(WrapperSearch& search) {
  search.offer<"GOMP_task">(create_task);
  search.offer<"GOMP_taskloop">(create_loop_tasks<"GOMP_taskloop">);
  search.offer<"GOMP_taskloop_ull">(create_loop_tasks<"GOMP_taskloop_ull">);
}

}  // namespace tracefold::openmp
