// What a journal says about its process: each note is one block, written when it becomes known.
#pragma once

#include <deque>
#include <map>

#include "model/stream.hpp"
#include "runtime/hooks/described_region.hpp"
#include "runtime/journal/process_identity.hpp"
#include "runtime/record.hpp"
#include "runtime/symbols/modules.hpp"
#include "runtime/warnings.hpp"

namespace tracefold::journal {

/// A sign of life.
struct Pulse {
  ClockReading clock{};
  Nanoseconds since_1970 = 0;
};

struct ModuleFile {
  Module module;
  std::uint64_t version = 0;  ///< See version_of().
};

Bytes start_note(const Clock& clock, const std::vector<std::string>& command,
                 std::span<const LibraryCall* const> library_calls);
Bytes calls_note(std::span<const LibraryCall* const> library_calls);
Bytes regions_note(std::span<const DescribedRegion* const> regions);
Bytes counters_note(const std::vector<std::string>& counters);
/// All figures so far, and the samples since the note before.
Bytes metrics_note(const Metrics& news);
Bytes joined_note(ClockOffset offset, std::uint32_t mpi_thread);
Bytes module_note(const ModuleFile& file);
Bytes unload_note(const Module& module, Ticks when);
Bytes communicator_note(const Communicator& communicator);
Bytes label_note(const Label& label);
Bytes warning_note(std::string_view text, Loss loss);

/// All notes of a process. Its parts point at each other, so it stays where it is.
class ProcessNotes {
 public:
  ProcessNotes(BlockSource& notes, std::size_t ranks);
  ProcessNotes(const ProcessNotes&) = delete;
  ProcessNotes& operator=(const ProcessNotes&) = delete;
  ~ProcessNotes() = default;

  /// Throws if the process had none there.
  [[nodiscard]] const LibraryCall* library_call_at(Word address) const;
  [[nodiscard]] const DescribedRegion* described_region_at(Word address) const;

  ProcessIdentity identity;
  Clock clock{false, {}};
  std::vector<std::string> command;
  std::vector<std::string> counters;
  Metrics metrics;
  ClockOffset offset;
  std::uint32_t mpi_thread = kNone;
  std::vector<ModuleFile> loaded;
  std::deque<Unload> unloads = std::deque<Unload>(1);  ///< The first stands before the real ones.
  std::deque<std::uint64_t> unloaded_versions{0};
  std::vector<Communicator> communicators;
  std::vector<Label> labels;
  std::vector<std::pair<std::string, Loss>> warnings;

 private:
  void read_start(ByteReader& in);
  void read_calls(ByteReader& in);
  void read_regions(ByteReader& in);
  void read_label(ByteReader& in);
  void read_metrics(ByteReader& in);
  void read_unload(ByteReader& in);
  void read_communicator(ByteReader& in, std::size_t ranks);

  std::deque<std::string> names_;
  std::map<Word, LibraryCall> library_calls_;
  std::map<Word, DescribedRegion> described_regions_;
};

}  // namespace tracefold::journal
