#include "analysis/events/open_trace.hpp"

#include "format/tfold/reader.hpp"

namespace tracefold {

OpenTrace open_trace(const std::filesystem::path& run, otf2::Detail detail) {
  OpenTrace trace{find_run_file(run, {FileKind::Folded, FileKind::Otf2}), nullptr};
  const RunFile& file = trace.file;
  trace.events = file.kind == FileKind::Otf2 ? otf2::open(file.path, detail)
                                             : std::make_unique<tfold::Reader>(file.path);
  return trace;
}

OpenTrace open_trace_preferring_timestamps(const std::filesystem::path& run, otf2::Detail detail) {
  OpenTrace trace = open_trace(run, detail);
  if (trace.events->has_timestamps()) return trace;
  if (const std::filesystem::path beside = run / kOtf2Name;
      std::filesystem::is_directory(run) && std::filesystem::exists(beside))
    return open_trace(beside, detail);
  return trace;
}

OpenTrace open_trace_with_timestamps(const std::filesystem::path& run) {
  OpenTrace trace = open_trace_preferring_timestamps(run, otf2::Detail::Events);
  if (trace.events->has_timestamps()) return trace;
  throw Error{trace.file.path.string() +
              ": it has no timestamps; record with TRACEFOLD_TIMING=exact or TRACEFOLD_MODE=trace"};
}

}  // namespace tracefold
