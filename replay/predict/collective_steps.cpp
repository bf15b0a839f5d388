// The part of the Translator for collectives, communicators and windows.
#include <algorithm>

#include "replay/machine/collective_costs.hpp"
#include "replay/predict/translator.hpp"

namespace tracefold::predict {
namespace {

using Collective = op::CollectiveKind;

Pattern pattern_of(Collective kind) {
  switch (kind) {
    case Collective::Barrier: return Pattern::Barrier;
    case Collective::Bcast: return Pattern::Bcast;
    case Collective::Gather:
    case Collective::Gatherv: return Pattern::Gather;
    case Collective::Scatter:
    case Collective::Scatterv: return Pattern::Scatter;
    case Collective::Allgather:
    case Collective::Allgatherv: return Pattern::Allgather;
    case Collective::Alltoall: return Pattern::Alltoall;
    case Collective::Alltoallv:
    case Collective::Alltoallw: return Pattern::Alltoallv;
    case Collective::Allreduce: return Pattern::Allreduce;
    case Collective::Reduce: return Pattern::Reduce;
    case Collective::Scan:
    case Collective::Exscan: return Pattern::Scan;
    default: return Pattern::ReduceScatter;
  }
}

Role role_in(const op::Collective& call, Pattern pattern, bool is_root) {
  if (call.root == op::kNullPeer) return Role::Bystander;
  if (pattern == Pattern::Bcast || pattern == Pattern::Scatter)
    return is_root ? Role::Source : Role::FromRoot;
  if (pattern == Pattern::Reduce || pattern == Pattern::Gather) return is_root ? Role::Sink : Role::ToRoot;
  return Role::Equal;
}

/// Blocks of unequal size, for or from the other ranks.
struct Blocks {
  std::int64_t count = 0;  ///< Of those that are not empty.
  double bytes = 0;
  double own = 0;

