#include "replay/predict/scripts.hpp"

#include "model/support/progress.hpp"
#include "replay/recorded_job.hpp"

namespace tracefold::predict {

Scripts::Scripts(const tfold::Reader& file, const Machine& machine, replay::Options options,
                 std::optional<std::size_t> memory)
    : file_{file}, machine_{machine}, options_{std::move(options)} {
  constexpr std::size_t kLeastMemory = std::size_t{256} << 20U;
  // A reader takes about this much, so it would save nothing.
  constexpr std::size_t kMemoryOfAThread = std::size_t{128} << 10U;
  check_repeatable(definitions(), "predict");
  for (const Location& location : definitions().locations) limits::check_one_by_one(location.events);
  for (std::uint32_t rank = 0; rank < definitions().processes.size(); ++rank) {
    for (const std::uint32_t location : communicating_threads(file, rank, "predict"))
      threads_.push_back({rank, location});
  }
  survey_threads();
  keep_steps(memory.value_or(std::max(kLeastMemory, kMemoryOfAThread * threads_.size())));
}

void Scripts::survey_threads() {
  Progress progress{"reading", threads_.size()};
  std::vector<replay::RoundTotals> all_totals;
  for (std::uint32_t next_rank = 0; Thread & thread : threads_) {
    thread.survey = replay::survey(file_, thread.location, options_);
    thread.survey.sites = {};
    if (thread.rank == next_rank)
      all_totals.insert(all_totals.end(), thread.survey.rhythms.begin(), thread.survey.rhythms.end());
    next_rank = thread.rank + 1;
    progress.advance(1);
  }
  rounds_.emplace(file_, all_totals, options_.seed, replay::JobRounds::Spins::Dropped);
}

/// Another thread may use what one has set up, and they are not read in the order of time.
std::unique_ptr<RankFacts> Scripts::facts_of(std::size_t first_thread) const {
  const std::uint32_t rank = threads_[first_thread].rank;
  auto facts = std::make_unique<RankFacts>(definitions(), rank);
  for (std::size_t thread = first_thread; thread < threads_.size() && threads_[thread].rank == rank; ++thread)
    facts->locations.push_back(threads_[thread].location);
  if (facts->locations.size() == 1) return facts;
  for (const std::uint32_t location : facts->locations) {
    CallReader reader{file_, location};
    for (RecordedCall call; reader.next(call);) {
      if (const auto creation = call.find<op::CommCreate>()) facts->neighbourhoods.note(*creation, call);
    }
  }
  return facts;
}

std::unique_ptr<StepReader> Scripts::reader_of(std::size_t thread, RankFacts& facts) const {
  const Thread& own = threads_[thread];
  return std::make_unique<StepReader>(file_, own.location, options_, own.survey, *rounds_, machine_, facts);
}

/// Whole ranks, until one does not fit.
void Scripts::keep_steps(std::size_t memory) {
  Progress progress{"preparing", threads_.size()};
  scripts_.resize(threads_.size());
  std::size_t room = memory / sizeof(Step);
  std::vector<Step> batch;
  std::deque<Step> all;
  while (kept_ < threads_.size()) {
    const std::unique_ptr<RankFacts> facts = facts_of(kept_);
    // A rank may have twice its share: one that needs more would fill the memory for little gain.
    std::size_t own_room =
        std::min(room, 2 * (memory / sizeof(Step)) * facts->locations.size() / threads_.size());
    for (std::size_t thread = kept_; thread < kept_ + facts->locations.size(); ++thread) {
      const std::unique_ptr<StepReader> reader = reader_of(thread, *facts);
      for (all.clear(); all.empty() || all.back().kind != Step::Kind::End;) {
        reader->read(batch);
        all.insert(all.end(), batch.begin(), batch.end());
        // They are there twice while they are copied.
        if (all.size() > std::min(own_room, memory / sizeof(Step) / 2)) return;
      }
      scripts_[thread].steps.assign(all.begin(), all.end());
      own_room -= all.size();
      room -= all.size();
      progress.advance(1);
    }
    kept_ += facts->locations.size();
  }
}

void Scripts::rewind() {
  for (Script& script : std::span{scripts_}.subspan(kept_)) script = {};
  facts_.clear();
  for (std::size_t thread = kept_; thread < threads_.size(); ++thread) {
    if (thread == kept_ || threads_[thread].rank != threads_[thread - 1].rank)
      facts_.push_back(facts_of(thread));
    scripts_[thread].reader = reader_of(thread, *facts_.back());
  }
}

std::span<const Step> Scripts::next(std::size_t thread) {
  Script& script = scripts_[thread];
  if (script.reader) script.reader->read(script.steps);
  return script.steps;
}

}  // namespace tracefold::predict
