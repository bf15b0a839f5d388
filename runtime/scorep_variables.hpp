// The SCOREP_* variables of a job script, and the settings that they stand for.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracefold {

/// Reads values in Score-P's grammars.
struct ScorepVariables {
  static constexpr std::string_view kPrefix = "SCOREP_";

  std::map<std::string, std::string, std::less<>> values;  ///< As given.

  /// Trimmed, and empty if unset.
  [[nodiscard]] std::string text(std::string_view name) const;
  /// Nothing if unset. Any word that does not mean yes means no.
  [[nodiscard]] std::optional<bool> flag(std::string_view name) const;
  /// Split at each character of the variable `separators`, or else at commas.
  [[nodiscard]] std::vector<std::string> list(std::string_view name, std::string_view separators) const;
};

struct ScorepAlias {
  std::string_view setting;
  std::string_view variables;  ///< Words. One may end in a star.
  /// A value in the setting's grammar, or an empty one if the variables ask for nothing.
  std::string (*translate)(const ScorepVariables& variables);

  [[nodiscard]] bool reads(std::string_view variable) const;
};

/// The values of several for one setting are joined by commas.
std::span<const ScorepAlias> scorep_aliases();

}  // namespace tracefold
