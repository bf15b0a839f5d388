// How one POSIX or stdio call becomes records.
#pragma once

#include "adapters/caller.hpp"
#include "adapters/io/open_files.hpp"
#include "adapters/linking/stand_ins.hpp"
#include "model/operations.hpp"
#include "runtime/hooks/region_hooks.hpp"

namespace tracefold::io {

template <Symbol kName, Label::Kind kKind, RegionRole kRole>
inline constinit DescribedRegion call_region{{.name = kName.view(),
                                              .file = kKind == Label::Kind::PosixFile ? "POSIX" : "ISOC",
                                              .paradigm = Paradigm::Io,
                                              .role = kRole}};

template <Symbol kShown>
constexpr const DescribedRegion& kPosixData = call_region<kShown, Label::Kind::PosixFile, RegionRole::FileIo>;
template <Symbol kShown>
constexpr const DescribedRegion& kPosixMetadata =
    call_region<kShown, Label::Kind::PosixFile, RegionRole::FileMetadata>;

template <Symbol kShown>
constexpr const DescribedRegion& kStdioData = call_region<kShown, Label::Kind::StdioFile, RegionRole::FileIo>;
template <Symbol kShown>
constexpr const DescribedRegion& kStdioMetadata =
    call_region<kShown, Label::Kind::StdioFile, RegionRole::FileMetadata>;

/// Whether a call on this file is to be recorded now.
[[gnu::always_inline]] inline bool is_watched(const OpenFile* file) {
  const HookState& state = tracefold_hook_state;
  return file != nullptr && state.activity == Activity::Idle &&
         (state.nesting != Nesting::Outside || !file->is_of_mpi.load(std::memory_order_relaxed));
}

Ticks clock_now() noexcept;

/// Another thread may get the same handle next, and must not seem to open it earlier.
inline constinit std::atomic<Ticks> latest_closing = 0;

/// A call that is cancelled, or jumped out of, ends with the next event.
class FileCall {
 public:
  /// Before the real call, or after it with the time of its `start`.
  FileCall(const DescribedRegion& region, Caller caller, Ticks start = kNow) noexcept;

  /// Right after the real call.
  void returned(Ticks end = clock_now()) noexcept { end_ = end; }
  template <class Operation>
  void add(const Operation& operation) const noexcept {
    add_at(end_, operation);
  }
  /// `asked` and `moved` are bytes, or negative after a failure.
  void add_transfer(OpenFile& file, op::Transfer transfer, std::int64_t offset, std::int64_t asked,
                    std::int64_t moved) const noexcept;
  /// What the file's gathered calls have moved, in either direction.
  void add_gathered(OpenFile& file) const noexcept;
  void leave() const noexcept;

 private:
  template <class Operation>
  static void add_at(Ticks ticks, const Operation& operation) noexcept {
    const auto words = std::bit_cast<std::array<Word, sizeof(Operation) / sizeof(Word)>>(operation);
    append(operation_header(Operation::kKind), ticks, words);
  }
  static void append(Word header, Ticks ticks, std::span<const Word> words) noexcept;

  const DescribedRegion& region_;
  Ticks end_ = 0;
};

/// See FileWatcher.
void hold_records(bool holds) noexcept;

// Whole calls. Each `real` makes the C library's, and returns its result.

/// Records the opening of `descriptor`, if that is a file of interest.
void record_opening(const DescribedRegion& region, Caller caller, Ticks start, int descriptor,
                    const char* path, Label::Kind kind, std::int64_t mode) noexcept;

/// `real` closes `descriptor`.
template <class Real>
auto record_closing(const DescribedRegion& region, Caller caller, int descriptor, Real real) {
  OpenFile* const file = file_of(descriptor);
  if (file == nullptr || !owns_descriptors()) return real();
  if (!is_watched(file)) {
    note_closing(*file);
    return real();
  }
  FileCall call{region, caller};
  call.add_gathered(*file);
  const Handle handle = take_off_shelf(*file);
  const auto result = real();
  const Ticks end = clock_now();
  call.returned(end);
  latest_closing.store(end);
  call.add(op::IoClose{handle.label});
  call.leave();
  release(handle);
  return result;
}

/// `describe` gets the call, the file and the result.
template <class Real, class Describe>
[[gnu::always_inline]] inline auto record_call(const DescribedRegion& region, Caller caller, int descriptor,
                                               Real real, Describe describe) {
  OpenFile* const file = file_of(descriptor);
  if (!is_watched(file)) return real();
  FileCall call{region, caller};
  const auto result = real();
  call.returned();
  describe(call, *file, result);
  call.leave();
  return result;
}

/// For a call that names its file, and returns 0 if it succeeds.
template <class Operation, class Real>
int record_by_path(const DescribedRegion& region, Caller caller, int folder, const char* path, Real real) {
  const Handle handle = may_record_new_file(Origin::Program) ? handle_of_path(folder, path) : Handle{};
  if (!handle) return real();
  FileCall call{region, caller};
  const int result = real();
  call.returned();
  if (result == 0) call.add(Operation{handle.label});
  call.leave();
  return result;
}

/// Nothing for an origin that is not one of the usual three.
std::optional<op::SeekOrigin> origin_of(int whence);

}  // namespace tracefold::io
