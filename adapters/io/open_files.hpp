// Which descriptors belong to files that are recorded.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <optional>

#include "model/label.hpp"

namespace tracefold::io {

struct Handle {
  std::int64_t label = kNoLabel;
  bool is_of_mpi = false;  ///< The MPI library opened it for an MPI-IO call.

  explicit operator bool() const { return label != kNoLabel; }
};

struct OpenFile {
  /// Calls that only touched a stream's buffer, and that no record has counted yet.
  struct Gathered {
    std::atomic<std::int64_t> calls = 0;
    std::atomic<std::int64_t> bytes = 0;
  };

  std::atomic<std::int64_t> label = kNoLabel;
  std::atomic<bool> is_of_mpi = false;
  std::array<Gathered, 2> gathered;  ///< Reads, then writes.

  [[nodiscard]] Handle handle() const {
    return {label.load(std::memory_order_relaxed), is_of_mpi.load(std::memory_order_relaxed)};
  }
};

inline constexpr unsigned kFilesPerShelf = 256;
using Shelf = std::array<OpenFile, kFilesPerShelf>;
/// By descriptor. A shelf is made when it is needed, and stays.
inline constinit std::array<std::atomic<Shelf*>, 4096> shelves{};

/// Null unless it is recorded.
[[gnu::always_inline]] inline OpenFile* file_of(int descriptor) {
  const auto number = static_cast<unsigned>(descriptor);
  if (number / kFilesPerShelf >= shelves.size()) return nullptr;
  Shelf* const shelf = shelves[number / kFilesPerShelf].load(std::memory_order_acquire);
  if (shelf == nullptr) return nullptr;
  OpenFile& file = (*shelf)[number % kFilesPerShelf];
  return file.label.load(std::memory_order_relaxed) == kNoLabel ? nullptr : &file;
}

/// As fileno(), but it leaves errno alone.
[[gnu::always_inline]] inline int descriptor_of(const FILE* stream) {
  constexpr int kIsFileBuffer = 0x2000;
  return stream != nullptr && (stream->_flags & kIsFileBuffer) != 0 ? stream->_fileno : -1;
}

/// Who makes a call.
enum class Origin : std::uint8_t { Program, MpiLibrary };

/// Whether a file that is opened now might be recorded.
bool may_record_new_file(Origin origin) noexcept;
/// For a descriptor that was just opened by the name `given`. False if it is not to be recorded.
Handle note_opened(int descriptor, const char* given, Label::Kind kind) noexcept;
Handle note_duplicate(int descriptor, const Handle& original) noexcept;
/// Before the descriptor is closed, since another thread may then get its number.
Handle take_off_shelf(OpenFile& file) noexcept;
/// Once the closing is recorded, so that no other thread opens the same handle before that.
void release(Handle closed) noexcept;
inline void note_closing(OpenFile& file) noexcept { release(take_off_shelf(file)); }
/// For a call that takes a path, relative to the descriptor `folder`.
Handle handle_of_path(int folder, const char* path) noexcept;

/// False in the child of a fork, which may share the memory of its parent.
bool owns_descriptors() noexcept;
void note_own_process() noexcept;
void expect_mpi_file(const char* name) noexcept;
void for_each_open_file(unsigned first, unsigned last, const std::function<void(OpenFile&)>& visit);

}  // namespace tracefold::io
