// Ranks that wait for each other in a circle.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/hangs/findings.hpp"
#include "analysis/text/units.hpp"
#include "model/operations.hpp"
#include "model/support/text.hpp"

namespace tracefold::hang {
namespace {

constexpr std::size_t kMostSteps = 4;

std::string step_text(const Inquiry& inquiry, const WaitGraph::Step& step) {
  const Wait& wait = *step.wait;
  std::string need = fmt::format("rank {}", step.target);
  if (wait.kind == note::Kind::Collective) {
    need += wait.collective == step.stop->call ? " to join it" : fmt::format(" to join {}", wait.collective);
  } else if (wait.peer == op::kAnyPeer) {
    need = fmt::format("any rank, such as {}, to send {}", need, tag_text(wait.tag));
  } else {
    need += (wait.kind == note::Kind::Send ? " to receive " : " to send ") + tag_text(wait.tag);
  }
  return fmt::format("{}, {}, waits for {}{}", who(inquiry.scene, *step.stop),
                     where(inquiry.scene, *step.stop), need,
                     step.stop->waits.size() > 1 ? ", among other things" : "");
}

std::string doubts_text(unsigned doubts) {
  std::vector<std::string> ways;
  if ((doubts & kPolls) != 0) ways.emplace_back("the polling stops by itself");
  if ((doubts & kUnseenThreads) != 0) ways.emplace_back("a thread that has not been seen yet calls MPI");
  if ((doubts & kSlowTransfer) != 0) ways.emplace_back("a message is still on its way");
  if ((doubts & kLooseCollective) != 0)
    ways.emplace_back("the collective can end without the ranks that are not in it");
  return ways.empty() ? "another rank that they wait for goes on" : joined(ways, ", or ");
}

}  // namespace

void add_cycle(Inquiry& inquiry, const std::vector<WaitGraph::Step>& steps) {
  HangReport::Cycle cycle{.is_deadlock = true};
  std::vector<int> members;
  std::vector<std::string> parts;
  unsigned doubts = 0;
  Nanoseconds length = UINT64_MAX;
  for (const WaitGraph::Step& step : steps) {
    const Stop& stop = *step.stop;
    cycle.steps.push_back({stop.rank, stop.thread, std::string{stop.call}});
    cycle.is_deadlock &= inquiry.graph.is_stuck(stop.rank);
    members.push_back(static_cast<int>(stop.rank));
    doubts |= inquiry.graph.doubts_about(stop.rank);
    length = std::min(length, stop.length);
    if (parts.size() + 1 < kMostSteps || &step == &steps.back()) {
      parts.push_back(sentence(step_text(inquiry, step)));
    } else if (parts.size() + 1 == kMostSteps) {
      const std::size_t left_out = steps.size() - kMostSteps;
      parts.push_back(sentence(left_out == 1 ? step_text(inquiry, step)
                                             : "so it goes on for " + count_text(left_out) + " more ranks"));
    }
  }
  const RankList ranks = list_of(std::move(members));
  std::string text = fmt::format("{}: {} for {}. {}", cycle.is_deadlock ? "deadlock" : "wait cycle",
                                 subject(ranks, "has waited for itself", "have waited for each other"),
                                 duration_text(to_seconds(length)), joined(parts, " "));
  text.pop_back();
  if (!cycle.is_deadlock) text += ". They wait for ever, unless " + doubts_text(doubts);
  inquiry.add(cycle.is_deadlock ? "deadlock" : "wait_cycle", ranks, text);
  inquiry.report.wait_cycles.push_back(std::move(cycle));
}

}  // namespace tracefold::hang
