#include "model/annotations.hpp"

#include <bit>
#include <cmath>

namespace tracefold {
namespace {

void put_place(ByteWriter& out, Annotations::Place place) {
  out.number(place.path);
  out.signed_number(place.label);
}

Annotations::Place get_place(ByteReader& in, std::size_t paths) {
  return {in.index(paths, "an annotation's call path"), in.signed_number()};
}

void put_value(ByteWriter& out, Annotations::Value value) {
  out.number(static_cast<std::uint64_t>(value.type));
  out.signed_number(value.bits);
}

/// A damaged trace may have any number for the type.
Annotations::Value value_in(const op::Parameter& parameter) {
  const bool is_known = static_cast<std::uint64_t>(parameter.type) < op::kValueTypes;
  return {is_known ? parameter.type : op::ValueType::Signed, parameter.value};
}

Annotations::Value get_value(ByteReader& in) {
  return {static_cast<op::ValueType>(in.index(op::kValueTypes, "a parameter's type")), in.signed_number()};
}

}  // namespace

double value_as_number(op::ValueType type, std::int64_t bits) {
  if (type == op::ValueType::Real) return std::bit_cast<double>(bits);
  return type == op::ValueType::Unsigned ? static_cast<double>(static_cast<std::uint64_t>(bits))
                                         : static_cast<double>(bits);
}

void ReadingTotals::add(const ReadingTotals& other) {
  count += other.count;
  sum += other.sum;
  least = std::fmin(least, other.least);
  most = std::fmax(most, other.most);
}

void ReadingTotals::put(ByteWriter& out) const {
  out.number(count);
  for (const double number : {sum, least, most}) out.fixed64(std::bit_cast<std::uint64_t>(number));
}

ReadingTotals ReadingTotals::get(ByteReader& in) {
  ReadingTotals totals{.count = in.number()};
  for (double* number : {&totals.sum, &totals.least, &totals.most})
    *number = std::bit_cast<double>(in.fixed64());
  return totals;
}

void ParameterTotals::add(const ParameterTotals& other) {
  count += other.count;
  time += other.time;
}

ParameterTotals& Annotations::totals_of(Place place, Value value) {
  std::map<Value, ParameterTotals>& values = parameters_[place];
  return values[values.size() < kMostValues || values.contains(value) ? value : kOtherValues];
}

void Annotations::count(PathId path, const Event& event, std::uint64_t times) {
  if (event.kind == EventKind::Parameter) {
    const auto parameter = event.as<op::Parameter>();
    totals_of({path, parameter.label}, value_in(parameter)).count += times;
    return;
  }
  const auto reading = event.as<op::Reading>();
  const double number = value_as_number(reading.type, reading.value);
  readings_[{path, reading.label}].add({times, number * static_cast<double>(times), number, number});
}

void Annotations::note(PathId path, const Event& event) {
  count(path, event, 1);
  if (event.kind != EventKind::Parameter) return;
  const auto parameter = event.as<op::Parameter>();
  for (std::size_t index = open_.size(); index-- > 0 && open_[index].place.path == path;) {
    if (open_[index].place.label == parameter.label) end_setting(index, event.time);
  }
  open_.push_back({{path, parameter.label}, value_in(parameter), event.time});
}

void Annotations::end_setting(std::size_t index, Nanoseconds time) {
  const Setting& setting = open_[index];
  totals_of(setting.place, setting.value).time += time - std::min(time, setting.since);
  open_.erase(open_.begin() + static_cast<std::ptrdiff_t>(index));
}

void Annotations::add(const Annotations& other, std::span<const PathId> paths) {
  for (const auto& [place, totals] : other.readings_) readings_[{paths[place.path], place.label}].add(totals);
  for (const auto& [place, values] : other.parameters_) {
    for (const auto& [value, totals] : values) {
      if (value != kOtherValues) totals_of({paths[place.path], place.label}, value).add(totals);
    }
    // Last, so that it takes no value's room.
    if (const auto rest = values.find(kOtherValues); rest != values.end())
      totals_of({paths[place.path], place.label}, kOtherValues).add(rest->second);
  }
}

void Annotations::put(ByteWriter& out) const {
  out.number(readings_.size());
  for (const auto& [place, totals] : readings_) {
    put_place(out, place);
    totals.put(out);
  }
  out.number(parameters_.size());
  for (const auto& [place, values] : parameters_) {
    put_place(out, place);
    out.number(values.size());
    for (const auto& [value, totals] : values) {
      put_value(out, value);
      out.number(totals.count);
      out.number(totals.time);
    }
  }
  out.number(open_.size());
  for (const Setting& setting : open_) {
    put_place(out, setting.place);
    put_value(out, setting.value);
    out.number(setting.since);
  }
}

Annotations Annotations::get(ByteReader& in, std::size_t paths) {
  Annotations all;
  for (std::size_t left = in.count(); left > 0; --left) {
    const Place place = get_place(in, paths);
    all.readings_[place] = ReadingTotals::get(in);
  }
  for (std::size_t left = in.count(); left > 0; --left) {
    std::map<Value, ParameterTotals>& values = all.parameters_[get_place(in, paths)];
    for (std::size_t values_left = in.count(); values_left > 0; --values_left) {
      const Value value = get_value(in);
      values[value] = {in.number(), in.number()};
    }
  }
  for (std::size_t left = in.count(); left > 0; --left)
    all.open_.push_back({get_place(in, paths), get_value(in), in.number()});
  return all;
}

}  // namespace tracefold
