#include "analysis/report/derived_metrics.hpp"

#include <algorithm>
#include <cctype>

#include "analysis/report/kernel_share.hpp"
#include "model/support/error.hpp"
#include "model/support/text.hpp"

namespace tracefold::reporting {
namespace {

/// So that no name can be mistaken for a number or a formula.
bool is_plain_name(std::string_view name) {
  const auto is_allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, is_allowed);
}

}  // namespace

DerivedMetrics::DerivedMetrics(const Definitions& definitions, std::span<const std::string> given) {
  std::vector<std::string> known;
  known.reserve(kFirstCounter + definitions.counters.size() + 1 + given.size());
  for (Metric metric = 0; metric < kFirstCounter + definitions.counters.size(); ++metric) {
    known.push_back(metric_name(definitions, metric));
    is_real_.push_back(is_real(definitions, metric));
  }
  known.emplace_back("bytes");
  for (const std::string& text : given) {
    try {
      const std::size_t equals = text.find('=');
      const std::string name{trimmed(std::string_view{text}.substr(0, equals))};
      if (equals == std::string::npos) throw Error{"write it as NAME=formula, such as 'rate=bytes/time'"};
      if (!is_plain_name(name))
        throw Error{"its name needs letters, digits and '_' alone, and no digit first"};
      // The last would give two columns of one name.
      if (std::ranges::count(known, name) > 0 || name == "seconds") throw Error{"that name is taken"};
      formulas_.emplace_back(text, known, equals + 1);
      names_.push_back(known.emplace_back(name));
    } catch (const Error& error) {
      throw Error{"--metric '" + printable(text) + "': " + error.what()};
    }
  }
}

std::vector<std::optional<double>> DerivedMetrics::at(const Figures& figures, std::size_t row,
                                                      Scope scope) const {
  if (formulas_.empty()) return {};
  std::vector<std::optional<double>> values(figures.metric_count());
  Sum bytes = 0;
  for (Metric metric = 0; metric < values.size(); ++metric) {
    const Sum value = figures.at(row, metric, metric == kVisits ? Scope::Exclusive : scope);
    if (figures.knows(metric))
      values[metric] = metric == kTime    ? seconds_of(value)
                       : is_real_[metric] ? real_value(value)
                                          : static_cast<double>(value);
    if (metric >= kFirstBytes && metric < kFirstCounter) bytes += value;
  }
  values.push_back(figures.knows(kFirstBytes) ? std::optional{static_cast<double>(bytes)} : std::nullopt);
  for (const Formula& formula : formulas_) values.push_back(formula.evaluate(values));
  return {values.end() - std::ssize(formulas_), values.end()};
}

}  // namespace tracefold::reporting
