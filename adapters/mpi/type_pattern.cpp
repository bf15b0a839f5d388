#include "adapters/mpi/type_pattern.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "model/support/bytes.hpp"

namespace tracefold::mpi {
namespace {

constexpr std::uint64_t kPage = 4096;

std::uint64_t distance(std::int64_t from, std::int64_t to) {
  return static_cast<std::uint64_t>(std::max(from, to)) - static_cast<std::uint64_t>(std::min(from, to));
}

/// Beyond a page, only the place within the page matters: it decides which pieces compete for a cache set.
/// A very long step is more likely the difference of two addresses, which varies from run to run.
double regular_gap(std::uint64_t gap) {
  constexpr std::uint64_t kLongestStep = std::uint64_t{1} << 24U;
  if (gap > kLongestStep) return kPage;
  return static_cast<double>(gap < kPage ? gap : kPage + gap % kPage);
}

#if MPI_VERSION >= 4
using Length = MPI_Count;
#else
using Length = int;
#endif

struct Envelope {
  explicit Envelope(MPI_Datatype type) {
#if MPI_VERSION >= 4
    PMPI_Type_get_envelope_c(type, &integers, &addresses, &large_counts, &types, &combiner);
#else
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
#endif
  }

  Length integers = 0;
  Length addresses = 0;
  Length large_counts = 0;
  Length types = 0;
  int combiner = MPI_COMBINER_NAMED;
};

/// The arguments of the call that made a derived type.
class Contents {
 public:
  explicit Contents(MPI_Datatype type) {
    const Envelope sizes{type};
    combiner = sizes.combiner;
    std::vector<int> integers(static_cast<std::size_t>(sizes.integers));
    std::vector<MPI_Aint> addresses(static_cast<std::size_t>(sizes.addresses));
    std::vector<MPI_Count> large_counts(static_cast<std::size_t>(sizes.large_counts));
    numbers.reserve(integers.size() + addresses.size() + large_counts.size());
    types.resize(static_cast<std::size_t>(sizes.types));
#if MPI_VERSION >= 4
    PMPI_Type_get_contents_c(type, sizes.integers, sizes.addresses, sizes.large_counts, sizes.types,
                             integers.data(), addresses.data(), large_counts.data(), types.data());
#else
    PMPI_Type_get_contents(type, sizes.integers, sizes.addresses, sizes.types, integers.data(),
                           addresses.data(), types.data());
#endif
    numbers.insert(numbers.end(), integers.begin(), integers.end());
    numbers.insert(numbers.end(), addresses.begin(), addresses.end());
    const int before_large = combiner == MPI_COMBINER_SUBARRAY ? 1 : combiner == MPI_COMBINER_DARRAY ? 3 : 0;
    numbers.insert(numbers.begin() + before_large, large_counts.begin(), large_counts.end());
  }
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;
  ~Contents() {
    for (MPI_Datatype& type : types) {
      if (!is_predefined(type)) PMPI_Type_free(&type);
    }
  }

  int combiner;
  std::vector<std::int64_t> numbers;  ///< In the order of the call's arguments.
  std::vector<MPI_Datatype> types;
};

struct Element {
  TypePattern pattern;
  std::int64_t extent = 0;

  [[nodiscard]] TypePattern run_of(std::int64_t count) const { return pattern.repeated(count, extent); }
};

TypePattern pattern_at_depth(MPI_Datatype type, int depth);

Element element_of(MPI_Datatype type, int depth) { return {pattern_at_depth(type, depth), extent_of(type)}; }

TypePattern moved(TypePattern pattern, std::int64_t offset) {
  pattern.begin = wrapping_add(pattern.begin, offset);
  pattern.end = wrapping_add(pattern.end, offset);
  return pattern;
}

/// The indexed types and structs: a count, one length or one for each block, and the displacements.
TypePattern listed(const Contents& made, Element element, std::int64_t unit, int depth) {
  const auto count = static_cast<std::size_t>(made.numbers[0]);
  const bool has_one_length =
      made.combiner == MPI_COMBINER_INDEXED_BLOCK || made.combiner == MPI_COMBINER_HINDEXED_BLOCK;
  const auto displacements = std::span{made.numbers}.last(count);
  TypePattern all;
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0 && i < made.types.size() && made.types[i] != made.types[i - 1])
      element = element_of(made.types[i], depth);
    all.append(element.run_of(made.numbers[has_one_length ? 1 : 1 + i]),
               wrapping_mul(displacements[i], unit));
  }
  return all;
}

TypePattern subarray(std::span<const std::int64_t> numbers, Element element) {
  const auto dimensions = static_cast<std::size_t>(numbers[0]);
  for (std::size_t i = 0; i < dimensions; ++i) {
    const std::size_t at = 1 + (numbers.back() == MPI_ORDER_C ? dimensions - 1 - i : i);
    const std::int64_t offset = wrapping_mul(numbers[2 * dimensions + at], element.extent);
    element = {moved(element.run_of(numbers[dimensions + at]), offset),
               wrapping_mul(element.extent, numbers[at])};
  }
  return element.pattern;
}

