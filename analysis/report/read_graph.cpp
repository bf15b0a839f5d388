#include <numeric>

#include "analysis/events/mpi_time.hpp"
#include "analysis/report/graph_calls.hpp"
#include "analysis/report/mpi_tally.hpp"
#include "analysis/report/reading.hpp"
#include "compression/flow_counts.hpp"
#include "format/tfold/reader.hpp"

namespace tracefold::reporting {
namespace {

/// Sizes that are truly random take room in the file, and are worth reading however many they are.
constexpr std::uint64_t kOperationsPerByte = 16;
/// Each thread goes through the whole graph that it shares.
constexpr std::uint64_t kMostStepsOfThreads = std::uint64_t{1} << 29U;

std::uint64_t part_of(std::uint64_t total, std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<std::uint64_t>(Sum{total} * std::min(part, whole) / whole);
}

std::uint64_t passes_of(const std::vector<std::uint64_t>& edges) {
  return std::reduce(edges.begin(), edges.end());
}

bool is_tallied(EventKind kind) { return Traffic::comes_from(kind) || is_annotation(kind); }

bool has_operations(const FlowNode& node) { return std::ranges::any_of(node.steps, is_tallied, &Step::kind); }

class GraphCollector {
 public:
  GraphCollector(const tfold::Reader& file, Purpose purpose)
      : file_{file},
        definitions_{file.definitions()},
        purpose_{purpose},
        report_{empty_report(definitions_, purpose)},
        tally_{definitions_},
        operations_{definitions_, kMostOptionalEvents + kOperationsPerByte * file.file_size()},
        counts_operations_{purpose != Purpose::Visits} {}

  Report read() {
    for (std::size_t part = 0; part < file_.part_count(); ++part) {
      const std::shared_ptr<const FoldedTrace> bare = file_.part(part);
      const auto timed = purpose_ == Purpose::Visits ? bare : file_.part_with_histograms(part);
      are_times_rounded_ = timed != bare && file_.timing().bound > 0;
      add_part(*timed);
    }
    for (const auto& [site, lengths] : lengths_) {
      site->has_extremes = !are_times_rounded_ && !lengths.is_split && lengths.calls <= site->calls;
      site->shortest = lengths.calls < site->calls ? 0 : lengths.shortest;
      site->longest =
          std::max(lengths.longest, static_cast<Nanoseconds>(site->time / std::max<Sum>(site->calls, 1)));
    }
    for (const auto& [location, own] : annotations_)
      report_.annotations.add(own, definitions_, rank_of(location));
    report_.mpi = tally_.finish();
    return std::move(report_);
  }

 private:
  void add_part(const FoldedTrace& trace) {
    find_paths(trace);
    const std::uint32_t first_rank = rank_of(trace.members.front().location);
    is_of_one_rank_ = first_rank == rank_of(trace.members.back().location);
    add_totals(trace, first_rank);
    if (!is_of_one_rank_) doubt_shared(trace);
    const bool needs_visits = !is_of_one_rank_ && (purpose_ == Purpose::Visits ||
                                                   profile_.certainty_by_rank(kVisits) != Certainty::Unknown);
    const bool has_any_operations = std::ranges::any_of(trace.nodes, has_operations);
    for (const std::vector<std::uint32_t>& alike : flow_classes(trace)) {
      if (!needs_visits && !(counts_operations_ && has_any_operations)) break;
      const FlowCounts counts = flow_counts(trace, trace.members[alike.front()].location);
      std::vector<std::uint32_t> operating;
      for (std::uint32_t id = 1; id < counts.size(); ++id) {
        if (has_operations(trace.nodes[id]) && passes_of(counts[id].front()) > 0) operating.push_back(id);
      }
      for (const std::uint32_t member : alike) {
        const std::uint32_t location = trace.members[member].location;
        if (needs_visits) add_visits_and_times(trace, counts, location);
        if (!counts_operations_) continue;
        for (const std::uint32_t id : operating) add_operations(trace.nodes[id], id, counts[id], location);
      }
    }
    operations_.forget_steps();
  }

