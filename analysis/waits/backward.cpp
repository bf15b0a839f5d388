#include "analysis/waits/backward.hpp"

#include "analysis/waits/parcel.hpp"
#include "analysis/waits/thread_causes.hpp"

namespace tracefold::waits {
namespace {

/// All threads go back to one horizon before any goes further, so that blames cannot pile up.
class WayBack {
 public:
  WayBack(const Cast& cast, Crew& crew)
      : cast_{cast}, crew_{crew}, first_{cast.first_location_of(crew.first_rank())} {
    const Nanoseconds length = cast.definitions().global_end() - cast.begin();
    desk_.slices_a_nanosecond = kSlices / std::max(static_cast<double>(length), 1.0);
    desk_.send = [this](std::uint32_t blame) { send(blame); };
  }

  void run(Scratch& scratch, std::vector<ReplayedThread>& replayed,
           const std::vector<std::vector<PathId>>& paths) {
    const std::uint32_t last = last_to_end(replayed);
    std::uint64_t beats = 0;
    threads_.reserve(replayed.size());
    for (std::uint32_t each = 0; each < replayed.size(); ++each) {
      BeatReader reader{scratch, replayed[each].log, paths[each].size()};
      beats += reader.is_through() ? 0 : reader.number() + 1;
      threads_.emplace_back(first_ + each, std::move(reader), paths[each],
                            cast_.staff_of(cast_.rank_of(first_ + each)), first_ + each == last);
    }
    Progress progress{"finding causes", beats};
    while (lower_horizon()) {
      do {
        while (!ready_.empty()) {
          const std::uint32_t next = ready_.back();
          ready_.pop_back();
          progress.advance(threads_[next].run(desk_, horizon_));
        }
      } while (crew_.swap_letters([this](ByteReader& in) { open(in); }));
    }
    for (std::size_t each = 0; each < replayed.size(); ++each) threads_[each].finish(replayed[each].result);
  }

 private:
  std::uint32_t last_to_end(const std::vector<ReplayedThread>& replayed) {
    Crew::Proposal latest = Crew::kNothingLeft;
    for (std::uint32_t each = 0; each < replayed.size(); ++each) {
      const Location& location = cast_.definitions().locations[first_ + each];
      const bool is_main = location.thread == 0 && cast_.is_present(location.rank);
      latest = std::min(latest, {is_main ? 0 : 1, -replayed[each].result.figures.span_end, first_ + each});
    }
    return static_cast<std::uint32_t>(std::get<2>(crew_.least(latest)));
  }

  bool lower_horizon() {
    Instant wanted = kBeforeAll;
    for (std::uint32_t each = 0; each < threads_.size(); ++each) {
      const Instant own = threads_[each].wanted_horizon();
      wanted = std::max(wanted, own);
      if (own != kBeforeAll) ready_.push_back(each);
    }
    horizon_ = -std::get<0>(crew_.least({-wanted, 0, 0}));
    return horizon_ != kBeforeAll;
  }

  void send(std::uint32_t number) {
    const Blame& blame = desk_.blames[number];
    const std::uint32_t delayer = blame.head.delayer;
    if (const std::uint32_t rank = cast_.rank_of(delayer); !crew_.has(rank)) {
      pack(crew_.outbox_for(rank), blame.head);
      pack(crew_.outbox_for(rank), blame.shares);
      desk_.blames.give_back(number);
    } else if (threads_[delayer - first_].take(desk_, number)) {
      ready_.push_back(delayer - first_);
    }
  }

  void open(ByteReader& in) {
    const std::uint32_t number = desk_.blames.take();
    unpack(in, desk_.blames[number].head);
    unpack(in, desk_.blames[number].shares);
    send(number);
  }

  const Cast& cast_;
  Crew& crew_;
  std::uint32_t first_;
  BlameDesk desk_;
  std::vector<ThreadCauses> threads_;
  std::vector<std::uint32_t> ready_;
  Instant horizon_ = kAfterAll;
};

}  // namespace

void find_causes(const Cast& cast, Crew& crew, Scratch& scratch, std::vector<ReplayedThread>& threads,
                 const std::vector<std::vector<PathId>>& paths) {
  WayBack{cast, crew}.run(scratch, threads, paths);
}

}  // namespace tracefold::waits
