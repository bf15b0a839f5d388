#include "analysis/page/region_table.hpp"

#include "model/support/text.hpp"

namespace tracefold::page {
namespace {

/// What decides a region's colour, and its place among the metrics. The scripts know these names.
std::string_view kind_of(const Region& region, bool is_in_mpi) {
  if (region.role == RegionRole::Program) return "program";
  if (!is_in_mpi) return "code";
  // These may end a request of any kind.
  const std::string name = lower_case(region.name);
  if (name.starts_with("mpi_wait") || name.starts_with("mpi_test")) return "completion";
  switch (region.role) {
    case RegionRole::PointToPoint: return "point_to_point";
    case RegionRole::Barrier: return "barrier";
    case RegionRole::OneToAll:
    case RegionRole::AllToOne:
    case RegionRole::AllToAll:
    case RegionRole::OtherCollective: return "collective";
    case RegionRole::OneSided:
    case RegionRole::Atomic: return "one_sided";
    case RegionRole::FileIo:
    case RegionRole::FileMetadata: return "file";
    default: return "other_mpi";
  }
}

}  // namespace

std::uint32_t RegionTable::index_of(const Region& region, bool is_in_mpi) {
  const std::string place = region.line == 0 ? "" : region.file + ":" + std::to_string(region.line);
  return find_or_add({region.name, place, kind_of(region, is_in_mpi)});
}

std::uint32_t RegionTable::index_of_smaller(const Region& region, bool is_in_mpi) {
  const char* name = is_in_mpi ? "(smaller MPI calls)" : "(smaller calls)";
  return find_or_add({name, "", kind_of(region, is_in_mpi)});
}

std::uint32_t RegionTable::find_or_add(Entry entry) {
  const auto [found, is_new] =
      indices_.try_emplace(std::move(entry), static_cast<std::uint32_t>(entries_.size()));
  if (is_new) entries_.push_back(&found->first);
  return found->second;
}

void RegionTable::write(PageData& data) const {
  data.array("regions");
  for (const Entry* entry : entries_) {
    const auto& [name, place, kind] = *entry;
    data.object();
    data.text("name", name);
    data.text("place", place);
    data.text("kind", kind);
    data.close();
  }
  data.close();
}

}  // namespace tracefold::page
