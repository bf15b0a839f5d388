// tracefold._native. _native.pyi says what its functions take; only the package calls them.
#include <dlfcn.h>

#include <array>

#include "adapters/python/native/frame_hook.hpp"
#include "adapters/python/native/monitoring.hpp"
#include "adapters/python/native/python_thread.hpp"

namespace tracefold::python {
namespace {

PyObject* none() { return shared(Py_None); }
PyObject* truth(bool value) { return PyBool_FromLong(value ? 1 : 0); }

PyObject* has_library(PyObject* /*module*/, PyObject* /*unused*/) {
  return truth(dlsym(RTLD_DEFAULT, kHostEntry) != nullptr);
}

PyObject* connect_to_host(PyObject* /*module*/, PyObject* /*unused*/) {
  auto* const entry = reinterpret_cast<HostEntry*>(dlsym(RTLD_DEFAULT, kHostEntry));
  if (entry != nullptr) host = entry();
  return truth(host != nullptr);
}

PyObject* is_measuring(PyObject* /*module*/, PyObject* /*unused*/) {
  return truth(host != nullptr && host->is_measuring());
}

PyObject* prepare_hook(PyObject* /*module*/, PyObject* arguments) {
  long minor = 0;
  PyObject* disable = nullptr;
  if (PyArg_ParseTuple(arguments, "lO", &minor, &disable) == 0) return nullptr;
  if (host == nullptr || !Function::reserve_word()) return truth(false);
  if (disable == Py_None) return truth(prepare_frame_hook(minor));
  prepare_monitoring(disable);
  return truth(true);
}

PyObject* record_functions(PyObject* /*module*/, PyObject* on) {
  PythonThread* const thread = PythonThread::current();
  if (thread == nullptr) return PyErr_NoMemory();
  thread->record_functions(on == Py_True);
  update_frame_hook();
  return truth(on == Py_True && take_dropped_callbacks());
}

PyObject* records_functions(PyObject* /*module*/, PyObject* /*unused*/) {
  const PythonThread* const thread = PythonThread::current();
  return truth(thread != nullptr && thread->records_functions());
}

PyObject* stop_hook(PyObject* /*module*/, PyObject* /*unused*/) {
  PythonThread::stop_all();
  update_frame_hook();
  return none();
}

PyObject* user_region(PyObject* /*module*/, PyObject* arguments) {
  const char* name = nullptr;
  const char* file = nullptr;
  unsigned line = 0;
  if (PyArg_ParseTuple(arguments, "yyI", &name, &file, &line) == 0) return nullptr;
  if (host == nullptr) return none();
  const DescribedRegion& region =
      host->describe({.name = name, .file = file, .line = line, .obeys_filter = true});
  return PyCapsule_New(const_cast<DescribedRegion*>(&region), nullptr, nullptr);
}

template <void (PythonThread::*Step)(const DescribedRegion&) noexcept>
PyObject* with_region(PyObject* /*module*/, PyObject* handle) {
  if (handle == Py_None) return none();
  const auto* const region = static_cast<const DescribedRegion*>(PyCapsule_GetPointer(handle, nullptr));
  if (region == nullptr) return nullptr;
  if (PythonThread* const thread = PythonThread::current()) (thread->*Step)(*region);
  return none();
}

PyObject* mark_progress(PyObject* /*module*/, PyObject* /*unused*/) {
  if (host != nullptr) host->progress();
  return none();
}

PyObject* mark_phase(PyObject* /*module*/, PyObject* name) {
  const char* const text = PyBytes_AsString(name);
  if (text == nullptr) return nullptr;
  if (host != nullptr) host->phase(text);
  return none();
}

/// `Code` is the value's, for PyArg_ParseTuple.
template <class Value, char Code>
PyObject* note_value(PyObject* arguments, void (Host::*note)(const char*, Value) noexcept) {
  const char* name = nullptr;
  Value value{};
  if (PyArg_ParseTuple(arguments, std::array{'y', Code, '\0'}.data(), &name, &value) == 0) return nullptr;
  if (host != nullptr) (host->*note)(name, value);
  return none();
}

PyObject* note_counter(PyObject* /*module*/, PyObject* arguments) {
  return note_value<double, 'd'>(arguments, &Host::counter);
}

PyObject* note_int(PyObject* /*module*/, PyObject* arguments) {
  return note_value<long long, 'L'>(arguments, &Host::parameter);
}

PyObject* note_uint(PyObject* /*module*/, PyObject* arguments) {
  return note_value<unsigned long long, 'K'>(arguments, &Host::parameter);
}

PyObject* note_string(PyObject* /*module*/, PyObject* arguments) {
  return note_value<const char*, 'y'>(arguments, &Host::parameter);
}

PyObject* set_recording(PyObject* /*module*/, PyObject* on) {
  if (host != nullptr) host->set_recording(on == Py_True);
  return none();
}

PyObject* seconds_in(PyObject* /*module*/, PyObject* name) {
  const char* const text = PyBytes_AsString(name);
  if (text == nullptr) return nullptr;
  return PyFloat_FromDouble(host == nullptr ? 0 : host->seconds_in(text));
}

PyObject* give_warning(PyObject* /*module*/, PyObject* message) {
  const char* const text = PyBytes_AsString(message);
  if (text == nullptr) return nullptr;
  if (host != nullptr) host->warn(text);
  return none();
}

PyObject* finish_if_alone(PyObject* /*module*/, PyObject* /*unused*/) {
  if (host != nullptr) host->finish_if_alone();
  return none();
}

PyObject* name_as_scorep(PyObject* /*module*/, PyObject* /*unused*/) {
  names_as_scorep = true;
  return none();
}

PyMethodDef callback(const char* name, decltype(&on_start) function) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)), kFastCall};
}

}  // namespace
}  // namespace tracefold::python

PyMODINIT_FUNC PyInit__native() {
  using namespace tracefold::python;
  static auto methods = std::to_array<PyMethodDef>({
      {"has_library", has_library, METH_NOARGS},
      {"connect", connect_to_host, METH_NOARGS},
      {"is_measuring", is_measuring, METH_NOARGS},
      {"prepare_hook", prepare_hook, METH_VARARGS},
      {"record_functions", record_functions, METH_O},
      {"records_functions", records_functions, METH_NOARGS},
      {"name_as_scorep", name_as_scorep, METH_NOARGS},
      {"stop_hook", stop_hook, METH_NOARGS},
      callback("on_start", on_start),
      callback("on_resume", on_resume),
      callback("on_throw", on_throw),
      callback("on_return", on_return),
      callback("on_yield", on_yield),
      callback("on_unwind", on_unwind),
      {"user_region", user_region, METH_VARARGS},
      {"begin", with_region<&PythonThread::begin_region>, METH_O},
      {"end", with_region<&PythonThread::end_region>, METH_O},
      {"progress", mark_progress, METH_NOARGS},
      {"phase", mark_phase, METH_O},
      {"counter", note_counter, METH_VARARGS},
      {"parameter_int", note_int, METH_VARARGS},
      {"parameter_uint", note_uint, METH_VARARGS},
      {"parameter_string", note_string, METH_VARARGS},
      {"set_recording", set_recording, METH_O},
      {"seconds_in", seconds_in, METH_O},
      {"warn", give_warning, METH_O},
      {"finish_if_alone", finish_if_alone, METH_NOARGS},
      {},
  });
  static PyModuleDef module{PyModuleDef_HEAD_INIT, "tracefold._native", nullptr, -1, methods.data()};
  return PyModule_Create(&module);
}
