#include "cli/instrumenting/function_shape.hpp"

#include <algorithm>
#include <initializer_list>

#include "cli/compiler_words.hpp"

namespace tracefold::cli {
namespace {

/// Any other directive might be an instruction spelled as data, or a table that points at a hook.
bool only_describes_code(const AssemblyLine& directive) {
  return starts_with_any(directive.operation, {".cfi_", ".p2align", ".align"}) ||
         directive.operation == ".loc" || directive.operation == ".file" || directive.operation == ".type" ||
         directive.operation == ".size";
}

/// `later` are the function's lines after it.
bool is_brief(const AssemblyLine& instruction, FunctionLines later) {
  if (instruction.is_jump()) {
    return !instruction.operands.empty() &&
           std::ranges::find(later, instruction.operands, &AssemblyLine::label) != later.end();
  }
  // GCC spells tzcnt, and one form of return, with a prefix that repeats nothing.
  if (instruction.operation == "rep") return starts_with_any(instruction.operands, {"bsf", "ret"});
  const bool may_hide_a_branch =
      starts_with_any(instruction.operation, {"notrack", "bnd", "addr32", "data16", "rex", "cs", "ds"});
  return !may_hide_a_branch && !mentions(instruction.operation, "call") &&
         !mentions(instruction.operation, "wait") &&
         !starts_with_any(instruction.operation,
                          {"rep", "loop", "ljmp", "sys", "int", "iret", "uiret", "hlt", "pause", "tpause",
                           "cpuid", "xbegin", "encl", "rdrand", "rdseed"});
}

/// The body of an OpenMP construct, which has a region already. With a second one, a recursion of tasks would
/// have a call path for every task.
bool is_outlined(std::string_view name) {
  return mentions(name, "._omp_fn.") || mentions(name, ".omp_outlined") || mentions(name, ".omp_task_entry.");
}

}  // namespace

bool is_trivial(FunctionLines function) {
  // Fortran's main program is MAIN__, which `main` calls.
  if (function.front().label == "main" || function.front().label == "MAIN__") return false;
  if (is_outlined(function.front().label)) return true;
  int instructions = 0;
  for (std::size_t i = 0; i < function.size(); ++i) {
    const AssemblyLine& line = function[i];
    if (line.is_inline || (line.is_directive() && !only_describes_code(line))) return false;
    if (!line.is_instruction() || line.is_hook()) continue;
    if (++instructions > kMostTrivialInstructions || !is_brief(line, function.subspan(i + 1))) return false;
  }
  return true;
}

bool leaves_function(const AssemblyLine& line) {
  return line.is_return() || (line.is_instruction() && line.comment.starts_with("TAILCALL")) ||
         (line.is_jump() && line.operands.starts_with("__x86_return_thunk"));
}

bool can_take_return_hooks(FunctionLines function) {
  bool has_inline_assembly = false;
  bool has_own_control_flow = false;
  for (const AssemblyLine& line : function) {
    const bool is_conditional = line.is_jump() && !line.operation.starts_with("jmp");
    if (leaves_function(line) && is_conditional) return false;
    // An interrupt handler.
    if (starts_with_any(line.operation, {"iret", "uiret"})) return false;
    has_inline_assembly |= line.is_inline;
    has_own_control_flow |= line.is_return() || line.is_jump() || (line.is_call() && !line.is_hook());
  }
  // A naked function returns from inside its assembly.
  return has_own_control_flow || !has_inline_assembly;
}

}  // namespace tracefold::cli
