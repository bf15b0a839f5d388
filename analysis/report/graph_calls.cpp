#include "analysis/report/graph_calls.hpp"

#include <algorithm>

#include "compression/field_cursor.hpp"
#include "compression/limits.hpp"
#include "model/annotations.hpp"
#include "model/traffic.hpp"

namespace tracefold::reporting {
namespace {

/// Two events of one moment can get a stray nanosecond between them, if a drain parts them.
bool takes_time(const Edge& edge) {
  constexpr Nanoseconds kLongestStray = 10;
  return std::ranges::any_of(edge.timing.values, [](const Histogram& group) {
    return group.max > (group.sum < group.count / 2 ? kLongestStray : 1);
  });
}

/// Whether an edge with time can be reached from another.
bool has_time_twice(const FlowNode& node) {
  std::vector<bool> is_after_time(node.steps.size());
  std::vector<std::uint32_t> pending;
  const auto reach = [&](std::uint32_t step) {
    if (step == Edge::kReturn || is_after_time[step]) return;
    is_after_time[step] = true;
    pending.push_back(step);
  };
  for (const Step& step : node.steps) {
    for (const Edge& edge : step.edges) {
      if (takes_time(edge)) reach(edge.target);
    }
  }
  while (!pending.empty()) {
    const Step& step = node.steps[pending.back()];
    pending.pop_back();
    for (const Edge& edge : step.edges) {
      if (takes_time(edge)) return true;
      reach(edge.target);
    }
  }
  return false;
}

/// With tags, requests and the like made constant, since even passing over them can take long.
Step without_needless_fields(const Step& step) {
  if (is_annotation(step.kind)) return {.kind = step.kind, .fields = step.fields};
  Step plain{.kind = step.kind};
  for (std::size_t index = 0; index < step.fields.size(); ++index) {
    const FieldSchema& field = schema_of(step.kind).fields[index];
    const bool is_needed =
        field.role == FieldRole::Communicator || field.role == FieldRole::Peer || Traffic::depends_on(field);
    const Field::Form constant{.columns = Variants<Column>::of(0, {.table = {0}})};
    plain.fields.push_back({{is_needed ? step.fields[index].chosen() : constant}});
  }
  return plain;
}

struct TooMuchWork : std::exception {};

}  // namespace

void CallLengths::add(const FlowNode& node) {
  is_split = is_split || has_time_twice(node);
  for (const Step& step : node.steps) {
    for (const Edge& edge : step.edges) {
      if (!takes_time(edge)) continue;
      for (const Histogram& group : edge.timing.values) {
        if (group.count == 0) continue;
        calls += group.count;
        shortest = std::min(shortest, group.min);
        longest = std::max(longest, group.max);
      }
    }
  }
}

bool OperationCounter::count(const Step& step, std::uint32_t location, std::uint64_t visits,
                             const Tally& tally) {
  const auto [plain, is_new] = plain_steps_.try_emplace(&step);
  if (is_new) plain->second = without_needless_fields(step);
  // Beyond that limit, a cursor throws when it has tried so many.
  const std::uint64_t most = visits > limits::kEventsOneByOne ? limits::kEventsTriedOneByOne / 2 : UINT64_MAX;
  std::uint64_t work = 0;
  try {
    RequestSteps requests;
    FieldCursor{plain->second, definitions_, location}.skip(visits, requests, FieldCursor::Detail::Traffic,
                                                            [&](const Event& operation, std::uint64_t times) {
                                                              if (++work > std::min(most, work_left_))
                                                                throw TooMuchWork{};
                                                              tally(operation, times);
                                                            });
  } catch (const TooMuchWork&) {
    work_left_ = 0;
    return false;
  }
  work_left_ -= work;
  return true;
}

}  // namespace tracefold::reporting
