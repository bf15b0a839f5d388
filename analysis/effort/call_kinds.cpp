#include "analysis/effort/call_kinds.hpp"

#include <algorithm>

#include "model/markers.hpp"
#include "model/support/text.hpp"

namespace tracefold::effort {
namespace {

constexpr std::size_t kMostPhases = 256;

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [name](std::string_view start) { return name.starts_with(start); });
}

/// `name` is in lower case and lacks "mpi_".
CallKind kind_of_mpi_call(std::string_view name) {
  if (name.ends_with("_c")) name.remove_suffix(2);
  if (name == "init" || name == "init_thread") return CallKind::Init;
  if (name.ends_with("_init") || name == "reduce_local") return CallKind::Mpi;
  if (starts_with_any(name, {"test", "iprobe", "improbe", "request_get_status", "win_test", "parrived"}))
    return CallKind::Poll;
  if (starts_with_any(name, {"barrier", "all", "reduce_scatter", "win_fence"}) && name != "alloc_mem")
    return CallKind::Meeting;
  const bool is_file_collective =
      starts_with_any(name, {"file_read", "file_write"}) &&
      (name.ends_with("_all") || name.ends_with("_ordered") || name.ends_with("_end"));
  const bool waits =
      starts_with_any(name, {"wait", "recv", "mrecv", "sendrecv", "probe", "mprobe", "win_wait", "bcast",
                             "scatter", "gather", "reduce", "scan", "exscan", "neighbor_"});
  return waits || is_file_collective || name == "finalize" ? CallKind::Wait : CallKind::Mpi;
}

}  // namespace

CallKind kind_of(const Region& region) {
  if (region.name == kProgressMarker) return CallKind::Progress;
  if (region.name.starts_with(kPhaseMarker)) return CallKind::Phase;
  if (region.paradigm != Paradigm::Mpi) return CallKind::Work;
  const std::string name = lower_case(region.name);
  // From the underscore, which "MPIX_" has later.
  return kind_of_mpi_call(std::string_view{name}.substr(name.find('_') + 1));
}

CallKinds::CallKinds(const Definitions& definitions) {
  kinds_.reserve(definitions.regions.size());
  for (const Region& region : definitions.regions) {
    CallKind& kind = kinds_.emplace_back(kind_of(region));
    has_progress_ = has_progress_ || kind == CallKind::Progress;
    if (kind == CallKind::Phase && ++phases_ > kMostPhases) kind = CallKind::SurplusPhase;
  }
}

}  // namespace tracefold::effort
