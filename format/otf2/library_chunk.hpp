// An EventFile encodes only the frequent records. The library encodes the others, into memory that it gets
// from here, and they are copied across.
#pragma once

#include "format/otf2/event_file.hpp"

namespace tracefold::otf2 {

class LibraryChunk {
 public:
  /// For an archive that has one event writer at a time, with a LibraryChunk as the user data. Left alone,
  /// the library holds 128 MiB a writer before it flushes; these give each a single chunk.
  static const OTF2_MemoryCallbacks kCallbacks;

  /// Moves the records that the library has written since the last call.
  void move_to(EventFile& file);
  /// Drops what a writer that failed has left.
  void reset() { *this = {}; }

 private:
  void* lend(std::size_t size);
  /// Reads on to the end of the library's records.
  ByteSpan take_new();

  Bytes chunk_;
  std::size_t taken_ = 0;
  Bytes waiting_;  ///< From a chunk that has been flushed.
  OTF2_TimeStamp time_ = 0;
};

}  // namespace tracefold::otf2
