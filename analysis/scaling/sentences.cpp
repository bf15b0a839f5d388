#include <fmt/format.h>

#include <algorithm>

#include "analysis/scaling/output.hpp"
#include "analysis/text/units.hpp"

namespace tracefold::scaling {
namespace {

/// A smaller gain or loss gets no sentence.
constexpr double kNotable = 0.02;

void add_extremes(const Study& study, std::vector<std::string>& out) {
  const Point& last = study.points.back();
  const Point& fastest =
      *std::ranges::min_element(study.points, {}, [](const Point& point) { return point.time.median; });
  if (!study.is_weak && last.time.median > (1 + kNotable) * fastest.time.median) {
    out.push_back(fmt::format("It is fastest on {}, with {}.", size_of(fastest.run()),
                              duration_text(fastest.time.median)));
  }
  const Point& best = *std::ranges::max_element(study.points, {}, &Point::efficiency);
  if (best.scale > 1 && best.efficiency() > 1 + kNotable) {
    out.push_back(
        fmt::format("The speedup is superlinear on {}, with an efficiency of {}. Caches may help there, the "
                    "work may differ, or "
                    "the baseline may have been disturbed.",
                    size_of(best.run()), percent_or_dash(best.efficiency())));
  }
}

std::string on_fit(const Study& study, const Fit& fit) {
  if (!fit.holds()) {
    return fmt::format("{}'s law does not describe these runs: at its best, it misses a speedup by {}.",
                       name_of(fit.law), percent_or_dash(fit.worst_miss));
  }
  std::string text =
      fmt::format("By {}'s law, the serial fraction is {}{}", name_of(fit.law),
                  percent_or_dash(fit.serial_fraction), fit.error ? " +- " + percent_or_dash(fit.error) : "");
  const double processors = study.processors(study.baseline());
  if (processors > 1) {
    text +=
        fmt::format(" ({1:.3g}% with one {0} as the baseline)", study.counts_threads() ? "thread" : "rank",
                    100 * fit.serial_fraction_on_one(processors));
  }
  if (fit.limit()) text += fmt::format(", which limits the speedup to {:.1f}", *fit.limit());
  return text + (fit.error ? "." : ". It takes a third size to test that, and to give its error.");
}

/// Of the factors that multiply to the global efficiency, the one that fell most.
void add_factor(const Study& study, std::vector<std::string>& out) {
  const Factors& first = study.baseline().factors;
  const Factors& last = study.points.back().factors;
  double least = 1 - kNotable;
  const FactorName* worst = nullptr;
  for (const FactorName& name : kFactorNames) {
    const bool is_split = name.factor == &Factors::global || name.factor == &Factors::parallel ||
                          (name.factor == &Factors::communication && last.transfer) ||
                          (name.factor == &Factors::computation && last.ipc);
    const double before = (first.*name.factor).value_or(1);
    if (is_split || !(last.*name.factor) || *(last.*name.factor) >= least * before) continue;
    least = *(last.*name.factor) / before;
    worst = &name;
  }
  if (worst != nullptr) {
    out.push_back(fmt::format("Of the POP factors, {} falls most, to {}.", worst->title,
                              percent_or_dash(last.*worst->factor)));
  }
}

/// Time in MPI is often waiting for something else, so the worst region outside it is named too.
void add_worst_regions(const Study& study, std::vector<std::string>& out) {
  const std::size_t last = study.points.size() - 1;
  bool is_first = true;
  for (const RegionScaling& region : study.regions) {
    if (study.lost_seconds(region, last) < kNotable * study.points.back().time.median) return;
    const bool is_mpi = region.region.paradigm == Paradigm::Mpi;
    if (is_mpi && !is_first) continue;
    out.push_back(fmt::format("{} {}: {}, where {} would be ideal.",
                              is_first ? "The region that scales worst is" : "Outside MPI, it is",
                              region.region.name, duration_text(region.seconds[last]),
                              duration_text(study.ideal_seconds(region, last))));
    if (!is_mpi) return;
    is_first = false;
  }
}

void add_noise(const Study& study, std::vector<std::string>& out) {
  constexpr double kWide = 0.1;
  const auto width_of = [](const Point& point) {
    return (point.time.max - point.time.min) / point.time.median;
  };
  const Point& widest = *std::ranges::max_element(study.points, {}, width_of);
  if (width_of(widest) > kWide) {
    out.push_back(fmt::format("The repeats on {} differ by {} of their median, so the figures are rough.",
                              size_of(widest.run()), percent_or_dash(width_of(widest))));
  }
}

}  // namespace

std::string percent_or_dash(std::optional<double> part) {
  return part ? fmt::format("{:.1f}%", 100 * *part) : "-";
}

std::string heading_of(const Study& study) {
  const RunSummary& run = study.baseline().run();
  return fmt::format("{} scaling{}. The baseline is {}, with {}.", study.is_weak ? "Weak" : "Strong",
                     run.program.empty() ? "" : " of " + run.program, size_of(run),
                     duration_text(study.baseline().time.median));
}

std::vector<std::string> sentences_on(const Study& study) {
  std::vector<std::string> sentences{heading_of(study)};
  const Point& last = study.points.back();
  if (study.fits.empty()) {
    sentences.push_back(
        fmt::format("All runs have the same number of {}, so nothing can be said about scaling.",
                    study.counts_threads() ? "threads" : "ranks"));
  } else {
    sentences.push_back(fmt::format(
        "On {}, it takes {}: a {}speedup of {:.2f} where {:.4g} is ideal, or an efficiency of {}.",
        size_of(last.run()), duration_text(last.time.median), study.is_weak ? "scaled " : "", last.speedup(),
        last.scale, percent_or_dash(last.efficiency())));
    add_extremes(study, sentences);
    sentences.push_back(on_fit(study, study.fits.front()));
    add_factor(study, sentences);
    add_worst_regions(study, sentences);
  }
  add_noise(study, sentences);
  return sentences;
}

}  // namespace tracefold::scaling
