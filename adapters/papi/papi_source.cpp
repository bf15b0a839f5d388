// Performance counters through PAPI.
#include <papi.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <list>
#include <variant>

#include "adapters/papi/kernel_counter.hpp"
#include "model/event.hpp"
#include "model/text.hpp"
#include "runtime/counter_source.hpp"

namespace tracefold {
namespace {

constexpr auto kVersion = static_cast<int>(PAPI_VER_CURRENT);

using EventCode = std::variant<int, KernelEvent>;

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
    if (unregisters) PAPI_unregister_thread();
  }

  /// These return PAPI's error codes.
  int add(int code) {
    const int component = PAPI_get_event_component(code);
    auto set = std::ranges::find(sets_, component, &EventSet::component);
    if (set == sets_.end()) {
      int handle = PAPI_NULL;
      if (const int status = PAPI_create_eventset(&handle); status != PAPI_OK) return status;
      set = sets_.insert(set, {handle, component, {}});
    }
    const int status = PAPI_add_event(set->handle, code);
    if (status == PAPI_OK) set->positions.push_back(count_++);
    return status;
  }

  int add(const KernelEvent& event) {
    KernelCounter& counter = kernel_counters_.emplace_back(count_++, event).second;
    if (counter.is_open()) return PAPI_OK;
    return errno == EACCES || errno == EPERM ? PAPI_EPERM : PAPI_ENOEVNT;
  }

  int start() {
    for (const EventSet& set : sets_) {
      if (const int status = PAPI_start(set.handle); status != PAPI_OK) return status;
    }
    return PAPI_OK;
  }

  bool read(std::span<std::int64_t> values) noexcept override {
    bool all_read = true;
    for (const EventSet& set : sets_) {
      std::array<long long, kMaxValues> fresh{};
      const bool is_read = PAPI_read(set.handle, fresh.data()) == PAPI_OK;
      for (std::size_t i = 0; is_read && i < set.positions.size(); ++i) latest_[set.positions[i]] = fresh[i];
      all_read = all_read && is_read;
    }
    for (const auto& [position, counter] : kernel_counters_)
      all_read = counter.read(latest_[position]) && all_read;
    std::copy_n(latest_.begin(), values.size(), values.begin());
    return all_read;
  }

  bool unregisters = false;

 private:
  struct EventSet {
    int handle;
    int component;
    std::vector<std::size_t> positions;
  };

  std::vector<EventSet> sets_;
  std::list<std::pair<std::size_t, KernelCounter>> kernel_counters_;
  std::size_t count_ = 0;
  std::array<std::int64_t, kMaxValues> latest_{};
};

int start_all(PapiCounters& counters, const std::vector<EventCode>& codes) {
  for (const EventCode& code : codes) {
    if (const int status = std::visit([&counters](const auto& event) { return counters.add(event); }, code);
        status != PAPI_OK)
      return status;
  }
  return counters.start();
}

std::string reason_for(int status) {
  const char* text = PAPI_strerror(status);
  return text == nullptr ? "PAPI error " + std::to_string(status) : text;
}

class PapiSource final : public CounterSource {
 public:
  Choice choose(std::span<const std::string> names) override {
    Choice choice;
    const int version = PAPI_is_initialized() == PAPI_NOT_INITED ? PAPI_library_init(kVersion) : kVersion;
    if (version != kVersion) {
      choice.problems.push_back(joined(names, ", ") + " (PAPI did not start: " + reason_for(version) + ")");
      return choice;
    }
    PAPI_thread_init([] { return static_cast<unsigned long>(pthread_self()); });
    for (const std::string& name : names) {
      const int status = try_with_the_others(name);
      if (status == PAPI_OK) {
        choice.working.push_back(name);
      } else {
        choice.problems.push_back(name + " (" + reason_for(status) + ")");
      }
    }
    return choice;
  }

  std::unique_ptr<ThreadCounters> start_thread() override {
    auto counters = std::make_unique<PapiCounters>();
    counters->unregisters = true;
    return start_all(*counters, codes_) == PAPI_OK ? std::move(counters) : nullptr;
  }

  [[nodiscard]] std::string version() const override {
    return std::to_string(PAPI_VERSION_MAJOR(PAPI_VERSION)) + "." +
           std::to_string(PAPI_VERSION_MINOR(PAPI_VERSION));
  }

 private:
  int try_with_the_others(const std::string& name) {
    int code = 0;
    int status = PAPI_event_name_to_code(name.c_str(), &code);
    if (status == PAPI_OK || PAPI_event_name_to_code(upper_case(name).c_str(), &code) == PAPI_OK)
      status = try_code(code);
    const std::optional<KernelEvent> event = status == PAPI_OK ? std::nullopt : kernel_event_named(name);
    return event ? try_code(*event) : status;
  }

  /// Only starting a counter proves that it is there, permitted and fits beside the rest.
  int try_code(const EventCode& code) {
    codes_.push_back(code);
    PapiCounters trial;
    const int status = start_all(trial, codes_);
    if (status != PAPI_OK) codes_.pop_back();
    return status;
  }

  std::vector<EventCode> codes_;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] CounterSource* tracefold_counter_source() { return new PapiSource; }

}  // namespace tracefold
