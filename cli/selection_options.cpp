#include "cli/selection_options.hpp"

#include "analysis/text/units.hpp"
#include "cli/option_values.hpp"
#include "model/support/error.hpp"
#include "model/support/numbers.hpp"
#include "model/support/text.hpp"

namespace tracefold::cli {
namespace {

constexpr const char* kSinceTheStart = "seconds since the start of the run";

std::optional<std::uint32_t> rank_in(std::string_view text) {
  return whole_number_in<std::uint32_t>(trimmed(text));
}

}  // namespace

SelectionOptions::SelectionOptions(const Arguments& arguments)
    : from_{time_in(arguments, "--from", kSinceTheStart)},
      to_{time_in(arguments, "--to-time", kSinceTheStart)} {
  if (to_ && *to_ <= from_.value_or(0))
    throw Error{"--to-time must be later than --from, which is 0 unless given"};
  if (!arguments.has("--ranks")) return;
  const std::string complaint =
      "--ranks '" + arguments.text("--ranks") + "' is not valid; use a list such as 0,4-7";
  for (const std::string& item : split_list(arguments.text("--ranks"))) {
    const std::size_t dash = item.find('-');
    const std::optional<std::uint32_t> first = rank_in(std::string_view{item}.substr(0, dash));
    const std::optional<std::uint32_t> last =
        dash == std::string::npos ? first : rank_in(std::string_view{item}.substr(dash + 1));
    if (!first || !last || *last < *first) throw Error{complaint};
    rank_ranges_.emplace_back(*first, *last);
  }
  if (rank_ranges_.empty()) throw Error{complaint};
}

Selection SelectionOptions::applied_to(const Definitions& definitions) const {
  Selection selection;
  const std::size_t ranks = definitions.processes.size();
  for (const auto& [first, last] : rank_ranges_) {
    if (last >= ranks)
      throw Error{"there is no rank " + std::to_string(last) + "; its ranks are 0 to " +
                  std::to_string(ranks - 1)};
    selection.ranks.resize(ranks);
    for (std::size_t rank = first; rank <= last; ++rank) selection.ranks[rank] = true;
  }
  const Nanoseconds begin = definitions.global_begin();
  const Nanoseconds length = definitions.global_end() - begin;
  if (from_ && *from_ > 0) {
    if (*from_ >= length)
      throw Error{"--from is past the end of the run, which took " + duration_text(to_seconds(length))};
    selection.from = begin + *from_;
  }
  if (to_ && *to_ < length) selection.to = begin + *to_;
  return selection;
}

}  // namespace tracefold::cli
