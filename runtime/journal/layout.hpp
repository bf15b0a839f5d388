// Where the parts of a journal are. docs/journal.md describes them.
#pragma once

#include <array>
#include <filesystem>

#include "format/run_files.hpp"
#include "format/spool/spool_blocks.hpp"
#include "model/whereabouts.hpp"
#include "runtime/record.hpp"

namespace tracefold::journal {

inline constexpr std::uint32_t kVersion = 1;

inline constexpr std::string_view kReserveName = "reserve";

/// The files of one rank. Its key goes into every checksum, so that no other job's file is taken for it.
struct RankFiles {
  std::uint64_t job = 0;
  std::uint32_t rank = 0;

  [[nodiscard]] std::uint64_t key() const { return spool::checksum(spool::bytes_of(rank), job); }
  [[nodiscard]] std::string log_name() const { return std::to_string(rank) + ".log"; }
  [[nodiscard]] std::string live_name() const { return std::to_string(rank) + ".live"; }
  /// For a file system on which a mapped file is not safe.
  [[nodiscard]] std::filesystem::path live_in_memory() const;
};

std::filesystem::path scratch_folder(const std::filesystem::path& scratch, std::uint64_t job);

/// In the experiment directory: where a recovery works.
std::filesystem::path recovery_folder(const std::filesystem::path& directory);
/// A recovery leaves a file of results alone unless it has this mark. The job's own has at least what the
/// journal has.
void mark_replaceable(const std::filesystem::path& directory, std::string_view name);
bool is_replaceable(const std::filesystem::path& directory, std::string_view name);

/// For a job that has come to its end, and keeps its journal because some results could not be written.
void mark_finished(const std::filesystem::path& directory);
bool has_finished(const std::filesystem::path& directory);

// The streams of a rank's log. Of a pair, one is written anew while the other is whole.
inline constexpr spool::StreamId kProcessNotes = 0;
inline constexpr std::array<spool::StreamId, 2> kPulses{1, 2};

inline constexpr spool::StreamId kStreamsPerThread = 8;
enum class ThreadStream : std::uint8_t { Notes, Events, Stretches, Checkpoint, Tail = Checkpoint + 2 };

constexpr spool::StreamId stream_of(std::uint32_t thread, ThreadStream stream, std::uint64_t of_pair = 0) {
  return (spool::StreamId{thread} + 1) * kStreamsPerThread + static_cast<spool::StreamId>(stream) +
         of_pair % 2;
}

/// What the first byte of a checkpoint's block says. The head comes last.
enum class CheckpointBlock : std::uint8_t { FolderPiece, Head };

/// The part of a live file that one thread has mapped.
struct Slot {
  /// A multiple of any page size.
  static constexpr std::size_t kBytes = std::size_t{320} * 1024;
  static constexpr std::size_t kStateBytes = 3072;
  static constexpr std::size_t kBufferRoom = 17408;

  struct StatePlace {
    std::uint64_t offset;  ///< In the file.
    std::uint64_t size;
    std::uint64_t check;
  };

  struct Head {
    std::uint64_t commits;  ///< 0 while no thread has the slot. Its lowest bit says which state is whole.
    Word seal;
    std::array<StatePlace, 2> places;
    std::uint64_t key;
    std::uint64_t failure;  ///< An errno, once the log has stopped.
    Waits waits;
  };

  Head head;
  std::array<std::uint8_t, 2048 - sizeof(Head)> unused;
  std::array<std::array<std::uint8_t, kStateBytes>, 2> states;
  std::array<std::array<Word, kBufferRoom>, 2> buffers;
};
static_assert(sizeof(Slot) <= Slot::kBytes && kBufferCapacity <= Slot::kBufferRoom);

}  // namespace tracefold::journal
