#include "format/otf2/inspection.hpp"

#include "format/checksum.hpp"
#include "format/file.hpp"

namespace tracefold::otf2 {

Inspection::Inspection(const std::filesystem::path& anchor)
    : anchor_{Anchor::read(anchor)}, checksums_{Checksums::read(anchor_, warnings_)} {
  if (checksums_ && !anchor_.has_additions && checksums_->anchor != anchor_.checksum)
    naming_file(anchor, [this] { throw Checksums::mismatch(anchor_); });
  check(anchor_.global_definitions(), FileRole::GlobalDefinitions,
        checksums_ ? &checksums_->global_definitions : nullptr);
}

bool Inspection::check_location(std::uint64_t location) {
  if (!anchor_.has_plain_files) return true;
  const Checksums::Location* sums = checksums_ ? &checksums_->locations[location] : nullptr;
  check(anchor_.events(location), FileRole::Events, sums != nullptr ? &sums->events : nullptr);

  const std::filesystem::path definitions = anchor_.local_definitions(location);
  // These always write them, and their events have other ids or times without them.
  const bool is_needed = anchor_.creator.starts_with("Tracefold") || anchor_.creator.starts_with("Score-P");
  if (std::error_code ignored; !is_needed && !std::filesystem::exists(definitions, ignored)) {
    missing_definitions_ = definitions;
    return false;
  }
  check(definitions, FileRole::LocalDefinitions, sums != nullptr ? &sums->definitions : nullptr);
  has_local_definitions_ = true;
  return true;
}

std::vector<std::string> Inspection::warnings() const {
  std::vector<std::string> warnings = warnings_;
  if (has_local_definitions_ && !missing_definitions_.empty())
    warnings.push_back(
        missing_definitions_.string() +
        " is missing, though other locations have such a file; its ids and times may be wrong");
  return warnings;
}

void Inspection::check(const std::filesystem::path& path, FileRole role,
                       const std::uint64_t* checksum) const {
  const MappedFile file{path};
  naming_file(path, [&] {
    check_framing(file.bytes(), role,
                  role == FileRole::Events ? anchor_.event_chunk_bytes : anchor_.definition_chunk_bytes);
    if (checksum != nullptr && *checksum != checksum_of(file.bytes())) throw Checksums::mismatch(anchor_);
  });
}

}  // namespace tracefold::otf2
