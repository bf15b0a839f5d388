#pragma once

#include "replay/predict/translator.hpp"
#include "replay/schedule.hpp"

namespace tracefold::predict {

/// Streams one thread's steps, with the compute times that a replay would have.
class StepReader {
 public:
  StepReader(const tfold::Reader& file, std::uint32_t location, const replay::Options& options,
             const replay::Survey& survey, const replay::JobRounds& rounds, const Machine& machine,
             RankFacts& facts);

  /// Replaces `steps` with the next few. The very last is an End.
  void read(std::vector<Step>& steps);

 private:
  /// Failed polls that follow each other with next to no computing.
  struct Spin {
    double polls = 0;
    double compute = 0;
    double recorded = 0;  ///< Inside the calls.
    RegionId region = 0;
  };

  void read_call(std::vector<Step>& steps);
  void add_failed_polls(const replay::Schedule::Entry& entry, double recorded, std::vector<Step>& steps);
  void end_spin(bool has_succeeded, std::vector<Step>& steps);
  void add(Step::Kind kind, RegionId region, double time, std::vector<Step>& steps);
  void release_kept(std::vector<Step>& steps);
  float take_compute() { return static_cast<float>(std::exchange(compute_, 0)); }

  const Definitions& definitions_;
  const Machine& machine_;
  double compute_scale_;
  bool has_started_mpi_;
  replay::Schedule schedule_;
  Translator translator_;
  std::vector<bool> is_poll_;  ///< By region.
  double compute_ = 0;         ///< Since the latest step.
  double round_ = 0;           ///< The computing since the latest call that may have waited.
  std::optional<Step> kept_;   ///< Held back, so that more of the same function can join it.
  bool follows_failed_poll_ = false;
  Spin spin_;
  std::vector<SiteId> spin_sites_;  ///< Where its polls have failed.
  bool has_ended_ = false;
};

}  // namespace tracefold::predict