TypePattern distributed_array(std::span<const std::int64_t> numbers, Element element) {
  const auto dimensions = static_cast<std::size_t>(numbers[2]);
  const auto grid = numbers.subspan(3 + 3 * dimensions, dimensions);
  for (std::size_t i = 0; i < dimensions; ++i) {
    const std::size_t axis = numbers.back() == MPI_ORDER_C ? dimensions - 1 - i : i;
    const std::int64_t size = numbers[3 + axis];
    const std::int64_t distribution = numbers[3 + dimensions + axis];
    std::int64_t block = numbers[3 + 2 * dimensions + axis];
    if (distribution == MPI_DISTRIBUTE_NONE || block == MPI_DISTRIBUTE_DFLT_DARG)
      block = distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : (size + grid[axis] - 1) / grid[axis];
    std::int64_t place = numbers[1];
    for (const std::int64_t later : grid.subspan(axis + 1)) place /= later;
    const std::int64_t first = std::min(place % grid[axis] * block, size);
    const std::int64_t period = std::max<std::int64_t>(block * grid[axis], 1);
    const std::int64_t periods = (size - first) / period;
    TypePattern own = element.run_of(block).repeated(periods, wrapping_mul(period, element.extent));
    own.append(element.run_of(std::min(block, (size - first) % period)),
               wrapping_mul(periods * period, element.extent));
    element = {moved(own, wrapping_mul(first, element.extent)), wrapping_mul(element.extent, size)};
  }
  return element.pattern;
}

/// For a type that is not looked into.
TypePattern one_piece(MPI_Datatype type) {
  MPI_Count size = 0;
  MPI_Count begin = 0;
  MPI_Count span = 0;
  PMPI_Type_size_x(type, &size);
  PMPI_Type_get_true_extent_x(type, &begin, &span);
  return size > 0 ? TypePattern{1, begin, wrapping_add(begin, size)} : TypePattern{};
}

TypePattern pattern_at_depth(MPI_Datatype type, int depth) {
  constexpr int kDeepest = 16;
  if (depth == kDeepest || is_predefined(type)) return one_piece(type);
  const Contents made{type};
  if (made.types.empty()) return one_piece(type);
  const Element element = element_of(made.types[0], depth + 1);
  const std::vector<std::int64_t>& numbers = made.numbers;
  switch (made.combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED: return element.pattern;
    case MPI_COMBINER_CONTIGUOUS: return element.run_of(numbers[0]);
    case MPI_COMBINER_VECTOR:
      return element.run_of(numbers[1]).repeated(numbers[0], wrapping_mul(numbers[2], element.extent));
    case MPI_COMBINER_HVECTOR: return element.run_of(numbers[1]).repeated(numbers[0], numbers[2]);
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_INDEXED_BLOCK: return listed(made, element, element.extent, depth + 1);
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT: return listed(made, element, 1, depth + 1);
    case MPI_COMBINER_SUBARRAY: return subarray(numbers, element);
    case MPI_COMBINER_DARRAY: return distributed_array(numbers, element);
    default: return one_piece(type);
  }
}

}  // namespace

TypePattern TypePattern::repeated(std::int64_t count, std::int64_t step) const {
  if (count <= 0 || pieces == 0) return {};
  const std::uint64_t gap = distance(end, wrapping_add(begin, step));
  const auto copies = static_cast<double>(count);
  const double between = regular_gap(gap);
  const double between_addresses = gap != 0 && has_displacements ? kPage : between;
  return {.pieces = wrapping_add(wrapping_mul(pieces, count), gap == 0 ? 1 - count : 0),
          .begin = begin,
          .end = wrapping_add(end, wrapping_mul(count - 1, step)),
          .gaps = gaps * copies + between * (copies - 1),
          .gaps_between_addresses = gaps_between_addresses * copies + between_addresses * (copies - 1),
          .has_displacements = has_displacements};
}

void TypePattern::append(const TypePattern& next, std::int64_t displacement) {
  if (next.pieces == 0) return;
  const TypePattern added = moved(next, displacement);
  if (pieces == 0) {
    *this = added;
    return;
  }
  const std::uint64_t gap = distance(end, added.begin);
  pieces = wrapping_add(pieces, added.pieces - (gap == 0 ? 1 : 0));
  end = added.end;
  gaps += added.gaps + static_cast<double>(std::min(gap, kPage));
  gaps_between_addresses += added.gaps_between_addresses + (gap == 0 ? 0.0 : double{kPage});
  has_displacements = has_displacements || added.has_displacements || gap != 0;
}

TypePattern pattern_of(MPI_Datatype type) { return pattern_at_depth(type, 0); }

bool is_predefined(MPI_Datatype type) {
  const int combiner = Envelope{type}.combiner;
  return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
         combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

std::int64_t extent_of(MPI_Datatype type) {
  MPI_Count lower_bound = 0;
  MPI_Count extent = 0;
  PMPI_Type_get_extent_x(type, &lower_bound, &extent);
  return extent;
}

}  // namespace tracefold::mpi
