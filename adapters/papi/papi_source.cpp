// Performance counters, through PAPI or straight from the kernel.
#include <papi.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <variant>

#include "adapters/perf/kernel_group.hpp"
#include "model/support/text.hpp"
#include "runtime/metering/counter_source.hpp"

namespace tracefold {
namespace {

constexpr auto kVersion = static_cast<int>(PAPI_VER_CURRENT);

using EventCode = std::variant<int, KernelEvent>;

/// PAPI's component for the processor's counters, or null if `code` belongs to another.
const PAPI_component_info_t* processor_component_of(int code) {
  const PAPI_component_info_t* component = PAPI_get_component_info(PAPI_get_event_component(code));
  return component != nullptr && std::string_view{component->name} == "perf_event" ? component : nullptr;
}

/// PAPI counts the events of one component in one set, so a thread may need several.
class PapiCounters final : public ThreadCounters {
 public:
  PapiCounters() = default;
  PapiCounters(const PapiCounters&) = delete;
  PapiCounters& operator=(const PapiCounters&) = delete;

  ~PapiCounters() override {
    for (EventSet& set : sets_) {
      std::array<long long, kMaxValues> ignored{};
      PAPI_stop(set.handle, ignored.data());
      PAPI_cleanup_eventset(set.handle);
      PAPI_destroy_eventset(&set.handle);
    }
    // A later thread may get this one's id, and must not inherit its state.
    if (unregisters && !sets_.empty()) PAPI_unregister_thread();
  }

  /// Returns one of PAPI's error codes.
  int start(std::span<const EventCode> codes) {
    std::vector<KernelEvent> kernel_events;
    for (std::size_t position = 0; position < codes.size(); ++position) {
      if (const auto* event = std::get_if<KernelEvent>(&codes[position])) {
        kernel_events.push_back(*event);
        group_positions_.push_back(position);
      } else if (const int status = add(std::get<int>(codes[position]), position); status != PAPI_OK) {
        return status;
      }
    }
    for (const EventSet& set : sets_) {
      if (const int status = PAPI_start(set.handle); status != PAPI_OK) return status;
    }
    const int error = kernel_events.empty() ? 0 : group_.emplace(kernel_events).error();
    if (error == 0) return PAPI_OK;
    return is_forbidden(error) ? PAPI_EPERM : PAPI_ENOEVNT;
  }

  bool read(std::span<std::int64_t> values) noexcept override {
    if (sets_.empty()) return group_->read(values);
    bool all_read = true;
    for (const EventSet& set : sets_) {
      std::array<long long, kMaxValues> fresh{};
      // PAPI would look at pages that the child of a fork does not have.
      const bool is_read = !fork_.has_forked() && PAPI_read(set.handle, fresh.data()) == PAPI_OK;
      for (std::size_t i = 0; is_read && i < set.positions.size(); ++i) latest_[set.positions[i]] = fresh[i];
      all_read = all_read && is_read;
    }
    if (group_) {
      std::array<std::int64_t, kMaxValues> fresh{};
      all_read = group_->read(fresh) && all_read;
      for (std::size_t i = 0; i < group_positions_.size(); ++i) latest_[group_positions_[i]] = fresh[i];
    }
    std::copy_n(latest_.begin(), values.size(), values.begin());
    return all_read;
  }

  [[nodiscard]] bool rise_gradually() const override { return rise_gradually_; }

  bool unregisters = false;

 private:
  struct EventSet {
    int handle;
    int component;
    std::vector<std::size_t> positions;
  };

  int add(int code, std::size_t position) {
    const int component = PAPI_get_event_component(code);
    auto set = std::ranges::find(sets_, component, &EventSet::component);
    if (set == sets_.end()) {
      int handle = PAPI_NULL;
      if (const int status = PAPI_create_eventset(&handle); status != PAPI_OK) return status;
      set = sets_.insert(set, {handle, component, {}});
    }
    set->positions.push_back(position);
    rise_gradually_ = rise_gradually_ && processor_component_of(code) != nullptr;
    return PAPI_add_event(set->handle, code);
  }

