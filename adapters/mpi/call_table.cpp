#include "adapters/mpi/call_table.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "model/support/text.hpp"
#include "mpi_calls/count.hpp"

namespace tracefold::mpi {
namespace {

constexpr LibraryCall::Milestone milestone_of(std::string_view name) {
  if (name == "MPI_Init" || name == "MPI_Init_thread") return LibraryCall::Milestone::StartsMpi;
  return name == "MPI_Finalize" ? LibraryCall::Milestone::EndsMpi : LibraryCall::Milestone::None;
}

#define TRACEFOLD_MPI_CALL(index, name, meaning, role, level) \
  {{#name, RegionRole::role, milestone_of(#name)}, Level::level},
constexpr std::array<CallRow, kCallCount> kRows{{
#include "mpi_calls/all.inc"
}};
#undef TRACEFOLD_MPI_CALL

}  // namespace

const CallRow& row_at(std::size_t index) { return kRows[index]; }

std::vector<const LibraryCall*> all_calls() {
  std::vector<const LibraryCall*> calls;
  calls.reserve(kRows.size());
  for (const CallRow& row : kRows) calls.push_back(&row.call);
  return calls;
}

std::optional<std::size_t> index_of_call(std::string_view name) {
  const auto* found = std::ranges::lower_bound(
      kRows, name, {}, [](const CallRow& row) { return std::string_view{row.call.name}; });
  if (found == kRows.end() || found->call.name != name) return std::nullopt;
  return found - kRows.begin();
}

std::optional<std::size_t> index_of_fortran_call(std::string_view symbol) {
  std::string name = lower_case(symbol.substr(0, symbol.find_last_not_of('_') + 1));
  const auto drop = [&name](std::string_view suffix) {
    const bool has_it = name.ends_with(suffix);
    if (has_it) name.resize(name.size() - suffix.size());
    return has_it;
  };
  const bool is_large = drop("_large") || drop("_c");
  for (const std::string_view suffix : {"_f08ts", "_f08", "_fts", "_cptr"}) drop(suffix);
  const std::size_t capitals = name.find('_') + 2;
  if (capitals < 2 || capitals > name.size()) return std::nullopt;
  return index_of_call(upper_case(name.substr(0, capitals)) + name.substr(capitals) + (is_large ? "_c" : ""));
}

}  // namespace tracefold::mpi
