#include "adapters/metrics/plugin_source.hpp"

#include <bit>

#include "adapters/mpi/libraries.hpp"
#include "model/support/text.hpp"
#include "model/traffic.hpp"
#include "runtime/hooks/helper_threads.hpp"
#include "runtime/messages.hpp"
#include "runtime/metering/metric_names.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::metrics {
namespace {

class PluginCounters final : public ThreadCounters {
 public:
  /// Without a tap, that plugin's counters stay at 0 on this thread.
  void add(PluginTap* tap, std::size_t counters) { parts_.emplace_back(tap, counters); }

  bool read(std::span<std::int64_t> values) noexcept override {
    for (const auto& [tap, counters] : parts_) {
      if (tap != nullptr) {
        tap->read(values.first(counters));
      } else {
        std::fill_n(values.begin(), counters, 0);
      }
      values = values.subspan(counters);
    }
    return true;
  }
  /// A plugin would take it for an event.
  void rehearse(std::span<std::int64_t> /*values*/) noexcept override {}
  [[nodiscard]] bool rise_gradually() const override { return false; }

 private:
  std::vector<std::pair<PluginTap*, std::size_t>> parts_;
};

/// A profile has these beside its counters.
bool is_fixed_metric_name(std::string_view name) {
  return name == "time" || name == "visits" || name == "min_time" || name == "max_time" ||
         std::ranges::count(Traffic::kNames, name) > 0;
}

/// Blanks at a token's end stay, since they may mean something to the plugin, such as a column's separator.
std::vector<std::string> tokens_in(const ScorepVariables& variables, const std::string& name) {
  const auto given = variables.values.find(name);
  const auto marks = variables.values.find("SCOREP_METRIC_PLUGINS_SEP");
  if (given == variables.values.end()) return {};
  const std::string separators =
      (marks == variables.values.end() || marks->second.empty() ? "," : marks->second) + "\r\n";
  std::vector<std::string> tokens;
  for (std::string_view rest = given->second; !rest.empty();) {
    std::string_view token = rest.substr(0, rest.find_first_of(separators));
    rest.remove_prefix(std::min(token.size() + 1, rest.size()));
    token.remove_prefix(std::min(token.find_first_not_of(" \t"), token.size()));
    if (!token.empty()) tokens.emplace_back(token);
  }
  return tokens;
}

bool is_mpi_loaded() {
  bool is_loaded = false;
  with_loaded_images([&](Images images) { is_loaded = mpi::has_mpi_library(images); });
  return is_loaded;
}

}  // namespace

bool PluginSource::owns(std::string_view word) { return lower_case(word).starts_with(kPluginPrefix); }

PluginSource::Plugin& PluginSource::load(const std::string& name) {
  for (Plugin& plugin : plugins_) {
    if (plugin.library.name() == name) return plugin;
  }
  return plugins_.emplace_back(Plugin{PluginLibrary{name}, {}, {}});
}

void PluginSource::add(std::string_view word, std::size_t room, std::span<const std::string> taken,
                       std::vector<std::string>& problems) {
  const StartsHelpers helpers;
  word.remove_prefix(kPluginPrefix.size());
  const std::size_t colons = word.find("::");
  const std::string name{word.substr(0, colons)};
  const std::string variable = "SCOREP_METRIC_" + upper_case(name);
  const std::vector<std::string> tokens = colons == std::string_view::npos
                                              ? tokens_in(settings_.scorep, variable)
                                              : std::vector{std::string{word.substr(colons + 2)}};
  try {
    if (tokens.empty()) throw Error{variable + " names no metric"};
    Plugin& plugin = load(name);
    for (const std::string& token : tokens) {
      // An earlier token may have brought it along, and some plugins name each metric only once.
      if (std::ranges::any_of(plugin.metrics,
                              [&](const PluginMetric& had) { return had.form.name == token; }))
        continue;
      try {
        for (MetricForm& form : plugin.library.metrics_for(token))
          add_metric(plugin, std::move(form), room, taken, problems);
      } catch (const Error& error) {
        problems.push_back(std::string{token}.append(" of the plugin ").append(name) + " (" + error.what() +
                           ")");
      }
    }
  } catch (const Error& error) {
    problems.push_back("those of the plugin " + name + " (" + error.what() + ")");
  } catch (...) {
    problems.push_back("those of the plugin " + name + " (it threw an exception)");
  }
}

