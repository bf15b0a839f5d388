#include "format/otf2/anchor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "format/checksum.hpp"
#include "format/ordered_reader.hpp"
#include "format/otf2/event_file.hpp"

namespace tracefold::otf2 {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMagic{"OTF2\0", 5};
constexpr unsigned kNewestAnchorLayout = 3;
constexpr unsigned kNewestTraceFormat = 2;

std::string_view terminated_text(ByteReader& in) {
  const std::string_view text = as_text(in.raw(as_text(ByteReader{in}.raw(in.remaining())).find('\0')));
  in.raw(1);
  return text;
}

std::uint64_t chunk_bytes(OrderedReader& in) {
  const std::uint64_t size = in.word(8);
  if (size < OTF2_CHUNK_SIZE_MIN || size > OTF2_CHUNK_SIZE_MAX) throw Error{"a chunk size is out of range"};
  return size;
}

/// Returns the anchor's layout.
unsigned read_versions(OrderedReader& in, Anchor& anchor) {
  const unsigned layout = in.byte();
  const unsigned format = in.byte();
  const std::array<unsigned, 3> version{in.byte(), in.byte(), in.byte()};
  anchor.version = fmt::format("{}", fmt::join(version, "."));
  anchor.is_newer = std::pair{version[0], version[1]} >
                    std::pair<unsigned, unsigned>{OTF2_VERSION_MAJOR, OTF2_VERSION_MINOR};
  const bool is_known = layout <= kNewestAnchorLayout && format <= kNewestTraceFormat;
  if (anchor.is_newer && (!is_known || version[0] > OTF2_VERSION_MAJOR))
    throw Error{fmt::format("it needs OTF2 {}, and this Tracefold is built with OTF2 {}", anchor.version,
                            OTF2_VERSION)};
  if (!is_known || layout == 0 || format == 0)
    throw Error{"the file is damaged (its format version is unknown)"};
  return layout;
}

void read_contents(OrderedReader& in, unsigned layout, Anchor& anchor) {
  anchor.event_chunk_bytes = chunk_bytes(in);
  anchor.definition_chunk_bytes = chunk_bytes(in);
  const std::uint8_t substrate = in.byte();
  anchor.has_plain_files = substrate == OTF2_SUBSTRATE_POSIX;
  if (!anchor.has_plain_files && substrate != OTF2_SUBSTRATE_SION)
    throw Error{"its kind of files is unknown"};
  if (in.byte() != OTF2_COMPRESSION_NONE) throw Error{"its kind of compression is unknown"};
  anchor.locations = in.word(8);
  in.word(8);           // The number of definitions.
  terminated_text(in);  // The machine.
  anchor.creator = terminated_text(in);
  terminated_text(in);  // The description.
  if (layout >= 2) {
    for (std::uint64_t names_and_values = 2 * in.word(4); names_and_values > 0; --names_and_values)
      terminated_text(in);
    anchor.trace_id = in.word(8);
  }
  if (layout >= 3) anchor.has_additions = in.word(8) != 0;
  if (static_cast<Tag>(in.byte()) != Tag::EndOfFile) throw Error{"it has no mark at its end"};
}

void parse(ByteSpan bytes, Anchor& anchor) {
  if (bytes.empty()) throw Error{"the file is empty"};
  if (bytes.size() < 2 || !as_text(bytes.subspan(2)).starts_with(kMagic))
    throw Error{"not the anchor file of an OTF2 archive"};
  if (bytes.size() > OTF2_CHUNK_SIZE_MIN) throw Error{"it is larger than an OTF2 anchor file can be"};
  OrderedReader in{bytes.subspan(2 + kMagic.size())};
  in.is_big_endian = bytes[1] == kBigEndianMark;
  const unsigned layout = read_versions(in, anchor);
  try {
    read_contents(in, layout, anchor);
  } catch (const Error& error) {
    throw Error{fmt::format("the file is cut short or damaged ({})", error.what())};
  }
  anchor.checksum = checksum_of(bytes);
}

}  // namespace

Anchor Anchor::read(const fs::path& path) {
  const MappedFile file{path};
  Anchor anchor{path};
  naming_file(path, [&] { parse(file.bytes(), anchor); });
  return anchor;
}

fs::path Anchor::folder() const { return fs::path{path}.replace_extension(); }

fs::path Anchor::global_definitions() const { return fs::path{path}.replace_extension(".def"); }

fs::path Anchor::local_definitions(std::uint64_t location) const {
  return folder() / (std::to_string(location) + ".def");
}

fs::path Anchor::events(std::uint64_t location) const {
  return folder() / (std::to_string(location) + ".evt");
}

}  // namespace tracefold::otf2
