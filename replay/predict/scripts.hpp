#pragma once

#include <deque>

#include "replay/predict/step_reader.hpp"

namespace tracefold::predict {

/// The steps of all threads that communicate, for any number of simulations. They are kept in memory as far
/// as they fit, and the rest is read from the file anew each time.
class Scripts {
 public:
  struct Thread {
    std::uint32_t rank = 0;
    std::uint32_t location = 0;
    replay::Survey survey;
  };

  /// Of the machine, only the costs of local work are used. Throws if the file cannot be simulated.
  Scripts(const tfold::Reader& file, const Machine& machine, replay::Options options,
          std::optional<std::size_t> memory = {});

  [[nodiscard]] const Definitions& definitions() const { return file_.definitions(); }
  /// By rank, and first the one that started MPI.
  [[nodiscard]] const std::vector<Thread>& threads() const { return threads_; }

  /// Goes back to the start of all.
  void rewind();
  /// A thread's next steps, which are valid until it is asked again. Do not ask beyond its End.
  std::span<const Step> next(std::size_t thread);

 private:
  struct Script {
    std::vector<Step> steps;
    std::unique_ptr<StepReader> reader;  ///< Null if the steps are all there.
  };

  void survey_threads();
  void keep_steps(std::size_t memory);
  std::unique_ptr<RankFacts> facts_of(std::size_t first_thread) const;
  std::unique_ptr<StepReader> reader_of(std::size_t thread, RankFacts& facts) const;

  const tfold::Reader& file_;
  const Machine& machine_;
  replay::Options options_;
  std::vector<Thread> threads_;
  std::optional<replay::JobRounds> rounds_;
  std::vector<std::unique_ptr<RankFacts>> facts_;
  std::vector<Script> scripts_;
  std::size_t kept_ = 0;  ///< The threads whose steps are in memory.
};

}  // namespace tracefold::predict
