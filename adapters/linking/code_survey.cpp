#include "adapters/linking/code_survey.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string>

#include "adapters/compiler/unwinding.hpp"
#include "adapters/mpi/libraries.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {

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
    code.has_mpi = mpi::has_mpi_library(images);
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

}  // namespace tracefold
