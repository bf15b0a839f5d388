// The POP factors, which split a loss of efficiency by its cause.
#pragma once

#include <array>

#include "analysis/compare/measured_run.hpp"
#include "analysis/explain/analysis.hpp"

namespace tracefold::scaling {

/// What the factors of one run come from.
struct Usage {
  Efficiency efficiency;  ///< Over the whole net time, so that the factors account for the speedup.
  bool has_workers = false;
  // Outside MPI, summed over the ranks.
  std::optional<double> instructions;
  std::optional<double> cycles;
  bool knows_each_rank = true;  ///< If not, `efficiency` has the mean for all.
};

/// `analysis` is that of the run's trace, if it has one.
Usage usage_of(const comparing::MeasuredRun& run, const std::optional<Analysis>& analysis);

/// Each is the product of those below it in kFactorNames. What the files do not tell is left empty.
struct Factors {
  std::optional<double> global, parallel, load_balance, communication, serialisation, transfer, threads;
  std::optional<double> computation, instructions, ipc, frequency;
};

struct FactorName {
  std::optional<double> Factors::*factor;
  std::string_view key;
  std::string_view title;
  std::size_t depth;
};
inline constexpr std::array<FactorName, 11> kFactorNames{{
    {&Factors::global, "global", "global efficiency", 0},
    {&Factors::parallel, "parallel", "parallel efficiency", 1},
    {&Factors::load_balance, "load_balance", "load balance", 2},
    {&Factors::communication, "communication", "communication", 2},
    {&Factors::serialisation, "serialisation", "serialisation", 3},
    {&Factors::transfer, "transfer", "transfer", 3},
    {&Factors::threads, "threads", "threads", 2},
    {&Factors::computation, "computation_scaling", "computation scaling", 1},
    {&Factors::instructions, "instruction_scaling", "instruction scaling", 2},
    {&Factors::ipc, "ipc_scaling", "IPC scaling", 2},
    {&Factors::frequency, "frequency_scaling", "frequency scaling", 2},
}};

/// `work` is the size of the run's problem over the baseline's: 1 in strong scaling.
Factors factors_of(const Usage& run, const Usage& baseline, double work);

}  // namespace tracefold::scaling
