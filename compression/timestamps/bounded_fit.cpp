#include "compression/timestamps/bounded_fit.hpp"

#include <algorithm>
#include <cmath>

namespace tracefold::timestamps {
namespace {

/// Fewer deltas near the median than this do not repay naming a lattice.
constexpr std::size_t kFewestForLattice = 24;

/// Puts a point at the mean of the usual deltas, so that they keep their total when all take that point.
/// A finer lattice leaves a choice of points, but makes each dearer if the deltas are spread over many.
LatticeCode choose_lattice(std::span<const Nanoseconds> sample, Nanoseconds median, std::size_t count,
                           Nanoseconds bound) {
  double near = 0;
  double sum = 0;
  for (const Nanoseconds delta : sample) {
    const Nanoseconds distance = std::max(delta, median) - std::min(delta, median);
    if (distance > bound * 3 / 4) continue;
    ++near;
    sum += static_cast<double>(delta);
  }
  const double share = near / static_cast<double>(sample.size());
  if (share * static_cast<double>(count) < kFewestForLattice || sum == 0) return {};

  LatticeCode code;
  code.fineness = share > 0.9 ? 3 : 1;
  const auto stride = static_cast<double>(Lattice{code, bound}.stride);
  const long root = std::lround(LatticeCode::kBases * std::sqrt(std::fmod(sum / near, stride) / stride));
  code.base = static_cast<std::uint8_t>(LatticeCode::kBases - std::max(root, 1L));
  return code;
}

/// A choice of points so far: its cost, its headroom and its last move, packed so that less is cheaper.
using Path = std::uint64_t;
constexpr unsigned kMoveBits = 2;
constexpr unsigned kCostShift = 44;
constexpr Path kNoPath = Path{1} << 62U;
static_assert(2 * kLargestBound << kMoveBits < Path{1} << kCostShift);

/// The search keeps two paths: the cheapest that is late, and the cheapest that is early.
using Paths = std::array<Path, 2>;

/// A move is 2 × the path that it continues, plus 1 if it takes the point below the highest possible.
constexpr std::uint8_t move_of(Path path) { return path % (1U << kMoveBits); }

Paths extend(const Paths& paths, Nanoseconds delta, const LatticeFit& fit, Nanoseconds bound) {
  const Lattice& lattice = fit.lattice();
  const std::uint64_t floor = lattice.floor(delta);
  const Nanoseconds past_floor = delta + lattice.stride - lattice.base - floor * lattice.stride;
  const Path least_cost = std::min(paths[0], paths[1]) >> kCostShift;
  Paths next{kNoPath, kNoPath};
#pragma GCC unroll 2
  for (unsigned from = 0; from < 2; ++from) {
    const Path cost = (paths[from] >> kCostShift) - least_cost;
    const Nanoseconds headroom = paths[from] % (Path{1} << kCostShift) >> kMoveBits;
    const Nanoseconds past = past_floor + headroom;
    const std::uint64_t highest =
        floor + (past >= lattice.stride ? 1 : 0) + (past >= 2 * lattice.stride ? 1 : 0);
#pragma GCC unroll 2
    for (unsigned lower = 0; lower < 2; ++lower) {
      const std::uint64_t index = highest - lower;
      const Nanoseconds left = delta + headroom - lattice.at(index);
      const Path path = (cost + fit.cost(index)) << kCostShift | left << kMoveBits | (2 * from + lower);
      // Branches would go either way at random; a path that does not belong becomes dearer than none.
      const Path barred = Path{lower > highest} | Path{left > 2 * bound} | Path{paths[from] == kNoPath};
      next[0] = std::min(next[0], path | (barred | Path{left > bound}) << 63U);
      next[1] = std::min(next[1], path | (barred | Path{left <= bound}) << 63U);
    }
  }
  return next;
}

}  // namespace

LatticeFit::LatticeFit(std::span<Nanoseconds> sample, std::size_t count, Nanoseconds bound)
    : lattice_{{}, bound} {
  if (count < kFewestForLattice) return;
  const auto median = sample.begin() + std::ssize(sample) / 2;
  std::ranges::nth_element(sample, median);
  code_ = choose_lattice(sample, *median, count, bound);
  lattice_ = Lattice{code_, bound};
  price(sample, *median);
}

/// Each delta counts towards the two points around it, as it would if the error so far were random.
void LatticeFit::price(std::span<const Nanoseconds> sample, Nanoseconds median) {
  constexpr std::size_t kOthers = std::tuple_size_v<decltype(costs_)> - 1;
  first_priced_ = lattice_.floor(median) - kOthers / 2;
  std::array<float, kOthers + 1> counts{};
  for (const Nanoseconds delta : sample) {
    const std::uint64_t below = lattice_.floor(delta);
    const auto gap = static_cast<float>(lattice_.at(below + 1) - delta);
    const float nearness = delta == 0 ? 1 : gap / static_cast<float>(lattice_.stride);
    counts[std::min<std::uint64_t>(below - first_priced_, kOthers)] += nearness;
    counts[std::min<std::uint64_t>(below + 1 - first_priced_, kOthers)] += 1 - nearness;
  }
  counts.back() /= kOthers;
  const auto size = static_cast<float>(sample.size());
  for (std::size_t i = 0; i <= kOthers; ++i) {
    costs_[i] = static_cast<std::uint8_t>(8 * std::log2(2 * size / (counts[i] + size / 128)));
  }
}

Nanoseconds fit_to_lattices(std::span<std::uint64_t> deltas, std::span<const std::uint32_t> series,
                            std::span<const LatticeFit> fits, Nanoseconds bound, Nanoseconds headroom) {
  std::vector<std::array<std::uint8_t, 2>> moves(deltas.size());
  Paths paths{headroom << kMoveBits, kNoPath};
  for (std::size_t i = 0; i < deltas.size(); ++i) {
    if (deltas[i] == 0) continue;
    paths = extend(paths, deltas[i], fits[series[i]], bound);
    moves[i] = {move_of(paths[0]), move_of(paths[1])};
  }

  // Back along the cheaper path, leaving its moves in front, and then forward to make them.
  std::size_t path = paths[1] < paths[0] ? 1 : 0;
  for (std::size_t i = deltas.size(); i-- > 0;) {
    if (deltas[i] == 0) continue;
    moves[i].front() = moves[i][path];
    path = moves[i].front() / 2;
  }
  for (std::size_t i = 0; i < deltas.size(); ++i) {
    if (deltas[i] == 0) continue;
    const Lattice& lattice = fits[series[i]].lattice();
    headroom += deltas[i];
    deltas[i] = lattice.floor(headroom) - moves[i].front() % 2;
    headroom -= lattice.at(deltas[i]);
  }
  return headroom;
}

}  // namespace tracefold::timestamps
