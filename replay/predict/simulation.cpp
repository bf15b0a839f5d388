// Each thread runs ahead through its steps until it has to wait. Only then does the order of time matter.
#include "replay/predict/simulation.hpp"

#include <algorithm>

#include "model/progress.hpp"
#include "replay/predict/meetings.hpp"
#include "replay/predict/network.hpp"

namespace tracefold::predict {
namespace {

class Simulation {
 public:
  Simulation(Scripts& scripts, const Machine& machine)
      : scripts_{scripts},
        definitions_{scripts.definitions()},
        agenda_{scripts.threads().size()},
        network_{machine, agenda_, definitions_.processes.size()},
        meetings_{definitions_, machine, agenda_},
        ranks_(definitions_.processes.size()) {
    scripts.rewind();
    run_.ranks.resize(ranks_.size());
    run_.functions.resize(definitions_.regions.size());
    for (const Scripts::Thread& thread : scripts.threads()) {
      const auto id = static_cast<std::uint32_t>(actors_.size());
      const bool is_first = id == 0 || actors_.back().rank != thread.rank;
      actors_.push_back({.id = id, .rank = thread.rank, .is_first = is_first});
      agenda_.wake(id, 0);
      if (is_first) continue;
      ranks_[thread.rank].has_threads = true;
      network_.move_to_background(thread.rank);
    }
  }

  SimulatedRun run() && {
    Progress progress{"simulating", definitions_.event_count() / 3};
    do {
      while (const std::optional<Happening> next = agenda_.next()) {
        next->kind == Happening::Kind::Wake ? resume(actors_[next->subject])
                                            : network_.work_in_background(*next);
        progress.advance(std::exchange(steps_made_, 0));
      }
    } while (skip_turns() || buffer_sends() || excuse_absent());
    for (const Actor& actor : actors_) {
      SimulatedRun::Rank& rank = run_.ranks[actor.rank];
      rank = {std::max(rank.end, actor.clock), actor.is_first ? actor.compute : rank.compute};
      run_.most_waits = std::max(run_.most_waits, actor.waits);
      if (!actor.has_ended && run_.stuck.empty())
        run_.stuck = "rank " + std::to_string(actor.rank) + " in " + definitions_.regions[actor.region].name;
    }
    return std::move(run_);
  }

 private:
  struct Actor {
    std::uint32_t id = 0;
    std::uint32_t rank = 0;
    bool is_first = false;
    bool has_computed = false;  ///< Before the step at hand.
    bool polls = false;
    bool has_ended = false;
    RegionId region = 0;
    TicketId started = kNone;  ///< The first of those without a request.
    TicketId awaited = kNone;
    std::span<const Step> steps;
    double clock = 0;
    double compute = 0;
    std::uint64_t waits = 0;
  };
  /// When the accesses to a window so far are complete.
  struct Epoch {
    double all = 0;
    double gets = 0;
  };
  struct Rank {
    FlatMap<std::uint64_t, TicketId> requests;
    FlatMap<std::uint64_t, Epoch> epochs;
    FlatMap<std::uint64_t, std::int64_t> operations;  ///< By the number of a thread.
    std::vector<std::uint32_t> followers;             ///< Threads that wait for another.
    bool has_threads = false;
  };

  void resume(Actor& actor) {
    // So that a thread that never waits does not pile up messages.
    constexpr int kLongestRun = 256;
    network_.listen(actor.rank, kNone);
    for (int made = 0; !actor.has_ended; ++made) {
      if (!in_mpi(actor, [&] { return finish_waiting(actor); })) return;
      if (actor.steps.empty()) actor.steps = scripts_.next(actor.id);
      const Step& step = actor.steps.front();
      if (!std::exchange(actor.has_computed, true)) {
        actor.clock += double{step.compute} + step.preparing;
        run_.functions[step.region].time += step.preparing;
        actor.compute += step.compute;
        actor.region = step.region;
      }
      const bool uses_link = step.kind == Step::Kind::Send || step.kind == Step::Kind::Access;
      const bool keeps_order = made >= kLongestRun || ranks_[actor.rank].has_threads ||
                               (uses_link && network_.shares_link(actor.rank));
      if (keeps_order && !agenda_.reach(actor.clock)) return agenda_.wake(actor.id, actor.clock);
      if (!in_mpi(actor, [&] { return make(actor, step); }))
        return ranks_[actor.rank].followers.push_back(actor.id);
      if (step.waits) actor.awaited = std::exchange(actor.started, kNone);
      pass_step(actor);
    }
  }

