// A comparison as sentences, text, JSON or CSV.
#pragma once

#include <ostream>

#include "analysis/compare/verdict.hpp"

namespace tracefold::comparing {

/// What the user asked for.
struct View {
  const Measure& measure;  ///< Which ranks the paths, and is judged.
  std::size_t rows = SIZE_MAX;
  std::optional<Verdict> verdict;
};

/// The main facts.
std::vector<std::string> sentences_on(const Comparison& comparison, const Measure& measure);
/// One for each check.
std::vector<std::string> sentences_on(const Verdict& verdict, const Measure& measure);
/// Those of both runs, each after its name.
std::vector<std::string> warnings_of(const Comparison& comparison);

void write_text(std::ostream& out, const Comparison& comparison, const View& view);
void write_json(std::ostream& out, const Comparison& comparison, const View& view);
void write_csv(std::ostream& out, const Comparison& comparison, const View& view);

// What the sentences and the tables share.

/// "1.23 ms", "45.6 KiB" or "1,234"
std::string amount_text(const Measure& measure, double value);
/// "+12.3%", or "-" if A has 0.
std::string relative_text(Pair<double> values);
/// "... > step > solve"
std::string path_text(const Comparison& comparison, PathId path);
/// The added or removed paths whose callers are in both runs, by falling inclusive time.
std::vector<PathId> outermost(const Comparison& comparison, Presence presence);

}  // namespace tracefold::comparing
