// What the runtime needs of the adapter that samples call stacks.
#pragma once

#include "runtime/record.hpp"

namespace tracefold {

// In a Stack record, in place of a function.
inline constexpr Word kUnknownCallers = 1;
inline constexpr Word kNoSamples = 2;
inline constexpr Word kOpenMpRuntime = 3;
inline constexpr Word kPythonInterpreter = 4;  ///< Its loop over bytecode.

/// All of it is called on the thread in question, which holds a HookGuard or is deaf.
class StackSource {
 public:
  virtual ~StackSource() = default;

  virtual void start_thread() noexcept = 0;
  virtual void end_thread() noexcept = 0;
  /// The measurement is about to end.
  virtual void finish() noexcept = 0;
  /// Records the path to the call that is about to be entered with this frame.
  virtual void record_path(Word frame) noexcept = 0;
};

/// Null unless the process samples. Set before any thread records.
inline constinit StackSource* stack_source = nullptr;

}  // namespace tracefold
