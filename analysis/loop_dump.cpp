#include "analysis/loop_dump.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/loop_nest.hpp"
#include "analysis/units.hpp"
#include "compression/field_cursor.hpp"
#include "model/operations.hpp"
#include "model/text.hpp"

namespace tracefold {
namespace {

constexpr std::size_t kValuesShown = 4;
constexpr std::size_t kDeepestIndent = 100;
constexpr std::size_t kTimingColumn = 56;

class LoopPrinter {
 public:
  LoopPrinter(std::ostream& out, const FoldedTrace& trace, const Definitions& definitions,
              std::uint32_t location)
      : out_{out},
        trace_{trace},
        definitions_{definitions},
        location_{location},
        counts_{flow_counts(trace, location)},
        shown_(trace.nodes.size()) {}

  void print() {
    schedule(0, 1);
    while (!pending_.empty()) {
      const auto [node, line] = pending_.back();
      pending_.pop_back();
      print_line(node, line);
    }
  }

 private:
  void schedule(std::uint32_t node, std::uint32_t depth) {
    std::vector<NestLine> lines = loop_nest(trace_.nodes[node], counts_[node]);
    for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
      line->depth += depth;
      pending_.emplace_back(node, *line);
    }
  }

  void print_line(std::uint32_t node, const NestLine& line) {
    std::string text(2 * std::min<std::size_t>(line.depth, kDeepestIndent), ' ');
    if (line.step == 0) {
      out_ << text << loop_text(line) << '\n';
      return;
    }
    const Step& step = trace_.nodes[node].steps[line.step];
    text += is_operation(step.kind) ? operation_text(step, line.count) : call_text(step);
    if (line.count != line.entries) text += fmt::format(" [{} of {} times]", line.count, line.entries);
    if (is_operation(step.kind)) {
      out_ << text << '\n';
      return;
    }
    const bool has_body = trace_.nodes[step.callee].steps.size() > 1;
    if (has_body && shown_[step.callee]) text += " [body above]";
    out_ << fmt::format("{:<{}} {}\n", text, kTimingColumn, timing_text(node, line.step));
    if (!shown_[step.callee]) schedule(step.callee, line.depth + 1);
    shown_[step.callee] = true;
  }

  static std::string loop_text(const NestLine& line) {
    if (line.entries <= 1) return fmt::format("loop {}x", line.count);
    const double mean = static_cast<double>(line.count) / static_cast<double>(line.entries);
    return fmt::format("loop {:.{}f}x (mean of {} entries)", mean, line.count % line.entries == 0 ? 0 : 2,
                       line.entries);
  }

  [[nodiscard]] std::string call_text(const Step& step) const {
    const std::string& name = definitions_.regions[trace_.nodes[step.callee].region].name;
    Site site = definitions_.sites[step.site];
    site.file = site.file.substr(site.file.rfind('/') + 1);
    return printable(site.module.empty() ? name : name + " at " + site.to_string());
  }

  /// Requests are left out: their ids mean nothing without the events before them.
  [[nodiscard]] std::string operation_text(const Step& step, std::uint64_t visits) const {
    const EventSchema& schema = schema_of(step.kind);
    std::string text{schema.name};
    std::vector<FieldCursor> cursors = open_fields(step, definitions_, location_);
    for (std::size_t i = 0; i < cursors.size(); ++i) {
      if (is_request(schema.fields[i].role) || !schema.fields[i].words.empty()) continue;
      const std::uint64_t shown =
          cursors[i].is_constant() ? 1 : std::min<std::uint64_t>(visits, kValuesShown);
      text += fmt::format(" {}=", schema.fields[i].name);
      for (std::uint64_t n = 0; n < shown; ++n)
        text += fmt::format("{}{}", n == 0 ? "" : ",", cursors[i].next());
      if (!cursors[i].is_constant() && shown < visits) text += ",...";
    }
    return text;
  }

  /// The histograms of all paths that lead to a call, over the ranks that share them with this one.
  [[nodiscard]] std::string timing_text(std::uint32_t node, std::uint32_t target) const {
    std::vector<std::string> paths;
    const std::vector<Step>& steps = trace_.nodes[node].steps;
    for (std::size_t step = 0; step < steps.size(); ++step) {
      for (std::size_t edge = 0; edge < steps[step].edges.size(); ++edge) {
        if (steps[step].edges[edge].target != target || counts_[node][step][edge] == 0) continue;
        const Histogram& deltas = value_at(steps[step].edges[edge].timing, location_);
        paths.push_back(duration_text(deltas.mean() / 1e9));
        if (deltas.min != deltas.max)
          paths.back() += fmt::format(" ({} to {})", duration_text(to_seconds(deltas.min)),
                                      duration_text(to_seconds(deltas.max)));
      }
    }
    return "after " + joined(paths, " or ");
  }

  std::ostream& out_;
  const FoldedTrace& trace_;
  const Definitions& definitions_;
  std::uint32_t location_;
  FlowCounts counts_;
  std::vector<bool> shown_;
  std::vector<std::pair<std::uint32_t, NestLine>> pending_;
};

}  // namespace

void dump_loops(std::ostream& out, const FoldedTrace& trace, const Definitions& definitions,
                std::uint32_t location) {
  out << fmt::format("rank {}, thread {}\n", definitions.locations[location].rank,
                     definitions.locations[location].thread);
  LoopPrinter{out, trace, definitions, location}.print();
}

}  // namespace tracefold
