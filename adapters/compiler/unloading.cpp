// Addresses get their names at the end of the run, so a library that goes before then is remembered.
#include <dlfcn.h>

#include <algorithm>

#include "adapters/linking/redirect.hpp"
#include "adapters/sampling/sampler.hpp"
#include "runtime/muting/silencer.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"
#include "runtime/symbols/modules.hpp"

namespace {

using namespace tracefold;

using Dlclose = int(void*);

Dlclose* real_dlclose() {
  static constinit std::atomic<void*> known{nullptr};
  if (known == nullptr) known = hidden_function("dlclose");
  return reinterpret_cast<Dlclose*>(known.load());
}

bool needs_remembering() {
  const HookState& state = tracefold_hook_state;
  return Session::instance() != nullptr && Session::instance()->is_recording() &&
         state.activity == Activity::Idle && state.nesting == Nesting::Outside;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int dlclose(void* handle) noexcept {
  auto* const real = real_dlclose();
  ++sampling::closed_libraries;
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
    for (const Module& module : gone) {
      Session::instance()->note_unload(module, now);
      silenced_functions.forget(module);
    }
  });
  return result;
}
