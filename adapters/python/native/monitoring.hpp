// The function hook from Python 3.12 on: callbacks for sys.monitoring, which takes those of a muted function
// out of its bytecode.
#pragma once

#include "adapters/python/native/cpython.hpp"

namespace tracefold::python {

/// `disable` is sys.monitoring.DISABLE.
void prepare_monitoring(PyObject* disable);
/// Whether callbacks were taken out only because no thread recorded functions, since the last call.
bool take_dropped_callbacks();

// Each is named after its event. The first argument is the code.
PyObject* on_start(PyObject* module, PyObject* const* arguments, Py_ssize_t count);
PyObject* on_resume(PyObject* module, PyObject* const* arguments, Py_ssize_t count);
PyObject* on_throw(PyObject* module, PyObject* const* arguments, Py_ssize_t count);
PyObject* on_return(PyObject* module, PyObject* const* arguments, Py_ssize_t count);
PyObject* on_yield(PyObject* module, PyObject* const* arguments, Py_ssize_t count);
PyObject* on_unwind(PyObject* module, PyObject* const* arguments, Py_ssize_t count);

}  // namespace tracefold::python
