#include <cmath>
#include <iostream>

#include "cli/command.hpp"
#include "cli/option_values.hpp"
#include "format/run_files.hpp"
#include "model/text.hpp"
#include "replay/machine/machine_file.hpp"
#include "replay/machine/quantity.hpp"
#include "replay/predict/prediction.hpp"
#include "runtime/messages.hpp"

namespace tracefold::cli {
namespace {

/// A new value such as 5us, a change such as +5us, or a factor such as 2x.
std::optional<double> changed_value(std::string_view text, double before, predict::Quantity kind) {
  constexpr double kLargestFactor = 1e9;
  text = trimmed(text);
  if (const std::optional<double> factor = number_before("x", lower_case(text)))
    return *factor <= kLargestFactor ? std::optional{*factor * before} : std::nullopt;
  const std::optional<double> value = predict::quantity_in(text, kind);
  return value && text.starts_with('+') ? before + *value : value;
}

void change_network(const Arguments& arguments, predict::Link& network) {
  constexpr double kLeastBandwidth = 1e-9;
  if (arguments.has("--latency")) {
    const auto latency =
        changed_value(arguments.text("--latency"), network.latency(), predict::Quantity::Time);
    if (!latency || *latency < 0)
      refuse_value(arguments, "--latency",
                   "a time such as 1.5us, an addition such as +10us, or a factor such as 2x");
    network.set_latency(*latency);
  }
  if (arguments.has("--bandwidth")) {
    const std::string& text = arguments.text("--bandwidth");
    const auto bandwidth = lower_case(trimmed(text)) == predict::kUnlimited
                               ? HUGE_VAL
                               : changed_value(text, network.bandwidth(), predict::Quantity::Rate);
    if (!bandwidth || !(*bandwidth >= kLeastBandwidth))
      refuse_value(arguments, "--bandwidth",
                   "a rate such as 12.5GB/s or 100Gbit/s, a factor such as 0.5x, or unlimited");
    network.set_bandwidth(*bandwidth);
  }
}

int predict_time(const Arguments& arguments) {
  const predict::PredictOptions options{.compute_scale = compute_scale_in(arguments).value_or(1),
                                        .seed = arguments.count("--seed").value_or(0),
                                        .finds_tolerance = !arguments.has("--no-latency-tolerance")};
  predict::Machine machine =
      predict::read_machine(arguments.required("--machine", "a file from 'tracefold calibrate'"));
  change_network(arguments, machine.network);
  const tfold::Reader file{find_run_file(arguments.text("RUN"), {FileKind::Folded}).path};
  // One process does it all, so any others that a launcher has started would only repeat it.
  if (launcher_size() > 1 && !is_first_launched()) return 0;
  const predict::Prediction prediction =
      naming_file(file.path(), [&] { return predict::predict_run(file, machine, options); });
  for (const std::string& warning : prediction.warnings) say("warning: " + warning);
  arguments.has("--json") ? write_json(std::cout, prediction) : write_text(std::cout, prediction);
  return 0;
}

}  // namespace

Command predict_command() {
  return {
      "predict",
      "Simulate a folded trace on a calibrated machine",
      "It needs no launcher, whatever the number of ranks.\n"
      "Times run from the end of MPI_Init to the start of MPI_Finalize.",
      {run_argument(),
       {"--machine", "FILE", "From 'tracefold calibrate', or written by hand"},
       json_flag(),
       {"--latency", "TIME", "What if an empty message took 1.5us, or +10us more, or 2x as long"},
       {"--bandwidth", "RATE", "What if large messages had 12.5GB/s, 100Gbit/s, 0.5x as much, or unlimited"},
       compute_scale_option(),
       {"--seed", "NUMBER", "For drawing times from histograms (default 0)"},
       {"--no-latency-tolerance", "",
        "Simulate once, and skip the search for the latencies that cost 1%, 2% and 5%"}},
      predict_time};
}

}  // namespace tracefold::cli
