// A location's event file, encoded here because the library takes several times as long for each record.
#pragma once

#include <cstring>
#include <type_traits>

#include "format/checksum.hpp"
#include "format/file.hpp"
#include "format/otf2/library.hpp"

namespace tracefold::otf2 {

/// The first byte of the records that this code has to know.
enum class Tag : std::uint8_t {
  EndOfChunk = 0,
  EndOfBuffer = 1,
  EndOfFile = 2,
  ChunkHeader = 3,
  Timestamp = 5,
  Attributes = 6,
  Enter = 12,
  Leave = 13,
  MpiSend = 14,
  MpiIsend = 15,
  MpiIsendComplete = 16,
  MpiIrecvRequest = 17,
  MpiRecv = 18,
  MpiIrecv = 19,
  MpiRequestTest = 20,
  MpiRequestCancelled = 21,
  MpiCollectiveBegin = 22,
  MpiCollectiveEnd = 23,
  OmpFork = 24,
  OmpTaskCreate = 28,
  OmpTaskSwitch = 29,
  OmpTaskComplete = 30,
  Metric = 31,
  ThreadFork = 53,
  ThreadJoin = 54,
  ThreadTeamBegin = 55,
  ThreadTeamEnd = 56,
  ThreadAcquireLock = 57,
  ThreadReleaseLock = 58,
  ThreadTaskCreate = 59,
  ThreadTaskSwitch = 60,
  ThreadTaskComplete = 61,
  ThreadCreate = 62,
  ThreadBegin = 63,
  ThreadWait = 64,
  ThreadEnd = 65,
};

// The byte after a ChunkHeader.
inline constexpr std::uint8_t kLittleEndianMark = 0x42;
inline constexpr std::uint8_t kBigEndianMark = 0x23;

/// These have one number and no length. All others have their length after the tag.
constexpr bool is_single_number(Tag tag) {
  switch (tag) {
    case Tag::Enter:
    case Tag::Leave:
    case Tag::MpiIsendComplete:
    case Tag::MpiIrecvRequest:
    case Tag::MpiRequestTest:
    case Tag::MpiRequestCancelled:
    case Tag::OmpFork:
    case Tag::OmpTaskCreate:
    case Tag::OmpTaskSwitch:
    case Tag::OmpTaskComplete: return true;
    default: return false;
  }
}

/// The file is a row of chunks of equal size, each with a header, and whole records after their timestamps.
class EventFile {
 public:
  static constexpr std::size_t kHeaderBytes = 18;
  /// In place of a length or of a number's count of bytes.
  static constexpr std::uint8_t kSpecial = 0xff;

  EventFile(const std::filesystem::path& path, std::size_t chunk_bytes);

  /// Each field's type must be the one that the library's function for this record takes.
  template <Tag kTag, class... Fields>
  void write(OTF2_TimeStamp time, Fields... fields) {
    std::uint8_t* out = start_record(time, 2 + kNumberBytes * sizeof...(fields));
    *out++ = static_cast<std::uint8_t>(kTag);
    if constexpr (is_single_number(kTag)) {
      cursor_ = put(out, fields...);
    } else {
      std::uint8_t* const length = out++;
      ((out = put(out, fields)), ...);
      *length = static_cast<std::uint8_t>(out - length - 1);
      cursor_ = out;
    }
  }
  /// Writes Enters and Leaves, without their counters and pauses, while `is_plain` agrees and the chunk has
  /// room. Returns how many.
  std::size_t write_calls(std::span<const Event> events, auto is_plain) {
    if (cursor_ == first_record_) return 0;
    // Copies, since any byte that is stored might be one of the members for all that the compiler knows.
    std::uint8_t* out = cursor_;
    OTF2_TimeStamp last = time_;
    const std::size_t most =
        std::min(events.size(), static_cast<std::size_t>(end_ - out) / (1 + 2 * kNumberBytes));
    std::size_t count = 0;
    for (; count < most && events[count].time >= last && is_plain(events[count]); ++count) {
      const Event event = events[count];
      out = put_time(out, event.time, event.time != std::exchange(last, event.time));
      *out++ = static_cast<std::uint8_t>(event.kind == EventKind::Enter ? Tag::Enter : Tag::Leave);
      out = put(out, event.region);
    }
    cursor_ = out;
    time_ = last;
    records_ += count;
    return count;
  }
  void write_counters(OTF2_TimeStamp time, std::span<const OTF2_Type> types,
                      std::span<const std::int64_t> values);
  /// A record that is encoded already, with its attributes.
  void copy(OTF2_TimeStamp time, ByteSpan record);

  /// Replaces whatever is at the path, and returns the number of records.
  std::uint64_t close();
  /// Of the file, once it is closed.
  [[nodiscard]] std::uint64_t checksum() const { return checksum_.value(); }

 private:
  static constexpr std::size_t kNumberBytes = 1 + sizeof(std::uint64_t);
  static constexpr bool kIsLittleEndian = std::endian::native == std::endian::little;

  /// A byte as it is. Anything wider as a count of bytes, and those bytes in the machine's order.
  template <class Number>
  static std::uint8_t* put(std::uint8_t* out, Number number) {
    static_assert(std::is_unsigned_v<Number>);
    if constexpr (sizeof number == 1) {
      *out = number;
      return out + 1;
    } else {
      if (number - 1 < 0xffU) [[likely]] {
        out[0] = 1;
        out[1] = static_cast<std::uint8_t>(number);
        return out + 2;
      }
      if (number == static_cast<Number>(-1)) [[unlikely]] {
        *out = kSpecial;
        return out + 1;
      }
      // The library gives 0 no bytes.
      const unsigned size =
          static_cast<unsigned>(std::bit_width(number | 1U) + 7) / 8 - (number == 0 ? 1 : 0);
      const std::uint64_t bytes = kIsLittleEndian ? number : std::uint64_t{number} << ((64 - 8 * size) % 64);
      *out = static_cast<std::uint8_t>(size);
      std::memcpy(out + 1, &bytes, sizeof bytes);
      return out + 1 + size;
    }
  }

  static std::uint8_t* put_time(std::uint8_t* out, OTF2_TimeStamp time, bool is_needed) {
    *out = static_cast<std::uint8_t>(Tag::Timestamp);
    std::memcpy(out + 1, &time, sizeof time);
    return out + (is_needed ? kNumberBytes : 0);
  }

  std::uint8_t* start_record(OTF2_TimeStamp time, std::size_t most_bytes) {
    if (time < time_ || static_cast<std::size_t>(end_ - cursor_) < kNumberBytes + most_bytes) [[unlikely]] {
      start_chunk(time);
    }
    ++records_;
    return put_time(cursor_, time, time != std::exchange(time_, time) || cursor_ == first_record_);
  }
  void start_chunk(OTF2_TimeStamp time);
  void write_chunk(std::uint8_t* end);

  std::filesystem::path path_;
  OutputFile file_;
  Checksum checksum_;
  std::size_t chunk_bytes_;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would touch every page.
  std::unique_ptr<std::uint8_t[]> chunk_;
  std::uint8_t* first_record_;
  std::uint8_t* cursor_;
  std::uint8_t* end_;  ///< Leaves room for the marks at the end of the file.
  OTF2_TimeStamp time_ = 0;
  std::uint64_t records_ = 0;
  std::uint64_t written_ = 0;
};

}  // namespace tracefold::otf2
