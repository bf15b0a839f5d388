#pragma once

#include <optional>

#include "compression/folder.hpp"
#include "format/spool/spool.hpp"

namespace tracefold {

/// A Folder whose stretches wait in a spool. What the spool cannot keep stays in memory.
class SpooledFolder final : public EventSink {
 public:
  SpooledFolder(Folder::Setup setup, Spool& spool);
  SpooledFolder(const SpooledFolder&) = delete;
  SpooledFolder& operator=(const SpooledFolder&) = delete;
  ~SpooledFolder() override = default;

  void consume(std::span<const Event> events) override { folder_.consume(events); }
  Folder& live() { return folder_; }
  SpoolStream& stretches() { return stretches_; }

  [[nodiscard]] bool has_spilled() const { return folder_.has_spilled(); }
  /// After the last event: the whole trace, or each of its stretches in turn; then nothing.
  std::optional<FoldedTrace> next_trace();

 private:
  SpoolStream stretches_;
  Folder folder_;
  bool is_finished_ = false;
  std::optional<SpoolStream::Reader> blocks_;
  std::optional<PieceReader> pieces_;
};

}  // namespace tracefold
