#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "compression/expander.hpp"
#include "compression/prefix.hpp"
#include "compression/timestamp_codec.hpp"
#include "format/tfold/sections.hpp"
#include "model/stream.hpp"

namespace tracefold::tfold {

class Reader final : public EventSource {
 public:
  /// Reads and checks all but the timestamps, which are checked as they are used.
  explicit Reader(std::filesystem::path path);

  [[nodiscard]] const Definitions& definitions() const override { return definitions_; }
  [[nodiscard]] bool has_timestamps() const override { return timing_.keeps_timestamps; }
  void read(std::uint32_t location, EventSink& sink) override;

  /// Checks the checksums of the timestamps too.
  void verify() const;

  [[nodiscard]] const FoldedTrace& trace() const { return trace_; }
  [[nodiscard]] TimingMode timing() const { return timing_; }
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] std::size_t file_size() const { return file_.bytes().size(); }

 private:
  void load();
  [[nodiscard]] Bytes open_only(SectionKind kind) const;

  std::filesystem::path path_;
  MappedFile file_;
  std::vector<Section> sections_;
  Definitions definitions_;
  FoldedTrace trace_;
  TimingMode timing_;
};

/// One location's events with the best times that the file has.
class EventCursor final : private BlockSource {
 public:
  EventCursor(const Reader& reader, std::uint32_t location);

  /// Before the first next(): moves on to some point that has no later event than `time` before it.
  Prefix seek(Nanoseconds time);

  bool next(Event& event) {
    if (!expander_.next(event)) return false;
    if (timestamps_) timestamps_->stamp(event);
    return true;
  }

 private:
  ByteSpan next_block() override;

  const Reader& reader_;
  std::uint32_t location_;
  std::span<const Section> unread_;
  Bytes block_;
  Expander expander_;
  std::optional<TimestampDecoder> timestamps_;
};

}  // namespace tracefold::tfold
