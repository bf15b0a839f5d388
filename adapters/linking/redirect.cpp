#include "adapters/linking/redirect.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "adapters/compiler/unwinding.hpp"
#include "adapters/linking/stand_ins.hpp"
#include "adapters/mpi/libraries.hpp"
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
  const bool is_c_library =
      first->file_name().starts_with("libc.so") || first->file_name().starts_with("libdl.so");
  return is_c_library ? std::optional{own.find(name)} : std::nullopt;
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

LoadedCode look_at_loaded_code() {
  // Those without hooks. with_loaded_images() lets one thread at it at a time.
  static auto& plain = *new std::set<std::pair<ElfW(Addr), std::string>>;
  static constexpr auto is_annotation = [](std::string_view name) {
    constexpr auto kStarts = std::to_array<std::string_view>(
        {"tracefold_region_begin", "tracefold_progress", "tracefold_phase", "tracefold_counter",
         "tracefold_parameter_", "tracefold_recording_", "tracefold_view", "SCOREP_User_", "scorep_f_"});
    return std::ranges::any_of(kStarts, [name](std::string_view start) { return name.starts_with(start); });
  };
  static constexpr auto is_view = [](std::string_view name) { return name.starts_with("tracefold_view"); };
  const auto is_hook = [](const char* name) {
    return (name[0] == '_' && name[1] == '_' && is_enter_hook(name)) ||
           ((name[0] == 't' || name[0] == 'S' || name[0] == 's') && is_annotation(name));
  };
  LoadedCode code;
  with_loaded_images([&](Images images) {
    code.has_mpi = std::ranges::any_of(images, mpi::is_mpi_library);
    for (const ElfImage& image : images) {
      std::pair key{image.bias(), std::string{image.path()}};
      if (plain.contains(key)) continue;
      const std::vector<ElfImage::Reference> hooks = image.references(is_hook);
      code.calls_view |= std::ranges::any_of(hooks, is_view, &ElfImage::Reference::name);
      if (hooks.empty()) {
        plain.insert(std::move(key));
      } else {
        code.instrumented.push_back(image.bias());
      }
    }
  });
  return code;
}

void notice_new_libraries() noexcept {
  if (Session* session = Session::instance()) session->notice_new_code();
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
