// Deals the words of TRACEFOLD_METRICS out to their sources, and puts each thread's counters side by side.
#include "runtime/metering/metering.hpp"

#include "adapters/metrics/plugin_source.hpp"
#include "adapters/metrics/rusage_source.hpp"
#include "adapters/os/process_watch.hpp"
#include "adapters/perf/kernel_source.hpp"
#include "model/support/text.hpp"
#include "runtime/plugins.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {
namespace {

class JoinedCounters final : public ThreadCounters {
 public:
  using Part = std::pair<std::unique_ptr<ThreadCounters>, std::size_t>;

  explicit JoinedCounters(std::vector<Part> parts) : parts_{std::move(parts)} {}

  bool read(std::span<std::int64_t> values) noexcept override {
    bool is_whole = true;
    for (const auto& [counters, count] : parts_) {
      is_whole = counters->read(values.first(count)) && is_whole;
      values = values.subspan(count);
    }
    return is_whole;
  }
  void rehearse(std::span<std::int64_t> values) noexcept override {
    for (const auto& [counters, count] : parts_) counters->rehearse(values.first(count));
  }
  [[nodiscard]] bool rise_gradually() const override {
    return std::ranges::all_of(parts_, [](const Part& part) { return part.first->rise_gradually(); });
  }

 private:
  std::vector<Part> parts_;
};

/// PAPI if it is there and can count more of `names`, or count them faster, than the kernel's interface
/// alone.
CounterSource* source_of_events(std::span<const std::string> names) {
  const auto is_software = [](const std::string& name) {
    const std::optional<KernelEvent> event = kernel_event_named(name);
    return event && event->kind != KernelEvent::Kind::Hardware;
  };
  if (std::ranges::all_of(names, is_software)) return new KernelSource{""};
  try {
    return reinterpret_cast<CounterPluginEntry*>(load_plugin(kCounterPlugin, kCounterPluginEntry))();
  } catch (const Error& error) {
    return new KernelSource{std::string{"it is none of the kernel's events, and "} + error.what()};
  }
}

class AllMetering final : public Metering {
 public:
  AllMetering(Session& session, const Settings& settings)
      : session_{session}, settings_{settings}, plugins_{session, settings} {
    if (settings.watches_os) os_.emplace(session);
  }

  std::vector<std::string> start() override {
    const std::scoped_lock lock{mutex_};
    std::vector<std::string> problems;
    choose_events(problems);
    for (const std::string& word : settings_.metrics) {
      if (metrics::RusageSource::owns(word)) rusage_.add(word, room(), problems);
      if (metrics::PluginSource::owns(word)) plugins_.add(word, room(), names(), problems);
    }
    if (!problems.empty()) session_.warn("these counters are left out: " + joined(problems, "; "));
    return names();
  }

  ThreadMeters start_thread() override {
    const std::scoped_lock lock{mutex_};
    if (has_ended_) return {};
    const bool is_first = !std::exchange(has_thread_, true);
    std::vector<JoinedCounters::Part> parts;
    // The plugins start first, so that the others do not count that.
    std::unique_ptr<ThreadCounters> of_plugins = plugins_.start_thread(is_first);
    ThreadMeters meters{.os = os_ ? os_->start_thread() : nullptr};
    if (!event_names_.empty() && !parts.emplace_back(events_->start_thread(), event_names_.size()).first) {
      session_.note_loss("the counters could not be started on every thread");
      return {};
    }
    if (!rusage_.forms().empty()) parts.emplace_back(rusage_.start_thread(is_first), rusage_.forms().size());
    if (of_plugins) parts.emplace_back(std::move(of_plugins), plugins_.counter_forms().size());
    for (const JoinedCounters::Part& part : parts) meters.count += part.second;
    if (parts.size() == 1) meters.counters = std::move(parts.front().first);
    if (parts.size() > 1) meters.counters = std::make_unique<JoinedCounters>(std::move(parts));
    return meters;
  }

  void join(Duties duties) override {
    const std::scoped_lock lock{mutex_};
    if (os_) os_->join(duties.host);
    plugins_.join(duties);
  }

  void end() override {
    {
      const std::scoped_lock lock{mutex_};
      has_ended_ = true;
    }
    // Without the lock, since a plugin may wait for a thread of its own that is recorded.
    FirstFailure{}.attempt([this] { plugins_.end(); });
  }

  Metrics finish() override {
    Metrics metrics = figures(false);
    FirstFailure{}.attempt([this] { plugins_.finalize(); });
    return metrics;
  }

  Metrics news() override { return figures(true); }

  void add_versions(std::map<std::string, std::string>& versions) const override {
    if (events_ != nullptr && !events_->version().empty()) versions["papi"] = events_->version();
  }

 private:
  void choose_events(std::vector<std::string>& problems) {
    std::vector<std::string> wanted;
    for (const std::string& word : settings_.metrics) {
      if (metrics::RusageSource::owns(word) || metrics::PluginSource::owns(word)) continue;
      if (wanted.size() < room()) {
        wanted.push_back(word);
      } else {
        problems.push_back(word + kNoRoomForCounter);
      }
    }
    if (wanted.empty()) return;
    events_ = source_of_events(wanted);
    const CounterSource::Choice choice = events_->choose(wanted);
    event_names_ = choice.working;
    problems.insert(problems.begin(), choice.problems.begin(), choice.problems.end());
  }

  /// Of all counters but the events, which are plain counts.
  [[nodiscard]] std::vector<MetricForm> forms() const {
    std::vector<MetricForm> all = rusage_.forms();
    std::ranges::copy(plugins_.counter_forms(), std::back_inserter(all));
    if (os_) std::ranges::copy(os::ProcessWatch::counter_forms(), std::back_inserter(all));
    return all;
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all = event_names_;
    std::ranges::transform(forms(), std::back_inserter(all), &MetricForm::name);
    return all;
  }

  [[nodiscard]] std::size_t room() const { return kMaxValues - names().size(); }

  Metrics figures(bool only_news) {
    const std::scoped_lock lock{mutex_};
    Metrics metrics{.counter_forms = forms()};
    plugins_.add_gauges(metrics, only_news);
    if (os_) os_->add_to(metrics);
    return metrics;
  }

  Session& session_;
  const Settings& settings_;
  std::mutex mutex_;
  CounterSource* events_ = nullptr;  ///< Lasts as long as the process.
  std::vector<std::string> event_names_;
  metrics::RusageSource rusage_;
  metrics::PluginSource plugins_;
  std::optional<os::ProcessWatch> os_;
  bool has_thread_ = false;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Metering> make_metering(Session& session, const Settings& settings) {
  return std::make_unique<AllMetering>(session, settings);
}

}  // namespace tracefold
