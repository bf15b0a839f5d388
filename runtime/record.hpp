// The raw records that hooks append to a thread's buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>

#include "model/definitions.hpp"

namespace tracefold {

using Word = std::uint64_t;

/// A record is a header, with its type in the top byte, then ticks, then what its type says here.
/// A frame is the stack pointer before the call, or 0 if unknown. Enters and leaves end in the counters.
enum class RecordType : std::uint8_t {
  FunctionEnter,   ///< Header: where the hook returns to. Then frame and call site.
  FunctionLeave,   ///< Header: likewise, or 0. Then frame.
  AddressedEnter,  ///< As FunctionEnter, from a hook that may also fire for inlined functions.
  AddressedLeave,  ///< Header: the function. Then frame.
  LibraryEnter,    ///< Header: a LibraryCall. Then frame and call site.
  LibraryLeave,    ///< Nothing more.
  UserBegin,       ///< Header: the name's length. Then frame, call site and the name.
  UserEnd,         ///< As UserBegin.
  Operation,       ///< Header: the EventKind. Then its fields. Ticks of 0 mean "as the event before".
  Pause,           ///< Tracefold's own work has ended. Then the ticks at which it began.
  DescribedEnter,  ///< Header: a DescribedRegion. Then frame and call site.
  DescribedLeave,  ///< Header: likewise. Nothing more.
  FileOperation,   ///< As an Operation, for one that is_about_file().
  /// Header: a count of frames. Then the processor time that it stands for, and the start and the frame of
  /// each function, the outermost first. With ticks and a time of 0, it is the path to the enter that
  /// follows.
  Stack,
  Annotation = 20,  ///< As an Operation, but never taken by a lane.
};

inline constexpr unsigned kTypeShift = 56;
/// Tells a function's leave from its enter.
inline constexpr Word kLeaveBit = Word{1} << kTypeShift;
inline constexpr std::size_t kLongestName = 4096;
inline constexpr std::size_t kLongestRecord = 4 + kLongestName / sizeof(Word) + kMaxValues;
inline constexpr std::size_t kMostStackFrames = 200;
static_assert(3 + 2 * kMostStackFrames + kMaxValues <= kLongestRecord);

constexpr Word header_of(RecordType type, std::uint64_t payload = 0) {
  return Word{static_cast<std::uint8_t>(type)} << kTypeShift | payload;
}
constexpr Word operation_header(EventKind kind) {
  return header_of(is_about_file(kind) ? RecordType::FileOperation : RecordType::Operation,
                   static_cast<Word>(kind));
}
constexpr RecordType type_of(Word header) { return static_cast<RecordType>(header >> kTypeShift); }
constexpr std::uint64_t payload_of(Word header) { return header & ((Word{1} << kTypeShift) - 1); }
constexpr std::size_t words_for(std::size_t bytes) { return (bytes + sizeof(Word) - 1) / sizeof(Word); }

/// A drain's fixed cost is over a microsecond. A buffer of this size spreads it thin, and still stays in the
/// second-level cache.
inline constexpr std::size_t kBufferWords = 16384;
/// A record may start at the buffer's last word.
inline constexpr std::size_t kBufferCapacity = kBufferWords + kLongestRecord;

inline Word sum_of(std::span<const Word> words) { return std::reduce(words.begin(), words.end()); }

inline Word address_of(const void* pointer) { return reinterpret_cast<Word>(pointer); }

constexpr bool is_described(RecordType type) {
  return type == RecordType::DescribedEnter || type == RecordType::DescribedLeave;
}
static_assert((header_of(RecordType::DescribedEnter) | kLeaveBit) == header_of(RecordType::DescribedLeave));

constexpr bool has_counters(RecordType type) {
  return type < RecordType::Operation || is_described(type) || type == RecordType::Stack;
}

/// For a record that has_counters().
constexpr std::size_t words_before_counters(Word header) {
  switch (type_of(header)) {
    case RecordType::LibraryLeave:
    case RecordType::DescribedLeave: return 2;
    case RecordType::FunctionLeave:
    case RecordType::AddressedLeave: return 3;
    case RecordType::UserBegin:
    case RecordType::UserEnd: return 4 + words_for(payload_of(header));
    case RecordType::Stack: return 3 + 2 * payload_of(header);
    default: return 4;
  }
}

/// Where a thread is, as far as a wrapped library is concerned.
enum class Nesting : std::uint8_t {
  Outside,
  InBinding,  ///< In another language's binding, whose call is recorded and stands for the C calls it makes.
  InCall,
};

/// A function of a library that an adapter wraps. It must live as long as the process.
struct LibraryCall {
  enum class Milestone : std::uint8_t { None, StartsMpi, EndsMpi };

  const char* name;
  RegionRole role;
  Milestone milestone = Milestone::None;
};

}  // namespace tracefold