  void doubt_shared(const FoldedTrace& trace) {
    for (const FlowNode& node : trace.nodes)
      steps_of_threads_ += Sum{node.steps.size()} * trace.members.size();
    if (steps_of_threads_ > kMostStepsOfThreads) {
      profile_.doubt(
          0, profile_.metric_count(), Certainty::Unknown,
          "There are no figures by rank, since there are too many threads times calls in the graph.");
    }
    profile_.doubt(kFirstCounter, profile_.metric_count(), Certainty::Unknown,
                   "The counters of single ranks are not known from histograms; a profile has them.");
  }

  void find_paths(const FoldedTrace& trace) {
    paths_.assign(trace.nodes.size(), CallTree::kTop);
    sites_.assign(trace.nodes.size(), nullptr);
    for (std::size_t id = 1; id < trace.nodes.size(); ++id) {
      const FlowNode& node = trace.nodes[id];
      if (!trace.is_stretch && node.visits == 0) continue;
      paths_[id] = profile_.child(paths_[node.parent], node.region);
      sites_[id] = tally_.site_of(node.region, node.site, trace.nodes[node.parent].region);
    }
  }

  void add_totals(const FoldedTrace& trace, std::uint32_t first_rank) {
    std::vector<Nanoseconds> inclusive(trace.nodes.size());
    for (std::size_t id = trace.nodes.size(); id-- > 1;) {
      if (paths_[id] == CallTree::kTop) continue;
      const FlowNode& node = trace.nodes[id];
      const auto add = [&](Metric metric, std::uint64_t value) {
        profile_.add_total(metric, paths_[id], value);
        if (is_of_one_rank_) profile_.add_to_rank(first_rank, metric, paths_[id], value);
      };
      inclusive[node.parent] += inclusive[id] += node.exclusive;
      add(kTime, inclusive[id]);
      add(kVisits, node.visits);
      for (std::size_t kind = 0; kind < Traffic::kKinds; ++kind)
        add(kFirstBytes + kind, node.traffic.bytes[kind]);
      for (std::size_t i = 0; i < node.counters.size(); ++i) add(kFirstCounter + i, node.counters[i]);
      if (CallSite* site = sites_[id]) {
        site->calls += node.visits;
        site->time += node.exclusive;
        site->traffic.add(node.traffic);
        lengths_[site].add(node);
      } else {
        add_library_io(trace, id);
      }
    }
  }

  /// If the node is the MPI library's own I/O, its time belongs to the call around it.
  void add_library_io(const FoldedTrace& trace, std::size_t id) {
    const PathId call = mpi_call_of(definitions_, profile_.tree(), paths_[id]);
    if (call == CallTree::kTop) return;
    std::size_t caller = id;
    while (paths_[caller] != call) caller = trace.nodes[caller].parent;
    if (CallSite* site = sites_[caller]) {
      site->time += trace.nodes[id].exclusive;
      lengths_[site].is_split = true;
    }
  }

  void add_visits_and_times(const FoldedTrace& trace, const FlowCounts& counts, std::uint32_t location) {
    const std::uint32_t rank = rank_of(location);
    const bool needs_times = profile_.certainty_by_rank(kTime) != Certainty::Unknown;
    std::vector<Nanoseconds> inclusive(needs_times ? trace.nodes.size() : 0);
    for (std::size_t id = trace.nodes.size(); id-- > 1;) {
      const std::uint64_t visits = passes_of(counts[id].front());
      if (visits == 0) continue;
      profile_.add_to_rank(rank, kVisits, paths_[id], visits);
      if (!needs_times) continue;
      inclusive[trace.nodes[id].parent] += inclusive[id] += time_in(trace.nodes[id], counts[id], location);
      profile_.add_to_rank(rank, kTime, paths_[id], inclusive[id]);
    }
  }