  void pass_step(Actor& actor) {
    actor.has_computed = false;
    actor.steps = actor.steps.subspan(1);
    ++steps_made_;
  }

  bool in_mpi(Actor& actor, const auto& work) {
    const double before = actor.clock;
    const bool is_done = work();
    run_.functions[actor.region].time += actor.clock - before;
    return is_done;
  }

  /// False if it has to be woken again.
  bool finish_waiting(Actor& actor) {
    while (actor.awaited != kNone) {
      Ticket& ticket = agenda_.tickets[actor.awaited];
      ticket.waiter = kNone;
      // A call that has nothing to wait for does no other work either, unless it is a poll.
      while (actor.polls || ticket.done > actor.clock) {
        const double arrival = network_.next_arrival(actor.rank);
        if (const double next = std::min(arrival, ticket.done); next == kNever || !agenda_.reach(next)) {
          ticket.waiter = actor.id;
          network_.listen(actor.rank, actor.id);
          agenda_.wake(actor.id, next);
          return false;
        }
        if (arrival >= ticket.done) break;
        network_.work_on_next(actor.rank, actor.clock);
      }
      actor.clock = std::max(actor.clock, ticket.done) + ticket.cost;
      actor.polls = false;
      ++actor.waits;
      agenda_.tickets.give_back(std::exchange(actor.awaited, ticket.next));
    }
    return true;
  }

  /// False if another thread of its rank has to come first.
  bool make(Actor& actor, const Step& step) {
    Rank& rank = ranks_[actor.rank];
    switch (step.kind) {
      case Step::Kind::Kept:
        run_.functions[step.region].kept += step.time;
        actor.clock += step.time;
        break;
      case Step::Kind::Poll:
        actor.awaited = agenda_.tickets.add({.done = actor.clock + step.time});
        actor.clock += step.time;
        actor.polls = true;
        break;
      case Step::Kind::Send: file(actor, step, network_.send(actor.rank, step, actor.clock)); break;
      case Step::Kind::Receive: file(actor, step, network_.receive(actor.rank, step, actor.clock)); break;
      case Step::Kind::Probe: file(actor, step, network_.probe(actor.rank, step)); break;
      case Step::Kind::Meet: file(actor, step, meetings_.join(actor.rank, step, actor.clock)); break;
      case Step::Kind::Access: access(actor, step); break;
      case Step::Kind::Flush: {
        const Epoch& epoch = epoch_of(actor, step);
        file(actor, step, agenda_.tickets.add({.done = step.tag == 1 ? epoch.gets : epoch.all}));
        break;
      }
      case Step::Kind::Await:
      case Step::Kind::Abandon: return end_request(actor, step);
      case Step::Kind::Count:
        operations_of(rank, step) = step.bytes;
        for (const std::uint32_t follower : std::exchange(rank.followers, {})) {
          Actor& other = actors_[follower];
          in_mpi(other, [&] { return (other.clock = std::max(other.clock, actor.clock)) > 0; });
          agenda_.wake(follower, other.clock);
        }
        break;
      case Step::Kind::Follow: return operations_of(rank, step) >= step.bytes;
      case Step::Kind::End: actor.has_ended = true; network_.move_to_background(actor.rank);
    }
    return true;
  }

  void file(Actor& actor, const Step& step, TicketId ticket) {
    TicketId& first = step.request == op::kNoRequest
                          ? actor.started
                          : ranks_[actor.rank].requests.find_or_add(static_cast<std::uint64_t>(step.request),
                                                                    [] { return kNone; });
    agenda_.tickets[ticket].next = std::exchange(first, ticket);
  }

