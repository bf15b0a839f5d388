// The container of a .tfold file: a version, then checksummed sections.
#pragma once

#include <string_view>
#include <vector>

#include "model/support/bytes.hpp"

namespace tracefold::tfold {

inline constexpr std::string_view kMagic = "TFOLD\r\n\x1a";
inline constexpr std::uint64_t kVersion = 1;

/// The numbers are stored in files: append, never reorder.
enum class SectionKind : std::uint8_t {
  End,
  Definitions,
  Graph,
  Run,
  Statistics,
  Timestamps,
  Rhythms,
  Labels,
  Metrics
};

std::string_view name_of(SectionKind kind);

struct Section {
  SectionKind kind = SectionKind::End;
  ByteSpan unchecked_content;
  ByteSpan whole;  ///< From its first byte to the end of its checksum.

  /// The content, once it matches its checksum.
  [[nodiscard]] ByteSpan open() const;
};

Bytes file_header();
void put_section(ByteWriter& out, SectionKind kind, ByteSpan content);

/// All sections but the last, which only proves that the file is whole.
std::vector<Section> list_sections(ByteSpan file);

}  // namespace tracefold::tfold
