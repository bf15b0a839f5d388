#include "adapters/python/native/monitoring.hpp"

#include "adapters/python/native/python_thread.hpp"

namespace tracefold::python {
namespace {

PyObject* disable_answer = nullptr;
bool has_dropped_callbacks = false;

PyObject* current_frame() { return reinterpret_cast<PyObject*>(PyEval_GetFrame()); }

/// For the event of a function that this thread does not have open. Another thread might.
bool is_needless_for_now() {
  if (!PythonThread::are_all_off() || !PythonThread::is_the_only()) return false;
  return has_dropped_callbacks = true;
}

// These two tell whether the event may be taken out of the code.

bool note_entry(PyObject* code, bool resumes) {
  const DescribedRegion& region = Function::of(code, PyEval_GetGlobals).region();
  PythonThread* const thread = PythonThread::current();
  if (region.is_silent() || thread == nullptr) return region.is_silent();
  if (!thread->records_functions() && !thread->has_open(region)) return is_needless_for_now();
  thread->enter(region, thread->records_functions());
  if (resumes && PythonThread::has_suspended_regions()) thread->resume_regions(current_frame());
  return false;
}

bool note_exit(PyObject* code, bool yields) {
  const DescribedRegion& region = Function::of(code, PyEval_GetGlobals).region();
  PythonThread* const thread = PythonThread::current();
  if (region.is_silent() || thread == nullptr) return region.is_silent();
  if (yields && thread->has_regions_in(region)) {
    PyObject* const frame = current_frame();
    thread->suspend_regions(region, frame, attribute_of(frame, "f_back").get());
  }
  return !thread->leave(region) && is_needless_for_now();
}

PyObject* answer(bool disables) { return shared(disables ? disable_answer : Py_None); }

}  // namespace

void prepare_monitoring(PyObject* disable) { disable_answer = shared(disable); }

bool take_dropped_callbacks() { return std::exchange(has_dropped_callbacks, false); }

PyObject* on_start(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t /*count*/) {
  return answer(note_entry(arguments[0], false));
}

PyObject* on_resume(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t /*count*/) {
  return answer(note_entry(arguments[0], true));
}

PyObject* on_return(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t /*count*/) {
  return answer(note_exit(arguments[0], false));
}

PyObject* on_yield(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t /*count*/) {
  return answer(note_exit(arguments[0], true));
}

// The events of exceptions cannot be disabled.

PyObject* on_throw(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t /*count*/) {
  note_entry(arguments[0], true);
  return answer(false);
}

PyObject* on_unwind(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t /*count*/) {
  note_exit(arguments[0], false);
  return answer(false);
}

}  // namespace tracefold::python
