// The program's parameters, its own counters, and its switching of recording, in OTF2.
#pragma once

#include <optional>
#include <vector>

#include "format/otf2/library.hpp"
#include "model/operations.hpp"

namespace tracefold::otf2 {

/// Numbers the labels that annotations refer to. Every rank works the numbers out alone.
class AnnotationReferences {
 public:
  explicit AnnotationReferences(const Definitions& definitions);

  /// Their strings follow those of the command.
  [[nodiscard]] const std::vector<const Label*>& texts() const { return texts_; }
  /// By their references.
  [[nodiscard]] const std::vector<const Label*>& parameters() const { return parameters_; }
  /// Each has a metric member and a class, which follow those of the counters that are read at every event.
  [[nodiscard]] const std::vector<const Label*>& counters() const { return counters_; }
  [[nodiscard]] OTF2_MetricRef first_metric() const { return definitions_.counters.empty() ? 0 : 1; }

  /// For a Parameter, a Reading or a Switch. Writes nothing for one whose label does not fit it.
  OTF2_ErrorCode write(OTF2_EvtWriter* writer, const Event& event, std::uint32_t rank) const;

 private:
  /// The label's position among those of its kind.
  [[nodiscard]] std::optional<std::uint32_t> position_of(std::uint32_t rank, std::int64_t number,
                                                         Label::Kind kind) const;

  const Definitions& definitions_;
  std::vector<std::uint32_t> positions_;
  std::vector<const Label*> texts_;
  std::vector<const Label*> parameters_;
  std::vector<const Label*> counters_;
};

// The first of the numbers of a parameter's or a counter's label is the type of its values.
OTF2_ParameterType parameter_type_of(const Label& parameter);
OTF2_Type value_type_of(const Label& counter);
/// An imported counter has it as its second number, unless it is the usual one.
OTF2_MetricMode metric_mode_of(const Label& counter);
/// Nothing for a type that no metric may have.
std::optional<op::ValueType> value_type_from(OTF2_Type type);

}  // namespace tracefold::otf2
