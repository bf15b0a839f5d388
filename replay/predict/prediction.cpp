#include "replay/predict/prediction.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/support/text.hpp"
#include "replay/predict/latency_tolerance.hpp"
#include "replay/predict/simulation.hpp"

namespace tracefold::predict {
namespace {

constexpr double kSecond = 1e9;

void add_totals(const Scripts& scripts, const SimulatedRun& run, Prediction& prediction) {
  std::vector<replay::RankTimes> recorded;
  for (const Scripts::Thread& thread : scripts.threads()) {
    if (thread.rank == recorded.size()) recorded.push_back(thread.survey.times);
  }
  const std::vector<Prediction::Totals> as_recorded = replay::without_the_recorder(recorded);
  for (std::size_t index = 0; index < run.ranks.size(); ++index) {
    const SimulatedRun::Rank& rank = run.ranks[index];
    prediction.ranks.push_back(
        {as_recorded[index],
         {rank.end / kSecond, (rank.end - rank.compute) / kSecond, rank.compute / kSecond}});
    prediction.whole.recorded.add_rank(prediction.ranks.back().recorded);
    prediction.whole.predicted.add_rank(prediction.ranks.back().predicted);
  }
}

std::vector<Prediction::Function> functions_of(const Definitions& definitions, const SimulatedRun& run) {
  std::vector<Prediction::Function> functions;
  for (std::size_t region = 0; region < run.functions.size(); ++region) {
    const SimulatedRun::Function& function = run.functions[region];
    if (function.time > 0)
      functions.push_back(
          {definitions.regions[region].name, function.time / kSecond, function.kept / kSecond});
  }
  std::ranges::stable_sort(functions, std::greater{}, &Prediction::Function::seconds);
  return functions;
}

void warn_of_kept_time(Prediction& prediction) {
  constexpr double kWorthAWarning = 0.02;
  const double whole = prediction.whole.predicted.mpi + prediction.whole.predicted.compute;
  double kept = 0;
  std::vector<std::string> names;
  for (const Prediction::Function& function : prediction.functions) {
    kept += function.kept;
    if (function.kept > kWorthAWarning * whole / 4) names.push_back(function.name);
  }
  if (kept <= kWorthAWarning * whole) return;
  prediction.warnings.push_back(fmt::format(
      "{:.0f}% of the time is in MPI calls that are not simulated, and keep their recorded time{}{}",
      100 * kept / whole, names.empty() ? "" : ": ", joined(names, ", ")));
}

void add_warnings(const Scripts& scripts, const SimulatedRun& run, Prediction& prediction) {
  const RunFacts& facts = scripts.definitions().run;
  std::vector<std::string>& warnings = prediction.warnings;
  if (!facts.complete) {
    warnings.push_back(
        "the recording is not complete, so this is the time of the part that it has" +
        (run.stuck.empty() ? "" : ", up to where ranks wait for what is missing (" + run.stuck + ")"));
  }
  if (facts.lacks_messages)
    warnings.emplace_back("some of the program's communication is not recorded, and keeps its recorded time");
  if (!facts.complete || facts.lacks_messages)
    warnings.insert(warnings.end(), facts.warnings.begin(), facts.warnings.end());
  if (run.buffered >= 0) {
    warnings.push_back(fmt::format(
        "the program relies on its library to buffer sends of up to {} bytes, and would hang with this "
        "eager limit; they are simulated as buffered",
        run.buffered));
  }
  if (scripts.threads().size() > run.ranks.size()) {
    warnings.emplace_back(
        "several threads of a rank communicate; the time that they wait for each other outside MPI "
        "counts as computing, so the network may matter more than this shows");
  }
  if (run.has_accesses) {
    warnings.emplace_back(
        "one-sided accesses are priced as messages, and never wait for a lock or for their target");
  }
  warn_of_kept_time(prediction);
}

std::vector<Prediction::Tolerance> tolerances_of(Scripts& scripts, const Machine& machine,
                                                 const SimulatedRun& run) {
  constexpr std::array kSlowdowns{0.01, 0.02, 0.05};
  const auto time_with = [&](double added) {
    Machine slower = machine;
    slower.network.added_latency += added;
    return simulate(scripts, slower).end();
  };
  const double crossings = run.ranks.size() > 1 ? static_cast<double>(run.most_waits) : 0;
  std::vector<Prediction::Tolerance> tolerances;
  for (const std::optional<double> latency : latencies_that_cost(kSlowdowns, run.end(), crossings, time_with))
    tolerances.push_back(
        {kSlowdowns[tolerances.size()], latency ? std::optional{*latency / kSecond} : std::nullopt});
  return tolerances;
}

}  // namespace

Prediction predict_run(const tfold::Reader& file, const Machine& machine, const PredictOptions& options) {
  const RunFacts& facts = file.definitions().run;
  Scripts scripts{
      file, machine, {.compute_scale = options.compute_scale, .seed = options.seed}, options.memory};
  const SimulatedRun run = simulate(scripts, machine);
  if (!run.stuck.empty() && facts.complete) {
    throw Error{"its time cannot be predicted: " + run.stuck + " waits for something that " +
                (facts.lacks_messages ? "is not recorded (" + joined(facts.warnings, "; ") + ")"
                                      : "no recorded call provides in time")};
  }
  Prediction prediction{.functions = functions_of(file.definitions(), run),
                        .latency = machine.network.latency() / kSecond,
                        .bandwidth = machine.network.bandwidth() * kSecond,
                        .options = options,
                        .is_complete = facts.complete,
                        .warnings = machine.warnings};
  add_totals(scripts, run, prediction);
  add_warnings(scripts, run, prediction);
  if (options.finds_tolerance) prediction.tolerances = tolerances_of(scripts, machine, run);
  return prediction;
}

}  // namespace tracefold::predict
