#include "format/otf2/framing.hpp"

#include <fmt/format.h>

#include "format/ordered_reader.hpp"
#include "format/otf2/event_file.hpp"

namespace tracefold::otf2 {
namespace {

constexpr auto kFirstEventTag = static_cast<Tag>(10);
constexpr auto kProgramBegin = static_cast<Tag>(83);
// Among definitions.
constexpr auto kMappingTable = static_cast<Tag>(5);
constexpr auto kString = static_cast<Tag>(10);
constexpr auto kGroup = static_cast<Tag>(18);
/// The library compares each with all before it.
constexpr std::uint64_t kMostAttributes = 1024;

std::uint64_t packed_number(OrderedReader& in) {
  const std::uint8_t size = in.byte();
  if (size == EventFile::kSpecial) return UINT64_MAX;
  if (size > sizeof(std::uint64_t)) throw Error{"a number is wider than 64 bits"};
  return in.word(size);
}

/// Takes the length of a list, for which the library will allocate.
std::uint64_t list_length(OrderedReader& record) {
  const std::uint64_t length = packed_number(record);
  if (length > record.remaining()) throw Error{"a list is longer than its record"};
  return length;
}

class FramingCheck {
 public:
  explicit FramingCheck(FileRole role) : role_{role} {}

  /// True if it is the file's last.
  bool check_chunk(ByteSpan chunk) {
    in_ = OrderedReader{chunk};
    const ByteSpan header = in_.raw(EventFile::kHeaderBytes);
    if (!starts_chunk(header)) throw Error{"a chunk has no header"};
    in_.is_big_endian = header[1] == kBigEndianMark;
    for (;;) {
      const auto tag = static_cast<Tag>(in_.byte());
      if (tag == Tag::EndOfChunk || tag == Tag::EndOfFile) return tag == Tag::EndOfFile;
      role_ == FileRole::Events ? check_event(tag) : check_definition(tag);
    }
  }

  static bool starts_chunk(ByteSpan bytes) {
    return bytes.size() >= 2 && static_cast<Tag>(bytes[0]) == Tag::ChunkHeader &&
           (bytes[1] == kLittleEndianMark || bytes[1] == kBigEndianMark);
  }

  /// Of the latest chunk.
  [[nodiscard]] std::size_t unread() const { return in_.remaining(); }

 private:
  OrderedReader take_record() {
    const std::uint8_t size = in_.byte();
    OrderedReader record{in_.raw(size == EventFile::kSpecial ? in_.word(8) : size)};
    record.is_big_endian = in_.is_big_endian;
    return record;
  }

  void check_event(Tag tag) {
    if (tag == Tag::Timestamp) {
      const std::uint64_t time = in_.word(8);
      if (time < std::exchange(time_, time)) throw Error{"a time is earlier than the one before it"};
      tag = static_cast<Tag>(in_.byte());
    }
    if (tag == Tag::Attributes) {
      if (OrderedReader record = take_record(); list_length(record) > kMostAttributes)
        throw Error{fmt::format("an event has more than {} attributes", kMostAttributes)};
      tag = static_cast<Tag>(in_.byte());
    }
    if (tag < kFirstEventTag) throw Error{"an event is missing"};
    if (is_single_number(tag)) {
      packed_number(in_);
    } else if (OrderedReader record = take_record(); tag == kProgramBegin) {
      packed_number(record);  // The program's name.
      list_length(record);
    }
  }

  void check_definition(Tag tag) {
    if (tag < kMappingTable) throw Error{"a definition is missing"};
    OrderedReader record = take_record();
    if (tag == kString) {
      packed_number(record);
      if (as_text(record.raw(record.remaining())).find('\0') == std::string_view::npos)
        throw Error{"a string has no end"};
    } else if (tag == kGroup) {
      packed_number(record);  // Its id, name and type.
      packed_number(record);
      record.byte();
      list_length(record);
    } else if (tag == kMappingTable && role_ == FileRole::LocalDefinitions) {
      record.byte();  // What it maps.
      list_length(record);
    }
  }

  FileRole role_;
  OrderedReader in_;
  std::uint64_t time_ = 0;
};

}  // namespace

void check_framing(ByteSpan file, FileRole role, std::uint64_t chunk_bytes) {
  if (file.empty()) throw Error{"the file is empty"};
  if (!FramingCheck::starts_chunk(file)) throw Error{"not a file of an OTF2 archive"};
  const bool has_end_mark = static_cast<Tag>(file[file.size() - 2]) == Tag::EndOfFile;
  FramingCheck check{role};
  for (std::size_t end = 0; end < file.size();) {
    const ByteSpan chunk = file.subspan(end, std::min<std::size_t>(chunk_bytes, file.size() - end));
    end += chunk.size();
    try {
      if (!check.check_chunk(chunk)) continue;
      // One more byte marks the end of the writer's buffer.
      if (file.size() - end + check.unread() <= 1) return;
      throw Error{"there is more after the mark of its end"};
    } catch (const Error& error) {
      if (end == file.size() && !has_end_mark) break;
      throw Error{fmt::format("the file is damaged near byte {} ({})", end - check.unread(), error.what())};
    }
  }
  throw Error{has_end_mark ? "the file is damaged (its records stop before its end)"
                           : "the file is cut short"};
}

}  // namespace tracefold::otf2
