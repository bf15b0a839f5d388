#include "model/annotation_table.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace tracefold {
namespace {

void put_table_key(ByteWriter& out, const AnnotationTable::Key& key) {
  out.number(key.path);
  out.text(key.name);
  out.text(key.detail);
}

AnnotationTable::Key get_table_key(ByteReader& in, std::size_t paths) {
  return {in.index(paths, "an annotation's call path"), in.text(), in.text()};
}

}  // namespace

std::string value_as_text(op::ValueType type, std::int64_t bits, const Definitions& definitions,
                          std::uint32_t rank) {
  if (type == op::ValueType::Unsigned) return std::to_string(static_cast<std::uint64_t>(bits));
  if (type == op::ValueType::Text) {
    const Label* const text = definitions.label(rank, bits);
    return text != nullptr ? text->name : std::string{kOtherValuesText};
  }
  if (type != op::ValueType::Real) return std::to_string(bits);
  std::array<char, 32> digits{};
  return {digits.data(),
          std::to_chars(digits.data(), digits.data() + digits.size(), value_as_number(type, bits)).ptr};
}

void AnnotationTable::add(const Annotations& thread, const Definitions& definitions, std::uint32_t rank,
                          std::span<const PathId> paths) {
  const auto path_of = [paths](Annotations::Place place) {
    return paths.empty() ? place.path : paths[place.path];
  };
  for (const auto& [place, totals] : thread.readings()) {
    if (const Label* label = definitions.label(rank, place.label))
      readings[{path_of(place), label->name, label->detail}].add(totals);
  }
  for (const auto& [place, values] : thread.parameters()) {
    const Label* const label = definitions.label(rank, place.label);
    if (label == nullptr) continue;
    for (const auto& [value, totals] : values)
      parameters[{path_of(place), label->name, value_as_text(value.type, value.bits, definitions, rank)}].add(
          totals);
  }
}

void AnnotationTable::add(const AnnotationTable& other, std::span<const PathId> paths) {
  for (const auto& [key, totals] : other.readings)
    readings[{paths[key.path], key.name, key.detail}].add(totals);
  for (const auto& [key, totals] : other.parameters)
    parameters[{paths[key.path], key.name, key.detail}].add(totals);
}

bool AnnotationTable::knows_times() const {
  return std::ranges::any_of(parameters, [](const auto& entry) { return entry.second.time > 0; });
}

Bytes AnnotationTable::pack() const {
  ByteWriter out;
  out.number(readings.size());
  for (const auto& [key, totals] : readings) {
    put_table_key(out, key);
    totals.put(out);
  }
  out.number(parameters.size());
  for (const auto& [key, totals] : parameters) {
    put_table_key(out, key);
    out.number(totals.count);
    out.number(totals.time);
  }
  return out.take();
}

AnnotationTable AnnotationTable::unpack(ByteSpan bytes, std::size_t paths) {
  AnnotationTable table;
  ByteReader in{bytes};
  for (std::size_t left = in.count(); left > 0; --left) {
    ReadingTotals& totals = table.readings[get_table_key(in, paths)];
    totals = ReadingTotals::get(in);
  }
  for (std::size_t left = in.count(); left > 0; --left) {
    ParameterTotals& totals = table.parameters[get_table_key(in, paths)];
    totals = {in.number(), in.number()};
  }
  return table;
}

}  // namespace tracefold
