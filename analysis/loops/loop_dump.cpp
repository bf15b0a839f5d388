#include "analysis/loops/loop_dump.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/loops/gaps.hpp"
#include "analysis/loops/loop_nest.hpp"
#include "analysis/text/places.hpp"
#include "compression/field_cursor.hpp"
#include "compression/limits.hpp"
#include "model/annotation_table.hpp"
#include "model/operations.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

constexpr std::size_t kValuesShown = 4;
constexpr std::size_t kTimingColumn = 56;

class LoopLister {
 public:
  LoopLister(const FoldedTrace& trace, const Definitions& definitions, std::uint32_t location)
      : trace_{trace},
        definitions_{definitions},
        location_{location},
        counts_{flow_counts(trace, location)},
        shown_(trace.nodes.size()) {}

  void list(const std::function<bool(LoopLine)>& take) {
    schedule(0, 1);
    while (!pending_.empty()) {
      const auto [node, line] = pending_.back();
      pending_.pop_back();
      if (!take(line_of(node, line))) return;
    }
  }

 private:
  void schedule(std::uint32_t node, std::uint32_t depth) {
    std::vector<NestLine> lines = loop_nest(trace_.nodes[node], counts_[node], location_);
    for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
      line->depth += depth;
      pending_.emplace_back(node, *line);
    }
    for_each_timing(node, [&](std::uint32_t target, const Histogram& deltas) {
      if (target != Edge::kReturn && !is_operation(trace_.nodes[node].steps[target].kind))
        before_calls_.emplace(std::pair{node, target}, &deltas);
    });
  }

  /// Calls `visit(target, histogram)` for each edge that this location takes.
  template <class Visit>
  void for_each_timing(std::uint32_t node, Visit visit) const {
    const std::vector<Step>& steps = trace_.nodes[node].steps;
    for (std::size_t step = 0; step < steps.size(); ++step) {
      for (std::size_t edge = 0; edge < steps[step].edges.size(); ++edge) {
        const Histogram& deltas = steps[step].edges[edge].timing.at(location_);
        if (counts_[node][step][edge] > 0 && deltas.count > 0) visit(steps[step].edges[edge].target, deltas);
      }
    }
  }

  LoopLine line_of(std::uint32_t node, const NestLine& line) {
    if (line.step == 0) return {LoopLine::Kind::Loop, line.depth, loop_text(line)};
    const Step& step = trace_.nodes[node].steps[line.step];
    if (is_operation(step.kind))
      return {LoopLine::Kind::Operation, line.depth, operation_text(step, line.count) + frequency_text(line)};
    std::string text = printable(call_text(definitions_, trace_.nodes[step.callee].region, step.site)) +
                       frequency_text(line);
    const bool has_body = trace_.nodes[step.callee].steps.size() > 1;
    if (has_body && shown_[step.callee]) text += " [body above]";
    LoopLine call{LoopLine::Kind::Call, line.depth, std::move(text), timings_of(node, line.step)};
    if (!shown_[step.callee]) schedule(step.callee, line.depth + 1);
    shown_[step.callee] = true;
    return call;
  }

  static std::string loop_text(const NestLine& line) {
    if (line.entries <= 1) return fmt::format("loop {}x", line.count);
    const double mean = static_cast<double>(line.count) / static_cast<double>(line.entries);
    return fmt::format("loop {:.{}f}x (mean of {} entries)", mean, line.count % line.entries == 0 ? 0 : 2,
                       line.entries);
  }

  static std::string frequency_text(const NestLine& line) {
    if (line.count == line.entries) return "";
    return fmt::format(" [{} of {} times{}]", line.count, line.entries,
                       line.period > 1 ? fmt::format(", once every {} passes", line.period) : "");
  }

  [[nodiscard]] std::string field_text(EventKind kind, std::span<const std::int64_t> values,
                                       std::size_t index) const {
    const std::uint32_t rank = definitions_.locations[location_].rank;
    const FieldSchema& field = schema_of(kind).fields[index];
    if (is_annotation(kind) && field.name == "value")
      return printable(value_as_text(Event{.data = values.data()}.as<op::Parameter>().type, values[index],
                                     definitions_, rank));
    const Label* const label =
        field.role == FieldRole::Label ? definitions_.label(rank, values[index]) : nullptr;
    return label != nullptr ? printable(label->name) : std::to_string(values[index]);
  }

  /// Requests are left out: their ids mean nothing without the events before them.
  [[nodiscard]] std::string operation_text(const Step& step, std::uint64_t visits) const {
    const EventSchema& schema = schema_of(step.kind);
    std::string text{schema.name};
    FieldCursor cursor{step, definitions_, location_};
    RequestSteps requests;
    std::vector<std::vector<std::string>> firsts(schema.fields.size());
    for (std::uint64_t visit = 0; visit < std::min<std::uint64_t>(visits, kValuesShown); ++visit) {
      const std::span<const std::int64_t> values = cursor.next(requests);
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (visit == 0 || !cursor.is_constant(i)) firsts[i].push_back(field_text(step.kind, values, i));
      }
    }
    for (std::size_t i = 0; i < firsts.size(); ++i) {
      if (is_request(schema.fields[i].role) || !schema.fields[i].words.empty()) continue;
      if (!cursor.is_constant(i) && visits > kValuesShown) firsts[i].emplace_back("...");
      text += fmt::format(" {}={}", schema.fields[i].name, joined(firsts[i], ","));
    }
    return text;
  }

  /// The histograms of all paths that lead to a call, and of the time in it up to an operation or its end.
  /// Each is over the ranks that share it with this one.
  std::vector<LoopLine::Timing> timings_of(std::uint32_t node, std::uint32_t call) {
    std::vector<LoopLine::Timing> timings;
    const auto [first, end] = before_calls_.equal_range({node, call});
    for (auto entry = first; entry != end; ++entry) timings.push_back({false, entry->second});
    before_calls_.erase(first, end);
    const std::uint32_t callee = trace_.nodes[node].steps[call].callee;
    if (shown_[callee]) return timings;
    for_each_timing(callee, [&](std::uint32_t target, const Histogram& deltas) {
      if (deltas.max > 0 &&
          (target == Edge::kReturn || is_operation(trace_.nodes[callee].steps[target].kind)))
        timings.push_back({true, &deltas});
    });
    return timings;
  }

  const FoldedTrace& trace_;
  const Definitions& definitions_;
  std::uint32_t location_;
  FlowCounts counts_;
  std::vector<bool> shown_;
  std::vector<std::pair<std::uint32_t, NestLine>> pending_;
  /// By node and step, for the pending calls.
  std::multimap<std::pair<std::uint32_t, std::uint32_t>, const Histogram*> before_calls_;
};

