// The container of a .tfold file: a version, then compressed and checksummed sections.
#pragma once

#include <filesystem>
#include <vector>

#include "format/file.hpp"

namespace tracefold::tfold {

inline constexpr std::string_view kMagic = "TFOLD\r\n\x1a";
inline constexpr std::uint64_t kVersion = 1;

enum class SectionKind : std::uint8_t {
  End,
  Definitions,
  Graph,
  Shapes,
  Values,
  Run,
  Histograms,
  Timestamps
};

std::string_view name_of(SectionKind kind);

struct Section {
  SectionKind kind = SectionKind::End;
  std::uint64_t location = 0;
  std::uint64_t plain_size = 0;  ///< 0 if the payload is not compressed.
  ByteSpan payload;
  ByteSpan whole;  ///< From its first byte to the end of its checksum.

  /// Checks the checksum and decompresses.
  [[nodiscard]] Bytes open() const;
};

class SectionWriter {
 public:
  explicit SectionWriter(const std::filesystem::path& path);
  void add(SectionKind kind, ByteSpan content, std::uint64_t location = 0);
  void commit();

 private:
  OutputFile file_;
};

/// All sections but the last, which only proves that the file is whole.
std::vector<Section> list_sections(ByteSpan file);

}  // namespace tracefold::tfold
