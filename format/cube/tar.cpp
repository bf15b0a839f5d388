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
constexpr HeaderField kModified{136, 12};
constexpr HeaderField kChecksum{148, 7};
constexpr HeaderField kType{156, 1};
constexpr HeaderField kFormat{257, 8};
/// Bytes that ustar leaves unused, so a tool that writes a member anew does not take the checksum along.
constexpr HeaderField kSeal{500, 12};
constexpr std::string_view kSealMark = "XXH3";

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

std::uint64_t header_sum(ByteSpan header) {
  const ByteSpan own = header.subspan(kChecksum.offset, kChecksum.size + 1);
  return std::accumulate(header.begin(), header.end(), own.size() * ' ') -
         std::accumulate(own.begin(), own.end(), std::uint64_t{0});
}

Header header_for(const std::string& name, std::uint64_t size, std::uint64_t checksum) {
  Header header{};
  put_text(header, kName, name);
  put_number(header, kMode, 0644);
  put_number(header, kOwner, 0);
  put_number(header, kGroup, 0);
  put_number(header, kSize, size);
  put_number(header, kModified, static_cast<std::uint64_t>(std::time(nullptr)));
  put_text(header, kType, "0");
  put_text(header, kFormat, {"ustar\00000", kFormat.size});
  ByteWriter seal;
  seal.raw(as_bytes(kSealMark));
  seal.fixed64(checksum);
  put_text(header, kSeal, as_text(seal.bytes()));
  put_text(header, {kChecksum.offset + kChecksum.size, 1}, " ");
  put_number(header, kChecksum, header_sum(header));
  return header;
}

bool is_header(ByteSpan bytes) {
  return bytes.size() >= kBlock && as_text(bytes.subspan(kFormat.offset)).starts_with("ustar");
}

void check_seal(ByteSpan header, ByteSpan content, std::string_view name) {
  ByteReader seal{header.subspan(kSeal.offset, kSeal.size)};
  if (as_text(seal.raw(kSealMark.size())) != kSealMark) return;
  if (get_number(header.subspan(kChecksum.offset, kChecksum.size)) != header_sum(header) ||
      seal.fixed64() != checksum_of(content))
    throw Error{"the file is damaged (the checksum of " + std::string{name} + " is wrong)"};
}

}  // namespace

void TarWriter::begin_member(const std::string& name) {
  end_member();
  member_ = {name, written_, {}};
  append(Header{});
}

void TarWriter::write(ByteSpan bytes) {
  if (member_) member_->checksum.add(bytes);
  append(bytes);
}

void TarWriter::append(ByteSpan bytes) {
  file_.write(bytes);
  written_ += bytes.size();
}

void TarWriter::end_member() {
  if (!member_) return;
  file_.rewrite(header_for(member_->name, written_ - member_->start - kBlock, member_->checksum.value()),
                member_->start);
  append(Bytes((kBlock - written_ % kBlock) % kBlock));
}

void TarWriter::commit() {
  end_member();
  append(Bytes(2 * kBlock));
  file_.commit();
}

Members list_members(ByteSpan archive) {
  if (archive.empty()) throw Error{"the file is empty"};
  if (is_gzip(archive)) throw Error{"it is compressed with gzip; unpack it first"};
  if (!is_header(archive)) throw Error{"not a CUBE profile (it is not a tar archive)"};
  Members members;
  while (archive.size() >= kBlock) {
    const ByteSpan header = archive.first(kBlock);
    if (std::ranges::count(header, 0) == kBlock) return members;
    if (!is_header(header)) throw Error{"the file is damaged (a member of the tar archive has no header)"};
    const std::string_view padded_name = as_text(header.first(kName.size));
    const std::string_view name = padded_name.substr(0, padded_name.find('\0'));
    const std::uint64_t size = get_number(header.subspan(kSize.offset, kSize.size));
    archive = archive.subspan(kBlock);
    if (size > archive.size()) break;
    check_seal(header, archive.first(size), name);
    // As in tar, a member that was appended replaces the earlier one.
    members[std::string{name}] = archive.first(size);
    archive = archive.subspan(std::min<std::size_t>((size + kBlock - 1) / kBlock * kBlock, archive.size()));
  }
  throw Error{"the file is cut short"};
}

bool is_gzip(ByteSpan bytes) { return as_text(bytes).starts_with("\x1f\x8b"); }

}  // namespace tracefold::cube
