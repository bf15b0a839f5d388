// The folded form of one location's events, or of many merged.
//
// Each call path has a small flow graph: its steps are the calls and operations made directly in it, and
// an edge joins two steps that followed each other. Every event follows exactly one edge, so a loop is a
// cycle and costs nothing per pass. What differs from one pass to the next (which edge was taken, the
// fields of an operation) is a column of values on the step, folded into nested loops of its own.
#pragma once

#include <cstdint>
#include <vector>

#include "compression/histogram.hpp"
#include "compression/pattern.hpp"
#include "compression/variants.hpp"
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
  /// If not 0, the pattern gives how much each difference exceeds the one that many visits before.
  std::uint32_t lag = 0;
  bool operator==(const Column&) const = default;
};

std::uint64_t hash_of(const Column& column);

/// How a table of peers is written. The numbers are stored in files.
enum class PeerForm : std::uint8_t { Offset, Absolute, Xor };
inline constexpr std::size_t kPeerForms = 3;

struct Field {
  struct Form {
    PeerForm form = PeerForm::Offset;
    Variants<Column> columns;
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
  Variants<Histogram> timing;
  bool operator==(const Edge&) const = default;
};

struct Step {
  EventKind kind = EventKind::Enter;  ///< Enter for a call, and for step 0.
  std::uint32_t callee = 0;           ///< The node that a call enters.
  SiteId site = kUnknownSite;
  /// Tells apart siblings that were distinct while recording but have equal definitions.
  std::uint32_t twin = 0;
  std::vector<Edge> edges;
  Variants<Column> branch;  ///< Its tables hold indices into `edges`.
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
  std::uint64_t visits = 0;
  Nanoseconds exclusive = 0;
  Traffic traffic;
  std::vector<std::uint64_t> counters;  ///< Inclusive.
  bool operator==(const FlowNode&) const = default;
};

/// What an imbalance is measured against: the longest times of any location.
struct RunLength {
  Nanoseconds whole = 0;
  Nanoseconds repeated = 0;  ///< On edges that are taken more than once, which leaves out the start-up.
  bool operator==(const RunLength&) const = default;
};

struct FoldedTrace {
  struct Member {
    std::uint32_t location = 0;
    std::uint64_t events = 0;
    bool operator==(const Member&) const = default;
  };

  std::vector<Member> members;  ///< Ascending.
  /// A location that outgrows its memory is folded in stretches, each a trace of its own. A stretch enters
  /// again the calls that were open at its start, and leaves those open at its end. These are no events,
  /// and are in no histogram.
  bool is_stretch = false;
  std::uint32_t reopened = 0;
  /// Node 0 stands above the program. A parent comes before its children.
  std::vector<FlowNode> nodes;
  RunLength length;  ///< Known while merging only.

  [[nodiscard]] const Member& member(std::uint32_t location) const;
  [[nodiscard]] std::uint64_t event_count() const;
  /// For each member, the variant that it has, or kNone.
  template <class Value>
  [[nodiscard]] std::vector<std::uint32_t> choices(const Variants<Value>& variants) const {
    std::vector<std::uint32_t> chosen;
    auto run = variants.runs.begin();
    for (const Member& each : members) {
      while (run != variants.runs.end() && run->end <= each.location) ++run;
      chosen.push_back(run != variants.runs.end() && run->first <= each.location ? run->variant : kNone);
    }
    return chosen;
  }
  bool operator==(const FoldedTrace&) const = default;
};

/// Calls `visit(node, step, edge)` for each edge, in the order of the nodes.
template <class Trace, class Visit>
void for_each_edge(Trace& trace, Visit visit) {
  for (auto& node : trace.nodes) {
    for (auto& step : node.steps) {
      for (auto& edge : step.edges) visit(node, step, edge);
    }
  }
}

}  // namespace tracefold
