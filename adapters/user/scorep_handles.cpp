#include "adapters/user/scorep_handles.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "adapters/user/name_cache.hpp"
#include "model/annotations.hpp"
#include "runtime/hooks/region_hooks.hpp"
#include "runtime/session/session.hpp"
#include "scorep/SCOREP_User_Types.h"

namespace tracefold::user {
namespace {

constinit NameCache<const DescribedRegion*, 4096> regions_by_name;

void warn_once(std::atomic<bool>& has_warned, std::string_view text) {
  Session* const session = Session::instance();
  if (session == nullptr || !session->is_recording() || has_warned.exchange(true)) return;
  const SignalHold signals;
  const OwnWork own_work;
  session->warn(text);
}

void warn_of_empty_region_handle() {
  static constinit std::atomic<bool> has_warned{false};
  warn_once(has_warned,
            "a region's handle was used before SCOREP_USER_REGION_BEGIN or _INIT; that call was ignored");
}

RegionRole role_of(std::uint32_t type) {
  if ((type & SCOREP_USER_REGION_TYPE_FUNCTION) != 0) return RegionRole::Function;
  return (type & SCOREP_USER_REGION_TYPE_LOOP) != 0 ? RegionRole::Loop : RegionRole::Code;
}

/// A number that does not fit becomes the nearest that does.
std::int64_t converted(op::ValueType from, std::int64_t bits, op::ValueType to) {
  if (from == to) return bits;
  const ProgramState floating_point_flags;
  const double number = value_as_number(from, bits);
  if (to == op::ValueType::Real) return std::bit_cast<std::int64_t>(number);
  if (from == op::ValueType::Signed) return std::max<std::int64_t>(bits, 0);
  if (from == op::ValueType::Unsigned) return bits < 0 ? INT64_MAX : bits;
  if (std::isnan(number)) return 0;
  if (to == op::ValueType::Signed)
    return number >= 0x1p63 ? INT64_MAX : std::llround(std::max(number, -0x1p63));
  return static_cast<std::int64_t>(
      number >= 0x1p64 ? UINT64_MAX : static_cast<std::uint64_t>(std::round(std::max(number, 0.0))));
}

}  // namespace

const DescribedRegion& describe_scorep_region(const ScorepRegion& region) noexcept {
  return describe_region({.name = region.name,
                          .file = region.file,
                          .line = region.line,
                          .role = role_of(region.type),
                          .obeys_filter = true});
}

void begin_by_name(const ScorepRegion& region, Caller caller) noexcept {
  const DescribedRegion* const* const known = regions_by_name.find(region.name);
  const DescribedRegion* const described = known != nullptr ? *known : &describe_scorep_region(region);
  if (known == nullptr) regions_by_name.add(region.name, described);
  enter_handle(described, caller);
}

void end_by_name(std::string_view name, Caller caller) noexcept {
  const DescribedRegion* const* const known = regions_by_name.find(name);
  known != nullptr ? leave_handle(*known) : end_named(name, caller);
}

void enter_handle(const DescribedRegion* region, Caller caller) noexcept {
  region != nullptr ? enter_region(*region, caller.frame, caller.site) : warn_of_empty_region_handle();
}

void leave_handle(const DescribedRegion* region) noexcept {
  region != nullptr ? leave_region(*region) : warn_of_empty_region_handle();
}

// A metric's handle has its label and its type.
std::uint32_t metric_handle(std::string_view name, std::string_view unit, std::uint32_t type) noexcept {
  const op::ValueType own_type = type == SCOREP_USER_METRIC_TYPE_INT64    ? op::ValueType::Signed
                                 : type == SCOREP_USER_METRIC_TYPE_UINT64 ? op::ValueType::Unsigned
                                                                          : op::ValueType::Real;
  const auto after_none = static_cast<std::size_t>(counter_label(name, unit, own_type) - kNoLabel);
  return static_cast<std::uint32_t>(1 + after_none * op::kValueTypes + static_cast<std::size_t>(own_type));
}

void trigger_metric(std::uint32_t handle, op::ValueType type, std::int64_t bits) noexcept {
  static constinit std::atomic<bool> has_warned{false};
  if (handle == 0)
    return warn_once(has_warned,
                     "a metric got a value before SCOREP_USER_METRIC_INIT; that value was ignored");
  const auto own_type = static_cast<op::ValueType>((handle - 1) % op::kValueTypes);
  add_reading(static_cast<std::int64_t>((handle - 1) / op::kValueTypes) + kNoLabel, own_type,
              converted(type, bits, own_type));
}

}  // namespace tracefold::user
