// The tool that a runtime with OMPT, such as LLVM's, finds in this library.
#include <dlfcn.h>
#include <omp-tools.h>
#include <unistd.h>

#include <cstdlib>

#include "adapters/linking/redirect.hpp"
#include "adapters/openmp/member.hpp"
#include "adapters/threads/address_table.hpp"
#include "adapters/threads/references.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::openmp {
namespace {

bool has_flag(int flags, unsigned flag) { return (static_cast<unsigned>(flags) & flag) != 0; }

void on_parallel_begin(ompt_data_t* /*task*/, const ompt_frame_t* /*frame*/, ompt_data_t* parallel,
                       unsigned requested, int flags, const void* code) {
  Member* const member = has_flag(flags, ompt_parallel_league) ? nullptr : Member::own();
  parallel->ptr = member == nullptr ? nullptr : member->fork(address_of(code), address_of(code), requested);
}

void on_parallel_end(ompt_data_t* parallel, ompt_data_t* /*task*/, int /*flags*/, const void* /*code*/) {
  if (Member* const member = parallel->ptr == nullptr ? nullptr : Member::own())
    member->join(*static_cast<Level*>(parallel->ptr));
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t* parallel, ompt_data_t* task, unsigned size,
                      unsigned index, int flags) {
  Member* const member = has_flag(flags, ompt_task_initial) ? nullptr : Member::own();
  if (member == nullptr) return;
  if (endpoint != ompt_scope_begin) {
    if (index != 0 ? member->is_worker() : task->ptr == &member->level()) member->end_team();
  } else if (parallel != nullptr && parallel->ptr != nullptr) {
    member->begin_team(*static_cast<Level*>(parallel->ptr), index, size);
    if (index == 0) task->ptr = parallel->ptr;
  }
}

void on_work(ompt_work_t work, ompt_scope_endpoint_t endpoint, ompt_data_t* /*parallel*/,
             ompt_data_t* /*task*/, std::uint64_t /*count*/, const void* code) {
  constexpr int kFirstLoopBySchedule = 10;  // Since OpenMP 5.2.
  Construct construct = Construct::Loop;
  if (work == ompt_work_sections) {
    construct = Construct::Sections;
  } else if (work == ompt_work_single_executor || work == ompt_work_single_other) {
    construct = Construct::Single;
  } else if (work == ompt_work_workshare) {
    construct = Construct::Workshare;
  } else if (work != ompt_work_loop && static_cast<int>(work) < kFirstLoopBySchedule) {
    return;
  }
  Member* const member = Member::own();
  if (member == nullptr) return;
  if (endpoint != ompt_scope_begin) return member->end_work();
  member->begin_work(region_of(construct, address_of(code)), address_of(code));
}

/// The runtime does not always tell of the end of an untied task's last part.
void end_tasks_above(Member& member, const void* running) {
  for (; member.top() != nullptr && member.top()->task != nullptr && member.top()->task != running;
       member.pop())
    Member::end_task(*member.top()->region, true);
}

void open_scope(Member& member, const DescribedRegion& region, Word site) {
  if (member.push({&region, &member.level()})) enter_region(region, 0, site);
}

void close_scope(Member& member) {
  end_tasks_above(member, nullptr);
  if (member.top() == nullptr) return;
  leave_region(*member.top()->region);
  member.pop();
}

void on_master(ompt_scope_endpoint_t endpoint, ompt_data_t* /*parallel*/, ompt_data_t* /*task*/,
               const void* code) {
  Member* const member = Member::own();
  if (member == nullptr) return;
  if (endpoint != ompt_scope_begin) return close_scope(*member);
  open_scope(*member, region_of(Construct::Master, address_of(code)), address_of(code));
}

void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t* /*parallel*/,
             ompt_data_t* /*task*/, const void* code) {
  Member* const member = kind == ompt_sync_region_reduction ? nullptr : Member::own();
  if (member == nullptr) return;
  if (endpoint != ompt_scope_begin)
    return member->has_been_dismissed() ? member->end_team() : close_scope(*member);
  const Word place = address_of(code);
  if (kind == ompt_sync_region_taskwait)
    return open_scope(*member, member->task_region(Construct::TaskWait, place), place);
  if (kind == ompt_sync_region_taskgroup)
    return open_scope(*member, member->task_region(Construct::TaskGroup, place), place);
  member->end_work();
  if (kind == ompt_sync_region_barrier_explicit)
    return open_scope(*member, region_of(Construct::Barrier, place), place);
  // Only the master is told the place of a region's last barrier.
  const DescribedRegion* const last = member->level().last_barrier;
  if (last != nullptr && (place == 0 || place == last->description.code))
    return open_scope(*member, *last, 0);
  open_scope(*member, region_of(Construct::ImplicitBarrier, place), place);
}

// The runtime keeps one word for a task. An explicit one has the top bit, the number of its region, its
// creator, and its generation, which is 0 if it has no name.
constexpr Word kIsExplicit = Word{1} << 63U;
constexpr unsigned kRegionShift = 46;
constexpr unsigned kCreatorShift = 32;
constexpr Word kCreators = Word{1} << (kRegionShift - kCreatorShift);
constinit AddressTable numbers_of_regions;
constinit AddressTable regions_by_number;

