#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "format/json_output.hpp"
#include "model/support/text.hpp"
#include "replay/machine/quantity.hpp"
#include "replay/predict/prediction.hpp"

namespace tracefold::predict {
namespace {

using Totals = Prediction::Totals;

std::string seconds_text(double seconds) { return text_of(seconds * 1e9, Quantity::Time); }

void write_totals(std::ostream& out, const Prediction& prediction) {
  const auto& [recorded, predicted] = prediction.whole;
  const std::size_t ranks = prediction.ranks.size();
  out << fmt::format("{:<28}{:>14}{:>14}{:>12}\n",
                     fmt::format("prediction for {} rank{}", ranks, ranks == 1 ? "" : "s"), "recorded",
                     "predicted", "difference");
  for (const auto& [name, time] :
       {std::pair{"wall time, slowest rank", &Totals::wall}, std::pair{"MPI time, all ranks", &Totals::mpi},
        std::pair{"compute time, all ranks", &Totals::compute}}) {
    out << replay::totals_row(name, 28, recorded.*time, predicted.*time, recorded.wall);
  }
  out << fmt::format("\nWith a latency of {} and {}", seconds_text(prediction.latency),
                     std::isinf(prediction.bandwidth)
                         ? "unlimited bandwidth"
                         : "a bandwidth of " + text_of(prediction.bandwidth / 1e9, Quantity::Rate));
  if (const double scale = prediction.options.compute_scale; scale != 1)
    out << fmt::format(", and compute times multiplied by {:g}", scale);
  out << ".\n";
}

void write_tolerances(std::ostream& out, const Prediction& prediction) {
  if (prediction.tolerances.empty()) return;
  if (!prediction.tolerances.front().added_latency) {
    out << "\nThe run's time does not depend on the network's latency.\n";
    return;
  }
  out << "\nAdded latency that makes the run longer\n";
  for (const auto& [slowdown, latency] : prediction.tolerances)
    out << fmt::format("  by {:g}%{:>14}\n", 100 * slowdown, latency ? seconds_text(*latency) : "none");
}

void write_functions(std::ostream& out, const Prediction& prediction) {
  constexpr std::size_t kMostFunctions = 8;
  if (prediction.functions.empty()) return;
  out << fmt::format("\n{:<28}{:>14}{:>15}\n", "MPI time, all ranks", "predicted", "not simulated");
  for (const Prediction::Function& function :
       std::span{prediction.functions}.first(std::min(prediction.functions.size(), kMostFunctions))) {
    out << fmt::format("  {:<26}{:>12.6f} s", printable(function.name), function.seconds)
        << (function.kept > 0 ? fmt::format("{:>14.0f}%\n", 100 * function.kept / function.seconds) : "\n");
  }
}

Json json_of(const Prediction::Sides& sides, Json json) {
  const auto add = [](Json& object, const Totals& totals) {
    object["seconds"] = totals.wall;
    object["mpi_seconds"] = totals.mpi;
    object["compute_seconds"] = totals.compute;
  };
  add(json, sides.predicted);
  add(json["recorded"], sides.recorded);
  return json;
}

}  // namespace

void write_text(std::ostream& out, const Prediction& prediction) {
  for (const auto write : {write_totals, write_tolerances, write_functions}) write(out, prediction);
}

void write_json(std::ostream& out, const Prediction& prediction) {
  Json json = json_of(prediction.whole, {{"ranks", prediction.ranks.size()}});
  json["complete"] = prediction.is_complete;
  json["warnings"] = prediction.warnings;
  json["latency_seconds"] = prediction.latency;
  json["bandwidth_bytes_per_second"] = std::isinf(prediction.bandwidth) ? Json{} : Json(prediction.bandwidth);
  json["compute_scale"] = prediction.options.compute_scale;
  json["seed"] = prediction.options.seed;
  json["latency_tolerance"] = json["functions"] = json["by_rank"] = Json::array();
  for (const auto& [slowdown, latency] : prediction.tolerances)
    json["latency_tolerance"].push_back(
        {{"slowdown", slowdown}, {"added_latency_seconds", latency ? Json(*latency) : Json{}}});
  for (const Prediction::Function& function : prediction.functions)
    json["functions"].push_back(
        {{"name", function.name}, {"seconds", function.seconds}, {"kept_seconds", function.kept}});
  for (std::size_t rank = 0; rank < prediction.ranks.size(); ++rank)
    json["by_rank"].push_back(json_of(prediction.ranks[rank], {{"rank", rank}}));
  write_object(out, json);
}

}  // namespace tracefold::predict
