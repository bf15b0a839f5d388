// CPython's stable interface, and the few functions outside it that the hooks need. Those are weak, so that
// one build loads into every version from 3.9 on.
#pragma once

#define Py_LIMITED_API 0x03090000
#include <Python.h>

#include <memory>
#include <string>

extern "C" {

using FrameEvaluator = PyObject*(PyThreadState* thread, void* frame, int throws);
using ExtraDeleter = void(void* extra);

// Up to 3.11.
[[gnu::weak]] FrameEvaluator* _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState* interpreter);
[[gnu::weak]] void _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState* interpreter,
                                                        FrameEvaluator* evaluator);
[[gnu::weak]] Py_ssize_t _PyEval_RequestCodeExtraIndex(ExtraDeleter* deleter);
[[gnu::weak]] int _PyCode_GetExtra(PyObject* code, Py_ssize_t index, void** extra);
[[gnu::weak]] int _PyCode_SetExtra(PyObject* code, Py_ssize_t index, void* extra);

// From 3.12 on.
[[gnu::weak]] Py_ssize_t PyUnstable_Eval_RequestCodeExtraIndex(ExtraDeleter* deleter);
[[gnu::weak]] int PyUnstable_Code_GetExtra(PyObject* code, Py_ssize_t index, void** extra);
[[gnu::weak]] int PyUnstable_Code_SetExtra(PyObject* code, Py_ssize_t index, void* extra);
}

namespace tracefold::python {

/// METH_FASTCALL, which every version has, and the stable headers only from 3.10 on.
inline constexpr int kFastCall = 0x80;

struct Release {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};
using Owned = std::unique_ptr<PyObject, Release>;

inline PyObject* shared(PyObject* object) {
  Py_IncRef(object);
  return object;
}

/// Sets aside the exception that is under way, and drops any that is raised meanwhile.
class ExceptionAside {
 public:
  ExceptionAside() { PyErr_Fetch(&type_, &value_, &traceback_); }
  ExceptionAside(const ExceptionAside&) = delete;
  ExceptionAside& operator=(const ExceptionAside&) = delete;
  ~ExceptionAside() { PyErr_Restore(type_, value_, traceback_); }

 private:
  PyObject* type_ = nullptr;
  PyObject* value_ = nullptr;
  PyObject* traceback_ = nullptr;
};

/// Null if `object` is, or lacks it. No exception is left.
inline Owned attribute_of(PyObject* object, const char* name) {
  Owned value{object == nullptr ? nullptr : PyObject_GetAttrString(object, name)};
  PyErr_Clear();
  return value;
}

/// Empty for anything but a string. No exception is left.
inline std::string text_in(PyObject* object) {
  const Owned bytes{object == nullptr ? nullptr
                                      : PyUnicode_AsEncodedString(object, "utf-8", "backslashreplace")};
  PyErr_Clear();
  return bytes ? PyBytes_AsString(bytes.get()) : "";
}

}  // namespace tracefold::python
