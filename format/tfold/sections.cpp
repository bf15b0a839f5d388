#include "format/tfold/sections.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>

namespace tracefold::tfold {
namespace {

constexpr std::size_t kChecksumBytes = 4;

std::array<std::uint8_t, kChecksumBytes> checksum_of(ByteSpan bytes) {
  const std::uint64_t hash = XXH64(bytes.data(), bytes.size(), 0);
  std::array<std::uint8_t, kChecksumBytes> low{};
  for (std::size_t i = 0; i < low.size(); ++i) low[i] = static_cast<std::uint8_t>(hash >> (8 * i));
  return low;
}

}  // namespace

std::string_view name_of(SectionKind kind) {
  static constexpr std::array<std::string_view, 9> kNames{
      "end", "definitions", "graph", "run", "statistics", "timestamps", "rhythms", "labels", "metrics"};
  const auto index = static_cast<std::size_t>(kind);
  return index < kNames.size() ? kNames[index] : "unknown";
}

ByteSpan Section::open() const {
  if (!std::ranges::equal(checksum_of(whole.first(whole.size() - kChecksumBytes)),
                          whole.last(kChecksumBytes)))
    throw Error{"the " + std::string{name_of(kind)} + " section is damaged (wrong checksum)"};
  return unchecked_content;
}

Bytes file_header() {
  ByteWriter header;
  header.raw(as_bytes(kMagic));
  header.number(kVersion);
  return header.take();
}

void put_section(ByteWriter& out, SectionKind kind, ByteSpan content) {
  const std::size_t start = out.bytes().size();
  out.reserve(start + content.size() + 3 * kMaxVarintBytes);
  out.number(static_cast<std::uint64_t>(kind));
  out.blob(content);
  out.raw(checksum_of(ByteSpan{out.bytes()}.subspan(start)));
}

std::vector<Section> list_sections(ByteSpan file) {
  if (file.empty()) throw Error{"the file is empty"};
  if (!as_text(file).starts_with(kMagic.substr(0, file.size())))
    throw Error{"not a .tfold file (it does not start with TFOLD)"};
  ByteReader reader{file};
  std::vector<Section> sections;
  std::uint64_t version = 0;
  try {
    reader.raw(kMagic.size());
    version = reader.number();
    while (version == kVersion && (sections.empty() || sections.back().kind != SectionKind::End)) {
      const ByteSpan rest = file.last(reader.remaining());
      Section& section = sections.emplace_back();
      section.kind = static_cast<SectionKind>(reader.index(256, "a section's kind"));
      section.unchecked_content = reader.blob();
      reader.raw(kChecksumBytes);
      section.whole = rest.first(rest.size() - reader.remaining());
    }
  } catch (const Error& error) {
    throw Error{std::string{"the file is cut short or damaged ("} + error.what() + ")"};
  }
  if (version != kVersion) {
    throw Error{"the file needs a Tracefold that reads format version " + std::to_string(version) +
                ", and this one reads version " + std::to_string(kVersion)};
  }
  if (!sections.back().open().empty() || !reader.at_end())
    throw Error{"the file is damaged (data follows its end)"};
  sections.pop_back();
  return sections;
}

}  // namespace tracefold::tfold
