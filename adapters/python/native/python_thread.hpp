// The functions and user regions that one thread has open.
#pragma once

#include <vector>

#include "adapters/python/native/function.hpp"

namespace tracefold::python {

class PythonThread {
 public:
  /// Null if there is no memory for it.
  static PythonThread* current() noexcept { return the_current != nullptr ? the_current : start(); }

  /// Whether no thread records functions, and no new one will.
  static bool are_all_off() { return has_stopped || (threads_on == 0 && !new_threads_record); }
  static bool is_the_only() { return thread_count == 1; }
  /// For good.
  static void stop_all() { has_stopped = true; }

  [[nodiscard]] bool records_functions() const { return records_functions_ && !has_stopped; }
  /// Also for the threads that start later.
  void record_functions(bool on);
  /// Whether it has used up half of its C stack.
  [[nodiscard]] bool is_deep(Word frame) const { return frame - stack_low_ < half_stack_; }

  /// A visit that is not recorded keeps its return from ending an outer visit of the same function.
  void enter(const DescribedRegion& function, bool is_recorded) noexcept {
    if (push({&function, is_recorded ? Kind::Visit : Kind::UnrecordedVisit}) && is_recorded)
      host->enter(function);
  }
  /// False if it is not open.
  bool leave(const DescribedRegion& function) noexcept {
    if (open_.empty() || open_.back().region != &function) return leave_from_below(function);
    if (open_.back().kind == Kind::Visit) host->leave(function);
    open_.pop_back();
    return true;
  }
  [[nodiscard]] bool has_open(const DescribedRegion& function) const;

  void begin_region(const DescribedRegion& region) noexcept;
  void end_region(const DescribedRegion& region) noexcept;

  // The user regions in a generator or coroutine pause with it. `frame` is any address that stands for it.
  [[nodiscard]] bool has_regions_in(const DescribedRegion& function) const;
  /// Before its leave(). `caller` is the frame object that it yields to.
  void suspend_regions(const DescribedRegion& function, const void* frame, PyObject* caller);
  static bool has_suspended_regions() { return suspended_frames != 0; }
  /// After its enter().
  void resume_regions(const void* frame) noexcept;

 private:
  enum class Kind : std::uint8_t { Visit, UnrecordedVisit, UserRegion };
  struct Open {
    const DescribedRegion* region;
    Kind kind;
  };

  PythonThread();
  static PythonThread* start() noexcept;

  bool push(Open open) noexcept {
    try {
      open_.push_back(open);
      return true;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }
  bool leave_from_below(const DescribedRegion& function) noexcept;
  /// The innermost, or the end.
  std::vector<Open>::iterator find(const DescribedRegion& region);

  static inline thread_local constinit PythonThread* the_current = nullptr;
  // A thread ends without the interpreter's lock.
  static inline std::atomic<std::size_t> thread_count = 0;
  static inline std::atomic<std::size_t> threads_on = 0;
  static inline bool new_threads_record = false;
  static inline bool has_stopped = false;
  static inline std::size_t suspended_frames = 0;

  std::vector<Open> open_;
  bool records_functions_ = new_threads_record;
  Word stack_low_ = 0;
  Word half_stack_ = 0;
};

}  // namespace tracefold::python
