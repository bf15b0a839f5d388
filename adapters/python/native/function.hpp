// Which region a piece of Python code is. The answer is kept in the code object.
#pragma once

#include <bit>

#include "adapters/python/host.hpp"
#include "adapters/python/native/cpython.hpp"

namespace tracefold::python {

/// Null in a process without Tracefold's library. Like all state here, it is guarded by the interpreter's
/// lock.
inline constinit Host* host = nullptr;

/// Whether functions that are met from now on are named as Score-P's bindings name them.
inline constinit bool names_as_scorep = false;

/// Fits the one word that a code object keeps for us.
class Function {
 public:
  /// Once, before of(). False if the interpreter has no such word to spare.
  static bool reserve_word();

  /// `globals()` gives those that the code runs with.
  static Function of(PyObject* code, auto globals) {
    void* word = nullptr;
    get_word(code, word_index, &word);
    return word != nullptr ? Function{address_of(word)} : meet(code, globals());
  }

  [[nodiscard]] const DescribedRegion& region() const {
    return *std::bit_cast<const DescribedRegion*>(word_ & ~kSuspends);
  }
  /// A generator or a coroutine.
  [[nodiscard]] bool suspends() const { return (word_ & kSuspends) != 0; }

 private:
  static constexpr Word kSuspends = 1;

  explicit Function(Word word) : word_{word} {}
  static Function meet(PyObject* code, PyObject* globals);

  static inline Py_ssize_t word_index = -1;
  static inline decltype(&_PyCode_GetExtra) get_word = nullptr;
  static inline decltype(&_PyCode_SetExtra) set_word = nullptr;

  Word word_;
};

}  // namespace tracefold::python
