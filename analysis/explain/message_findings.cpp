#include <fmt/format.h>

#include <map>

#include "analysis/explain/findings.hpp"
#include "analysis/explain/sums.hpp"
#include "analysis/text/units.hpp"

namespace tracefold::explain {
namespace {

using waits::Spot;

void find_stalls(const Evidence& evidence, std::vector<Finding>& findings) {
  using Kind = waits::Stall::Kind;
  // Nearly every library puts some of a transfer off, so that takes more to be worth a finding.
  constexpr double kLeastPutOff = 0.1;
  struct Request {
    Spot start;
    Contest<Spot> waiting_calls;
    std::uint64_t messages = 0;
    double bytes = 0;
  };
  std::map<std::pair<Kind, std::uint64_t>, Request> requests;
  for (const waits::ThreadResult& thread : evidence.outcome.threads) {
    for (const waits::Stall& stall : thread.stalls) {
      Request& request = requests[{stall.kind, stall.start.key()}];
      request.start = stall.start;
      request.waiting_calls.add(stall.waiting_call.key(), stall.waiting_call, seconds_from(stall.time));
      request.messages += stall.messages;
      request.bytes += stall.bytes;
    }
  }
  for (const auto& [key, request] : requests) {
    const Kind kind = key.first;
    const double lost = request.waiting_calls.total();
    if (kind == Kind::PutOff && lost < kLeastPutOff * evidence.whole) continue;
    const std::string waiting =
        duration_text(lost) + " in " + evidence.words.call(request.waiting_calls.winner());
    const std::string what =
        kind == Kind::PutOff
            ? "both ranks computed: the receiver then waited " + waiting + " for the transfer"
            : fmt::format("its rank computed: the {} waited {} until that rank next called MPI",
                          kind == Kind::Send ? "receiver" : "sender", waiting);
    const auto mean_size = static_cast<std::uint64_t>(request.bytes / static_cast<double>(request.messages));
    findings.push_back(
        {kind == Kind::Receive ? "receive_without_progress" : "no_progress",
         fmt::format("{} was posted in time, but made no progress while {}. Messages: {}, of {} on average.",
                     evidence.words.call(request.start), what, count_text(request.messages),
                     size_text(mean_size)),
         "Call MPI_Test on the request now and then during that computation, or turn on the MPI library's "
         "asynchronous progress.",
         evidence.words.source_of(request.start), lost});
  }
}

void find_wrong_order(const Evidence& evidence, std::vector<Finding>& findings) {
  Contest<Spot> calls;
  for (const waits::ThreadResult& thread : evidence.outcome.threads) {
    for (const waits::Transfer& each : thread.transfers)
      calls.add(each.spot.key(), each.spot, seconds_from(each.in_wrong_order));
  }
  if (calls.total() < kLeastWaiting * evidence.whole) return;
  findings.push_back(
      {"wrong_order",
       fmt::format(
           "Ranks wait {} for a late sender, chiefly in {}, while a message that they receive later has "
           "been sent already.",
           duration_text(calls.total()), evidence.words.call(calls.winner())),
       "Take messages as they come, with MPI_ANY_SOURCE or MPI_Waitany.",
       evidence.words.source_of(calls.winner()), calls.total()});
}

void find_costly_transfers(const Evidence& evidence, std::vector<Finding>& findings) {
  constexpr double kFewestSmallSends = 1000;
  constexpr double kLeastInSmall = 0.1;
  constexpr double kLeastInLarge = 0.2;
  constexpr double kGoodOverlap = 0.5;
  Contest<Spot> small_sends;
  Contest<Spot> in_large;
  double in_small = 0;
  double small_bytes = 0;
  for (const waits::ThreadResult& thread : evidence.outcome.threads) {
    for (const waits::Transfer& each : thread.transfers) {
      small_sends.add(each.spot.key(), each.spot, static_cast<double>(each.small_sends));
      in_large.add(each.spot.key(), each.spot, seconds_from(each.in_large));
      in_small += seconds_from(each.in_small);
      small_bytes += each.small_bytes;
    }
  }
  const Wording& words = evidence.words;
  if (in_small >= kLeastInSmall * evidence.whole && small_sends.total() >= kFewestSmallSends) {
    findings.push_back(
        {"small_messages",
         fmt::format("{} small messages, of {} on average, take {} beside any waiting. {} sends {} of them.",
                     count_text(static_cast<std::uint64_t>(small_sends.total())),
                     size_text(static_cast<std::uint64_t>(small_bytes / small_sends.total())),
                     duration_text(in_small), words.call(small_sends.winner()),
                     percent_text(small_sends.most() / small_sends.total())),
         "Pack those for one rank into fewer, larger messages.", words.source_of(small_sends.winner()),
         in_small});
  }
  const double overlap = overlap_of(evidence.outcome).value_or(1);
  if (in_large.total() >= kLeastInLarge * evidence.whole && overlap < kGoodOverlap) {
    const double computed =
        evidence.efficiency.mean_useful() * static_cast<double>(evidence.efficiency.ranks());
    findings.push_back(
        {"little_overlap",
         fmt::format("Moving messages takes {} beside any waiting, chiefly in {}. {}",
                     duration_text(in_large.total()), words.call(in_large.winner()), overlap_text(overlap)),
         "Start them early with MPI_Irecv and MPI_Isend, and compute what does not need them before you "
         "wait.",
         words.source_of(in_large.winner()), std::min(in_large.total(), computed)});
  }
}

}  // namespace

void find_message_faults(const Evidence& evidence, std::vector<Finding>& findings) {
  find_stalls(evidence, findings);
  find_wrong_order(evidence, findings);
  find_costly_transfers(evidence, findings);
}

}  // namespace tracefold::explain
