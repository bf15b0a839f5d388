#include "model/metrics.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tracefold {
namespace {

template <class Item, class Put>
void put_each(ByteWriter& out, const std::vector<Item>& items, Put put) {
  out.number(items.size());
  for (const Item& item : items) put(item);
}

/// Grows item by item, so that a false count takes no memory.
template <class Item, class Get>
void get_each(ByteReader& in, std::vector<Item>& items, Get get) {
  for (std::size_t left = in.count(); left > 0; --left) items.push_back(get());
}

void put_form(ByteWriter& out, const MetricForm& form) {
  for (const std::string* text : {&form.name, &form.unit, &form.description}) out.text(*text);
  out.number(static_cast<std::uint64_t>(form.source));
  out.number(static_cast<std::uint64_t>(form.type));
  out.number(static_cast<std::uint64_t>(form.mode));
  out.number(form.is_binary ? 1 : 0);
  out.signed_number(form.exponent);
}

MetricForm get_form(ByteReader& in) {
  return {in.text(),
          in.text(),
          in.text(),
          static_cast<MetricForm::Source>(in.index(3, "a metric's source")),
          static_cast<MetricForm::Type>(in.index(3, "a metric's type")),
          static_cast<MetricForm::Mode>(in.index(MetricForm::kModes, "a metric's mode")),
          in.number() != 0,
          in.signed_number()};
}

void put_gauge(ByteWriter& out, const Gauge& gauge) {
  put_form(out, gauge.form);
  out.number(gauge.count);
  for (const double value : {gauge.least, gauge.most, gauge.sum})
    out.fixed64(std::bit_cast<std::uint64_t>(value));
  put_each(out, gauge.series, [&out](const Gauge::Series& series) {
    out.number(series.rank);
    out.number(series.stride);
    Gauge::Sample before;
    put_each(out, series.samples, [&](const Gauge::Sample& sample) {
      out.number(sample.time - before.time);
      out.signed_number(static_cast<std::int64_t>(sample.bits - before.bits));
      before = sample;
    });
  });
}

Gauge get_gauge(ByteReader& in, std::size_t ranks) {
  const auto real = [&in] { return std::bit_cast<double>(in.fixed64()); };
  Gauge gauge{get_form(in), in.number(), real(), real(), real(), {}};
  get_each(in, gauge.series, [&] {
    Gauge::Series series{in.index(ranks, "a gauge's rank"), in.number(), {}};
    Gauge::Sample sample;
    get_each(in, series.samples, [&] {
      if (__builtin_add_overflow(sample.time, in.number(), &sample.time))
        throw Error{"a sample's time is out of range"};
      sample.bits += static_cast<std::uint64_t>(in.signed_number());
      return sample;
    });
    return series;
  });
  return gauge;
}

}  // namespace

std::string MetricForm::unit_text() const {
  if (exponent == 0) return unit;
  return (is_binary ? "2^" : "10^") + std::to_string(exponent) + (unit.empty() ? "" : " ") + unit;
}

double MetricForm::value_of(std::uint64_t bits) const {
  if (type == Type::Real) return std::bit_cast<double>(bits);
  return type == Type::Signed ? static_cast<double>(static_cast<std::int64_t>(bits))
                              : static_cast<double>(bits);
}

void Gauge::count_in(std::uint64_t bits) {
  const double value = form.value_of(bits);
  if (!std::isfinite(value)) return;
  least = count == 0 ? value : std::min(least, value);
  most = count == 0 ? value : std::max(most, value);
  ++count;
  sum += value;
}

void Gauge::add(const Gauge& other, std::uint32_t first_rank) {
  if (other.count > 0) {
    least = count == 0 ? other.least : std::min(least, other.least);
    most = count == 0 ? other.most : std::max(most, other.most);
  }
  count += other.count;
  sum += other.sum;
  for (const Series& each : other.series) series.emplace_back(each).rank += first_rank;
}

const MetricForm* Metrics::form_of(std::string_view counter) const {
  const auto found = std::ranges::find(counter_forms, counter, &MetricForm::name);
  return found == counter_forms.end() ? nullptr : &*found;
}

bool Metrics::is_real(std::string_view counter) const {
  const MetricForm* const form = form_of(counter);
  return form != nullptr && form->type == MetricForm::Type::Real;
}

void Metrics::add(const Gauge& gauge, std::uint32_t first_rank) {
  const auto known = std::ranges::find(gauges, gauge.form, &Gauge::form);
  (known == gauges.end() ? gauges.emplace_back(Gauge{.form = gauge.form}) : *known).add(gauge, first_rank);
}

void Metrics::append_ranks(std::size_t ranks, const Metrics& higher) {
  const auto first_rank = static_cast<std::uint32_t>(ranks);
  for (const MetricForm& form : higher.counter_forms) {
    if (form_of(form.name) == nullptr) counter_forms.push_back(form);
  }
  for (const Gauge& gauge : higher.gauges) add(gauge, first_rank);
  for (const NodeLoad& node : higher.nodes) nodes.emplace_back(node).rank += first_rank;
  if (higher.preemptions.empty()) return;
  preemptions.resize(ranks);
  preemptions.insert(preemptions.end(), higher.preemptions.begin(), higher.preemptions.end());
}

Metrics Metrics::without_series() const {
  Metrics result{counter_forms, {}, nodes, preemptions};
  for (const Gauge& gauge : gauges)
    result.gauges.push_back({gauge.form, gauge.count, gauge.least, gauge.most, gauge.sum, {}});
  return result;
}

Bytes pack(const Metrics& metrics) {
  if (metrics == Metrics{}) return {};
  ByteWriter out;
  put_each(out, metrics.counter_forms, [&out](const MetricForm& form) { put_form(out, form); });
  put_each(out, metrics.gauges, [&out](const Gauge& gauge) { put_gauge(out, gauge); });
  put_each(out, metrics.nodes, [&out](const NodeLoad& node) {
    out.number(node.rank);
    out.number(node.cores);
    for (const Nanoseconds time :
         {node.span, node.hard_interrupts ? *node.hard_interrupts + 1 : 0, node.soft_interrupts, node.stolen})
      out.number(time);
  });
  put_each(out, metrics.preemptions, [&out](const Preemption& lost) {
    out.number(lost.at_work);
    out.number(lost.in_mpi);
  });
  return out.take();
}

Metrics unpack_metrics(ByteSpan bytes, std::size_t ranks) {
  Metrics metrics;
  if (bytes.empty()) return metrics;
  ByteReader in{bytes};
  get_each(in, metrics.counter_forms, [&] { return get_form(in); });
  get_each(in, metrics.gauges, [&] { return get_gauge(in, ranks); });
  get_each(in, metrics.nodes, [&] {
    NodeLoad node{in.index(ranks, "a node's rank"), in.index(kNone, "a count of cores"), in.number(), {}};
    if (const Nanoseconds time = in.number(); time != 0) node.hard_interrupts = time - 1;
    node.soft_interrupts = in.number();
    node.stolen = in.number();
    return node;
  });
  get_each(in, metrics.preemptions, [&] { return Preemption{in.number(), in.number()}; });
  if (metrics.preemptions.size() > ranks || !in.at_end()) throw Error{"the metrics do not fit the run"};
  return metrics;
}

}  // namespace tracefold
