#include "replay/predict/step_reader.hpp"

#include <algorithm>

namespace tracefold::predict {
namespace {

bool is_polling_function(const Region& region) {
  const std::string& name = region.name;
  return (name.starts_with("MPI_Test") && name != "MPI_Test_cancelled") || name == "MPI_Iprobe" ||
         name == "MPI_Improbe" || name == "MPI_Win_test" || name == "MPI_Request_get_status";
}

bool is_no_turn(const RecordedCall::Operation& operation) { return operation.kind != EventKind::Turn; }

}  // namespace

StepReader::StepReader(const tfold::Reader& file, std::uint32_t location, const replay::Options& options,
                       const replay::Survey& survey, const replay::JobRounds& rounds, const Machine& machine,
                       RankFacts& facts)
    : definitions_{file.definitions()},
      machine_{machine},
      compute_scale_{options.compute_scale},
      has_started_mpi_{definitions_.locations[location].mpi_span > 0},
      schedule_{file, location, options, survey, rounds},
      translator_{file, location, machine, facts} {
  std::ranges::transform(definitions_.regions, std::back_inserter(is_poll_), is_polling_function);
}

void StepReader::read(std::vector<Step>& steps) {
  constexpr std::size_t kAtOnce = 64;
  steps.clear();
  while (steps.size() < kAtOnce && !has_ended_) read_call(steps);
}

void StepReader::read_call(std::vector<Step>& steps) {
  const replay::Schedule::Entry& entry = schedule_.next();
  const RecordedCall& call = entry.gap.call;
  if (call.is_in_finalize) {
    // The call that a kill has cut short says nothing about the machine, however long it had hung.
    if (!definitions_.run.complete && kept_) kept_->time = 0;
    if (definitions_.run.complete) end_spin(false, steps);
    compute_ = has_started_mpi_ ? compute_ + entry.compute : 0;
    add(Step::Kind::End, 0, 0, steps);
    has_ended_ = true;
    return;
  }
  translator_.note_computing(entry.gap.own());
  const double hooks =
      static_cast<double>(call.repeats) * static_cast<double>(definitions_.run.hook_costs.event) / 1e3;
  const double recorded = std::max(0.0, static_cast<double>(call.duration) - hooks);
  if (is_poll_[call.region] && std::ranges::none_of(call.operations, is_no_turn))
    return add_failed_polls(entry, recorded, steps);

  end_spin(is_poll_[call.region] && std::ranges::count(spin_sites_, call.site) > 0, steps);
  follows_failed_poll_ = false;
  compute_ += entry.compute;
  round_ = entry.gap.ends_round ? 0 : round_ + entry.compute;
  if (call.operations.empty()) return add(Step::Kind::Kept, call.region, recorded, steps);
  release_kept(steps);
  const std::size_t first = steps.size();
  const bool is_simulated = translator_.translate(call, steps);
  if (steps.size() > first) steps[first].compute = take_compute();
  if (!is_simulated) add(Step::Kind::Kept, call.region, recorded, steps);
}

void StepReader::add_failed_polls(const replay::Schedule::Entry& entry, double recorded,
                                  std::vector<Step>& steps) {
  const RecordedCall& call = entry.gap.call;
  const auto polls = static_cast<double>(call.repeats);
  if (std::exchange(follows_failed_poll_, true) && entry.gap.measured < polls * RoundCutter::kSpinGap) {
    if (std::ranges::count(spin_sites_, call.site) == 0) spin_sites_.push_back(call.site);
    spin_ = {spin_.polls + polls, spin_.compute + entry.compute, spin_.recorded + recorded, call.region};
  } else {
    end_spin(false, steps);
    round_ += entry.compute;
    // In several parts, so that messages go on during the work.
    constexpr std::uint64_t kMostParts = 16;
    const std::uint64_t parts = std::min(call.repeats, kMostParts);
    for (std::uint64_t part = 0; part < parts; ++part) {
      compute_ += entry.compute / static_cast<double>(parts);
      add(Step::Kind::Poll, call.region, machine_.poll * polls / static_cast<double>(parts), steps);
    }
  }
  if (call.operations.empty()) return;
  release_kept(steps);
  translator_.translate(call, steps);
}

/// A spin that ends in the success of one of its polls is a wait, which the simulation works out anew. But
/// one with some work in it, or that is out of all proportion to the computing before it, may be what the
/// program is there to do.
void StepReader::end_spin(bool has_succeeded, std::vector<Step>& steps) {
  constexpr double kIdleGap = 100;
  constexpr double kLongestWait = 10;
  const Spin spin = std::exchange(spin_, {});
  spin_sites_.clear();
  if (spin.polls == 0) return;
  if (!has_succeeded) {
    compute_ += spin.compute;
    return add(Step::Kind::Poll, spin.region, spin.polls * machine_.poll, steps);
  }
  const double whole = spin.compute + compute_scale_ * spin.recorded;
  const bool is_idle = spin.compute <= compute_scale_ * kIdleGap * spin.polls;
  const double kept = is_idle ? whole - kLongestWait * round_ : whole;
  if (kept > 0) add(Step::Kind::Kept, spin.region, kept, steps);
}

void StepReader::release_kept(std::vector<Step>& steps) {
  if (kept_) steps.push_back(*std::exchange(kept_, std::nullopt));
}

void StepReader::add(Step::Kind kind, RegionId region, double time, std::vector<Step>& steps) {
  // A float loses what is much smaller than its sum.
  constexpr float kLongestToJoin = 1e5;
  if (kind == Step::Kind::Kept && kept_ && kept_->region == region &&
      kept_->time + kept_->compute < kLongestToJoin) {
    kept_->time += static_cast<float>(time);
    kept_->compute += take_compute();
    return;
  }
  release_kept(steps);
  const Step step{
      .kind = kind, .region = region, .time = static_cast<float>(time), .compute = take_compute()};
  if (kind == Step::Kind::Kept) {
    kept_ = step;
  } else {
    steps.push_back(step);
  }
}

}  // namespace tracefold::predict
