#include "format/otf2/annotation_records.hpp"

namespace tracefold::otf2 {
namespace {

op::ValueType type_in_label(const Label& label) {
  return label.numbers.empty() ? op::ValueType::Signed : static_cast<op::ValueType>(label.numbers.front());
}

OTF2_Type metric_type_of(op::ValueType type) {
  if (type == op::ValueType::Real) return OTF2_TYPE_DOUBLE;
  return type == op::ValueType::Unsigned ? OTF2_TYPE_UINT64 : OTF2_TYPE_INT64;
}

}  // namespace

AnnotationReferences::AnnotationReferences(const Definitions& definitions) : definitions_{definitions} {
  for (const Label& label : definitions.labels) {
    std::vector<const Label*>* const list = label.kind == Label::Kind::Text        ? &texts_
                                            : label.kind == Label::Kind::Parameter ? &parameters_
                                            : label.kind == Label::Kind::Counter   ? &counters_
                                                                                   : nullptr;
    positions_.push_back(list == nullptr ? kNone : static_cast<std::uint32_t>(list->size()));
    if (list != nullptr) list->push_back(&label);
  }
}

std::optional<std::uint32_t> AnnotationReferences::position_of(std::uint32_t rank, std::int64_t number,
                                                               Label::Kind kind) const {
  const Label* const label = definitions_.label(rank, number);
  if (label == nullptr || label->kind != kind) return std::nullopt;
  return positions_[definitions_.label_id(rank, number)];
}

OTF2_ErrorCode AnnotationReferences::write(OTF2_EvtWriter* writer, const Event& event,
                                           std::uint32_t rank) const {
  if (event.kind == EventKind::Switch) {
    return OTF2_EvtWriter_MeasurementOnOff(
        writer, nullptr, event.time,
        event.as<op::Switch>().on != 0 ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
  }
  if (event.kind == EventKind::Reading) {
    const auto reading = event.as<op::Reading>();
    const auto counter = position_of(rank, reading.label, Label::Kind::Counter);
    if (!counter) return OTF2_SUCCESS;
    const OTF2_Type type = metric_type_of(reading.type);
    const OTF2_MetricValue value{.signed_int = reading.value};
    return OTF2_EvtWriter_Metric(writer, nullptr, event.time, first_metric() + *counter, 1, &type, &value);
  }
  const auto [label, type, value] = event.as<op::Parameter>();
  const auto parameter = position_of(rank, label, Label::Kind::Parameter);
  if (!parameter) return OTF2_SUCCESS;
  if (type == op::ValueType::Unsigned)
    return OTF2_EvtWriter_ParameterUnsignedInt(writer, nullptr, event.time, *parameter, u64(value));
  if (type != op::ValueType::Text)
    return OTF2_EvtWriter_ParameterInt(writer, nullptr, event.time, *parameter, value);
  const auto text = position_of(rank, value, Label::Kind::Text);
  if (!text) return OTF2_SUCCESS;
  const auto first_text = static_cast<OTF2_StringRef>(kFirstCommandString + definitions_.run.command.size());
  return OTF2_EvtWriter_ParameterString(writer, nullptr, event.time, *parameter, first_text + *text);
}

OTF2_ParameterType parameter_type_of(const Label& parameter) {
  const op::ValueType type = type_in_label(parameter);
  if (type == op::ValueType::Text) return OTF2_PARAMETER_TYPE_STRING;
  return type == op::ValueType::Unsigned ? OTF2_PARAMETER_TYPE_UINT64 : OTF2_PARAMETER_TYPE_INT64;
}

OTF2_Type value_type_of(const Label& counter) { return metric_type_of(type_in_label(counter)); }

OTF2_MetricMode metric_mode_of(const Label& counter) {
  return static_cast<OTF2_MetricMode>(counter.numbers.size() > 1 ? counter.numbers[1]
                                                                 : std::int64_t{OTF2_METRIC_ABSOLUTE_POINT});
}

std::optional<op::ValueType> value_type_from(OTF2_Type type) {
  for (const op::ValueType each : {op::ValueType::Signed, op::ValueType::Unsigned, op::ValueType::Real}) {
    if (metric_type_of(each) == type) return each;
  }
  return std::nullopt;
}

}  // namespace tracefold::otf2