  Blocks(std::span<const std::int64_t> sizes, std::int64_t own_index) {
    for (std::int64_t index = 0; const std::int64_t size : sizes) {
      const bool is_own = index++ == own_index;
      (is_own ? own : bytes) += static_cast<double>(size);
      if (!is_own && size > 0) ++count;
    }
  }
};

/// MPI_Startall has the arguments of all its collectives in one list.
std::span<const std::int64_t> take_sizes(std::span<const std::int64_t>& arguments, std::int64_t count) {
  const std::size_t size = std::min(arguments.size(), static_cast<std::size_t>(count));
  return std::exchange(arguments, arguments.subspan(size)).first(size);
}

}  // namespace

std::int64_t Translator::size_of(std::int64_t comm) const {
  return comm == op::kNoComm ? 0
                             : communicator(comm).members.size() + communicator(comm).other_members.size();
}

bool Translator::add_collective(const op::Collective& call, std::int64_t request) {
  if (restarted_ != nullptr ? restarted_->is_among_neighbours : name_has("eighbor_"))
    return add_among_neighbours(call, request);
  if (size_of(call.comm) < 2) return false;
  const Communicator& comm = communicator(call.comm);
  const Membership own = membership_in(comm, rank_);
  const std::int64_t own_index = comm.is_inter() ? -1 : own.rank;
  const bool is_root = comm.is_inter() ? call.root == op::kRootPeer : call.root == own.rank;
  const Pattern pattern = pattern_of(call.kind);

  std::int64_t partners = size_of(call.comm) - 1;
  auto block = static_cast<double>(std::max({call.send_block, call.receive_block, std::int64_t{0}}));
  double own_block = block;
  const bool root_has_sizes = call.kind == Collective::Gatherv || call.kind == Collective::Scatterv;
  if (pattern == Pattern::Alltoallv) {
    const Blocks out{take_sizes(arguments_, own.peers), own_index};
    const Blocks in = call.in_place != 0 ? out : Blocks{take_sizes(arguments_, own.peers), own_index};
    partners = std::max(out.count, in.count);
    block = partners == 0 ? 0 : std::max(out.bytes, in.bytes) / static_cast<double>(partners);
    own_block = out.own;
  } else if (call.kind == Collective::Allgatherv || call.kind == Collective::ReduceScatter ||
             (root_has_sizes && is_root)) {
    const std::int64_t sizes = call.kind == Collective::ReduceScatter && comm.is_inter()
                                   ? size_of(call.comm) - own.peers
                                   : own.peers;
    const Blocks blocks{take_sizes(arguments_, sizes), own_index};
    block = std::max(blocks.bytes, root_has_sizes ? 0 : blocks.own) / static_cast<double>(partners);
    own_block = blocks.own;
  }

  const Role role = role_in(call, pattern, is_root);
  if (copies_own_block(pattern) && call.in_place == 0 && !comm.is_inter() && (is_root || role == Role::Equal))
    add_local(machine_.copy.at(own_block));
  warm_up(machine_.network, block);
  Step& step = add(Step::Kind::Meet, call.comm, request);
  step.role = block <= 0 && pattern != Pattern::Barrier && !is_root ? Role::Bystander : role;
  step.pattern = pattern;
  step.peer = static_cast<std::uint32_t>(partners);
  step.tag = restarted_ != nullptr ? restarted_->series : 0;
  step.bytes = static_cast<std::int64_t>(std::clamp(block + 0.5, 0.0, 0x1p62));
  return true;
}

bool Translator::add_among_neighbours(const op::Collective& call, std::int64_t request) {
  const Neighbourhoods::Neighbours* neighbours = facts_.neighbourhoods.find(call.comm);
  if (neighbours == nullptr) return false;
  const bool has_own_sizes = pattern_of(call.kind) == Pattern::Alltoallv;
  const auto sizes = take_sizes(arguments_, has_own_sizes ? std::ssize(neighbours->out) : 0);
  if (has_own_sizes || call.kind == Collective::Allgatherv)
    take_sizes(arguments_, std::ssize(neighbours->in));
  const std::size_t before = steps_->size();
  for (const std::int64_t source : neighbours->in) {
    if (source >= 0) add_message(Step::Kind::Receive, {call.comm, source, kNeighbourTag, 0}, request);
  }
  for (std::size_t index = 0; index < neighbours->out.size(); ++index) {
    const std::int64_t bytes = index < sizes.size() ? sizes[index] : call.send_block;
    if (const std::int64_t target = neighbours->out[index]; target >= 0)
      add_message(Step::Kind::Send, {call.comm, target, kNeighbourTag, bytes}, request);
  }
  return steps_->size() > before;
}

/// What such a call does beside meeting is the library's secret. The member that came last has not waited, so
/// the shortest recorded time shows it.
bool Translator::add_set_up(std::int64_t comm) {
  if (size_of(comm) < 2) return false;
  Step& step = add(Step::Kind::Meet, comm);
  step.pattern = Pattern::Allreduce;
  step.peer = 1;
  step.time = static_cast<float>(call_->duration);
  return true;
}

bool Translator::add_creation(const op::CommCreate& creation) {
  facts_.neighbourhoods.note(creation, *call_);
  if (name_has("idup") || name_has("accept") || name_has("connect") || name_has("shrink")) return false;
  const bool is_among_new_members = name_has("_group") || name_has("Intercomm_create");
  return add_set_up(is_among_new_members ? creation.created : creation.comm);
}

void Translator::add_access(const op::RemoteAccess& access) {
  const bool gets = access.received > 0;
  add_message(Step::Kind::Access,
              {access.window, access.peer, gets ? 1 : 0, std::max(access.sent, access.received)},
              access.request);
}

bool Translator::add_sync(const op::WindowSync& sync) {
  const auto signal_group = [&](Step::Kind kind, std::int32_t tag) {
    if (sync.group == op::kNoComm) return;
    for (const int member : communicator(sync.group).members.to_vector())
      add_message(kind, {kWorldComm, member, tag, 0}).comm = static_cast<CommId>(sync.window);
  };
  const auto flush = [&] { add(Step::Kind::Flush, sync.window).waits = true; };
  switch (sync.kind) {
    case op::SyncKind::Fence:
      flush();
      if (size_of(sync.window) > 1) add(Step::Kind::Meet, sync.window).peer = 1;
      break;
    case op::SyncKind::Post: signal_group(Step::Kind::Send, kPostTag); break;
    case op::SyncKind::Start: break;
    case op::SyncKind::Complete:
      // Here rather than at the start, where a library is free not to wait, and programs count on that.
      signal_group(Step::Kind::Receive, kPostTag);
      flush();
      signal_group(Step::Kind::Send, kCompleteTag);
      break;
    case op::SyncKind::Wait: signal_group(Step::Kind::Receive, kCompleteTag); break;
    case op::SyncKind::LockShared:
    case op::SyncKind::LockExclusive:
      if (sync.peer < 0) return false;
      add_message(Step::Kind::Access, {sync.window, sync.peer, 0, 0});
      break;
    case op::SyncKind::FlushLocal: add(Step::Kind::Flush, sync.window).tag = 1; break;
    default: flush();
  }
  return true;
}

}  // namespace tracefold::predict
