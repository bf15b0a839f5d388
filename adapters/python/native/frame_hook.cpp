#include "adapters/python/native/frame_hook.hpp"

#include "adapters/python/native/python_thread.hpp"

namespace tracefold::python {
namespace {

// No function reads a frame that is about to run. These are the starts of the interpreter's own structs,
// which stay the same within a minor version.

struct FrameObjectStart {
  PyVarObject head;
  void* back;
  PyObject* code;
  PyObject* builtins;
  PyObject* globals;
  PyObject* locals;
  PyObject** value_stack;

  [[nodiscard]] static bool makes_generator() { return false; }
};

struct Frame39 : FrameObjectStart {
  PyObject** stack_top;

  [[nodiscard]] bool has_yielded() const { return stack_top != nullptr; }
};

struct Frame310 : FrameObjectStart {
  PyObject* trace;
  int stack_depth;
  char traces_lines;
  char traces_opcodes;
  PyObject* generator;
  int last_instruction;
  int line;
  int block;
  signed char state;

  [[nodiscard]] bool has_yielded() const { return state == -1; }
};

struct Frame311 {
  PyObject* function;
  PyObject* globals;
  PyObject* builtins;
  PyObject* locals;
  PyObject* code;
  PyObject* frame_object;
  void* previous;
  const unsigned char* last_instruction;
  int stack_top;
  bool is_entry;
  char owner;

  /// The call of a generator function runs only as far as to move its frame from the thread to a generator.
  [[nodiscard]] bool makes_generator() const { return owner == 0; }
  [[nodiscard]] bool has_yielded() const {
    constexpr unsigned char kYieldValue = 86;
    return *last_instruction == kYieldValue;
  }
};

FrameEvaluator* own_evaluator = nullptr;
FrameEvaluator* next_evaluator = nullptr;
bool is_installed = false;
std::size_t deep_calls = 0;

/// Python 3.11 needs no C stack for its calls unless it is hooked, and a program may rely on that.
[[gnu::noinline]] PyObject* evaluate_unhooked(PyThreadState* state, void* frame, int throws) {
  static bool has_warned = false;
  if (!std::exchange(has_warned, true)) {
    host->warn(
        "Python calls went so deep that they took half of a thread's stack. No Python function was recorded "
        "until those returned; 'ulimit -s' gives more stack");
  }
  ++deep_calls;
  update_frame_hook();
  PyObject* const result = next_evaluator(state, frame, throws);
  --deep_calls;
  update_frame_hook();
  return result;
}

/// The interpreter may end a thread in the middle of this, so it must let an unwinding pass.
template <class Frame>
PyObject* evaluate(PyThreadState* state, void* address, int throws) {
  const Frame& frame = *static_cast<const Frame*>(address);
  PythonThread* const thread = PythonThread::current();
  if (thread == nullptr) return next_evaluator(state, address, throws);
  if (thread->is_deep(address_of(__builtin_frame_address(0))))
    return evaluate_unhooked(state, address, throws);
  if (!thread->records_functions()) return next_evaluator(state, address, throws);

  const Function function = Function::of(frame.code, [&frame] { return frame.globals; });
  const DescribedRegion& region = function.region();
  if (region.is_silent() || (function.suspends() && frame.makes_generator()))
    return next_evaluator(state, address, throws);
  thread->enter(region, true);
  if (function.suspends() && PythonThread::has_suspended_regions()) thread->resume_regions(address);
  PyObject* const result = next_evaluator(state, address, throws);
  if (function.suspends() && result != nullptr && thread->has_regions_in(region) && frame.has_yielded())
    thread->suspend_regions(region, address, reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  thread->leave(region);
  return result;
}

}  // namespace

bool prepare_frame_hook(long minor) {
  if (_PyInterpreterState_SetEvalFrameFunc == nullptr) return false;
  if (minor == 9) own_evaluator = evaluate<Frame39>;
  if (minor == 10) own_evaluator = evaluate<Frame310>;
  if (minor == 11) own_evaluator = evaluate<Frame311>;
  return own_evaluator != nullptr;
}

void update_frame_hook() {
  const bool is_wanted = !PythonThread::are_all_off() && deep_calls == 0;
  if (own_evaluator == nullptr || is_wanted == is_installed) return;
  PyInterpreterState* const interpreter = PyInterpreterState_Get();
  FrameEvaluator* const present = _PyInterpreterState_GetEvalFrameFunc(interpreter);
  // A debugger or compiler that came later calls this one, and puts it back when it leaves.
  if (is_installed && present != own_evaluator) return;
  if (is_wanted) next_evaluator = present;
  _PyInterpreterState_SetEvalFrameFunc(interpreter, is_wanted ? own_evaluator : next_evaluator);
  is_installed = is_wanted;
}

}  // namespace tracefold::python
