#pragma once

#include <functional>
#include <vector>

#include "model/team.hpp"

namespace tracefold::tfold {

/// Carries every rank's finished sections to the file on rank 0, each rank's in order. All ranks encode at
/// once, but each waits for its turn with a full section, so that rank 0 never holds more than one.
class Funnel {
 public:
  /// `store` runs on rank 0, and must not throw.
  Funnel(Team& team, std::function<void(ByteSpan)> store) : team_{team}, store_{std::move(store)} {
    for (int rank = 1; team.is_root() && rank < team.size(); ++rank) unfinished_.push_back(rank);
  }

  void add(ByteSpan sections) {
    if (!team_.is_root()) return send_in_turn(sections);
    store_(sections);
    take_turns();
  }

  /// Collective. An empty message says that its sender is done.
  void finish() {
    if (!team_.is_root()) send_in_turn({});
    while (!unfinished_.empty()) take_turns();
  }

 private:
  void send_in_turn(ByteSpan message) {
    team_.receive(0);
    team_.send(0, message);
  }

  void take_turns() {
    std::erase_if(unfinished_, [this](int rank) {
      team_.send(rank, {});
      const Bytes message = team_.receive(rank);
      if (!message.empty()) store_(message);
      return message.empty();
    });
  }

  Team& team_;
  std::function<void(ByteSpan)> store_;
  std::vector<int> unfinished_;
};

}  // namespace tracefold::tfold
