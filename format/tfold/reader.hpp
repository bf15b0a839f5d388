#pragma once

#include <filesystem>
#include <memory>

#include "compression/rhythm/rhythm.hpp"
#include "format/file.hpp"
#include "format/tfold/part.hpp"
#include "format/tfold/timestamp_section.hpp"
#include "model/profile.hpp"
#include "model/stream.hpp"

namespace tracefold::tfold {

class Reader final : public EventSource {
 public:
  struct TimestampBlock {
    TimestampHeader header;
    const Section* section = nullptr;
  };

  /// Timestamps, and the parts of a file that has several, are read and checked as they are used.
  explicit Reader(std::filesystem::path path, std::uint64_t unfolded_for_free = limits::kUnfoldedForFree);

  [[nodiscard]] const Definitions& definitions() const override { return definitions_; }
  [[nodiscard]] bool has_timestamps() const override { return timing_.keeps_timestamps; }
  void read(std::uint32_t location, EventSink& sink) override;
  std::unique_ptr<EventBatches> batches_of(std::uint32_t location) override;

  /// Checks all checksums.
  void verify() const;

  /// The sum over all locations.
  [[nodiscard]] Profile profile() const;
  /// See add_location_profiles() for what is exact in them.
  [[nodiscard]] std::vector<Profile> location_profiles() const;

  [[nodiscard]] std::size_t part_count() const { return parts_.size(); }
  /// Those with events of this location, in their order.
  [[nodiscard]] const std::vector<std::uint32_t>& parts_of(std::uint32_t location) const {
    return shelves_[location].parts;
  }
  /// In a file with timestamps, its histograms may have counts and nothing else.
  [[nodiscard]] std::shared_ptr<const FoldedTrace> part(std::size_t index) const;
  /// Rebuilds them if so.
  [[nodiscard]] std::shared_ptr<const FoldedTrace> part_with_histograms(std::size_t index) const;

  [[nodiscard]] const std::vector<TimestampBlock>& timestamps_of(std::uint32_t location) const {
    return shelves_[location].timestamps;
  }
  [[nodiscard]] const std::vector<Rhythm>& rhythms() const { return rhythms_; }
  [[nodiscard]] TimingMode timing() const { return timing_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] std::size_t file_size() const { return file_.bytes().size(); }

 private:
  struct Shelf {
    std::vector<std::uint32_t> parts;
    std::vector<TimestampBlock> timestamps;
  };

  void load(std::uint64_t for_free);
  void add_part(const Section& graph, const Section& statistics, std::uint64_t for_free);
  void check_shelves() const;
  void add_timestamps(const Section& section);
  [[nodiscard]] ByteSpan open_only(SectionKind kind) const;

  std::filesystem::path path_;
  MappedFile file_;
  std::vector<Section> sections_;
  Definitions definitions_;
  TimingMode timing_;
  std::vector<Rhythm> rhythms_;
  std::vector<Part> parts_;
  std::vector<Shelf> shelves_;  ///< By location.
  // Parts are shared while they are in use, and the latest is kept.
  mutable std::vector<std::weak_ptr<const FoldedTrace>> decoded_;
  mutable std::shared_ptr<const FoldedTrace> latest_;
  mutable std::shared_ptr<const FoldedTrace> rebuilt_;
};

}  // namespace tracefold::tfold
