// Each of these says in sentences what it finds that blocks the job.
#pragma once

#include "analysis/hangs/hang_report.hpp"
#include "analysis/hangs/wait_graph.hpp"
#include "analysis/hangs/wording.hpp"

namespace tracefold::hang {

struct Inquiry {
  const Scene& scene;
  const WaitGraph& graph;
  HangReport& report;

  void add(std::string kind, RankList ranks, std::string text) {
    report.findings.push_back({std::move(kind), std::move(ranks), sentence(std::move(text))});
  }
};

void add_cycle(Inquiry& inquiry, const std::vector<WaitGraph::Step>& steps);

/// A receive whose sender stands still, after sending to it with another tag or communicator.
void add_envelope_mismatch(Inquiry& inquiry, const Stop& stop);
/// The ranks with that fate that a message waits for.
void add_awaited_ranks(Inquiry& inquiry, Fate fate, const std::string& kind);
/// Receives from any rank that no rank is left to serve.
void add_lone_wildcards(Inquiry& inquiry);

/// The ranks disagree on the call or its root.
void add_mismatch(Inquiry& inquiry, const Meeting& meeting);
void add_absence(Inquiry& inquiry, const Meeting& meeting);
/// Nobody is missing from a call that holds all members until the last has come, and yet some are past it.
void add_overtaking(Inquiry& inquiry, const Meeting& meeting);

}  // namespace tracefold::hang
