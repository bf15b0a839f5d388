// What `tracefold predict` finds. Times are seconds, from the end of MPI_Init to the start of MPI_Finalize.
#pragma once

#include <ostream>

#include "format/tfold/reader.hpp"
#include "replay/machine/machine.hpp"
#include "replay/verdict.hpp"

namespace tracefold::predict {

struct PredictOptions {
  double compute_scale = 1;
  std::uint64_t seed = 0;
  bool finds_tolerance = true;
  std::optional<std::size_t> memory;  ///< In bytes, for steps that need not be read again.
};

struct Prediction {
  using Totals = replay::Verdict::Totals;
  struct Sides {
    Totals recorded;
    Totals predicted;
  };
  struct Function {
    std::string name;
    double seconds = 0;
    double kept = 0;  ///< The part of that which is as recorded.
  };
  struct Tolerance {
    double slowdown = 0;
    std::optional<double> added_latency;  ///< Nothing if the run hardly depends on it.
  };

  Sides whole;
  std::vector<Sides> ranks;
  std::vector<Function> functions;  ///< The longest first.
  std::vector<Tolerance> tolerances;
  double latency = 0;
  double bandwidth = 0;  ///< In bytes a second.
  PredictOptions options;
  bool is_complete = true;
  std::vector<std::string> warnings;
};

Prediction predict_run(const tfold::Reader& file, const Machine& machine, const PredictOptions& options);

void write_text(std::ostream& out, const Prediction& prediction);
void write_json(std::ostream& out, const Prediction& prediction);

}  // namespace tracefold::predict
