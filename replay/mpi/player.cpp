#include "replay/mpi/player.hpp"

#include <thread>

#include "replay/mpi/handlers.hpp"

namespace tracefold::replay {
namespace {

// In nanoseconds.
constexpr std::int64_t kShortestPacedGap = 100;
constexpr std::int64_t kTimeToReadACall = 250;
constexpr std::int64_t kTimeToReadAnEvent = 60;

std::vector<RoundTotals> totals_of_all_ranks(const Survey& survey, const Stage& stage) {
  std::vector<RoundTotals> all(survey.rhythms.size() * stage.definitions.processes.size());
  if (all.empty()) return all;
  const auto bytes = static_cast<int>(survey.rhythms.size() * sizeof(RoundTotals));
  PMPI_Allgather(survey.rhythms.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, stage.private_world);
  return all;
}

double time_to_poll(MPI_Request never_done) {
  constexpr int kPolls = 16;
  std::int64_t quickest = INT64_MAX;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const std::int64_t start = Pacer::now();
    for (int poll = 0, is_done = 0; poll < kPolls; ++poll)
      PMPI_Test(&never_done, &is_done, MPI_STATUS_IGNORE);
    quickest = std::min(quickest, Pacer::now() - start);
  }
  return static_cast<double>(quickest + 1) / kPolls;
}

}  // namespace

Player::Player(const tfold::Reader& file, const Plan::Thread& thread, Stage& stage)
    : stage_{stage},
      started_mpi_{thread.survey.times.wall > 0},
      schedule_{file, thread.location, stage.options, thread.survey,
                totals_of_all_ranks(thread.survey, stage)},
      by_region_{handlers_by_region(file.definitions(), stage.options)},
      time_of_a_poll_{time_to_poll(stage.never_done)},
      times_{.recorded = thread.survey.times, .sites = thread.survey.sites} {}

void Player::play() {
  Pacer& pacer = stage_.pacer;
  pacer.start();
  entry_ = &schedule_.next();
  if (!started_mpi_) std::this_thread::sleep_for(std::chrono::duration<double, std::nano>{entry_->compute});
  for (; !entry_->gap.call.is_in_finalize; entry_ = &schedule_.next()) {
    const std::int64_t before = pacer.elapsed();
    const std::int64_t in_mpi_before = pacer.in_mpi();
    perform(*entry_);
    const std::int64_t in_mpi = pacer.in_mpi() - in_mpi_before;
    SiteTimes& site =
        times_.sites.rows[times_.sites.row_of(entry_->gap.call.region, entry_->gap.call.site)].replayed;
    site.in_mpi += static_cast<double>(in_mpi);
    site.compute += static_cast<double>(pacer.elapsed() - before - in_mpi);
  }
  pacer.expect_call(started_mpi_ ? entry_->compute : 0);
  pacer.begin_call();
  times_.behind = static_cast<Nanoseconds>(pacer.behind());
}

void Player::end() {
  stage_.pacer.look_at_clock();
  times_.replayed = {static_cast<Nanoseconds>(stage_.pacer.elapsed()),
                     static_cast<Nanoseconds>(stage_.pacer.in_mpi())};
  for (; !entry_->gap.is_end; entry_ = &schedule_.next()) {
    if (!make(entry_->gap.call)) stage_.pacer.wait_out(static_cast<std::int64_t>(entry_->gap.call.duration));
  }
}

void Player::perform(const Schedule::Entry& entry) {
  Pacer& pacer = stage_.pacer;
  const RecordedCall& call = entry.gap.call;
  const double each = call.repeats == 1 ? entry.compute : entry.compute / static_cast<double>(call.repeats);
  const std::uint64_t skimmed = polls_to_skim(entry.gap);
  const bool is_burst = skimmed > 0 || (call.repeats > 1 && each < kShortestPacedGap);
  const std::uint64_t waits = is_burst || !makes(call.region) ? 1 : call.repeats;
  pacer.expect_call(waits == 1 ? entry.compute : each, call.repeats == 1 ? entry.lag : 0);
  if (entry.gap.is_waiting) pacer.forgive();
  use_spare_time(call);
  bool is_made = true;
  if (is_burst && makes(call.region)) {
    pacer.make_burst([&] {
      is_made = make_at_once(call, call.repeats - skimmed);
      stage_.skims = true;
      is_made = make_at_once(call, skimmed) && is_made;
      stage_.skims = false;
    });
  } else {
    is_made = make(call);
    for (std::uint64_t repeat = 1; repeat < waits; ++repeat) {
      pacer.expect_call(each);
      make(call);
    }
  }
  if (!is_made) pacer.wait_out(static_cast<std::int64_t>(call.duration));
}

/// Where a poll takes longer, or the wait is shorter, the program would have polled less often.
std::uint64_t Player::polls_to_skim(const Gap& gap) {
  if (!gap.is_waiting) {
    time_for_polls_ = 0;
    return 0;
  }
  time_for_polls_ +=
      stage_.options.compute_scale * static_cast<double>(gap.call.compute_before + gap.call.duration);
  const auto real = static_cast<std::uint64_t>(
      std::min(static_cast<double>(gap.call.repeats), time_for_polls_ / time_of_a_poll_));
  time_for_polls_ -= static_cast<double>(real) * time_of_a_poll_;
  return gap.call.repeats - real;
}

bool Player::make_at_once(const RecordedCall& call, std::uint64_t times) {
  bool is_made = true;
  for (stage_.repeats_left = times; stage_.repeats_left > 0;) {
    --stage_.repeats_left;
    is_made = make(call);
  }
  return is_made;
}

void Player::use_spare_time(const RecordedCall& call) {
  Pacer& pacer = stage_.pacer;
  while (pacer.spare_time() > 2 * kTimeToReadACall &&
         schedule_.read_ahead(
             static_cast<std::uint64_t>((pacer.spare_time() - kTimeToReadACall) / kTimeToReadAnEvent)))
    pacer.look_at_clock();
  stage_.buffers.prepare(call, pacer.spare_time());
}

/// False if its time is to be waited out instead.
bool Player::make(const RecordedCall& call) {
  stage_.waits_call_out = !makes(call.region);
  if (makes(call.region)) stage_.run(by_region_[call.region], call);
  return !stage_.waits_call_out;
}

}  // namespace tracefold::replay