  ForkWatch fork_;
  std::vector<EventSet> sets_;
  std::optional<KernelGroup> group_;
  std::vector<std::size_t> group_positions_;
  bool rise_gradually_ = true;
  std::array<std::int64_t, kMaxValues> latest_{};
};

std::string reason_for(int status) {
  // PAPI has no texts until it has been started.
  if (status == PAPI_EPERM) return kEventForbidden;
  if (status == PAPI_ENOEVNT) return kNoSuchEvent;
  const char* text = PAPI_strerror(status);
  return text == nullptr ? "PAPI error " + std::to_string(status) : text;
}

int start_papi() {
  const int version = PAPI_is_initialized() == PAPI_NOT_INITED ? PAPI_library_init(kVersion) : kVersion;
  if (version != kVersion) return version < 0 ? version : PAPI_EINVAL;
  PAPI_thread_init([] { return static_cast<unsigned long>(pthread_self()); });
  return PAPI_OK;
}

class PapiSource final : public CounterSource {
 public:
  Choice choose(std::span<const std::string> names) override {
    Choice choice;
    for (const std::string& name : names) {
      const int status = try_with_the_others(name);
      if (status == PAPI_OK) {
        choice.working.push_back(name);
      } else {
        const std::string cause = status == papi_status_ ? " (PAPI did not start: " : " (";
        choice.problems.push_back(name + cause + reason_for(status) + ")");
      }
    }
    return choice;
  }

  std::unique_ptr<ThreadCounters> start_thread() override {
    auto counters = std::make_unique<PapiCounters>();
    counters->unregisters = true;
    return counters->start(codes_) == PAPI_OK ? std::move(counters) : nullptr;
  }

  [[nodiscard]] std::string version() const override {
    return std::to_string(PAPI_VERSION_MAJOR(PAPI_VERSION)) + "." +
           std::to_string(PAPI_VERSION_MINOR(PAPI_VERSION));
  }

 private:
  int try_with_the_others(const std::string& name) {
    const std::optional<KernelEvent> event = kernel_event_named(name);
    // In one of PAPI's sets, a software event would also cost the hardware counters their rdpmc.
    if (event && event->kind != KernelEvent::Kind::Hardware) return try_code(*event);

    if (!papi_status_) papi_status_ = start_papi();
    int code = 0;
    int status = *papi_status_;
    if (status == PAPI_OK && PAPI_event_name_to_code(name.c_str(), &code) != PAPI_OK)
      status = PAPI_event_name_to_code(upper_case(name).c_str(), &code);
    if (status == PAPI_OK && event && is_faster_without_papi(code, *event) && try_code(*event) == PAPI_OK)
      return PAPI_OK;
    if (status == PAPI_OK) status = try_code(code);
    return status != PAPI_OK && event ? try_code(*event) : status;
  }

  static bool is_faster_without_papi(int code, KernelEvent event) {
    const PAPI_component_info_t* component = processor_component_of(code);
    return component != nullptr && component->fast_counter_read == 0 &&
           KernelGroup{std::span{&event, 1}}.may_read_registers();
  }

  /// Only starting and reading a counter proves that it is there, permitted and fits beside the rest.
  int try_code(const EventCode& code) {
    codes_.push_back(code);
    PapiCounters trial;
    std::array<std::int64_t, kMaxValues> ignored{};
    int status = trial.start(codes_);
    if (status == PAPI_OK && !trial.read(std::span{ignored}.first(codes_.size()))) status = PAPI_ECNFLCT;
    if (status != PAPI_OK) codes_.pop_back();
    return status;
  }

  std::vector<EventCode> codes_;
  std::optional<int> papi_status_;  ///< Starting PAPI takes time, so it waits for an event that needs it.
};

}  // namespace

extern "C" [[gnu::visibility("default")]] CounterSource* tracefold_counter_source() { return new PapiSource; }

}  // namespace tracefold
