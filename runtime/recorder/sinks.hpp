#pragma once

#include <optional>

#include "compression/event_log.hpp"
#include "compression/rhythm/round_meter.hpp"
#include "format/spool/spooled_folder.hpp"
#include "model/profile.hpp"
#include "runtime/decoder/record_decoder.hpp"

namespace tracefold {

/// Where one thread's events go. The mode chooses among them.
struct Sinks final : EventSink {
  std::optional<ProfileBuilder> profile;
  std::optional<SpooledFolder> folder;
  std::optional<RoundMeter> rounds;  ///< Only beside a folder.
  std::optional<EventLogWriter> log;

  void consume(std::span<const Event> events) override;
  /// Each single mode has a loop of its own, from records to results. A list of modes may have none.
  [[nodiscard]] decltype(RecordDecoder::Setup::shortcut) shortcut_for(std::optional<RecordDecoder>& decoder);
  void reset();
};

}  // namespace tracefold
