// Counters, parameters, and the switch for recording.
#include <bit>

#include "adapters/user/annotating.hpp"
#include "adapters/user/name_cache.hpp"
#include "runtime/hooks/labels.hpp"
#include "runtime/hooks/recording_switch.hpp"
#include "tracefold/tracefold.h"

namespace tracefold::user {
namespace {

using LabelCache = NameCache<std::int64_t>;

constinit std::array<LabelCache, op::kValueTypes> parameter_labels;
constinit LabelCache text_labels;
constinit LabelCache plain_counter_labels;

std::int64_t cached_label(LabelCache& cache, std::string_view name, auto find_label) {
  if (const std::int64_t* known = cache.find(name)) return *known;
  const std::int64_t label = find_label();
  if (label != kNoLabel && !cache.is_crowded()) cache.add(name, label);
  return label;
}

std::int64_t parameter_label(std::string_view name, op::ValueType type) noexcept {
  return cached_label(parameter_labels[static_cast<std::size_t>(type)], name, [&] {
    return label_number(Label::Kind::Parameter, name, {}, std::array{static_cast<std::int64_t>(type)});
  });
}

template <class Operation>
void append_annotation(const Operation& operation) {
  if (operation.label == kNoLabel || is_switched_off()) return;
  append_record(header_of(RecordType::Annotation, static_cast<Word>(Operation::kKind)), kNow,
                std::bit_cast<std::array<Word, sizeof operation / sizeof(Word)>>(operation));
}

}  // namespace

std::int64_t counter_label(std::string_view name, std::string_view unit, op::ValueType type) noexcept {
  return label_number(Label::Kind::Counter, name, unit, std::array{static_cast<std::int64_t>(type)});
}

void set_parameter(std::string_view name, op::ValueType type, std::int64_t bits) noexcept {
  append_annotation(op::Parameter{parameter_label(name, type), type, bits});
}

void set_text_parameter(std::string_view name, std::string_view text) noexcept {
  const std::int64_t label = parameter_label(name, op::ValueType::Text);
  if (is_switched_off()) return;
  const std::int64_t value =
      cached_label(text_labels, text, [text] { return label_number(Label::Kind::Text, text); });
  if (value != kNoLabel) append_annotation(op::Parameter{label, op::ValueType::Text, value});
}

void add_reading(std::int64_t label, op::ValueType type, std::int64_t bits) noexcept {
  append_annotation(op::Reading{label, type, bits});
}

void count(std::string_view name, double value) noexcept {
  const std::int64_t label = cached_label(plain_counter_labels, name,
                                          [name] { return counter_label(name, "", op::ValueType::Real); });
  add_reading(label, op::ValueType::Real, std::bit_cast<std::int64_t>(value));
}

}  // namespace tracefold::user

using namespace tracefold::user;
using tracefold::op::ValueType;

[[gnu::visibility("default")]] void tracefold_counter(const char* name, double value) {
  count(c_text(name), value);
}

[[gnu::visibility("default")]] void tracefold_parameter_int(const char* name, int64_t value) {
  set_parameter(c_text(name), ValueType::Signed, value);
}

[[gnu::visibility("default")]] void tracefold_parameter_uint(const char* name, uint64_t value) {
  set_parameter(c_text(name), ValueType::Unsigned, static_cast<std::int64_t>(value));
}

[[gnu::visibility("default")]] void tracefold_parameter_string(const char* name, const char* value) {
  set_text_parameter(c_text(name), c_text(value));
}

[[gnu::visibility("default")]] void tracefold_recording_off(void) { tracefold::switch_recording(false); }

[[gnu::visibility("default")]] void tracefold_recording_on(void) { tracefold::switch_recording(true); }

[[gnu::visibility("default")]] int tracefold_is_recording(void) {
  return tracefold::is_switched_off() ? 0 : 1;
}
