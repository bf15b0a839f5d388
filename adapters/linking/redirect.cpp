#include "adapters/linking/redirect.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "adapters/compiler/unwinding.hpp"
#include "adapters/linking/code_survey.hpp"
#include "adapters/linking/stand_ins.hpp"
#include "adapters/mpi/references.hpp"
#include "adapters/threads/references.hpp"
#include "model/team.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {
namespace {

/// A slot that was changed. If it has changed back, the library was unloaded and loaded again.
struct Mark {
  void** slot = nullptr;
  void* target = nullptr;
};

struct Progress {
  std::mutex mutex;
  std::atomic<unsigned long long> loads = 0;
  std::map<std::pair<ElfW(Addr), std::string>, Mark> done;
};

constinit std::atomic<Progress*> progress{nullptr};

bool may_be_redirected(const char* name) {
  const auto starts = [name](std::string_view prefix) {
    return std::string_view{name, strnlen(name, prefix.size())} == prefix;
  };
  return starts("MPI") || starts("PMPI") || starts("mpi") || starts("dl") || matters_to_unwinding(name) ||
         threads::may_be_wrapped(name) || has_stand_in(name);
}

/// If only a library of the program was linked with Tracefold, the C library is searched first.
std::optional<void*> loader_hook_for(std::string_view name, Images images, const ElfImage& own) {
  if (name != "dlclose" && name != "dlsym") return std::nullopt;
  const ElfImage* first = first_to_define(images, name);
  return first->is_named({"libc.so", "libdl.so"}) ? std::optional{own.find(name)} : std::nullopt;
}

Mark redirect(const ElfImage& image, Images images) {
  const std::vector<ElfImage::Reference> references = image.references(may_be_redirected);
  const ElfImage& own = own_image(images);
  if (&image == &own) return {};
  redirect_stored_addresses(image, images);
  if (references.empty()) return {};
  const mpi::References mpi_references{image, references, images};
  const bool has_hooks = std::ranges::any_of(references, is_enter_hook, &ElfImage::Reference::name);
  threads::References thread_references{image, images};
  Mark mark;
  for (const ElfImage::Reference& reference : references) {
    std::optional<void*> target = mpi_references.target_for(reference);
    if (!target && !reference.is_defined_here) target = loader_hook_for(reference.name, images, own);
    if (!target && has_hooks) target = unwinding_hook_for(reference.name, images);
    if (!target) target = thread_references.target_for(reference);
    if (!target) target = stand_in_for(reference, image, images);
    if (!target || *reference.slot == *target) continue;
    image.overwrite(reference.slot, *target);
    mark = {reference.slot, *target};
  }
  return mark;
}

void redirect_new_images(Progress& state) {
  for (unsigned long long loads = 0; (loads = count_of_loads()) != state.loads;) {
    // A library is listed before it is relocated. This waits for any that another thread is loading.
    Dl_info ignored;
    dladdr(&progress, &ignored);
    with_loaded_images([&](Images images) {
      if (count_of_loads() != loads) return;
      const std::scoped_lock lock{state.mutex};
      for (const ElfImage& image : images) {
        const auto [entry, is_new] = state.done.try_emplace({image.bias(), std::string{image.path()}});
        Mark& mark = entry->second;
        if (is_new || (mark.slot != nullptr && (!image.contains(mark.slot) || *mark.slot != mark.target)))
          mark = redirect(image, images);
      }
      state.loads = loads;
    });
  }
}

}  // namespace

void start_redirecting() noexcept {
  const OwnWork own_work;
  FirstFailure{}.attempt([] {
    auto state = std::make_unique<Progress>();
    redirect_new_images(*state);
    progress = state.release();
  });
}

bool was_redirected(const ElfImage& image) {
  Progress* const state = progress;
  if (state == nullptr) return true;
  const std::scoped_lock lock{state->mutex};
  return state->done.contains({image.bias(), std::string{image.path()}});
}

void* hidden_function(const char* name) noexcept {
  // There is no next one if the C library was loaded before this one.
  void* const next = real_dlsym()(RTLD_NEXT, name);
  return next != nullptr ? next : real_dlsym()(dlopen(nullptr, RTLD_LAZY), name);
}

std::optional<void*> redirected_symbol(void* handle, const char* name) noexcept {
  notice_new_libraries();
  Progress* const state = progress;
  std::optional<void*> symbol;
  const OwnWork own_work;
  FirstFailure{}.attempt([&] {
    if (state != nullptr) redirect_new_images(*state);
    if (tracefold_hook_state.nesting == Nesting::Outside) symbol = mpi::looked_up_function(handle, name);
  });
  return symbol;
}

}  // namespace tracefold
