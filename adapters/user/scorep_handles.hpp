// What the handles of Score-P's interface hold here. Threads may share one, and all fill it in alike.
#pragma once

#include "adapters/user/annotating.hpp"

namespace tracefold::user {

/// The arguments that describe a region.
struct ScorepRegion {
  std::string_view name;
  std::uint32_t type;
  std::string_view file;
  std::uint32_t line;
};

const DescribedRegion& describe_scorep_region(const ScorepRegion& region) noexcept;
/// A name keeps the type and place that it first came with.
void begin_by_name(const ScorepRegion& region, Caller caller) noexcept;
void end_by_name(std::string_view name, Caller caller) noexcept;

// With null, these warn that the handle was used too early.
void enter_handle(const DescribedRegion* region, Caller caller) noexcept;
void leave_handle(const DescribedRegion* region) noexcept;

/// Never 0. `type` is one of Score-P's.
std::uint32_t metric_handle(std::string_view name, std::string_view unit, std::uint32_t type) noexcept;
/// Converts the value to the metric's type. With a handle of 0, it warns.
void trigger_metric(std::uint32_t handle, op::ValueType type, std::int64_t bits) noexcept;

}  // namespace tracefold::user
