#include "analysis/waits/rank_reader.hpp"

#include <algorithm>

namespace tracefold::waits {
namespace {

constexpr std::size_t kCallsOfPage = 128;

constexpr auto kLaterTurn = [](const auto& left, const auto& right) {
  return std::tuple{left.time, left.leaves, left.thread} > std::tuple{right.time, right.leaves, right.thread};
};

}  // namespace

RankReader::RankReader(Cast& cast, std::vector<ThreadReader> threads)
    : cast_{cast},
      threads_{std::move(threads)},
      most_pages_{std::clamp<std::size_t>(8192 / cast.ranks(), 16, 512)} {
  if (threads_.size() == 1) return;
  for (std::uint32_t thread = 0; thread < threads_.size(); ++thread) {
    if (threads_[thread].advance()) queue({threads_[thread].call().enter, thread, false});
  }
}

void RankReader::queue(const Turn& turn) {
  turns_.push_back(turn);
  std::ranges::push_heap(turns_, kLaterTurn);
}

void RankReader::read(Script& script) {
  script.clear();
  while (!is_through_ &&
         (pages_.empty() || (pages_.front().open_requests > 0 && pages_.size() < most_pages_)))
    fill(pages_.emplace_back(Page{std::exchange(spare_, {})}));
  if (pages_.empty()) return;
  spare_ = std::exchange(script, std::move(pages_.front().script));
  pages_.pop_front();
  ++first_page_;
}

[[gnu::flatten]] void RankReader::fill(Page& page) {
  last_page_ = &page;
  last_number_ = first_page_ + pages_.size() - 1;
  while (page.script.calls.size() < kCallsOfPage) {
    if (threads_.size() == 1 && threads_.front().advance()) {
      add_call(threads_.front(), true, true);
      continue;
    }
    is_through_ = turns_.empty();
    if (is_through_) return;
    std::ranges::pop_heap(turns_, kLaterTurn);
    const Turn turn = turns_.back();
    turns_.pop_back();
    ThreadReader& thread = threads_[turn.thread];
    add_call(thread, !turn.leaves, turn.leaves);
    if (!thread.syncs().empty()) add_syncs(turn);
    if (!turn.leaves) {
      queue({thread.call().leave, turn.thread, true});
    } else if (thread.advance()) {
      queue({thread.call().enter, turn.thread, false});
    }
  }
}

void RankReader::add_call(ThreadReader& thread, bool enters, bool leaves) {
  Script& script = last_page_->script;
  const std::size_t first_part = script.parts.size();
  const std::size_t first_share = script.shares.size();
  Call& call = script.calls.emplace_back(thread.call());
  std::vector<ThreadReader::Operation>& operations = thread.operations();
  if (enters && (call.kind == CallKind::Init || call.kind == CallKind::Finalize)) {
    const Cast::Group& all = cast_.group_of(Cast::kEverybody);
    operations.push_back({{.role = Part::Role::Join,
                           .starts = true,
                           .ends = true,
                           .shape = call.kind == CallKind::Init ? Shape::Init : Shape::Finalize,
                           .gives = true,
                           .takes = true,
                           .comm = Cast::kEverybody,
                           .peer = all.size > 1 ? all.leader : kNone,
                           .tag = call.kind == CallKind::Init ? 0 : 1}});
  }
  bool ends_any = false;
  for (ThreadReader::Operation& operation : operations) {
    ends_any |= operation.part.ends;
    if (enters && operation.part.starts && operation.part.role != Part::Role::Nothing)
      start(operation, call, leaves);
  }
  if (leaves && ends_any) {
    for (const ThreadReader::Operation& operation : operations) {
      const Part& part = operation.part;
      if (part.role == Part::Role::Nothing) {
        drop_request(thread, operation);
      } else if (!part.starts) {
        end_request(thread, part, operation.request);
      } else if (part.ends && part.peer != kNone && !enters) {
        script.parts.emplace_back(part).starts = false;
      }
    }
    for (const Part& part : std::span{script.parts}.subspan(first_part)) {
      if (part.ends) free_slots_.push_back(part.slot);
    }
  }
  if (leaves) thread.move_shares_to(script.shares);
  call.only_starts = enters && leaves && !ends_any && call.kind <= CallKind::Poll;
  call.is_entered = enters;
  call.is_left = leaves;
  call.parts = static_cast<std::uint32_t>(script.parts.size() - first_part);
  call.shares = static_cast<std::uint32_t>(script.shares.size() - first_share);
}

[[gnu::noinline]] void RankReader::add_syncs(const Turn& turn) {
  ThreadReader& thread = threads_[turn.thread];
  Script& script = last_page_->script;
  for (const Sync& sync : thread.syncs()) {
    if ((sync.verb > Sync::Verb::Arrive) != turn.leaves) continue;
    script.syncs.push_back(sync);
    ++script.calls.back().syncs;
    if (sync.subject != Sync::Subject::Fork) continue;
    if (sync.verb == Sync::Verb::Offer) {
      forks_.find_or_add(sync.number, [] { return Fork{}; }) = {turn.thread, thread.call().spot.path};
    } else if (const Fork* const fork = forks_.find(sync.number);
               fork != nullptr && sync.verb == Sync::Verb::Follow) {
      thread.go_on_from(threads_[fork->master], fork->path);
    }
  }
}

std::uint32_t RankReader::take_slot() {
  if (free_slots_.empty()) return slots_++;
  const std::uint32_t slot = free_slots_.back();
  free_slots_.pop_back();
  return slot;
}

void RankReader::start(ThreadReader::Operation& operation, const Call& call, bool leaves) {
  Part& part = operation.part;
  if (part.ends && part.peer == kNone) return;
  part.slot = take_slot();
  Page& page = *last_page_;
  Part& listed = page.script.parts.emplace_back(part);
  listed.ends = part.ends && leaves;
  if (part.ends) return;
  const bool is_known = part.peer != kNone;
  if (!is_known) listed.role = Part::Role::Nothing;
  const Request request{last_number_, static_cast<std::uint32_t>(page.script.parts.size() - 1),
                        part.slot,    call.location,
                        is_known,     call.enter,
                        call.leave};
  ++page.open_requests;
  // Some tools record no end for a request, and use its number again.
  if (const std::optional earlier = requests_.add(part.role, operation.request, request)) {
    close(*earlier);
    free_slots_.push_back(earlier->slot);
  }
}

/// Returns its start, unless that has been given out.
Part* RankReader::close(const Request& request) {
  if (request.page < first_page_) return nullptr;
  Page& page = request.page == last_number_ ? *last_page_ : pages_[request.page - first_page_];
  --page.open_requests;
  return &page.script.parts[request.part];
}

void RankReader::end_request(const ThreadReader& thread, const Part& part, std::int64_t request) {
  Request open;
  if (requests_.take(part.role, request, open)) {
    if (Part* const first = close(open)) {
      if (part.role != Part::Role::Send && part.peer != kNone) {
        *first = part;
        first->slot = open.slot;
        first->starts = open.is_known = true;
        first->ends = false;
      }
      if (open.location == thread.call().location) {
        const ThreadReader::Absence away = thread.longest_absence_since(open.returned);
        first->away_from = away.from - open.started;
        first->away_until = away.until - open.started;
      }
    }
  } else if (part.role == Part::Role::Receive) {
    open.slot = take_slot();
  } else {
    return;
  }
  Part& listed = last_page_->script.parts.emplace_back(part);
  listed.slot = open.slot;
  listed.starts = listed.is_belated = !open.is_known;
  if (!open.is_known && part.peer == kNone) listed.role = Part::Role::Nothing;
}

/// A send that is freed still takes place.
[[gnu::noinline]] void RankReader::drop_request(const ThreadReader& thread,
                                                const ThreadReader::Operation& operation) {
  const bool is_cancelled = operation.part.starts;
  for (const Part::Role role : {Part::Role::Send, Part::Role::Receive}) {
    if (role == Part::Role::Send && !is_cancelled) {
      end_request(thread, {.role = role, .ends = true}, operation.request);
    } else if (Request open; requests_.take(role, operation.request, open)) {
      if (Part* const first = close(open)) first->role = Part::Role::Nothing;
      last_page_->script.parts.push_back({.ends = true, .slot = open.slot});
    }
  }
}

}  // namespace tracefold::waits
