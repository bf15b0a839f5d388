#include "format/otf2/annotation_reader.hpp"

#include "format/otf2/annotation_records.hpp"
#include "format/otf2/definition_reader.hpp"

namespace tracefold::otf2 {
namespace {

const RawDefinitions::MetricMember* user_member_of(const RawDefinitions& raw, OTF2_MetricRef metric) {
  const auto found = raw.metric_classes.find(metric);
  if (found == raw.metric_classes.end() || found->second.members.size() != 1 ||
      found->second.occurrence == OTF2_METRIC_SYNCHRONOUS_STRICT)
    return nullptr;
  const auto member = raw.metric_members.find(found->second.members.front());
  const bool is_users = member != raw.metric_members.end() &&
                        member->second.source == OTF2_METRIC_TYPE_USER && member->second.exponent == 0 &&
                        value_type_from(member->second.value_type);
  return is_users ? &member->second : nullptr;
}

}  // namespace

bool is_user_metric(const RawDefinitions& raw, OTF2_MetricRef metric) {
  return user_member_of(raw, metric) != nullptr;
}

template <class MakeLabel>
std::int64_t AnnotationReader::number_for(ArchiveDefinitions& archive, std::uint32_t rank, Label::Kind kind,
                                          std::uint32_t reference, MakeLabel make_label) {
  if (const auto known = numbers_.find({rank, kind, reference}); known != numbers_.end())
    return known->second;
  std::vector<Label>& labels = archive.definitions.labels;
  const auto [entry, is_new] = ids_.try_emplace(make_label(), static_cast<LabelId>(labels.size()));
  if (is_new) {
    archive.copies.charge(entry->first.name.size() + entry->first.detail.size());
    labels.push_back(entry->first);
  }
  std::vector<LabelId>& own = archive.definitions.processes[rank].labels;
  own.push_back(entry->second);
  return numbers_[{rank, kind, reference}] = std::ssize(own) - 1;
}

std::optional<op::Reading> AnnotationReader::reading(ArchiveDefinitions& archive, std::uint32_t rank,
                                                     OTF2_MetricRef metric, OTF2_Type type,
                                                     OTF2_MetricValue value) {
  const RawDefinitions::MetricMember* const member = user_member_of(archive.raw, metric);
  const std::optional<op::ValueType> own_type = value_type_from(type);
  if (member == nullptr || member->value_type != type || !own_type) return std::nullopt;
  const std::int64_t label = number_for(archive, rank, Label::Kind::Counter, metric, [&] {
    Label counter{Label::Kind::Counter,
                  archive.raw.text(member->name),
                  archive.raw.text(member->unit),
                  {static_cast<std::int64_t>(*own_type)}};
    if (member->mode != metric_mode_of(counter)) counter.numbers.push_back(member->mode);
    return counter;
  });
  return op::Reading{label, *own_type, value.signed_int};
}

std::optional<op::Parameter> AnnotationReader::parameter(ArchiveDefinitions& archive, std::uint32_t rank,
                                                         OTF2_ParameterRef reference, op::ValueType type,
                                                         std::int64_t value) {
  const auto name = archive.raw.parameters.find(reference);
  if (name == archive.raw.parameters.end()) return std::nullopt;
  const std::int64_t label = number_for(archive, rank, Label::Kind::Parameter, reference, [&] {
    return Label{
        Label::Kind::Parameter, archive.raw.text(name->second), "", {static_cast<std::int64_t>(type)}};
  });
  if (type != op::ValueType::Text) return op::Parameter{label, type, value};
  return op::Parameter{label, type, number_for(archive, rank, Label::Kind::Text, u32(value), [&] {
                         return Label{Label::Kind::Text, archive.raw.text(u32(value))};
                       })};
}

}  // namespace tracefold::otf2
