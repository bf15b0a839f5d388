// Effort over time: what each rank spends outside MPI, step by step. docs/effort.md has the rules.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "analysis/effort/region_key.hpp"
#include "compression/histogram.hpp"
#include "model/stream.hpp"

namespace tracefold {

using Json = nlohmann::ordered_json;

namespace tfold {
class Reader;
}
namespace effort {
class CallKinds;
class StepFinder;
}  // namespace effort

/// Takes all events of one location.
class EffortMeter : public EventSink {
 public:
  /// For combine_effort(). Call once.
  virtual Bytes finish() = 0;
};

class EffortMeters {
 public:
  /// May read one location of `source`, which must outlive this.
  explicit EffortMeters(EventSource& source);
  EffortMeters(const EffortMeters&) = delete;
  EffortMeters& operator=(const EffortMeters&) = delete;
  ~EffortMeters();

  /// Null for all but the first thread of a rank. May read the location, so it must not be open. A meter
  /// does not depend on which others are made.
  std::unique_ptr<EffortMeter> meter_for(std::uint32_t location);

 private:
  const Definitions& definitions_;
  std::shared_ptr<const effort::CallKinds> kinds_;
  std::unique_ptr<effort::StepFinder> finder_;  ///< Null if the program marks its steps.
};

struct Effort {
  enum class StepSource : std::uint8_t { None, Marker, Loop };

  struct Rank {
    std::uint32_t rank = 0;
    std::uint64_t steps = 0;
    Nanoseconds time = 0;  ///< Outside MPI, in steps or not.
  };
  /// Both ends included, counted from 1.
  struct Range {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    [[nodiscard]] std::uint64_t size() const { return last - first + 1; }
  };
  struct Region {
    std::optional<effort::RegionKey> key;  ///< None for the sum of the small ones.
    Nanoseconds total = 0;
    std::vector<Nanoseconds> by_rank;  ///< In the order of `shown`, like the next.
    std::vector<bool> is_on_rank;
    std::vector<Nanoseconds> cells;  ///< By range, then rank. Empty without timestamps.
    // Only without timestamps.
    bool is_estimate = false;  ///< Whether `by_rank` deals out histograms that ranks share.
    Histogram heaviest_gap;
  };
  struct Phase {
    RegionId marker = effort::kNoPhase;
    std::vector<Nanoseconds> by_rank;  ///< In the order of `ranks`.
    bool is_estimate = false;
  };
  /// What a file without timestamps knows of who is slow when, in one kind of round.
  struct Turns {
    struct Outlier {
      std::uint64_t round = 0;  ///< From 1.
      std::uint32_t rank = 0;
      double factor = 0;  ///< Over the mean of each round's slowest time.
    };
    effort::Border from;
    effort::Border to;
    std::uint64_t rounds = 0;
    double excess = 0;  ///< See Rhythm, also for the next.
    std::vector<double> lasting;
    std::vector<Outlier> outliers;
  };

  bool has_timestamps = true;
  StepSource step_source = StepSource::None;
  effort::LoopName loop;
  std::vector<Rank> ranks;
  std::vector<std::uint32_t> shown;  ///< The places in `ranks` of those that the regions cover.
  bool is_in_step = true;            ///< Whether steps with equal numbers belong together on those.
  std::uint64_t steps = 0;           ///< The most that one of them has.
  std::vector<Range> ranges;         ///< From step 2 on, since nothing marks where the first begins.
  Nanoseconds span = 0;              ///< The longest wall time from the end of step 1 to that of the last.
  Region whole;                      ///< The sum of the regions.
  std::vector<Region> regions;       ///< By falling total, but for the sum of the small ones.
  std::vector<Phase> phases;         ///< By falling total. Empty if the program names none.
  std::vector<Turns> turns;
  std::vector<std::string> needs_exact_timing;
};

/// `by_location` has what each meter's finish() gave, and nothing for the other locations.
Effort combine_effort(const Definitions& definitions, const std::vector<Bytes>& by_location);

/// Takes time that depends on the size of the file, and not on the length of the run.
Effort effort_without_timestamps(tfold::Reader& file);

/// Lists at most `limit` regions and phases, and shows the largest few step by step.
void write_text(std::ostream& out, const Definitions& definitions, const Effort& effort, std::size_t limit);
Json json_of(const Definitions& definitions, const Effort& effort);

/// An imbalance that grows, or moves between ranks, over the steps.
struct Drift {
  std::string text;
  std::string source;  ///< "file:line" if that is known.
  double seconds = 0;  ///< What balancing every step would save, summed over ranks.
};
std::optional<Drift> drift_of(const Definitions& definitions, const Effort& effort);

}  // namespace tracefold
