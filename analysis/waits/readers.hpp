// Shares the reading of ranks out among the processes.
#pragma once

#include <unordered_map>

#include "analysis/effort/effort.hpp"
#include "analysis/waits/crew.hpp"
#include "analysis/waits/rank_reader.hpp"

namespace tracefold::waits {

class Readers {
 public:
  /// What reading has learnt about one location.
  struct Yield {
    ThreadProfile profile;
    Bytes effort;
  };

  Readers(Team& team, Cast& cast, EventSource& source);

  /// Only the root may ask for a rank that another process reads, while that one is in serve().
  void read(std::uint32_t rank, Script& script);
  /// Sends the root the scripts that it asks for, until it has them all.
  void serve();
  /// Collective. By location, on the root.
  std::vector<Yield> finish();

 private:
  Team& team_;
  Allotment allotment_;
  std::uint32_t first_;
  Progress progress_;
  std::vector<std::unique_ptr<EffortMeter>> meters_;
  std::vector<std::unique_ptr<RankReader>> ranks_;
  std::unordered_map<std::uint32_t, Bytes> arrived_;  ///< By rank.
};

}  // namespace tracefold::waits
