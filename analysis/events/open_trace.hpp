#pragma once

#include <filesystem>
#include <memory>

#include "format/otf2/reader.hpp"
#include "format/run_files.hpp"
#include "model/stream.hpp"

namespace tracefold {

struct OpenTrace {
  RunFile file;
  std::unique_ptr<EventSource> events;
};

/// The folded trace of a run, or else its OTF2 trace.
OpenTrace open_trace(const std::filesystem::path& run, otf2::Detail detail = otf2::Detail::Events);
/// Likewise, but passes over a folded trace that has only histograms if the directory has an OTF2 trace.
OpenTrace open_trace_preferring_timestamps(const std::filesystem::path& run, otf2::Detail detail);
/// Likewise, and throws if there are only histograms.
OpenTrace open_trace_with_timestamps(const std::filesystem::path& run);

}  // namespace tracefold
