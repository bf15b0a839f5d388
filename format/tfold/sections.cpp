#include "format/tfold/sections.hpp"

#include <xxhash.h>
#include <zstd.h>

#include <array>
#include <memory>

namespace tracefold::tfold {
namespace {

constexpr std::size_t kChecksumBytes = 8;

/// The strongest level takes about half a second a megabyte, too long to hold up a job's end.
int level_for(std::size_t size) { return size <= (std::size_t{1} << 19U) ? 19 : 7; }

Error damaged(SectionKind kind, const char* why) {
  return Error{"the " + std::string{name_of(kind)} + " section is damaged (" + why + ")"};
}

}  // namespace

std::string_view name_of(SectionKind kind) {
  static constexpr std::array<std::string_view, 8> kNames{
      "end", "definitions", "graph", "shapes", "values", "run", "histograms", "timestamps"};
  const auto index = static_cast<std::size_t>(kind);
  return index < kNames.size() ? kNames[index] : "unknown";
}

Bytes Section::open() const {
  const ByteSpan covered = whole.first(whole.size() - kChecksumBytes);
  if (XXH64(covered.data(), covered.size(), 0) != ByteReader{whole.last(kChecksumBytes)}.fixed64()) {
    throw damaged(kind, "wrong checksum");
  }
  if (plain_size == 0) return {payload.begin(), payload.end()};

  // The output grows with what zstd really delivers, so that a wrong size cannot exhaust memory.
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
  Bytes plain;
  ZSTD_inBuffer input{payload.data(), payload.size(), 0};
  for (std::size_t filled = 0; filled == plain.size() && filled <= plain_size;) {
    plain.resize(2 * filled + (std::size_t{1} << 16U));
    ZSTD_outBuffer output{plain.data(), plain.size(), filled};
    const std::size_t status = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(status) != 0) throw damaged(kind, ZSTD_getErrorName(status));
    filled = output.pos;
    if (status == 0 && filled == plain_size) {
      plain.resize(filled);
      return plain;
    }
  }
  throw damaged(kind, "wrong size");
}

SectionWriter::SectionWriter(const std::filesystem::path& path) : file_{path} {
  ByteWriter header;
  header.raw(as_bytes(kMagic));
  header.number(kVersion);
  file_.write(header.bytes());
}

void SectionWriter::add(SectionKind kind, ByteSpan content, std::uint64_t location) {
  Bytes packed;
  if (kind != SectionKind::Timestamps) {
    packed.resize(ZSTD_compressBound(content.size()));
    const std::size_t size = ZSTD_compress(packed.data(), packed.size(), content.data(), content.size(),
                                           level_for(content.size()));
    packed.resize(ZSTD_isError(size) != 0 || size >= content.size() ? 0 : size);
  }
  ByteWriter section;
  section.number(static_cast<std::uint64_t>(kind));
  section.number(location);
  section.number(packed.empty() ? 0 : content.size());
  section.blob(packed.empty() ? content : ByteSpan{packed});
  section.fixed64(XXH64(section.bytes().data(), section.bytes().size(), 0));
  file_.write(section.bytes());
}

void SectionWriter::commit() {
  add(SectionKind::End, {});
  file_.commit();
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
      section.location = reader.number();
      section.plain_size = reader.number();
      section.payload = reader.blob();
      reader.raw(kChecksumBytes);
      section.whole = rest.first(rest.size() - reader.remaining());
    }
  } catch (const Error& error) {
    throw Error{std::string{"the file is cut short or damaged ("} + error.what() + ")"};
  }
  if (version != kVersion) {
    throw Error{"the file has format version " + std::to_string(version) +
                ", and this Tracefold reads version " + std::to_string(kVersion)};
  }
  if (!sections.back().open().empty() || !reader.at_end())
    throw Error{"the file is damaged (data follows its end)"};
  sections.pop_back();
  return sections;
}

}  // namespace tracefold::tfold
