#include "replay/sharing.hpp"

#include <algorithm>
#include <cstddef>

#include "model/support/flat_map.hpp"
#include "replay/roles.hpp"

namespace tracefold {
namespace {

constexpr std::size_t kTagSlots = 4096;
constexpr std::size_t kEnvelopeSlots = 1U << 16U;
constexpr std::uint32_t kSeveral = kNone - 1;

std::size_t slot_of(std::initializer_list<std::int64_t> parts, std::size_t slots) {
  std::uint64_t hash = 1;
  for (const std::int64_t part : parts) hash = mix_hash(hash, static_cast<std::uint64_t>(part) + 2);
  return (hash >> 20U) % slots;
}

}  // namespace

Sharing::Sharing()
    : thread_by_number{{0, 0}},
      figures_(2 * kTagSlots),
      users_(kEnvelopeSlots, kNone),
      wildcard_posters_(kTagSlots, kNone) {}

void Sharing::note_object(std::size_t thread, std::int64_t id) {
  Object& object = objects.try_emplace(id, Object{thread}).first->second;
  if (object.user != thread) object.has_several_users = true;
}

void Sharing::note_message(std::size_t thread, const RecordedCall::Operation& operation) {
  const EventKind kind = operation.kind;
  const auto message = operation.as<op::Send>();
  if (kind == EventKind::ReceiveStart && (message.peer == op::kAnyPeer || message.tag == op::kAnyTag)) {
    std::uint32_t& poster = wildcard_posters_[slot_of({message.comm, message.tag}, kTagSlots)];
    poster = poster == kNone || poster == thread ? static_cast<std::uint32_t>(thread) : kSeveral;
  }
  const bool sends = kind == EventKind::Send || kind == EventKind::SendStart;
  if (!sends && kind != EventKind::Receive && kind != EventKind::ReceiveDone && kind != EventKind::Probe)
    return;
  if (message.peer < 0) return;
  std::int64_t* figures = &figures_[2 * slot_of({message.comm, message.tag}, kTagSlots)];
  figures[0] = std::max(figures[0], message.bytes);
  std::uint32_t& user =
      users_[slot_of({message.comm, message.peer, message.tag, sends ? 1 : 0}, kEnvelopeSlots)];
  if (user != kNone && user != thread) figures[1] = 1;
  user = static_cast<std::uint32_t>(thread);
  if (kind != EventKind::ReceiveDone) return;
  const auto poster = thread_by_range.find(range_of_request(operation.as<op::ReceiveDone>().request));
  if (poster == thread_by_range.end() || poster->second != thread) figures[1] = 1;
}

void Sharing::note(std::size_t thread, const RecordedCall& call) {
  for (const RecordedCall::Operation& operation : call.operations) {
    const std::int64_t* fields = operation.fields.data();
    if (operation.kind == EventKind::Turn && operation.as<op::Turn>().before == 0)
      thread_by_number[operation.as<op::Turn>().lane] = thread;
    if (const std::int64_t request = request_in(operation.kind, fields, FieldRole::NewRequest); request > 0)
      thread_by_range[range_of_request(request)] = thread;
    if (const std::int64_t made = object_made_by(operation.kind, fields); made != op::kNoComm) {
      note_object(thread, made);
      objects[made].is_made = true;
    }
    if (const std::int64_t used = object_used_by(operation.kind, fields); used > kSelfComm) {
      note_object(thread, used);
      if (!frees_object(operation.kind)) ++objects[used].uses;
    }
    note_message(thread, operation);
  }
}

std::int64_t Sharing::room_for(std::int64_t comm, std::int64_t tag) const {
  if (tag == op::kAnyTag) return most_room();
  const std::int64_t* figures = &figures_[2 * slot_of({comm, tag}, kTagSlots)];
  return figures[1] != 0 ? figures[0] : -1;
}

bool Sharing::has_rival(std::size_t thread, std::int64_t comm, std::int64_t tag) const {
  return room_for(comm, tag) >= 0 &&
         std::ranges::any_of(std::array{tag, op::kAnyTag}, [&](std::int64_t posted) {
           const std::uint32_t poster = wildcard_posters_[slot_of({comm, posted}, kTagSlots)];
           return poster != kNone && poster != thread;
         });
}

bool Sharing::widen_receives(RecordedCall& call, std::string_view name) const {
  bool has_widened = false;
  for (RecordedCall::Operation& operation : call.operations) {
    const bool blocks = operation.kind == EventKind::Receive;
    if (!blocks && operation.kind != EventKind::ReceiveStart &&
        (operation.kind != EventKind::Persist || !name.starts_with("MPI_Recv_init")))
      continue;
    const auto posted = operation.as<op::Send>();
    std::int64_t& capacity =
        operation.fields[(blocks ? offsetof(op::Receive, capacity) : offsetof(op::Send, bytes)) /
                         sizeof(std::int64_t)];
    const std::int64_t room = posted.peer == op::kNullPeer ? -1 : room_for(posted.comm, posted.tag);
    has_widened = has_widened || room > capacity;
    capacity = std::max(capacity, room);
  }
  return has_widened;
}

std::int64_t Sharing::most_room() const {
  if (!most_room_) {
    most_room_ = -1;
    for (std::size_t slot = 0; slot < figures_.size(); slot += 2) {
      if (figures_[slot + 1] != 0) most_room_ = std::max(*most_room_, figures_[slot]);
    }
  }
  return *most_room_;
}

}  // namespace tracefold
