#include "format/otf2/event_file.hpp"

#include <algorithm>

#include "model/metric_values.hpp"

namespace tracefold::otf2 {

EventFile::EventFile(const std::filesystem::path& path, std::size_t chunk_bytes)
    : path_{path},
      file_{path},
      chunk_bytes_{chunk_bytes},
      // NOLINTNEXTLINE(modernize-avoid-c-arrays)
      chunk_{std::make_unique_for_overwrite<std::uint8_t[]>(chunk_bytes)},
      first_record_{chunk_.get() + kHeaderBytes},
      cursor_{first_record_},
      end_{chunk_.get() + chunk_bytes - 2} {}

void EventFile::write_counters(OTF2_TimeStamp time, std::span<const OTF2_Type> types,
                               std::span<const std::int64_t> values) {
  constexpr std::size_t kMostBytes = 3 + kNumberBytes + kMaxValues * (1 + kNumberBytes);
  static_assert(kMostBytes < kSpecial);
  std::uint8_t* const start = start_record(time, kMostBytes);
  std::uint8_t* out = put(put(start + 2, kCounterClass), static_cast<std::uint8_t>(values.size()));
  for (std::size_t i = 0; i < values.size(); ++i)
    out = put(put(out, types[i]), types[i] == OTF2_TYPE_DOUBLE ? real_bits_of(values[i]) : u64(values[i]));
  start[0] = static_cast<std::uint8_t>(Tag::Metric);
  start[1] = static_cast<std::uint8_t>(out - start - 2);
  cursor_ = out;
}

void EventFile::copy(OTF2_TimeStamp time, ByteSpan record) {
  if (kNumberBytes + record.size() > static_cast<std::size_t>(end_ - first_record_))
    throw Error{"an event is too large for OTF2"};
  cursor_ = std::ranges::copy(record, start_record(time, record.size())).out;
}

void EventFile::start_chunk(OTF2_TimeStamp time) {
  if (time < time_) throw Error{"an event is earlier than the one before it, which OTF2 does not allow"};
  std::uint8_t* const end = chunk_.get() + chunk_bytes_;
  std::fill(cursor_, end, static_cast<std::uint8_t>(Tag::EndOfChunk));
  write_chunk(end);
}

void EventFile::write_chunk(std::uint8_t* end) {
  const std::array<std::uint64_t, 2> first_and_last{std::exchange(written_, records_) + 1, records_};
  chunk_[0] = static_cast<std::uint8_t>(Tag::ChunkHeader);
  chunk_[1] = kIsLittleEndian ? kLittleEndianMark : kBigEndianMark;
  std::memcpy(&chunk_[2], first_and_last.data(), sizeof first_and_last);
  checksum_.add({chunk_.get(), end});
  file_.write({chunk_.get(), end});
  cursor_ = first_record_;
}

std::uint64_t EventFile::close() {
  *cursor_++ = static_cast<std::uint8_t>(Tag::EndOfFile);
  *cursor_++ = static_cast<std::uint8_t>(Tag::EndOfBuffer);
  write_chunk(cursor_);
  // Renaming over a file would make ext4 write the whole of the new one out first.
  std::error_code shows_in_the_rename;
  std::filesystem::remove(path_, shows_in_the_rename);
  file_.commit();
  return records_;
}

}  // namespace tracefold::otf2
