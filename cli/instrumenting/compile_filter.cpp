#include "cli/instrumenting/compile_filter.hpp"

#include <algorithm>
#include <filesystem>

#include "model/support/error.hpp"
#include "model/support/text.hpp"
#include "runtime/symbols/names.hpp"

namespace tracefold::cli {
namespace {

bool is_octal(char letter) { return letter >= '0' && letter <= '7'; }

/// The assembler's strings among `operands`. Compilers write all that is not ASCII as three octal digits.
std::vector<std::string> strings_among(std::string_view operands) {
  std::vector<std::string> strings;
  bool is_inside = false;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] == '"') {
      is_inside = !is_inside;
      if (is_inside) strings.emplace_back();
    } else if (is_inside && operands[i] == '\\' && i + 1 < operands.size()) {
      const std::string_view digits = operands.substr(i + 1, 3);
      const bool is_code = digits.size() == 3 && std::ranges::all_of(digits, is_octal);
      strings.back() += is_code ? static_cast<char>(std::stoi(std::string{digits}, nullptr, 8)) : digits[0];
      i += is_code ? 3 : 1;
    } else if (is_inside) {
      strings.back() += operands[i];
    }
  }
  return strings;
}

std::string_view first_word_of(std::string_view operands) {
  return operands.substr(0, operands.find_first_of(" \t"));
}

bool is_fortran_source(const std::string& path) {
  return lower_case(std::filesystem::path{path}.extension().string()).starts_with(".f");
}

}  // namespace

Filter read_compile_filter(std::span<const std::string> paths) {
  std::string text;
  try {
    for (const std::string& path : paths) {
      const Filter part = Filter::read(path);
      // The wrapper and the assembler both read it.
      if (!std::filesystem::is_regular_file(path)) throw Error{path + ": it is not a regular file"};
      if (paths.size() == 1) return part;
      if (!part.warning().empty()) throw Error{part.warning()};
      text += part.text() + "\n";
    }
  } catch (const Error& error) {
    throw Error{std::string{"--instrument-filter: "} + error.what()};
  }
  return {joined(paths, ", "), text};
}

void CompileFilter::take(const AssemblyLine& line) {
  if (line.operation != ".file") return;
  const std::vector<std::string> parts = strings_among(line.operands);
  if (parts.empty()) return;
  if (line.operands.starts_with('"')) {
    unit_ = parts.front();
    return;
  }
  // A directory and a name, or a name alone.
  std::filesystem::path path = std::filesystem::current_path() / parts.front();
  if (parts.size() > 1) path /= parts[1];
  files_[std::string{first_word_of(line.operands)}] = path.lexically_normal();
}

bool CompileFilter::excludes(std::span<const AssemblyLine> function) const {
  const auto place = std::ranges::find(function, ".loc", &AssemblyLine::operation);
  const auto known = place == function.end() ? files_.end() : files_.find(first_word_of(place->operands));
  const std::string file = known == files_.end() ? "" : known->second;
  const std::string_view label = function.front().label;
  const std::string symbol =
      without_clone_suffix(label.starts_with('"') ? strings_among(label).front() : std::string{label});
  const bool is_fortran = is_fortran_source(unit_) || is_fortran_source(file);
  const bool is_procedure = is_fortran && symbol.ends_with('_') && symbol != "MAIN__";
  return filter_.excludes(source_name(symbol, is_procedure ? symbol.substr(0, symbol.size() - 1) : ""),
                          symbol, file);
}

}  // namespace tracefold::cli
