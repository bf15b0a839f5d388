// The folded form of one location's events, or of many merged.
//
// Each call path has a small flow graph: its steps are the calls and operations made directly in it, and
// an edge joins two steps that followed each other. Every event follows exactly one edge, so a loop is a
// cycle and costs nothing per pass. What differs from one pass to the next (which edge was taken, the
// fields of an operation) is a column of values on the step, folded into nested loops of its own.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "compression/histogram.hpp"
#include "compression/pattern.hpp"
#include "model/rank_list.hpp"
#include "model/traffic.hpp"

namespace tracefold {

/// The values of one field, or the edges taken from one step, on one location.
///
/// With a table, the pattern picks its entries: directly for edges, and as differences of the index for
/// peers. Other fields have their first value as the table, and differences in units of `scale`.
struct Column {
  std::vector<std::int64_t> table;
  std::int64_t scale = 1;
  Pattern pattern;
  bool operator==(const Column&) const = default;
};

/// Something that a set of locations has in common. In a sealed trace, the last of a list has an empty
/// set and stands for all other locations.
template <class Value>
struct Shared {
  RankList locations;
  Value value;
  bool operator==(const Shared&) const = default;
};

template <class Value>
const Value& value_at(const std::vector<Shared<Value>>& variants, std::uint32_t location) {
  for (const Shared<Value>& variant : variants) {
    if (variant.locations.contains(location)) return variant.value;
  }
  return variants.back().value;
}

/// How a table of peers is written. The numbers are stored in files.
enum class PeerForm : std::uint8_t { Offset, Absolute, Xor };
inline constexpr std::size_t kPeerForms = 3;

struct Field {
  struct Form {
    PeerForm form = PeerForm::Offset;
    std::vector<Shared<Column>> variants;
    bool operator==(const Form&) const = default;
  };
  /// A peer field is merged in several forms, and sealing keeps the one that most ranks share. Any other
  /// field has just one.
  std::vector<Form> forms;

  [[nodiscard]] const Form& chosen() const { return forms.front(); }
  bool operator==(const Field&) const = default;
};

struct Edge {
  /// Step 0 is the way into a node, so as a target it is free to mean the way out.
  static constexpr std::uint32_t kReturn = 0;

  std::uint32_t target = kReturn;
  /// The time from the end of the source step to the start of the target. Locations whose means differ
  /// enough to matter keep separate histograms.
  std::vector<Shared<Histogram>> timing;
  bool operator==(const Edge&) const = default;
};

struct Step {
  EventKind kind = EventKind::Enter;  ///< Enter for a call, and for step 0.
  std::uint32_t callee = 0;           ///< The node that a call enters.
  SiteId site = kUnknownSite;
  /// Tells apart siblings that were distinct while recording but have equal definitions.
  std::uint32_t twin = 0;
  std::vector<Edge> edges;
  std::vector<Shared<Column>> branch;  ///< Its tables hold indices into `edges`.
  std::vector<Field> fields;
  bool operator==(const Step&) const = default;
};

struct FlowNode {
  std::uint32_t parent = kNone;
  RegionId region = kNone;
  SiteId site = kUnknownSite;  ///< MPI calls have a node per call site; functions share one.
  std::uint32_t twin = 0;
  std::vector<Step> steps;
  // Summed over locations.
  Traffic traffic;
  std::vector<std::uint64_t> counters;  ///< Inclusive.
  bool operator==(const FlowNode&) const = default;
};

struct FoldedTrace {
  /// Node 0 stands above the program. A parent comes before its children.
  std::vector<FlowNode> nodes;
  Nanoseconds longest_duration = 0;
  bool operator==(const FoldedTrace&) const = default;
};

}  // namespace tracefold