  bool end_request(Actor& actor, const Step& step) {
    Rank& rank = ranks_[actor.rank];
    const auto key = static_cast<std::uint64_t>(step.request);
    const TicketId* found = rank.requests.find(key);
    // One that is freed may be of a kind that is not simulated.
    if (found == nullptr) return !rank.has_threads || step.kind == Step::Kind::Abandon;
    const TicketId first = *found;
    rank.requests.erase(key);
    if (step.kind == Step::Kind::Await) actor.awaited = first;
    for (TicketId id = first; step.kind == Step::Kind::Abandon && id != kNone;
         id = agenda_.tickets[id].next) {
      agenda_.tickets[id].is_abandoned = true;
      if (agenda_.tickets[id].done != kNever) agenda_.tickets.give_back(id);
    }
    return true;
  }

  void access(Actor& actor, const Step& step) {
    const double done = network_.access(actor.rank, step, actor.clock);
    const bool gets = step.tag == 1;
    Epoch& epoch = epoch_of(actor, step);
    epoch = {std::max(epoch.all, done), gets ? std::max(epoch.gets, done) : epoch.gets};
    if (step.request != op::kNoRequest)
      file(actor, step, agenda_.tickets.add({.done = gets ? done : actor.clock}));
    run_.has_accesses = true;
  }

  Epoch& epoch_of(const Actor& actor, const Step& step) {
    return ranks_[actor.rank].epochs.find_or_add(step.comm, [] { return Epoch{}; });
  }
  static std::int64_t& operations_of(Rank& rank, const Step& step) {
    return rank.operations.find_or_add(step.peer, [] { return std::int64_t{0}; });
  }

  /// At a standstill: threads that raced for messages may have got others than they did, so their order is
  /// void.
  bool skip_turns() {
    bool has_skipped = false;
    for (Rank& rank : ranks_) {
      const auto follower = std::ranges::find_if(rank.followers, [this](std::uint32_t id) {
        return actors_[id].steps.front().kind == Step::Kind::Follow;
      });
      if (follower == rank.followers.end()) continue;
      Actor& actor = actors_[*follower];
      rank.followers.erase(follower);
      pass_step(actor);
      agenda_.wake(actor.id, actor.clock);
      has_skipped = true;
    }
    return has_skipped;
  }

  /// At a standstill: the recorded program got on, so its library must have buffered the smallest sends.
  bool buffer_sends() {
    std::vector<std::pair<std::int64_t, const Actor*>> senders;
    for (const Actor& actor : actors_) {
      if (actor.awaited == kNone || agenda_.tickets[actor.awaited].message == kNone) continue;
      const Network::OpenSend send = network_.open_send(agenda_.tickets[actor.awaited].message);
      if (!send.is_synchronous || has_ended(send.to)) senders.emplace_back(send.bytes, &actor);
    }
    if (senders.empty()) return false;
    const std::int64_t smallest = std::ranges::min(senders).first;
    for (const auto& [bytes, actor] : senders) {
      if (bytes != smallest) continue;
      const std::uint32_t message = agenda_.tickets[actor->awaited].message;
      // With threads, the cause may just as well be a race that went another way.
      const std::uint32_t to = network_.open_send(message).to;
      if (!has_ended(to) && !ranks_[to].has_threads && !ranks_[actor->rank].has_threads)
        run_.buffered = std::max(run_.buffered, bytes);
      network_.buffer(message, actor->clock);
    }
    return true;
  }

  bool excuse_absent() {
    bool is_any_excused = false;
    for (const Actor& actor : actors_) {
      if (actor.awaited == kNone || !definitions_.run.complete) continue;
      const Ticket& ticket = agenda_.tickets[actor.awaited];
      if (ticket.meeting != kNone && ticket.done == kNever && meetings_.excuse_absent(ticket.meeting))
        is_any_excused = true;
    }
    return is_any_excused;
  }

  [[nodiscard]] bool has_ended(std::uint32_t rank) const {
    return std::ranges::lower_bound(actors_, rank, {}, &Actor::rank)->has_ended;
  }

  Scripts& scripts_;
  const Definitions& definitions_;
  Agenda agenda_;
  Network network_;
  Meetings meetings_;
  std::vector<Rank> ranks_;
  std::vector<Actor> actors_;
  std::uint64_t steps_made_ = 0;
  SimulatedRun run_;
};

}  // namespace

double SimulatedRun::end() const { return std::ranges::max(ranks, {}, &Rank::end).end; }

SimulatedRun simulate(Scripts& scripts, const Machine& machine) { return Simulation{scripts, machine}.run(); }

}  // namespace tracefold::predict
