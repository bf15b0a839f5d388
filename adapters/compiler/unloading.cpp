// Addresses get their names at the end of the run, so a library that goes before then is remembered.
#include <dlfcn.h>

#include <algorithm>

#include "runtime/own_work.hpp"
#include "runtime/session.hpp"
#include "runtime/symbols/modules.hpp"

namespace {

using namespace tracefold;

bool needs_remembering() {
  const HookState& state = tracefold_hook_state;
  return Session::instance() != nullptr && Session::instance()->is_recording() &&
         state.activity == Activity::Idle && !state.in_library_call;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int dlclose(void* handle) noexcept {
  void* const first = dlsym(dlopen(nullptr, RTLD_LAZY), "dlclose");
  void* const next = dlsym(RTLD_NEXT, "dlclose");
  auto* const real = reinterpret_cast<int (*)(void*)>(next != nullptr ? next : first);
  dlerror();  // There is no next one if the C library was loaded before this one.
  if (!needs_remembering()) return real(handle);
  std::vector<Module> gone;
  FirstFailure failure;
  failure.attempt([&gone] {
    const OwnWork own_work;
    gone = loaded_modules(true);
  });
  const int result = real(handle);
  failure.attempt([&gone] {
    const OwnWork own_work;
    const Ticks now = Session::instance()->clock().now();
    for (const Module& kept : loaded_modules(false)) {
      std::erase_if(gone, [&kept](const Module& module) { return module.start == kept.start; });
    }
    for (Module& module : gone) note_unload(std::move(module), now);
  });
  return result;
}
