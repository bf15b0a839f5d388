#include "format/otf2/checksums.hpp"

#include "format/checksum.hpp"
#include "format/file.hpp"

namespace tracefold::otf2 {
namespace {

std::filesystem::path path_in(const Anchor& archive) { return archive.folder() / "checksums"; }

std::optional<Checksums> parse(ByteSpan file, const Anchor& archive) {
  ByteReader in{file};
  if (in.fixed64() != checksum_of(file.subspan(std::min(file.size(), sizeof(std::uint64_t)))))
    throw Error{"the file is damaged"};
  if (in.fixed64() != archive.trace_id) {
    if (!archive.creator.starts_with("Tracefold")) return std::nullopt;
    throw Error{"it belongs to another archive"};
  }
  Checksums sums{in.fixed64(), in.fixed64()};
  while (!in.at_end()) {
    const std::uint64_t location = in.number();
    sums.locations[location] = {in.fixed64(), in.fixed64()};
  }
  return sums;
}

}  // namespace

void Checksums::write(const Anchor& archive) const {
  ByteWriter content;
  for (const std::uint64_t word : {archive.trace_id, anchor, global_definitions}) content.fixed64(word);
  for (const auto& [id, location] : locations) {
    content.number(id);
    content.fixed64(location.definitions);
    content.fixed64(location.events);
  }
  ByteWriter whole;
  whole.fixed64(checksum_of(content.bytes()));
  whole.raw(content.bytes());
  OutputFile file{path_in(archive)};
  file.write(whole.bytes());
  file.commit();
}

std::optional<Checksums> Checksums::read(const Anchor& archive, std::vector<std::string>& warnings) {
  const std::filesystem::path path = path_in(archive);
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return std::nullopt;
  try {
    const MappedFile file{path};
    return naming_file(path, [&] { return parse(file.bytes(), archive); });
  } catch (const Error& error) {
    warnings.push_back(std::string{error.what()} + "; the archive is read without its checksums");
    return std::nullopt;
  }
}

Error Checksums::mismatch(const Anchor& archive) {
  return Error{"the file is damaged (its checksum is wrong); if it was changed on purpose, remove " +
               path_in(archive).string()};
}

}  // namespace tracefold::otf2
