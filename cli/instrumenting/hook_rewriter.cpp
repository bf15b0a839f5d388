#include "cli/instrumenting/hook_rewriter.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "cli/instrumenting/compile_filter.hpp"
#include "cli/instrumenting/function_shape.hpp"

namespace tracefold::cli {
namespace {

// Hooks are called through a jump in their own module. A muted direct call costs less than one through the
// GOT, which still loads. The PLT would not do: its lazy binding changes r10, which some functions must keep.
constexpr std::string_view kEntryHook = "\tcall\t__fentry__.jump\n";
constexpr std::string_view kReturnHook = "\tcall\t__return__.jump\n";

std::string jump_to(const std::string& hook) {
  const std::string name = hook + ".jump";
  std::string text = "\n\t.section\t.text." + name + ",\"axG\",@progbits," + name + ",comdat\n";
  text += "\t.weak\t" + name + "\n\t.hidden\t" + name + "\n\t.type\t" + name + ",@function\n\t.p2align\t3\n";
  text += name + ":\n\t.cfi_startproc\n\tjmp\t*" + hook + "@GOTPCREL(%rip)\n\t.cfi_endproc\n";
  return text + "\t.size\t" + name + ",.-" + name + "\n";
}

class HookRewriter {
 public:
  HookRewriter(HookRewriting rewriting, std::size_t size) : rewriting_{rewriting} {
    output_.reserve(size + size / 16);
    if (rewriting.filter != nullptr) filter_.emplace(*rewriting.filter);
  }

  void take(const AssemblyLine& line) {
    if (filter_) filter_->take(line);
    if (function_.empty() && (line.label.empty() || line.label != declared_function_)) {
      if (line.operation == ".type" && line.operands.ends_with("@function"))
        declared_function_ = line.first_operand();
      copy(line);
      return;
    }
    function_.push_back(line);
    if (line.operation == ".size" && line.first_operand() == function_.front().label) finish_function();
  }

  std::string finish() && {
    finish_function();
    if (needs_jumps_) output_ += jump_to("__fentry__") + jump_to("__return__");
    if (!left_out_.empty()) {
      output_.append("\n\t.section\t").append(kLeftOutSection).append(",\"MS\",@progbits,1\n");
      for (const std::string_view name : left_out_) {
        const std::string_view quote = name.starts_with('"') ? "" : "\"";
        output_.append("\t.string\t").append(quote).append(name).append(quote).append("\n");
      }
    }
    return std::move(output_);
  }

 private:
  void finish_function() {
    const bool has_hook = std::ranges::any_of(function_, &AssemblyLine::is_entry_hook);
    const bool lacks_return_hooks = has_hook && rewriting_.adds_return_hooks;
    if ((has_hook && rewriting_.leaves_trivial_out && is_trivial(function_)) ||
        (has_hook && filter_ && filter_->excludes(function_)) ||
        (lacks_return_hooks && !can_take_return_hooks(function_))) {
      copy_without_hooks();
    } else if (has_hook) {
      copy_with_both_hooks();
    } else {
      for (const AssemblyLine& line : function_) copy(line);
    }
    function_.clear();
  }

  void copy_without_hooks() {
    left_out_.push_back(function_.front().label);
    for (const AssemblyLine& line : function_) line.is_hook() ? replace(line, "\n") : copy(line);
  }

  void copy_with_both_hooks() {
    needs_jumps_ = true;
    for (const AssemblyLine& line : function_) {
      if (rewriting_.adds_return_hooks && leaves_function(line)) output_ += kReturnHook;
      line.is_hook() ? replace(line, line.is_entry_hook() ? kEntryHook : kReturnHook) : copy(line);
    }
  }

  void replace(const AssemblyLine& line, std::string_view text) {
    if (!line.label.empty()) output_.append(line.label).append(":");
    output_ += text;
  }

  void copy(const AssemblyLine& line) {
    // Left to itself, Clang reads each asm statement apart, so that one need not switch the syntax back.
    if (rewriting_.adds_return_hooks && line.is_inline) {
      may_be_in_intel_syntax_ |= line.text.find(".intel_syntax") != std::string_view::npos;
    } else if (may_be_in_intel_syntax_) {
      output_ += "\t.att_syntax\n";
      may_be_in_intel_syntax_ = false;
    }
    output_ += line.text;
    // Nor need one at file scope switch the section back.
    if (rewriting_.adds_return_hooks &&
        line.text.find("# End of file scope inline assembly") != std::string_view::npos)
      output_ += "\t.text\n";
  }

  HookRewriting rewriting_;
  std::optional<CompileFilter> filter_;
  std::string output_;
  std::string_view declared_function_;
  std::vector<AssemblyLine> function_;
  std::vector<std::string_view> left_out_;
  bool needs_jumps_ = false;
  bool may_be_in_intel_syntax_ = false;
};

}  // namespace

std::string rewrite_hooks(std::string_view assembly, HookRewriting rewriting) {
  HookRewriter rewriter{rewriting, assembly.size()};
  for (AssemblyReader reader{assembly}; !reader.at_end();) rewriter.take(reader.next());
  return std::move(rewriter).finish();
}

}  // namespace tracefold::cli
