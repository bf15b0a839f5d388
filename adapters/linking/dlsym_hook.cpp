// A program that loads a library asks it for a symbol before it uses it, which is the moment to go
// through its references. Standing in for dlopen would change where that searches.
#include <dlfcn.h>

#include "adapters/linking/code_survey.hpp"
#include "adapters/linking/redirect.hpp"

/// The sanitizers come here before they are ready, so this file is built without them.
tracefold::Dlsym* tracefold::real_dlsym() noexcept {
  static constinit Dlsym* known = nullptr;
  Dlsym* real = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (real != nullptr) return real;
  // If the C library was loaded before this one, there is no next.
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"}) {
    if (real == nullptr) real = reinterpret_cast<Dlsym*>(dlvsym(RTLD_NEXT, "dlsym", version));
    if (real == nullptr) real = reinterpret_cast<Dlsym*>(dlvsym(RTLD_DEFAULT, "dlsym", version));
  }
  __atomic_store_n(&known, real, __ATOMIC_RELAXED);
  return real;
}

namespace {

struct Answer {
  void* symbol;
  bool is_final;
};

constinit bool has_started = false;

[[gnu::constructor]] void note_start() { __atomic_store_n(&has_started, true, __ATOMIC_RELAXED); }

[[gnu::noinline]] Answer answer_for(void* handle, const char* name) noexcept {
  // A constructor that runs before ours may look for MPI. Whatever else comes that early is a sanitizer.
  const bool is_ready = __atomic_load_n(&has_started, __ATOMIC_RELAXED) || (name[0] == 'M' && name[1] == 'P');
  if (handle == RTLD_NEXT || !is_ready) return {nullptr, false};
  const std::optional<void*> symbol = tracefold::redirected_symbol(handle, name);
  return {symbol.value_or(nullptr), symbol.has_value()};
}

}  // namespace

/// Every library's start-up code calls this, if it is defined, before the library's constructors. They may
/// fill a buffer, or hand the library's functions to the program so that no dlsym ever follows.
extern "C" [[gnu::visibility("default")]] void __gmon_start__() noexcept {
  if (__atomic_load_n(&has_started, __ATOMIC_RELAXED)) tracefold::notice_new_libraries();
}

/// The answer depends on who asks, so the last call has to be a jump.
#if defined(__powerpc64__)
extern "C" tracefold::Dlsym* tracefold_dlsym_or_answer(void* handle, const char* name,
                                                       void** symbol) noexcept {
  const Answer answer = answer_for(handle, name);
  *symbol = answer.symbol;
  return answer.is_final ? nullptr : tracefold::real_dlsym();
}

// Compilers make no jump to another module here. The entry mark has callers restore their own TOC pointer.
asm(R"(
  .pushsection .text
  .p2align 4
  .globl dlsym
  .type dlsym, @function
dlsym:
  .localentry dlsym, 1
  .cfi_startproc
  mflr 0
  std 0, 16(1)
  stdu 1, -64(1)
  .cfi_def_cfa_offset 64
  .cfi_offset 65, 16
  bcl 20, 31, 1f
1:
  mflr 2
  addis 2, 2, (.TOC. - 1b)@ha
  addi 2, 2, (.TOC. - 1b)@l
  std 3, 32(1)
  std 4, 40(1)
  addi 5, 1, 48
  bl tracefold_dlsym_or_answer
  nop
  mr. 12, 3
  ld 3, 48(1)
  beq 2f
  ld 3, 32(1)
  ld 4, 40(1)
2:
  addi 1, 1, 64
  .cfi_def_cfa_offset 0
  ld 0, 16(1)
  mtlr 0
  .cfi_restore 65
  beqlr
  mtctr 12
  bctr
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
#else
extern "C" [[gnu::visibility("default")]] void* dlsym(void* handle, const char* name) noexcept {
  if (const Answer answer = answer_for(handle, name); answer.is_final) return answer.symbol;
  return tracefold::real_dlsym()(handle, name);
}
#endif
