#include "format/cube/tar.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <numeric>

namespace tracefold::cube {
namespace {

constexpr std::size_t kBlock = 512;

struct HeaderField {
  std::size_t offset;
  std::size_t size;
};
constexpr HeaderField kName{0, 100};
constexpr HeaderField kMode{100, 8};
constexpr HeaderField kOwner{108, 8};
constexpr HeaderField kGroup{116, 8};
constexpr HeaderField kSize{124, 12};
constexpr HeaderField kTime{136, 12};
constexpr HeaderField kChecksum{148, 7};
constexpr HeaderField kType{156, 1};
constexpr HeaderField kFormat{257, 8};

using Header = std::array<std::uint8_t, kBlock>;

void put_text(Header& header, HeaderField field, std::string_view text) {
  std::ranges::copy(as_bytes(text.substr(0, field.size)), header.begin() + field.offset);
}

/// Octal with a closing NUL, or, if that is too narrow, binary after a marker byte.
void put_number(Header& header, HeaderField field, std::uint64_t value) {
  const bool binary = value >> (3 * (field.size - 1)) != 0;
  header[field.offset + field.size - 1] = 0;
  for (std::size_t digit = field.size - (binary ? 0 : 1); digit-- > 0; value /= binary ? 256 : 8) {
    header[field.offset + digit] = static_cast<std::uint8_t>(binary ? value % 256 : '0' + value % 8);
  }
  if (binary) header[field.offset] = 0x80;
}

std::uint64_t get_number(ByteSpan digits) {
  std::uint64_t value = 0;
  if (digits.front() == 0x80) {
    for (const std::uint8_t digit : digits.subspan(1)) value = value * 256 + digit;
    return value;
  }
  for (const std::uint8_t digit : digits)
    value = digit >= '0' && digit <= '7' ? value * 8 + (digit - '0') : value;
  return value;
}

}  // namespace

void TarWriter::begin_member(const std::string& name, std::uint64_t size) {
  pad();
  Header header{};
  put_text(header, kName, name);
  put_number(header, kMode, 0644);
  put_number(header, kOwner, 0);
  put_number(header, kGroup, 0);
  put_number(header, kSize, size);
  put_number(header, kTime, static_cast<std::uint64_t>(std::time(nullptr)));
  put_text(header, kType, "0");
  put_text(header, kFormat, {"ustar\00000", kFormat.size});
  put_text(header, {kChecksum.offset, kChecksum.size + 1}, "        ");
  put_number(header, kChecksum, std::accumulate(header.begin(), header.end(), std::uint64_t{0}));
  write(header);
}

void TarWriter::write(ByteSpan bytes) {
  file_.write(bytes);
  written_ += bytes.size();
}

void TarWriter::pad() { write(Bytes((kBlock - written_ % kBlock) % kBlock)); }

void TarWriter::commit() {
  pad();
  write(Bytes(2 * kBlock));
  file_.commit();
}

std::map<std::string, ByteSpan, std::less<>> list_members(ByteSpan archive) {
  if (archive.size() < kBlock || !as_text(archive.subspan(kFormat.offset)).starts_with("ustar")) {
    throw Error{archive.empty() ? "the file is empty" : "not a CUBE profile (it is not a tar archive)"};
  }
  std::map<std::string, ByteSpan, std::less<>> members;
  while (archive.size() >= kBlock && archive.front() != 0) {
    const std::string_view name = as_text(archive.first(kName.size));
    const std::uint64_t size = get_number(archive.subspan(kSize.offset, kSize.size));
    archive = archive.subspan(kBlock);
    if (size > archive.size()) throw Error{"the file is cut short"};
    members.emplace(name.substr(0, name.find('\0')), archive.first(size));
    archive = archive.subspan(std::min<std::size_t>((size + kBlock - 1) / kBlock * kBlock, archive.size()));
  }
  return members;
}

}  // namespace tracefold::cube
