#include "adapters/openmp/constructs.hpp"

#include "adapters/threads/address_table.hpp"
#include "runtime/hooks/thread_hooks.hpp"

namespace tracefold::openmp {
namespace {

struct Naming {
  std::string_view name;
  RegionRole role;
};

/// As Score-P names them, by Construct.
constexpr auto kNamings = std::to_array<Naming>({
    {"!$omp parallel", RegionRole::Parallel},
    {"!$omp for", RegionRole::Loop},
    {"!$omp sections", RegionRole::Sections},
    {"!$omp workshare", RegionRole::Workshare},
    {"!$omp single", RegionRole::Single},
    {"!$omp master", RegionRole::Master},
    {"!$omp barrier", RegionRole::Barrier},
    {"!$omp implicit barrier", RegionRole::ImplicitBarrier},
    {"!$omp critical", RegionRole::Critical},
    {"!$omp critical sblock", RegionRole::CriticalBlock},
    {"!$omp ordered", RegionRole::Ordered},
    {"!$omp ordered sblock", RegionRole::OrderedBlock},
    {"!$omp create task", RegionRole::TaskCreate},
    {"!$omp task", RegionRole::Task},
    {"!$omp task", RegionRole::UntiedTask},
    {"!$omp taskwait", RegionRole::TaskWait},
    {"!$omp taskgroup", RegionRole::TaskWait},
});
static_assert(kNamings.size() == static_cast<std::size_t>(Construct::TaskGroup) + 1);

constinit AddressTable known_regions;
constinit const DescribedRegion kUnheard{{}, DescribedRegion::State::Silent};

[[gnu::noinline]] const DescribedRegion& describe(Construct construct, Word code, Word key) {
  if (!is_listening()) return kUnheard;
  const auto [name, role] = kNamings[static_cast<std::size_t>(construct)];
  const DescribedRegion& region = describe_region({.name = name,
                                                   .paradigm = Paradigm::OpenMp,
                                                   .role = role,
                                                   .code = code,
                                                   .is_landmark = construct == Construct::Parallel});
  if (!region.is_silent()) known_regions.add(key, address_of(&region));
  return region;
}

}  // namespace

const DescribedRegion& region_of(Construct construct, Word code) noexcept {
  const Word key = (static_cast<Word>(construct) + 1) << kTypeShift | code;
  const Word known = known_regions.find(key);
  return known != 0 ? *std::bit_cast<const DescribedRegion*>(known) : describe(construct, code, key);
}

}  // namespace tracefold::openmp
