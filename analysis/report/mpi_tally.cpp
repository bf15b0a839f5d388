#include "analysis/report/mpi_tally.hpp"

#include <algorithm>

#include "analysis/text/units.hpp"

namespace tracefold::reporting {
namespace {

/// The kind of traffic of a point-to-point message, which counts even if it is empty; or else kKinds.
Traffic::Kind direction_of(const Event& operation) {
  const bool sends = operation.kind == EventKind::Send || operation.kind == EventKind::SendStart;
  const bool receives = operation.kind == EventKind::Receive || operation.kind == EventKind::ReceiveDone;
  // All of them start with the fields of a Send.
  if ((!sends && !receives) || operation.as<op::Send>().peer == op::kNullPeer) return Traffic::kKinds;
  return sends ? Traffic::kSent : Traffic::kReceived;
}

}  // namespace

MpiTally::MpiTally(const Definitions& definitions) : definitions_{definitions} {
  for (const Region& region : definitions.regions) is_mpi_.push_back(counts_as_mpi(region));
  summary_.knows_messages = true;
}

/// Copies of one line, as inlining makes them, are one site.
CallSite* MpiTally::find_site(RegionId region, SiteId site, RegionId caller) {
  const std::string& function = definitions_.regions[region].name;
  const Site& origin = definitions_.sites[site];
  const std::string place = origin.module.empty() && origin.line == 0 ? "" : origin.to_string();
  const std::string around = caller == kNone ? "" : definitions_.regions[caller].name;
  CallSite*& found = by_name_[{function, place, place.empty() ? around : ""}];
  if (found == nullptr) found = &sites_.emplace_back(CallSite{function, place, around});
  if (found->caller != around) found->caller.clear();
  return found;
}

void MpiTally::add_operation(CallSite* site, std::uint32_t rank, const Event& operation,
                             std::uint64_t times) {
  const Traffic::Kind direction = direction_of(operation);
  if (direction == Traffic::kSent) add_message(rank, operation.as<op::Send>(), times);
  if (site == nullptr) return;
  Traffic once;
  once.add(operation);
  for (std::size_t kind = 0; kind < Traffic::kKinds; ++kind) {
    const std::uint64_t bytes = once.bytes[kind];
    if (bytes == 0 && kind != direction) continue;
    Sizes& sizes = site->sizes[kind];
    sizes = {sizes.count + times, std::min(sizes.min, bytes), std::max(sizes.max, bytes)};
  }
}

void MpiTally::add_message(std::uint32_t rank, const op::Send& message, std::uint64_t times) {
  const auto bytes = static_cast<std::uint64_t>(message.bytes);
  SizeClass& size_class = classes_[static_cast<std::size_t>(std::bit_width(bytes))];
  size_class.messages += times;
  size_class.bytes += bytes * times;
  if (rank != sender_) end_row();
  sender_ = rank;
  const Key channel{static_cast<std::uint64_t>(message.comm), static_cast<std::uint64_t>(message.peer)};
  MessageMatrix::Cell& cell = row_[in_row_.find_or_add(channel, [&] {
    row_.push_back({rank, receiver_of(message)});
    return row_.size() - 1;
  })];
  cell.messages += times;
  cell.bytes += bytes * times;
}

std::uint32_t MpiTally::receiver_of(const op::Send& message) const {
  if (message.comm < 0 || message.comm >= std::ssize(definitions_.communicators) || message.peer < 0)
    return kNone;
  const Communicator& communicator = definitions_.communicators[static_cast<std::size_t>(message.comm)];
  const bool faces_others = communicator.is_inter() && communicator.members.contains(sender_);
  const RankList& peers = faces_others ? communicator.other_members : communicator.members;
  if (peers.empty()) return message.peer == 0 ? sender_ : kNone;
  std::int64_t index = message.peer;
  for (const RankList::Run& run : peers.runs()) {
    if (index < run.count) {
      const std::int64_t rank = run.first + index * run.stride;
      return rank >= 0 && rank < std::ssize(definitions_.processes) ? static_cast<std::uint32_t>(rank)
                                                                    : kNone;
    }
    index -= run.count;
  }
  return kNone;
}

void MpiTally::end_row() {
  for (const MessageMatrix::Cell& cell : row_) {
    if (cell.receiver == kNone) {
      strays_ += cell.messages;
    } else {
      summary_.matrix.add(cell);
    }
  }
  row_.clear();
  in_row_ = {};
}

void MpiTally::forget_operations(std::string note) {
  if (std::exchange(summary_.knows_messages, false)) summary_.notes.push_back(std::move(note));
}

MpiSummary MpiTally::finish() {
  for (CallSite& site : sites_) {
    site.has_extremes = site.has_extremes && site.shortest <= site.longest;
    if (!summary_.knows_messages) site.sizes = {};
    if (site.calls > 0) summary_.sites.push_back(std::move(site));
  }
  std::ranges::sort(summary_.sites, [](const CallSite& left, const CallSite& right) {
    return std::tie(right.time, left.function, left.place, left.caller) <
           std::tie(left.time, right.function, right.place, right.caller);
  });
  if (!summary_.knows_messages) {
    summary_.matrix = {};
    return std::move(summary_);
  }
  end_row();
  summary_.matrix.settle();
  for (std::size_t bits = 0; bits < classes_.size(); ++bits) {
    if (classes_[bits].messages == 0) continue;
    SizeClass& size_class = summary_.sizes.emplace_back(classes_[bits]);
    size_class.least = bits == 0 ? 0 : std::uint64_t{1} << (bits - 1);
    size_class.most = bits == 0 ? 0 : 2 * size_class.least - 1;
  }
  if (strays_ > 0) {
    summary_.notes.push_back(
        "The matrix lacks the messages whose receiver is no rank of this run: " + count_text(strays_) + ".");
  }
  if (definitions_.run.lacks_messages) summary_.notes.emplace_back("Some messages were not recorded.");
  return std::move(summary_);
}

}  // namespace tracefold::reporting
