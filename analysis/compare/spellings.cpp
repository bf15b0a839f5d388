#include "analysis/compare/spellings.hpp"

#include <algorithm>

#include "model/support/numbers.hpp"
#include "model/support/text.hpp"

namespace tracefold::comparing {
namespace {

/// The last place outside all brackets that has `wanted`, or npos.
std::size_t last_outside_brackets(std::string_view text, char wanted) {
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    depth += text[at] == ')' || text[at] == '>' ? 1 : 0;
    depth -= text[at] == '(' || text[at] == '<' ? 1 : 0;
    if (depth == 0 && text[at] == wanted) return at;
  }
  return std::string_view::npos;
}

std::optional<PlacedName> number_after(std::string_view mark, int base, std::string_view name) {
  const std::size_t at = name.rfind(mark);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view stem = name.substr(0, at + mark.size());
  const auto place = whole_number_in<std::uint64_t>(name.substr(stem.size()), base);
  return place ? std::optional{PlacedName{std::string{stem}, *place}} : std::nullopt;
}

}  // namespace

std::string_view without_clone_marks(std::string_view function) {
  std::size_t end = function.find(" [clone .");
  // The body of an OpenMP construct is no copy of its function.
  if (function.find("._omp_fn.") != std::string_view::npos) return function;
  for (const std::string_view mark : {".constprop.", ".isra.", ".part.", ".lto_priv.", ".llvm.", ".cold."}) {
    const std::size_t at = function.find(mark);
    if (at != std::string_view::npos && function.find_first_of("0123456789", at) == at + mark.size())
      end = std::min(end, at);
  }
  if (function.ends_with(".cold")) end = std::min(end, function.rfind('.'));
  return end == 0 ? function : function.substr(0, end);
}

std::string bare_name(std::string_view function) {
  if (function.ends_with(") const")) function = function.substr(0, function.rfind(' '));
  if (function.ends_with(')')) {
    function = function.substr(0, last_outside_brackets(function, '('));
    if (function.find("operator") == std::string_view::npos)
      function.remove_prefix(last_outside_brackets(function, ' ') + 1);
  }
  std::string name = lower_case(function);
  for (const std::string_view separator : {"::", "_mod_", "_mp_"}) {
    for (std::size_t at = 0; (at = name.find(separator, at)) != std::string::npos;)
      name.replace(at, separator.size(), ".");
  }
  name.erase(name.find_last_not_of('_') + 1);
  return name.erase(0, name.find_first_not_of('_'));
}

std::optional<PlacedName> placed_name(std::string_view name) {
  return name.starts_with("!$omp ") ? number_after(":", 10, name) : number_after("+0x", 16, name);
}

}  // namespace tracefold::comparing
