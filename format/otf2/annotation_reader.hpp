// Turns an archive's parameters and user metrics into operations, and their definitions into labels.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "format/otf2/raw_definitions.hpp"
#include "model/operations.hpp"

namespace tracefold::otf2 {

struct ArchiveDefinitions;

/// Whether a class has just one member, whose values the program gave.
bool is_user_metric(const RawDefinitions& raw, OTF2_MetricRef metric);

/// Each process numbers its labels as it first uses them, so that ranks which do the same fold together.
/// All give nothing for a record that does not fit its definition.
class AnnotationReader {
 public:
  std::optional<op::Reading> reading(ArchiveDefinitions& archive, std::uint32_t rank, OTF2_MetricRef metric,
                                     OTF2_Type type, OTF2_MetricValue value);
  /// For a Text, `value` is a string's reference.
  std::optional<op::Parameter> parameter(ArchiveDefinitions& archive, std::uint32_t rank,
                                         OTF2_ParameterRef reference, op::ValueType type, std::int64_t value);

 private:
  template <class MakeLabel>
  std::int64_t number_for(ArchiveDefinitions& archive, std::uint32_t rank, Label::Kind kind,
                          std::uint32_t reference, MakeLabel make_label);

  std::map<std::tuple<std::uint32_t, Label::Kind, std::uint32_t>, std::int64_t> numbers_;
  std::map<Label, LabelId> ids_;
};

}  // namespace tracefold::otf2