Word word_for(const DescribedRegion& region, TaskName name) {
  Word number = numbers_of_regions.find(address_of(&region));
  if (number == 0) number = numbers_of_regions.add(address_of(&region));
  if (number == 0 || number >= kIsExplicit >> kRegionShift) return 0;
  if (regions_by_number.find(number) == 0) regions_by_number.add(number, address_of(&region));
  const Word word = kIsExplicit | number << kRegionShift;
  if (name.generation == op::kUnknown) return word;
  return word | static_cast<Word>(name.creator) % kCreators << kCreatorShift |
         static_cast<Word>(name.generation);
}

const DescribedRegion* region_in(Word word) {
  if (word < kIsExplicit) return nullptr;
  return std::bit_cast<const DescribedRegion*>(regions_by_number.find((word - kIsExplicit) >> kRegionShift));
}

TaskName name_in(Word word) {
  const auto generation = static_cast<std::uint32_t>(word);
  if (generation == 0) return {};
  return {static_cast<std::int64_t>((word >> kCreatorShift) % kCreators), generation};
}

void on_task_create(ompt_data_t* /*parent*/, const ompt_frame_t* /*frame*/, ompt_data_t* task, int flags,
                    int /*has_dependences*/, const void* code) {
  Member* const member = has_flag(flags, ompt_task_explicit) ? Member::own() : nullptr;
  if (member == nullptr) return;
  const Word place = address_of(code);
  const DescribedRegion& creation = member->task_region(Construct::CreateTask, place);
  const DescribedRegion& region =
      region_of(has_flag(flags, ompt_task_untied) ? Construct::UntiedTask : Construct::Task, place);
  const Ticks now = time_for_records();
  enter_region(creation, 0, place, now);
  const TaskName name = member->create_task();
  leave_region(creation, now);
  task->value = word_for(region, name);
}

void on_task_schedule(ompt_data_t* prior, ompt_task_status_t status, ompt_data_t* next) {
  const bool ends = status == ompt_task_complete || status == ompt_task_cancel || status == ompt_task_detach;
  Member* const member =
      ends || status == ompt_task_switch || status == ompt_task_yield ? Member::own() : nullptr;
  if (member == nullptr) return;
  const Member::Open* const top = member->top();
  if (top != nullptr && top->task == prior && (ends || top->suspended_task == next)) {
    Member::end_task(*top->region, ends);
    return member->pop();
  }
  const DescribedRegion* const placed = ends || next == nullptr ? nullptr : region_in(next->value);
  if (placed == nullptr) return;
  end_tasks_above(*member, prior);
  const RegionDescription& about = placed->description;
  const DescribedRegion& region = member->task_region(
      about.role == RegionRole::Task ? Construct::Task : Construct::UntiedTask, about.code);
  if (member->push({&region, &member->level(), next, prior}))
    Member::begin_task(region, name_in(next->value));
}

int initialize(ompt_function_lookup_t look_up, int /*device*/, ompt_data_t* /*tool*/) {
  const auto set_callback = reinterpret_cast<ompt_set_callback_t>(look_up("ompt_set_callback"));
  if (set_callback == nullptr) return 0;
  const auto set = [set_callback](ompt_callbacks_t event, auto* callback) {
    set_callback(event, reinterpret_cast<ompt_callback_t>(callback));
  };
  constexpr auto kMasked = static_cast<ompt_callbacks_t>(21);  // Its name differs between versions.
  set(ompt_callback_parallel_begin, on_parallel_begin);
  set(ompt_callback_parallel_end, on_parallel_end);
  set(ompt_callback_implicit_task, on_implicit_task);
  set(ompt_callback_work, on_work);
  set(kMasked, on_master);
  set(ompt_callback_sync_region_wait, on_wait);
  set(ompt_callback_task_create, on_task_create);
  set(ompt_callback_task_schedule, on_task_schedule);
  return 1;
}

using StartTool = ompt_start_tool_result_t*(unsigned, const char*);

/// A runtime serves one tool, and the user's own comes first.
ompt_start_tool_result_t* choose_tool(unsigned version, const char* runtime) {
  auto* const start_next = reinterpret_cast<StartTool*>(real_dlsym()(RTLD_NEXT, "ompt_start_tool"));
  ompt_start_tool_result_t* const other = start_next == nullptr ? nullptr : start_next(version, runtime);
  Session::create(environ);  // A library's constructor may start the runtime before Tracefold's has run.
  Session& session = *Session::instance();
  bool is_wanted = session.is_recording() && session.records_openmp();
  const OwnWork own_work;
  FirstFailure{}.attempt([&] {
    with_loaded_images([&](Images images) { is_wanted = is_wanted && threads::is_meant(images); });
  });
  if (!is_wanted) return other;
  const char* const libraries = std::getenv("OMP_TOOL_LIBRARIES");
  if (other != nullptr || (libraries != nullptr && *libraries != 0)) {
    session.warn("another tool uses OMPT, so of OpenMP's constructs only the locks are recorded");
    return other;
  }
  static constinit ompt_start_tool_result_t tool{initialize, [](ompt_data_t* /*tool*/) {}, {}};
  return &tool;
}

}  // namespace
}  // namespace tracefold::openmp

extern "C" [[gnu::visibility("default")]] ompt_start_tool_result_t* ompt_start_tool(unsigned version,
                                                                                    const char* runtime) {
  return tracefold::openmp::choose_tool(version, runtime);
}
