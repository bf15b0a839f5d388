#include "adapters/metrics/plugin_tap.hpp"

#include <bit>
#include <cmath>
#include <cstdlib>

#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::metrics {

PluginTap::PluginTap(Session& session, const PluginLibrary& library, std::span<const PluginMetric> metrics)
    : session_{session}, library_{library} {
  for (const PluginMetric& metric : metrics) channels_.push_back({.metric = &metric});
}

void PluginTap::open(std::size_t most_samples) {
  const std::unique_lock held = lock();
  if (!held || std::exchange(is_open_, true)) return;
  for (Channel& channel : channels_) {
    const MetricForm& form = channel.metric->form;
    // The interface lacks the const. The name stays where it is, for a plugin that keeps it.
    channel.id = library_.info().add_counter(const_cast<char*>(form.name.c_str()));
    if (channel.id < 0) {
      session_.note_loss("the plugin " + library_.name() + " could not add '" + form.name +
                         "' on every thread, so values of it are missing");
    } else if (!channel.metric->is_counter) {
      channel.log.emplace(form, most_samples);
    }
  }
}

void PluginTap::withdraw() {
  const std::unique_lock held = lock();
  if (!held) return;
  is_open_ = false;
  for (Channel& channel : channels_) channel.log.reset();
}

void PluginTap::read(std::span<std::int64_t> counters) noexcept {
  const std::scoped_lock held{mutex_};
  const SCOREP_Metric_Plugin_Info& info = library_.info();
  const Nanoseconds now = monotonic_now();
  const bool is_due =
      info.sync == SCOREP_METRIC_STRICTLY_SYNC || !polled_at_ || now - *polled_at_ >= info.delta_t;
  if (is_open_ && is_due && info.sync != SCOREP_METRIC_ASYNC) {
    const OwnWork own_work;
    polled_at_ = now;
    try {
      for (Channel& channel : channels_) poll(channel, now);
    } catch (...) {
      is_open_ = false;
      session_.note_loss("reading a metric plugin failed, so its later values are missing");
    }
  }
  auto out = counters.begin();
  for (const Channel& channel : channels_) {
    if (channel.metric->is_counter) *out++ = channel.total;
  }
}

void PluginTap::poll(Channel& channel, Nanoseconds now) {
  if (channel.id < 0) return;
  if (library_.is_asynchronous()) return take_list(channel);
  std::uint64_t bits = 0;
  if (library_.info().sync == SCOREP_METRIC_STRICTLY_SYNC) {
    bits = library_.info().get_current_value(channel.id);
  } else if (!library_.info().get_optional_value(channel.id, &bits)) {
    return;
  }
  if (channel.log) return channel.log->add({now, bits});
  count(channel, bits);
}

void PluginTap::count(Channel& channel, std::uint64_t bits) {
  const MetricForm& form = channel.metric->form;
  const auto doubt = [&](const char* what) {
    if (!std::exchange(has_warned_, true)) session_.warn("the counter " + form.name + what);
  };
  if (!std::isfinite(form.value_of(bits)))
    return doubt(" had values that are no numbers, which are left out");
  const std::uint64_t before = std::exchange(channel.previous, bits).value_or(bits);
  const bool is_real = form.type == MetricForm::Type::Real;
  const auto rise = static_cast<std::int64_t>(bits - before);
  const double real_rise = is_real ? form.value_of(bits) - form.value_of(before) : 0;
  if (is_real ? real_rise < 0 : rise < 0)
    return doubt(" is declared as a running total, but has fallen; only its rises are counted");
  if (!is_real) {
    channel.total = wrapping_add(channel.total, rise);
    return;
  }
  // The totals of all ranks have to fit together.
  static const double most = 0x1p62 / launcher_size();
  channel.real_total += real_rise;
  const double parts = channel.real_total * kPartsOfRealCounter;
  if (parts > most) doubt(" has grown beyond what can be added up, so its totals are too low");
  channel.total = std::llround(std::min(parts, most));
}

void PluginTap::take_list(Channel& channel) {
  SCOREP_MetricTimeValuePair* list = nullptr;
  const std::uint64_t size = library_.info().get_all_values(channel.id, &list);
  if (list == nullptr || size == 0) return;
  std::vector<Gauge::Sample> samples;
  samples.reserve(size);
  for (const auto& [time, bits] : std::span{list, size}) samples.push_back({time, bits});
  std::ranges::stable_sort(samples, {}, &Gauge::Sample::time);
  for (const Gauge::Sample& sample : samples) channel.log->add(sample);
  // A list is the caller's to free, but a plugin that hands out the same one again has kept it.
  SCOREP_MetricTimeValuePair* const before = std::exchange(channel.list, list);
  if (before != list && !library_.holds(before)) std::free(before);  // NOLINT(*-no-malloc)
}

void PluginTap::collect() {
  const std::unique_lock held = lock();
  if (!held || !library_.is_asynchronous() || !std::exchange(is_open_, false)) return;
  for (Channel& channel : channels_) {
    if (channel.id >= 0) take_list(channel);
  }
}

bool PluginTap::close() {
  const std::unique_lock held = lock();
  if (held) is_open_ = false;
  return held.owns_lock();
}

void PluginTap::add_gauges(Metrics& metrics, bool only_news) {
  const std::unique_lock held = lock();
  for (Channel& channel : channels_) {
    if (held && channel.log) metrics.add(only_news ? channel.log->news() : channel.log->whole());
  }
}

}  // namespace tracefold::metrics
