#include <fmt/format.h>

#include <algorithm>

#include "analysis/events/left_out.hpp"
#include "analysis/report/output.hpp"
#include "analysis/report/text_parts.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold::reporting {
namespace {

using Sentences = std::vector<std::string>;

/// The lowest ranks that have them.
std::pair<std::uint32_t, std::uint32_t> least_and_most(const std::vector<std::uint32_t>& ranks, auto value) {
  return {*std::ranges::min_element(ranks, {}, value), *std::ranges::max_element(ranks, {}, value)};
}

void on_wall_time(Sentences& sentences, const Definitions& definitions) {
  const std::vector<std::uint32_t> ranks = ranks_shown(definitions);
  if (ranks.size() < 2) return;
  const std::vector<Nanoseconds> times = wall_times(definitions);
  const auto [fastest, slowest] = least_and_most(ranks, [&](std::uint32_t rank) { return times[rank]; });
  const std::string shortest = time_text(times[fastest]);
  const std::string longest = time_text(times[slowest]);
  sentences.push_back(shortest == longest
                          ? fmt::format("Every rank ran for {}.", longest)
                          : fmt::format("Rank {} ran longest, for {}, and rank {} shortest, for {}.", slowest,
                                        longest, fastest, shortest));
}

void on_regions(Sentences& sentences, const Definitions& definitions, const Sheet& flat) {
  constexpr std::size_t kNamed = 3;
  constexpr unsigned kLeastPart = 100;
  const Sum all = all_time(flat);
  std::vector<std::string> names;
  for (std::size_t row = 0; row < std::min(kNamed, flat.rows().size()); ++row) {
    const Sum time = flat.totals().at(row, kTime, Scope::Exclusive);
    if (time == 0 || (row > 0 && time < all / kLeastPart)) break;
    const Region& region = definitions.regions[flat.rows()[row].region];
    const bool has_idle_time = region.role == RegionRole::Program &&
                               std::ranges::any_of(definitions.locations, &Location::is_openmp_worker);
    names.push_back(fmt::format("{}{} ({})", region.name,
                                has_idle_time ? " with its idle OpenMP workers" : "",
                                percent_text(time, all)));
  }
  if (names.empty()) return;
  std::string text = "The most time went to " + names.front();
  if (names.size() > 1) text += ", then to " + joined(std::span{names}.subspan(1), " and ");
  sentences.push_back(text + ".");
}

/// Time in MPI is left out, since there it is mostly the effect.
void on_imbalance(Sentences& sentences, const Report& report, const Sheet& flat) {
  constexpr double kLeastShare = 0.02;
  const Definitions& definitions = report.definitions;
  const std::vector<Spread> spreads = flat.spreads(kTime, Scope::Exclusive);
  std::optional<std::size_t> worst;
  double most = kLeastShare * static_cast<double>(definitions.wall_time());
  for (std::size_t row = 0; row < spreads.size(); ++row) {
    const double excess = static_cast<double>(spreads[row].max) - spreads[row].mean;
    if (excess <= most || definitions.regions[flat.rows()[row].region].paradigm == Paradigm::Mpi) continue;
    most = excess;
    worst = row;
  }
  if (!worst) return;
  const Spread& spread = spreads[*worst];
  sentences.push_back(
      fmt::format("The ranks differ most in {}: {} spent {}{} there, and the mean is {}.",
                  definitions.regions[flat.rows()[*worst].region].name,
                  spread.max_rank == kNone ? "some" : fmt::format("rank {}", spread.max_rank),
                  report.profile.certainty_by_rank(kTime) == Certainty::Estimated ? "about " : "",
                  time_text(spread.max), duration_text(spread.mean / 1e9)));
}

void on_mpi_time(Sentences& sentences, const MpiSummary& mpi, const std::vector<std::uint32_t>& ranks) {
  if (mpi.sites.empty()) return;
  std::string text = "Apart from its start and end, MPI took " +
                     percent_text(mpi.total.mpi, mpi.total.application) + " of the time";
  if (!mpi.by_rank.empty() && ranks.size() > 1) {
    const auto [least, most] =
        least_and_most(ranks, [&](std::uint32_t rank) { return mpi.by_rank[rank].share(); });
    const std::string low = percent_text(mpi.by_rank[least].mpi, mpi.by_rank[least].application);
    const std::string high = percent_text(mpi.by_rank[most].mpi, mpi.by_rank[most].application);
    text += mpi.is_by_rank_estimated
                ? fmt::format(": from about {} to {} on single ranks", low, high)
                : fmt::format(": from {} on rank {} to {} on rank {}", low, least, high, most);
  }
  sentences.push_back(text + ".");
  const CallSite& top = mpi.sites.front();
  sentences.push_back(fmt::format("Of that, {} went to {}, in {}.", percent_text(top.time, mpi.total.mpi),
                                  top.label(), counted(top.calls, "call")));
}

void on_messages(Sentences& sentences, const MpiSummary& mpi) {
  if (mpi.sizes.empty()) return;
  const SizeClass all = all_messages(mpi);
  const SizeClass& commonest = *std::ranges::max_element(mpi.sizes, {}, &SizeClass::messages);
  const std::string sizes = mpi.sizes.size() == 1
                                ? "each had " + range_text(commonest)
                                : fmt::format("the commonest size was {} ({})", range_text(commonest),
                                              percent_text(commonest.messages, all.messages));
  sentences.push_back(fmt::format("The run sent {} with {} together; {}.",
                                  counted(all.messages, "point-to-point message"), size_text(all.bytes),
                                  sizes));
}

}  // namespace

std::vector<std::string> sentences_on(const Report& report, const Sheet& flat) {
  Sentences sentences;
  on_wall_time(sentences, report.definitions);
  on_regions(sentences, report.definitions, flat);
  on_imbalance(sentences, report, flat);
  on_mpi_time(sentences, report.mpi, ranks_shown(report.definitions));
  on_messages(sentences, report.mpi);
  for (std::string& sentence : sentences) sentence = printable(sentence);
  return sentences;
}

std::vector<std::string> notes_on_regions(const Definitions& definitions, const Sheet& flat) {
  bool has_samples = false;
  Sum visits = 0;
  for (std::size_t row = 0; row < flat.rows().size(); ++row) {
    const Region& region = definitions.regions[flat.rows()[row].region];
    has_samples |= region.paradigm == Paradigm::Sampling && region.role == RegionRole::Function;
    if (region.paradigm == Paradigm::Io && region.role == RegionRole::FileIo)
      visits += flat.totals().at(row, kVisits, Scope::Exclusive);
  }
  Sum calls = 0;
  for (const FileTotals& file : definitions.run.files)
    calls += file.layer == IoLayer::Stdio ? Sum{file.work.reads} + file.work.writes : 0;
  std::vector<std::string> notes;
  if (has_samples) {
    notes.emplace_back(
        "Functions were sampled: their times are estimates, and their visits say how often they were seen, "
        "not called.");
  }
  if (visits > 0 && calls > visits && calls > 100'000) {
    notes.emplace_back(
        "Many stdio calls only touched a buffer. They count in the table of files, but not as visits, and "
        "their time is their callers'.");
  }
  return notes;
}

}  // namespace tracefold::reporting
