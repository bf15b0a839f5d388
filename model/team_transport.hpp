// What the teams that run on MPI share: messages in pieces that an int can count, and waits that give way.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "model/support/bytes.hpp"

namespace tracefold {

/// The tags of a message's pieces.
enum PieceTag : int { kLastPiece, kMorePieces };

/// Calls `send(piece, tag)`, at least once.
template <class Send>
void send_in_pieces(ByteSpan message, Send send) {
  constexpr std::size_t kLargestPiece = std::size_t{1} << 30U;
  do {
    const ByteSpan piece = message.first(std::min(message.size(), kLargestPiece));
    message = message.subspan(piece.size());
    send(piece, message.empty() ? kLastPiece : kMorePieces);
  } while (!message.empty());
}

/// MPI's own waits spin, which starves the process that has the work when they share cores.
template <class Poll>
void wait_politely(int polls_before_napping, Poll poll) {
  constexpr useconds_t kNap = 100;
  for (int polls = 0; !poll(); polls = std::min(polls + 1, polls_before_napping))
    polls < polls_before_napping ? sched_yield() : usleep(kNap);
}

}  // namespace tracefold