void PluginSource::add_metric(Plugin& plugin, MetricForm form, std::size_t& room,
                              std::span<const std::string> taken, std::vector<std::string>& problems) {
  for (const PluginMetric& known : plugin.metrics) {
    if (known.form.name == form.name) return;
  }
  const bool is_counter =
      !plugin.library.is_asynchronous() && form.mode <= MetricForm::Mode::AccumulatedPoint;
  if (is_counter) {
    if (room == 0) return problems.push_back(form.name + kNoRoomForCounter);
    if (std::ranges::count(taken, form.name) > 0 || is_fixed_metric_name(form.name))
      return problems.push_back(form.name + " of the plugin " + plugin.library.name() +
                                " (the name is taken)");
    --room;
    form.mode = MetricForm::Mode::AccumulatedStart;
  }
  plugin.metrics.push_back({std::move(form), is_counter});
}

std::vector<MetricForm> PluginSource::counter_forms() const {
  std::vector<MetricForm> forms;
  for (const Plugin& plugin : plugins_) {
    for (const PluginMetric& metric : plugin.metrics) {
      if (metric.is_counter) forms.push_back(metric.form);
    }
  }
  return forms;
}

/// Until MPI has started, only the first rank is sure to be the first of its host.
bool PluginSource::is_responsible(const Plugin& plugin) const {
  const SCOREP_MetricPer scope = plugin.library.info().run_per;
  if (scope <= SCOREP_METRIC_PER_PROCESS) return true;
  if (!duties_) return is_first_launched();
  return scope == SCOREP_METRIC_PER_HOST ? duties_->host : duties_->job;
}

/// Rank 0 gets the samples of all.
std::size_t PluginSource::most_samples() const {
  constexpr std::size_t kOfJob = std::size_t{1} << 20U;
  constexpr std::size_t kLeast = 1024;
  if (!settings_.keeps_events()) return 0;
  return std::max(kLeast, std::bit_floor(kOfJob / static_cast<std::size_t>(std::max(launcher_size(), 1))));
}

/// Score-P tells of one beginning, with MPI or without. Plugins start a thread at it, and many abort at a
/// second. That comes only to a process that has loaded MPI late, and has become responsible by that.
void PluginSource::begin(Plugin& plugin, SCOREP_MetricSynchronizationMode mode) const {
  const bool is_own_duty = is_responsible(plugin);
  if (plugin.began_responsible && (*plugin.began_responsible || !is_own_duty)) return;
  plugin.began_responsible = is_own_duty;
  const auto synchronize = plugin.library.info().synchronize;
  if (synchronize != nullptr && !plugin.metrics.empty()) synchronize(is_own_duty, mode);
}

std::unique_ptr<ThreadCounters> PluginSource::start_thread(bool is_first) {
  if (plugins_.empty()) return nullptr;
  const StartsHelpers helpers;
  const bool is_the_beginning = is_first && !is_mpi_loaded();
  auto counters = std::make_unique<PluginCounters>();
  bool has_work = false;
  for (Plugin& plugin : plugins_) {
    PluginTap* tap = nullptr;
    if (is_first || plugin.library.info().run_per == SCOREP_METRIC_PER_THREAD) {
      tap = &plugin.taps.emplace_back(session_, plugin.library, plugin.metrics);
      if (is_responsible(plugin)) tap->open(most_samples());
    }
    if (is_the_beginning) begin(plugin, SCOREP_METRIC_SYNCHRONIZATION_MODE_BEGIN);
    if (plugin.library.info().sync == SCOREP_METRIC_ASYNC || plugin.metrics.empty()) continue;
    const auto count =
        static_cast<std::size_t>(std::ranges::count(plugin.metrics, true, &PluginMetric::is_counter));
    counters->add(tap, count);
    has_work = has_work || tap != nullptr || count > 0;
  }
  return has_work ? std::move(counters) : nullptr;
}

void PluginSource::join(Metering::Duties duties) {
  duties_ = duties;
  for (Plugin& plugin : plugins_) {
    if (plugin.taps.empty()) continue;
    const StartsHelpers helpers;
    if (is_responsible(plugin)) {
      plugin.taps.front().open(most_samples());
    } else {
      plugin.taps.front().withdraw();
    }
    begin(plugin, SCOREP_METRIC_SYNCHRONIZATION_MODE_BEGIN_MPP);
  }
}

void PluginSource::end() {
  for (Plugin& plugin : plugins_) {
    const auto synchronize = plugin.library.info().synchronize;
    if (synchronize != nullptr && plugin.began_responsible && !plugin.metrics.empty())
      synchronize(*plugin.began_responsible, SCOREP_METRIC_SYNCHRONIZATION_MODE_END);
    for (PluginTap& tap : plugin.taps) tap.collect();
  }
}

void PluginSource::finalize() {
  for (Plugin& plugin : plugins_) {
    if (std::ranges::all_of(plugin.taps, &PluginTap::close)) plugin.library.info().finalize();
  }
}

void PluginSource::add_gauges(Metrics& metrics, bool only_news) {
  for (Plugin& plugin : plugins_) {
    for (PluginTap& tap : plugin.taps) tap.add_gauges(metrics, only_news);
  }
}

}  // namespace tracefold::metrics
