#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analysis/events/left_out.hpp"
#include "analysis/report/text_parts.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold::reporting {
namespace {

/// The first `limit` of a list, by falling weight.
template <class Item, class Weight>
std::vector<const Item*> heaviest(const std::vector<Item>& items, std::size_t limit, Weight weight) {
  std::vector<const Item*> order;
  order.reserve(items.size());
  for (const Item& item : items) order.push_back(&item);
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(limit, order.size()));
  std::partial_sort(order.begin(), end, order.end(), [&](const Item* left, const Item* right) {
    return std::pair{weight(*right), left} < std::pair{weight(*left), right};
  });
  order.erase(end, order.end());
  return order;
}

/// All ranks in their order; or, if they are too many, both ends of the order of their shares.
void write_shares(std::ostream& out, const MpiSummary& mpi, const std::vector<std::uint32_t>& shown,
                  std::size_t limit) {
  const std::size_t ranks = shown.size();
  if (mpi.by_rank.empty() || ranks < 2) return;
  const std::size_t at_each_end = std::max<std::size_t>(limit / 2, 1);
  const bool is_cut = ranks > std::max(limit, 2 * at_each_end);
  const auto order =
      heaviest(shown, ranks, [&](std::uint32_t rank) { return is_cut ? mpi.by_rank[rank].share() : 0; });
  const std::string mark = mpi.is_by_rank_estimated ? "~" : "";
  Table table{{"share", "in MPI", "of", "rank"}};
  for (std::size_t i = 0; i < ranks; ++i) {
    if (is_cut && i == at_each_end) {
      table.push_back({"", "", "", fmt::format("... {} between", counted(ranks - 2 * at_each_end, "rank"))});
      i = ranks - at_each_end;
    }
    const MpiShare& own = mpi.by_rank[*order[i]];
    table.push_back({mark + percent_text(own.mpi, own.application), mark + time_text(own.mpi),
                     mark + time_text(own.application), std::to_string(*order[i])});
  }
  write_table(out << "\nMPI by rank, without MPI_Init and MPI_Finalize\n", table);
}

void write_sites_by_time(std::ostream& out, const MpiSummary& mpi, std::size_t limit) {
  if (mpi.sites.empty()) return;
  Table table{{"of MPI", "of all", "time", "calls", "min", "mean", "max", "site"}};
  for (const CallSite& site : std::span{mpi.sites}.first(std::min(limit, mpi.sites.size()))) {
    table.push_back({percent_text(site.time, mpi.total.mpi), percent_text(site.time, mpi.total.application),
                     time_text(site.time), count_text(site.calls),
                     site.has_extremes ? time_text(site.shortest) : "-",
                     duration_text(seconds_of(site.time) / static_cast<double>(site.calls)),
                     site.has_extremes ? time_text(site.longest) : "-", printable(site.label())});
  }
  write_table(out << "\nMPI call sites by time\n", table);
  write_more(out, limit, mpi.sites.size(), "site");
}

void write_sites_by_bytes(std::ostream& out, const MpiSummary& mpi, std::size_t limit) {
  using Flow = std::pair<const CallSite*, std::size_t>;
  const auto bytes_of = [](const Flow& flow) { return flow.first->traffic.bytes[flow.second]; };
  std::vector<Flow> flows;
  for (const CallSite& site : mpi.sites) {
    for (std::size_t kind = 0; kind < Traffic::kKinds; ++kind) {
      if (site.traffic.bytes[kind] > 0) flows.emplace_back(&site, kind);
    }
  }
  if (flows.empty()) return;
  Table table{{"bytes", "", "times", "min", "mean", "max", "site"}};
  for (const Flow* flow : heaviest(flows, limit, bytes_of)) {
    const Sizes& sizes = flow->first->sizes[flow->second];
    const std::uint64_t bytes = bytes_of(*flow);
    table.push_back({size_text(bytes), std::string{kTrafficVerbs[flow->second]}, "-", "-", "-", "-",
                     printable(flow->first->label())});
    if (sizes.count == 0) continue;
    const auto mean = static_cast<std::uint64_t>((Sum{bytes} + sizes.count / 2) / sizes.count);
    std::ranges::move(
        std::array{count_text(sizes.count), size_text(sizes.min), size_text(mean), size_text(sizes.max)},
        table.back().begin() + 2);
  }
  if (!mpi.knows_messages) {
    for (std::vector<std::string>& row : table) row.erase(row.begin() + 2, row.end() - 1);
  }
  write_table(out << "\nMPI call sites by bytes\n", table);
  write_more(out, limit, flows.size(), "row");
}

std::string block_text(std::size_t first, std::size_t size, std::size_t ranks) {
  const std::size_t last = std::min(first + size, ranks) - 1;
  return first == last ? std::to_string(first) : fmt::format("{}-{}", first, last);
}

void write_matrix(std::ostream& out, const MessageMatrix& matrix, std::size_t ranks, std::size_t limit) {
  constexpr std::size_t kWidest = 8;
  if (matrix.cells().empty()) return;
  const MessageMatrix grid = matrix.in_blocks_of(static_cast<std::uint32_t>((ranks + kWidest - 1) / kWidest));
  const std::size_t block = grid.ranks_per_block();
  const std::size_t width = (ranks + block - 1) / block;
  Table table(width + 1, std::vector<std::string>(width + 1, "-"));
  table.front().back() = "sender";
  for (std::size_t i = 0; i < width; ++i) {
    table[i + 1].back() = block_text(i * block, block, ranks);
    table.front()[i] = "to " + table[i + 1].back();
  }
  for (const MessageMatrix::Cell& cell : grid.cells())
    table[cell.sender / block + 1][cell.receiver / block] = size_text(cell.bytes);
  write_table(out << "\nPoint-to-point bytes between ranks\n", table);
  if (block == 1) return;

  table = {{"bytes", "messages", "sender to receiver"}};
  const auto name = [&](std::size_t first) { return block_text(first, matrix.ranks_per_block(), ranks); };
  for (const MessageMatrix::Cell* cell :
       heaviest(matrix.cells(), limit, std::mem_fn(&MessageMatrix::Cell::bytes)))
    table.push_back({size_text(cell->bytes), count_text(cell->messages),
                     name(cell->sender) + " to " + name(cell->receiver)});
  write_table(out << "\nPairs by bytes\n", table);
  write_more(out, limit, matrix.cells().size(), "pair");
}

void write_sizes(std::ostream& out, const MpiSummary& mpi) {
  if (mpi.sizes.empty()) return;
  const SizeClass all = all_messages(mpi);
  Table table{{"messages", "share", "bytes", "share", "size"}};
  for (const SizeClass& sizes : mpi.sizes) {
    table.push_back({count_text(sizes.messages), percent_text(sizes.messages, all.messages),
                     size_text(sizes.bytes), percent_text(sizes.bytes, all.bytes), range_text(sizes)});
  }
  write_table(out << "\nPoint-to-point messages by size\n", table);
}

}  // namespace

void write_mpi_text(std::ostream& out, const MpiSummary& mpi, const Definitions& definitions,
                    std::size_t rows) {
  if (mpi.empty()) return;
  write_shares(out, mpi, ranks_shown(definitions), rows);
  write_sites_by_time(out, mpi, rows);
  write_sites_by_bytes(out, mpi, rows);
  write_matrix(out, mpi.matrix, definitions.processes.size(), rows);
  write_sizes(out, mpi);
  if (!mpi.notes.empty()) out << '\n';
  for (const std::string& note : mpi.notes) out << printable(note) << '\n';
}

}  // namespace tracefold::reporting