void print_loop_line(std::ostream& out, const Definitions& definitions, const LoopLine& line) {
  std::string text =
      std::string(2 * std::min<std::size_t>(line.depth, limits::kLevelsShown), ' ') + line.text;
  if (line.kind != LoopLine::Kind::Call) {
    out << text << '\n';
    return;
  }
  if (line.timings.empty()) out << fmt::format("{:<{}} \n", text, kTimingColumn);
  for (const auto& [is_inside, deltas] : line.timings) {
    out << fmt::format("{:<{}} {} {}\n", std::exchange(text, ""), kTimingColumn,
                       is_inside ? "inside" : "before", histogram_text(definitions, *deltas));
  }
}

}  // namespace

void for_each_loop_line(const FoldedTrace& trace, const Definitions& definitions, std::uint32_t location,
                        const std::function<bool(LoopLine)>& take) {
  LoopLister{trace, definitions, location}.list(take);
}

void dump_loops(std::ostream& out, const tfold::Reader& file, std::uint32_t location) {
  const Definitions& definitions = file.definitions();
  const std::vector<std::uint32_t>& parts = file.parts_of(location);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    out << fmt::format("rank {}, thread {}{}\n", definitions.locations[location].rank,
                       definitions.locations[location].thread,
                       parts.size() > 1 ? fmt::format(", stretch {} of {}", index + 1, parts.size()) : "");
    for_each_loop_line(*file.part_with_histograms(parts[index]), definitions, location,
                       [&](const LoopLine& line) {
                         print_loop_line(out, definitions, line);
                         if (!out) throw system_failure("cannot write the output");
                         return true;
                       });
  }
}

}  // namespace tracefold
