#include "model/intrusion.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "model/support/error.hpp"

namespace tracefold {
namespace {

constexpr std::uint64_t kCodesPerOctave = 32;
constexpr int kRoughBits = 6;

constexpr std::array kParts{&Overhead::hooks, &Overhead::drains, &Overhead::start_up};

}  // namespace

std::uint64_t rough_code(Nanoseconds time) {
  if (time < 2 * kCodesPerOctave) return time;
  const auto shift = static_cast<unsigned>(std::bit_width(time) - kRoughBits);
  const std::uint64_t nearest = ((time >> (shift - 1)) + 1) / 2;
  return std::min(shift * kCodesPerOctave + nearest, kRoughCodes - 1);
}

Nanoseconds rough_time(std::uint64_t code) {
  if (code < kCodesPerOctave) return code;
  return (kCodesPerOctave + code % kCodesPerOctave) << (code / kCodesPerOctave - 1);
}

const MutedFunction* Intrusion::muting_of(RegionId region) const {
  const auto found = std::ranges::lower_bound(muted, region, {}, &MutedFunction::region);
  return found != muted.end() && found->region == region ? &*found : nullptr;
}

void Intrusion::append_ranks(std::size_t ranks, const Intrusion& higher, std::size_t higher_ranks,
                             std::span<const RegionId> regions) {
  std::map<RegionId, MutedFunction> by_region;
  for (const MutedFunction& function : muted) by_region.emplace(function.region, function);
  for (MutedFunction theirs : higher.muted) {
    theirs.region = regions[theirs.region];
    const auto [entry, is_new] = by_region.emplace(theirs.region, theirs);
    if (is_new) continue;
    entry->second.ranks += theirs.ranks;
    entry->second.earliest = std::min(entry->second.earliest, theirs.earliest);
    entry->second.latest = std::max(entry->second.latest, theirs.latest);
  }
  muted.clear();
  for (const auto& [region, function] : by_region) muted.push_back(function);

  if (filter.empty()) filter = higher.filter;
  const double their_weight = static_cast<double>(higher_ranks) / static_cast<double>(ranks + higher_ranks);
  for (const auto part : kParts) {
    mean.*part = static_cast<Nanoseconds>(std::llround(
        std::lerp(static_cast<double>(mean.*part), static_cast<double>(higher.mean.*part), their_weight)));
  }
  if (higher.worst.total() > worst.total()) {
    worst = higher.worst;
    worst_rank = static_cast<std::uint32_t>(ranks) + higher.worst_rank;
  }
}

void Intrusion::settle(Nanoseconds begin) {
  for (MutedFunction& function : muted) {
    function.earliest -= std::min(begin, function.earliest);
    function.latest -= std::min(begin, function.latest);
  }
  for (const auto part : kParts) {
    mean.*part = rough_time(rough_code(mean.*part));
    worst.*part = rough_time(rough_code(worst.*part));
  }
  if (mean.total() > worst.total()) mean = worst;  // Rounding can do that where the ranks are alike.
}

void Intrusion::check(std::size_t regions, std::size_t ranks) const {
  std::size_t least_region = 0;
  for (const MutedFunction& function : muted) {
    if (function.region < least_region || function.region >= regions || function.ranks == 0 ||
        function.ranks > ranks || function.earliest > function.latest)
      throw Error{"the list of muted functions is damaged"};
    least_region = std::size_t{function.region} + 1;
  }
  if (knows_overhead() && worst_rank >= ranks) throw Error{"the rank with the most overhead is out of range"};
}

}  // namespace tracefold
