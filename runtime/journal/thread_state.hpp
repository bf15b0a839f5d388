// How far a thread's records have been decoded, and what its sinks held at a checkpoint.
#pragma once

#include "compression/folder.hpp"
#include "model/profile.hpp"
#include "model/whereabouts.hpp"
#include "runtime/clock.hpp"
#include "runtime/record.hpp"

namespace tracefold::journal {

struct ThreadState {
  std::uint64_t thread = 0;
  std::uint64_t is_main = 0;
  std::uint64_t has_ended = 0;
  std::uint64_t logs_events = 0;  ///< All, or those since the last checkpoint.
  std::uint64_t counter_count = 0;
  Word stack_low = 0;
  Word stack_high = 0;
  ClockReading written{};
  std::uint64_t events = 0;      ///< That the sinks have had.
  std::uint64_t note_bytes = 0;  ///< Of the catalog.
  // Where in the slot the records start that are not yet decoded, and the seal without them.
  std::uint64_t first_word = 0;
  Word seal = 0;
  Bytes decoder;

  void put(ByteWriter& out) const;
  static ThreadState get(ByteReader& in);
};

struct Checkpoint {
  std::uint64_t number = 0;
  ThreadState state;
  Waits waits;
  // Only in modes that do not log every event.
  Bytes profile;
  Folder::Resumption resumption;
  std::uint64_t spilled_blocks = 0;

  void put(ByteWriter& out) const;
  static Checkpoint get(ByteReader& in);
};

Bytes pack_profile(const Profile& profile);
Profile unpack_profile(ByteSpan bytes, std::size_t counter_count, std::size_t regions);

}  // namespace tracefold::journal
