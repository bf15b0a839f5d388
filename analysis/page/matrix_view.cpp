#include <fmt/format.h>

#include "analysis/page/views.hpp"
#include "model/support/text.hpp"

namespace tracefold::page {

void add_matrix(PageData& data, const reporting::MpiSummary& mpi) {
  if (mpi.empty()) return data.needs("matrix", "The run has no MPI communication.");
  if (!mpi.knows_messages) return data.needs("matrix", joined(mpi.notes, " "));
  if (mpi.matrix.cells().empty())
    return data.needs("matrix",
                      "The run has no point-to-point messages, and collectives are not in the matrix.");
  constexpr std::size_t kMostPairs = 100'000;
  reporting::MessageMatrix matrix = mpi.matrix;
  matrix.settle(kMostPairs);
  const std::uint32_t group = matrix.ranks_per_block();

  data.object("matrix");
  data.number("group", group);
  data.array("pairs");
  for (const auto& [sender, receiver, messages, bytes] : matrix.cells())
    data.tuple(sender / group, receiver / group, messages, bytes);
  data.close();
  data.array("sizes");
  for (const reporting::SizeClass& sizes : mpi.sizes) data.tuple(sizes.least, sizes.most, sizes.messages);
  data.close();
  std::vector<std::string> notes;
  if (group > 1) {
    notes.push_back(fmt::format(
        "Ranks are summed in groups of {}. 'tracefold report --csv --table matrix' has finer pairs.", group));
  }
  data.texts("notes", notes);
  data.close();
}

}  // namespace tracefold::page
