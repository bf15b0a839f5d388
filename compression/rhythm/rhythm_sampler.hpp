#pragma once

#include <span>

#include "compression/rhythm/turns.hpp"

namespace tracefold {

/// Deals out one rank's times for the rounds of a rhythm. Ranks agree without talking to each other.
///
/// In each round, some ranks take the slowest time of a bin and the others take less. So ranks that wait for
/// each other in every round need as long as they did, and each rank's times add up to its own total.
class RhythmSampler {
 public:
  struct Member {
    std::uint32_t location = 0;
    double total = 0;     ///< Of its rounds.
    double measured = 0;  ///< The same as the recorder saw it, with the cost of its hooks.
  };

  /// What is the same for all members, so that one process can make the samplers of many.
  class Ensemble {
   public:
    Ensemble(const Rhythm& rhythm, std::span<const Member> members, std::uint64_t seed);

   private:
    friend RhythmSampler;
    struct Part {
      Member member;
      double ordinary_total = 0;  ///< Without the outliers.
      double arc_start = 0;
      double arc = 1;
    };
    void choose_arcs();

    const Rhythm* rhythm_;
    std::uint64_t seed_;
    std::vector<Part> parts_;  ///< By location.
    std::vector<double> outlier_times_;
    double slowest_ = 0;  ///< Without the outliers.
  };

  RhythmSampler(const Ensemble& ensemble, std::uint32_t location);
  RhythmSampler(const Rhythm& rhythm, std::span<const Member> members, std::uint32_t location,
                std::uint64_t seed)
      : RhythmSampler{Ensemble{rhythm, members, seed}, location} {}

  struct Time {
    double whole = 0;
    double lag = 0;  ///< The part by which it is longer than the other ranks'; 0 for an outlier, which has to
                     ///< stay whole.
  };
  Time next();

  /// The sum of each round's slowest time.
  static double slowest_total(const Rhythm& rhythm, std::span<const Member> members);

 private:
  struct Bin {
    std::uint64_t end = 0;  ///< Of its slices.
    double slow = 0;
    double fast = 0;
    double lead = 0;   ///< Of the fast over the slow, as recorded.
    double speed = 0;  ///< If not 0, the bin is rare, and has a hand of its own.
    double hand = 0;
  };
  struct Draw {
    std::size_t bin = 0;
    bool is_slow = false;
  };

  void fit_total(double total);
  Draw draw();

  std::uint64_t slices_;
  std::uint64_t stride_;
  std::uint64_t slice_;
  Turns turns_;
  std::vector<Bin> bins_;
  double arc_start_ = 0;
  double arc_ = 1;
  std::uint64_t round_ = 0;
  std::vector<std::pair<std::uint64_t, double>> outliers_;  ///< The next one last.
};

}  // namespace tracefold
