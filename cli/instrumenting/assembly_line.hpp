// A line of x86-64 assembly as GCC and Clang write it: labels at the margin, all else indented.
#pragma once

#include <string_view>

namespace tracefold::cli {

struct AssemblyLine {
  std::string_view text;  ///< All of it, with its line end.
  std::string_view label;
  std::string_view operation;  ///< A mnemonic, a prefix such as `rep`, or a directive.
  std::string_view operands;
  std::string_view comment;
  bool is_inline = false;  ///< The user wrote it, so the other parts are empty and mean nothing.

  [[nodiscard]] bool is_directive() const { return operation.starts_with('.'); }
  [[nodiscard]] bool is_instruction() const { return !operation.empty() && !is_directive(); }
  [[nodiscard]] bool is_call() const { return operation == "call" || operation == "callq"; }
  [[nodiscard]] bool is_jump() const { return operation.starts_with('j'); }
  [[nodiscard]] bool is_return() const { return operation == "ret" || operation == "retq"; }
  /// Directly, or through the PLT or the GOT.
  [[nodiscard]] bool calls(std::string_view function) const;
  [[nodiscard]] bool is_entry_hook() const { return calls("__fentry__"); }
  [[nodiscard]] bool is_hook() const { return is_entry_hook() || calls("__return__"); }
  [[nodiscard]] std::string_view first_operand() const;
};

class AssemblyReader {
 public:
  explicit AssemblyReader(std::string_view text) : rest_{text} {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  AssemblyLine next();

 private:
  std::string_view rest_;
  bool in_inline_assembly_ = false;
};

}  // namespace tracefold::cli
