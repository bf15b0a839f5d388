#include "model/team.hpp"

#include <algorithm>

namespace tracefold {
namespace {

int parent_of(int rank) { return rank & (rank - 1); }

/// In rank order. Each child's subtree ends where the next begins.
std::vector<int> children_of(const Team& team) {
  std::vector<int> children;
  const long rank = team.rank();
  for (long step = 1; (rank & step) == 0 && rank + step < team.size(); step *= 2) {
    children.push_back(static_cast<int>(rank + step));
  }
  return children;
}

void unpack(ByteSpan packed, std::vector<Bytes>& messages) {
  for (ByteReader reader{packed}; !reader.at_end();) {
    const ByteSpan message = reader.blob();
    messages.emplace_back(message.begin(), message.end());
  }
}

Bytes pack(std::span<const Bytes> messages) {
  ByteWriter writer;
  for (const Bytes& message : messages) writer.blob(message);
  return writer.take();
}

}  // namespace

std::vector<std::uint32_t> locations_of(const Team& team, const Definitions& definitions) {
  std::vector<std::uint32_t> mine;
  for (std::uint32_t index = 0; index < definitions.locations.size(); ++index) {
    if (team.size() == 1 || static_cast<int>(definitions.locations[index].rank) == team.rank())
      mine.push_back(index);
  }
  return mine;
}

void reduce(Team& team, const std::function<void(ByteSpan)>& absorb, const std::function<Bytes()>& result) {
  FirstFailure failure;
  // A trailing byte marks a result, so that an empty message can stand for a failure.
  for (const int child : children_of(team)) {
    const Bytes message = team.receive(child);
    failure.attempt([&] {
      if (message.empty()) throw Error{"another rank failed"};
      absorb(ByteSpan{message}.first(message.size() - 1));
    });
  }
  if (!team.is_root()) {
    Bytes message;
    failure.attempt([&] {
      Bytes marked = result();
      marked.push_back(1);
      message = std::move(marked);
    });
    team.send(parent_of(team.rank()), message);
  }
  failure.rethrow();
}

Bytes broadcast(Team& team, Bytes message) {
  if (!team.is_root()) message = team.receive(parent_of(team.rank()));
  const std::vector<int> children = children_of(team);
  std::for_each(children.rbegin(), children.rend(), [&](int child) { team.send(child, message); });
  return message;
}

std::vector<Bytes> gather(Team& team, ByteSpan message) {
  std::vector<Bytes> messages;
  messages.emplace_back(message.begin(), message.end());
  for (const int child : children_of(team)) unpack(team.receive(child), messages);
  if (team.is_root()) return messages;
  team.send(parent_of(team.rank()), pack(messages));
  return {};
}

Bytes scatter(Team& team, std::vector<Bytes> messages) {
  if (!team.is_root()) {
    messages.clear();
    unpack(team.receive(parent_of(team.rank())), messages);
  }
  const std::vector<int> children = children_of(team);
  std::for_each(children.rbegin(), children.rend(), [&](int child) {
    const auto first = static_cast<std::size_t>(child - team.rank());
    team.send(child, pack(std::span{messages}.subspan(first)));
    messages.resize(first);
  });
  return std::move(messages.front());
}

bool all_agree(Team& team, bool condition) {
  const auto vote = [&condition] { return Bytes{static_cast<std::uint8_t>(condition)}; };
  const auto count = [&condition](ByteSpan theirs) { condition = condition && theirs.front() != 0; };
  reduce(team, count, vote);
  return broadcast(team, vote()).front() != 0;
}

void stop_together(Team& team, const FirstFailure& failure) {
  if (all_agree(team, !failure)) return;
  failure.rethrow();
  throw Error{"another rank ran out of memory"};
}

}  // namespace tracefold
