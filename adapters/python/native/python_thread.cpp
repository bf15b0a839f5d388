#include "adapters/python/native/python_thread.hpp"

#include <pthread.h>

#include <algorithm>
#include <map>

namespace tracefold::python {
namespace {

/// By frame, the outermost first. A coroutine may go on in another thread.
std::map<const void*, std::vector<const DescribedRegion*>>& suspended() {
  static auto* const regions = new std::map<const void*, std::vector<const DescribedRegion*>>;
  return *regions;
}

/// A generator behind a context manager yields to the block that its regions are meant for.
bool enters_a_block(PyObject* frame) {
  const ExceptionAside aside;
  const std::string name = text_in(attribute_of(attribute_of(frame, "f_code").get(), "co_name").get());
  return name == "__enter__" || name == "__aenter__";
}

}  // namespace

PythonThread::PythonThread() {
  ++thread_count;
  if (records_functions_) ++threads_on;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* low = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  stack_low_ = address_of(low);
  half_stack_ = size / 2;
}

PythonThread* PythonThread::start() noexcept {
  // Unlike a thread_local object, this outlasts the main thread's exit handlers, which may run Python.
  static const pthread_key_t owner = [] {
    pthread_key_t key{};
    pthread_key_create(&key, [](void* /*thread*/) {
      --thread_count;
      if (the_current->records_functions_) --threads_on;
      delete std::exchange(the_current, nullptr);
    });
    return key;
  }();
  the_current = new (std::nothrow) PythonThread;
  pthread_setspecific(owner, the_current);
  return the_current;
}

void PythonThread::record_functions(bool on) {
  new_threads_record = on;
  if (std::exchange(records_functions_, on) != on) on ? ++threads_on : --threads_on;
}

std::vector<PythonThread::Open>::iterator PythonThread::find(const DescribedRegion& region) {
  const auto found = std::ranges::find(open_.rbegin(), open_.rend(), &region, &Open::region);
  return found == open_.rend() ? open_.end() : std::prev(found.base());
}

bool PythonThread::has_open(const DescribedRegion& function) const {
  return std::ranges::find(open_, &function, &Open::region) != open_.end();
}

bool PythonThread::leave_from_below(const DescribedRegion& function) noexcept {
  const auto visit = find(function);
  if (visit == open_.end()) return false;
  if (visit->kind == Kind::Visit) host->leave(function);
  // A user region that is left open goes to the caller. Functions above were muted, or switched away from.
  open_.erase(
      std::remove_if(visit, open_.end(), [](const Open& open) { return open.kind != Kind::UserRegion; }),
      open_.end());
  return true;
}

void PythonThread::begin_region(const DescribedRegion& region) noexcept {
  if (!region.is_silent() && push({&region, Kind::UserRegion})) host->enter(region);
}

void PythonThread::end_region(const DescribedRegion& region) noexcept {
  const auto begun = find(region);
  if (begun == open_.end() && has_suspended_regions()) {
    // Its generator was resumed unseen, as by the interpreter's last clean-up.
    for (auto& [frame, regions] : suspended()) {
      if (const auto own = std::ranges::find(regions, &region); own != regions.end())
        return static_cast<void>(regions.erase(own));
    }
  }
  host->leave(region);
  if (begun == open_.end()) return;
  // All that is open inside it has ended with it, unless the filter leaves it out.
  if (region.is_silent()) return static_cast<void>(open_.erase(begun));
  const auto rest =
      std::remove_if(begun, open_.end(), [](const Open& open) { return open.kind == Kind::UserRegion; });
  std::for_each(begun, rest, [](Open& open) { open.kind = Kind::UnrecordedVisit; });
  open_.erase(rest, open_.end());
}

bool PythonThread::has_regions_in(const DescribedRegion& function) const {
  bool has_any = false;
  for (auto open = open_.rbegin(); open != open_.rend(); ++open) {
    if (open->region == &function) return has_any;
    has_any |= open->kind == Kind::UserRegion;
  }
  return false;
}

void PythonThread::suspend_regions(const DescribedRegion& function, const void* frame, PyObject* caller) {
  try {
    if (enters_a_block(caller)) return;
    std::vector<const DescribedRegion*>& regions = suspended()[frame];
    suspended_frames = suspended().size();
    regions.clear();
    for (; open_.back().region != &function; open_.pop_back()) {
      if (open_.back().kind != Kind::UserRegion) continue;
      regions.insert(regions.begin(), open_.back().region);
      host->leave(*open_.back().region);
    }
  } catch (const std::bad_alloc&) {
    return;  // They go to the caller.
  }
}

void PythonThread::resume_regions(const void* frame) noexcept {
  const auto entry = suspended().extract(frame);
  suspended_frames = suspended().size();
  if (entry.empty()) return;
  for (const DescribedRegion* region : entry.mapped()) begin_region(*region);
}

}  // namespace tracefold::python
