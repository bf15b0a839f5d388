#include "analysis/waits/forward.hpp"

#include <variant>

#include "analysis/waits/parcel.hpp"
#include "analysis/waits/rank_replay.hpp"

namespace tracefold::waits {
namespace {

using AnyLetter = std::variant<Message, Reply, Query, Arrival, Plea, Verdict, Complaint>;

[[gnu::noinline]] void forward(ByteWriter& outbox, const AnyLetter& letter) { pack(outbox, letter); }

}  // namespace

PostOffice::PostOffice(Cast& cast, Crew& crew, Scratch& scratch) : cast_{cast}, crew_{crew}, meetings_{cast} {
  ranks_.reserve(crew.end_rank() - crew.first_rank());
  for (std::uint32_t rank = crew.first_rank(); rank < crew.end_rank(); ++rank) {
    ranks_.emplace_back(cast, rank, *this, scratch);
    wake(rank);
  }
}

template <class Letter>
bool PostOffice::is_forwarded(std::uint32_t rank, const Letter& letter) {
  if (crew_.has(rank)) [[likely]] {
    return false;
  }
  forward(crew_.outbox_for(rank), letter);
  return true;
}

void PostOffice::open(ByteReader& in) {
  AnyLetter letter;
  unpack(in, letter);
  std::visit([this](const auto& opened) { send(opened); }, letter);
}

void PostOffice::send(const Message& letter) {
  if (!is_forwarded(letter.to, letter)) replay_of(letter.to).take(letter);
}

void PostOffice::send(const Reply& letter) {
  if (!is_forwarded(letter.ticket.rank, letter)) replay_of(letter.ticket.rank).take(letter);
}

void PostOffice::send(const Query& letter) {
  if (!is_forwarded(letter.to, letter)) replay_of(letter.to).take(letter);
}

[[gnu::noinline]] void PostOffice::send(const Arrival& letter) {
  if (is_forwarded(letter.to, letter)) return;
  for (const Verdict& verdict : meetings_.add(letter)) send(verdict);
}

void PostOffice::send(const Plea& letter) {
  if (is_forwarded(letter.to, letter)) return;
  for (const Verdict& verdict : meetings_.hurry(letter)) send(verdict);
}

void PostOffice::send(const Verdict& letter) {
  if (!is_forwarded(letter.ticket.rank, letter)) replay_of(letter.ticket.rank).take(letter);
}

void PostOffice::send(const Complaint& letter) {
  const std::uint32_t rank = cast_.rank_of(letter.location);
  if (!is_forwarded(rank, letter)) replay_of(rank).take(letter);
}

std::vector<ReplayedThread> PostOffice::run(Readers& readers) {
  while (true) {
    while (!ready_.empty()) {
      const std::uint32_t rank = ready_.back();
      ready_.pop_back();
      replay_of(rank).run(readers);
    }
    // Answers go out before any rank goes on, or else the processes would fall into taking turns.
    bool has_news = false;
    while (crew_.swap_letters([this](ByteReader& in) { open(in); })) has_news = true;
    if (has_news) continue;
    Crew::Proposal least = Crew::kNothingLeft;
    for (const RankReplay& rank : ranks_) least = std::min(least, rank.proposal());
    least = crew_.least(least);
    if (least == Crew::kNothingLeft) break;
    if (const auto rank = static_cast<std::uint32_t>(std::get<2>(least)); crew_.has(rank))
      replay_of(rank).give_up();
  }
  std::vector<ReplayedThread> threads;
  for (RankReplay& rank : ranks_) rank.finish(threads);
  return threads;
}

std::vector<ReplayedThread> find_waits(Cast& cast, Crew& crew, Readers& readers, Scratch& scratch) {
  return PostOffice{cast, crew, scratch}.run(readers);
}

}  // namespace tracefold::waits