  /// Each pass of an edge counts with the mean of its histogram.
  Nanoseconds time_in(const FlowNode& node, const NodeFlow& flow, std::uint32_t location) {
    Nanoseconds own = 0;
    Nanoseconds binned = 0;
    bool is_exact = !are_times_rounded_;
    for (std::size_t step = 0; step < flow.size(); ++step) {
      for (std::size_t edge = 0; edge < flow[step].size(); ++edge) {
        const Variants<Histogram>& timing = node.steps[step].edges[edge].timing;
        for (const Histogram& group : timing.values) binned += group.sum;
        if (flow[step][edge] == 0) continue;
        const Histogram& deltas = timing.at(location);
        own += part_of(deltas.sum, flow[step][edge], deltas.count);
        is_exact = is_exact && (flow[step][edge] == deltas.count || deltas.min == deltas.max);
      }
    }
    if (!is_exact && profile_.certainty_by_rank(kTime) == Certainty::Exact) {
      profile_.doubt(kTime, kTime + 1, Certainty::Estimated,
                     "The times of single ranks are estimates, since ranks that are alike share a histogram; "
                     "a profile has the true ones.");
    }
    // Histograms that were rebuilt from rounded timestamps do not add up to the true total.
    if (binned == node.exclusive) return own;
    return binned > 0 ? part_of(node.exclusive, own, binned)
                      : part_of(node.exclusive, passes_of(flow.front()), node.visits);
  }

  void add_operations(const FlowNode& node, std::size_t id, const NodeFlow& flow, std::uint32_t location) {
    const std::uint32_t rank = rank_of(location);
    Traffic traffic;
    const OperationCounter::Tally tally = [&](const Event& operation, std::uint64_t times) {
      if (is_annotation(operation.kind)) return annotations_[location].count(paths_[id], operation, times);
      tally_.add_operation(sites_[id], rank, operation, times);
      Traffic once;
      once.add(operation);
      for (std::size_t kind = 0; kind < Traffic::kKinds; ++kind)
        traffic.bytes[kind] += once.bytes[kind] * times;
    };
    for (std::size_t step = 0; counts_operations_ && step < flow.size(); ++step) {
      const std::uint64_t visits = passes_of(flow[step]);
      if (visits == 0 || !is_tallied(node.steps[step].kind)) continue;
      if (!operations_.count(node.steps[step], location, visits, tally)) give_up_operations();
    }
    for (std::size_t kind = 0; !is_of_one_rank_ && kind < Traffic::kKinds; ++kind)
      profile_.add_to_rank(rank, kFirstBytes + kind, paths_[id], traffic.bytes[kind]);
  }

  void give_up_operations() {
    const std::string cause = annotations_.empty()
                                  ? ", since too many messages would have to be read one by one."
                                  : ", since too many values would have to be read one by one.";
    if (!std::exchange(annotations_, {}).empty())
      profile_.doubt(0, 0, Certainty::Unknown, "The program's counters and parameters are left out" + cause);
    counts_operations_ = false;
    tally_.forget_operations("There are no message sizes and no communication matrix" + cause);
    profile_.doubt(kFirstBytes, kFirstCounter, Certainty::Unknown, "There are no bytes by rank" + cause);
  }

  [[nodiscard]] std::uint32_t rank_of(std::uint32_t location) const {
    return definitions_.locations[location].rank;
  }

  const tfold::Reader& file_;
  const Definitions& definitions_;
  Purpose purpose_;
  Report report_;
  RunProfile& profile_ = report_.profile;
  MpiTally tally_;
  OperationCounter operations_;
  bool counts_operations_;
  bool are_times_rounded_ = false;
  Sum steps_of_threads_ = 0;
  std::map<CallSite*, CallLengths> lengths_;
  std::map<std::uint32_t, Annotations> annotations_;  ///< By location.
  // Of the current part; the lists are by node.
  bool is_of_one_rank_ = false;
  std::vector<PathId> paths_;
  std::vector<CallSite*> sites_;
};

}  // namespace

Report read_graph(const tfold::Reader& file, Purpose purpose) {
  return naming_file(file.path(), [&] { return GraphCollector{file, purpose}.read(); });
}

}  // namespace tracefold::reporting
