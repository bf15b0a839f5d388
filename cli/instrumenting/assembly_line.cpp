#include "cli/instrumenting/assembly_line.hpp"

#include <algorithm>

namespace tracefold::cli {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// The size of `text` if there is none. Strings and odd symbol names are in quotes.
std::size_t find_unquoted(std::string_view text, char wanted) {
  bool is_quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == wanted && !is_quoted) return i;
    if (text[i] == '"') is_quoted = !is_quoted;
    if (text[i] == '\\') ++i;
  }
  return text.size();
}

AssemblyLine parse(std::string_view text) {
  AssemblyLine line{.text = text};
  std::string_view code = text.substr(0, find_unquoted(text, '#'));
  if (code.size() < text.size()) line.comment = without_blanks(text.substr(code.size() + 1));
  if (!code.starts_with('\t') && !code.starts_with(' ')) {
    if (const std::size_t colon = find_unquoted(code, ':'); colon < code.size()) {
      line.label = code.substr(0, colon);
      code.remove_prefix(colon + 1);
    }
  }
  code = without_blanks(code);
  line.operation = code.substr(0, code.find_first_of(" \t;"));
  line.operands = without_blanks(code.substr(line.operation.size()));
  return line;
}

}  // namespace

bool AssemblyLine::calls(std::string_view function) const {
  return is_call() &&
         operands.substr(0, operands.find('@')).substr(operands.starts_with('*') ? 1 : 0) == function;
}

std::string_view AssemblyLine::first_operand() const {
  return without_blanks(operands.substr(0, find_unquoted(operands, ',')));
}

AssemblyLine AssemblyReader::next() {
  const std::string_view text = rest_.substr(0, std::min(rest_.find('\n'), rest_.size() - 1) + 1);
  rest_.remove_prefix(text.size());
  const std::string_view bare = without_blanks(text);
  in_inline_assembly_ |= bare == "#APP" || bare == "# Start of file scope inline assembly";
  in_inline_assembly_ &= bare != "#NO_APP" && bare != "# End of file scope inline assembly";
  return in_inline_assembly_ ? AssemblyLine{.text = text, .is_inline = true} : parse(text);
}

}  // namespace tracefold::cli
