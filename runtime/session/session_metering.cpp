// How a session starts its counters and gauges, and keeps them in the journal.
#include <set>

#include "runtime/host.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {

void Session::start_counters() {
  counter_names_ = metering_->start();
  if (journal::Journal* const journal = journal_) note_counters(*journal);
}

void Session::note_counters(journal::Journal& journal) {
  if (!metering_) return;
  if (!counter_names_.empty()) journal.note(journal::counters_note(counter_names_));
  const std::scoped_lock lock{metrics_mutex_};
  journal.note(journal::metrics_note(metering_->news()));
}

void Session::note_metrics() noexcept {
  constexpr Nanoseconds kLeastInterval = 200'000'000;
  journal::Journal* const journal = journal_;
  if (!metering_ || journal == nullptr) return;
  const std::unique_lock lock{metrics_mutex_, std::try_to_lock};
  const Nanoseconds now = monotonic_now();
  // Ever more seldom, so that the journal of a long run stays small.
  if (!lock || now - metrics_noted_at_ < std::max(kLeastInterval, (now - clock_.start_time()) / 100)) return;
  metrics_noted_at_ = now;
  FirstFailure{}.attempt([&] { journal->note(journal::metrics_note(metering_->news())); });
}

/// Collective. Of the ranks that measure anything, the lowest on each host stands for it.
void Session::share_out_duties(Team& team) {
  if (all_agree(team, metering_ == nullptr)) return;
  const std::string own = metering_ ? "@" + host_name() : "";
  std::set<Bytes> hosts;
  std::vector<Bytes> answers;
  for (const Bytes& host : gather(team, as_bytes(own))) {
    const bool is_first_of_job = hosts.empty();
    const bool is_first = !host.empty() && hosts.insert(host).second;
    answers.push_back({static_cast<std::uint8_t>(is_first), static_cast<std::uint8_t>(is_first_of_job)});
  }
  const Bytes answer = scatter(team, std::move(answers));
  if (metering_) FirstFailure{}.attempt([&] { metering_->join({answer.at(0) != 0, answer.at(1) != 0}); });
}

}  // namespace tracefold
