#include "runtime/filter/exclusions.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "model/team.hpp"
#include "runtime/filter/module_exclusions.hpp"

namespace tracefold {
namespace {

/// Changes when a library is rebuilt.
using FileVersion = std::array<std::int64_t, 4>;

FileVersion version_of(const std::string& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
          status.st_mtim.tv_nsec};
}

/// One entry of a list that only grows, and that drains read without a lock. An unloaded module stays in it,
/// since a buffer may still hold its events.
struct Load {
  ModuleExclusions exclusions;
  FileVersion version;
  Ticks when;
  const Load* earlier;
};

constinit std::atomic<const Filter*> the_filter{nullptr};
constinit std::atomic<const Load*> latest_load{nullptr};
constinit std::mutex loads_mutex;

/// Whether the latest module that had any of these addresses is this very one.
bool is_known(const Module& module, const FileVersion& version) {
  for (const Load* load = latest_load; load != nullptr; load = load->earlier) {
    const Module& known = load->exclusions.module();
    if (known.start < module.end && module.start < known.end)
      return known.start == module.start && known.path == module.path && load->version == version;
  }
  return false;
}

}  // namespace

bool filter_excludes_function(std::uint64_t address, const Unload& latest) noexcept {
  if (latest_load == nullptr) return false;
  const Unload* its_end = latest.next;
  while (its_end != nullptr && !its_end->module.contains(address)) its_end = its_end->next;
  const Load* found = nullptr;
  for (const Load* load = latest_load; load != nullptr; load = load->earlier) {
    if (!load->exclusions.module().contains(address)) continue;
    found = load;
    if (its_end == nullptr || load->when < its_end->when) break;
  }
  bool is_excluded = false;
  if (found != nullptr) FirstFailure{}.attempt([&] { is_excluded = found->exclusions.excludes(address); });
  return is_excluded;
}

bool filter_excludes_user_region(std::string_view name) noexcept {
  const Filter* filter = the_filter;
  return filter != nullptr && filter->excludes(name, name, "");
}

bool filter_excludes_described(const RegionDescription& region) noexcept {
  const Filter* filter = the_filter;
  return filter != nullptr && filter->excludes(region.name, region.name, region.file);
}

void use_filter(Filter filter) { the_filter = new Filter{std::move(filter)}; }

const Filter* filter_in_use() noexcept { return the_filter; }

void apply_filter_to_new_modules(std::span<const std::uint64_t> biases, Ticks now) {
  const Filter* filter = the_filter;
  if (filter == nullptr || biases.empty()) return;
  for (Module& module : loaded_modules(true)) {
    if (std::ranges::find(biases, module.bias) == biases.end()) continue;
    const FileVersion version = version_of(module.path);
    if (is_known(module, version)) continue;
    // No lock is held while the file is read, since the program's malloc may load a library.
    ModuleExclusions exclusions{std::move(module), *filter};
    const std::scoped_lock lock{loads_mutex};
    latest_load = new Load{std::move(exclusions), version, now, latest_load};
  }
}

}  // namespace tracefold
