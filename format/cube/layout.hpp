// What the CUBE writer and reader share: names, and the order of rows.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "model/definitions.hpp"
#include "model/traffic.hpp"

namespace tracefold::cube {

inline constexpr std::string_view kAnchorName = "anchor.xml";
inline constexpr std::string_view kIndexMagic = "CUBEX.INDEX";
inline constexpr std::string_view kDataMagic = "CUBEX.DATA";
inline constexpr std::uint8_t kSparseIndex = 1;
inline constexpr std::uint8_t kDenseIndex = 3;
inline constexpr std::size_t kValueBytes = 8;

inline constexpr const char* kWarningKey = "Tracefold::Warning::";
inline constexpr const char* kFileKey = "Tracefold::File::";
inline constexpr const char* kNoteKey = "Tracefold::";
inline constexpr const char* kCompleteKey = "Tracefold::Complete";

struct Metric {
  std::string name;
  std::string title;
  const char* type;
  std::string unit;
  bool inclusive;
};

enum FixedMetric : std::uint8_t {
  kVisits,
  kTime,
  kMinTime,
  kMaxTime,
  kFirstTraffic,
  kFixedMetrics = kFirstTraffic + std::uint8_t{Traffic::kKinds}
};

/// The fixed metrics, then the counters. A metric's position is its id.
std::vector<Metric> metrics_for(const std::vector<std::string>& counters, const Metrics& forms = {});

/// Indexed by RegionRole.
inline constexpr std::array<std::string_view, kRegionRoles> kRoleNames{"artificial",
                                                                       "function",
                                                                       "code",
                                                                       "point2point",
                                                                       "barrier",
                                                                       "one2all",
                                                                       "all2one",
                                                                       "all2all",
                                                                       "other collective",
                                                                       "rma",
                                                                       "atomic",
                                                                       "file io",
                                                                       "file io metadata",
                                                                       "loop",
                                                                       "wrapper",
                                                                       "parallel",
                                                                       "sections",
                                                                       "workshare",
                                                                       "single",
                                                                       "master",
                                                                       "implicit barrier",
                                                                       "critical",
                                                                       "critical sblock",
                                                                       "ordered",
                                                                       "ordered sblock",
                                                                       "task",
                                                                       "task untied",
                                                                       "task create",
                                                                       "taskwait",
                                                                       "thread create",
                                                                       "thread wait"};

/// The call-tree node of each row of a metric. `children[0]` lists the roots, and node 0 has no row.
/// Exclusive metrics are in pre-order. Inclusive ones list all of a node's children before descending.
std::vector<std::uint32_t> row_order(const std::vector<std::vector<std::uint32_t>>& children, bool inclusive);

}  // namespace tracefold::cube
