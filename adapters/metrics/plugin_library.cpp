#include "adapters/metrics/plugin_library.hpp"

#include <dlfcn.h>

#include <cstring>

#include "model/support/error.hpp"
#include "runtime/record.hpp"
#include "runtime/symbols/modules.hpp"

namespace tracefold::metrics {
namespace {

/// A plugin may have put any number there, which the enumeration need not hold.
template <class Enumeration>
std::uint32_t code_of(const Enumeration& member) {
  std::uint32_t code = 0;
  static_assert(sizeof code == sizeof member);
  std::memcpy(&code, &member, sizeof code);
  return code;
}

MetricForm form_from(const SCOREP_Metric_Plugin_MetricProperties& given) {
  if (code_of(given.mode) >= MetricForm::kModes || code_of(given.value_type) > SCOREP_METRIC_VALUE_DOUBLE ||
      code_of(given.base) > SCOREP_METRIC_BASE_DECIMAL)
    throw Error{std::string{"'"} + given.name + "' has an unknown mode, type or base"};
  return {.name = given.name,
          .unit = given.unit == nullptr ? "" : given.unit,
          .description = given.description == nullptr ? "" : given.description,
          .type = static_cast<MetricForm::Type>(given.value_type),
          .mode = static_cast<MetricForm::Mode>(given.mode),
          .is_binary = given.base == SCOREP_METRIC_BASE_BINARY,
          .exponent = given.exponent};
}

}  // namespace

PluginLibrary::PluginLibrary(std::string name) : name_{std::move(name)} {
  // It is never closed, since it may leave threads and exit handlers.
  void* const library = dlopen(("lib" + name_ + ".so").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error{dlerror()};
  const std::string entry_name = "SCOREP_MetricPlugin_" + name_ + "_get_info";
  void* const entry = dlsym(library, entry_name.c_str());
  if (entry == nullptr) throw Error{"it has no function " + entry_name};
  for (const Module& module : loaded_modules(false)) {
    if (module.contains(address_of(entry))) std::tie(start_, end_) = std::tie(module.start, module.end);
  }
  info_ = reinterpret_cast<SCOREP_Metric_Plugin_Info (*)()>(entry)();
  check();
  if (info_.set_clock_function != nullptr) info_.set_clock_function(monotonic_now);
  if (const std::int32_t status = info_.initialize(); status != 0)
    throw Error{"its initialize returned " + std::to_string(status)};
}

void PluginLibrary::check() const {
  if (info_.plugin_version > SCOREP_METRIC_PLUGIN_VERSION)
    throw Error{"it needs version " + std::to_string(info_.plugin_version) + " of the interface"};
  if (code_of(info_.run_per) > SCOREP_METRIC_ONCE || code_of(info_.sync) > SCOREP_METRIC_ASYNC)
    throw Error{"its run_per or sync is unknown"};
  const auto require = [](bool is_needed, auto function, const char* name) {
    if (is_needed && function == nullptr) throw Error{std::string{"it has no "} + name};
  };
  require(true, info_.initialize, "initialize");
  require(true, info_.finalize, "finalize");
  require(true, info_.get_event_info, "get_event_info");
  require(true, info_.add_counter, "add_counter");
  require(info_.sync == SCOREP_METRIC_STRICTLY_SYNC, info_.get_current_value, "get_current_value");
  require(info_.sync == SCOREP_METRIC_SYNC, info_.get_optional_value, "get_optional_value");
  require(is_asynchronous(), info_.set_clock_function, "set_clock_function");
  require(is_asynchronous(), info_.get_all_values, "get_all_values");
  if (info_.sync == SCOREP_METRIC_STRICTLY_SYNC && info_.run_per != SCOREP_METRIC_PER_THREAD)
    throw Error{"a strictly synchronous plugin has to run per thread"};
}

std::vector<MetricForm> PluginLibrary::metrics_for(std::string token) const {
  // The plugin may keep the word, and the list may or may not be from malloc, so neither is freed.
  auto* const kept = new std::string{std::move(token)};
  const SCOREP_Metric_Plugin_MetricProperties* given = info_.get_event_info(kept->data());
  std::vector<MetricForm> forms;
  for (; given != nullptr && given->name != nullptr; ++given) forms.push_back(form_from(*given));
  if (forms.empty()) throw Error{"the plugin has no such metric"};  // NOLINT(*-NewDeleteLeaks)
  return forms;
}

bool PluginLibrary::holds(const void* memory) const {
  return address_of(memory) >= start_ && address_of(memory) < end_;
}

}  // namespace tracefold::metrics
