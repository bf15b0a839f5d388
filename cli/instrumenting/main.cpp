// The stand-in for `as` that the wrapper points compilers at. It settles the hooks in their assembly, and
// then becomes the real assembler.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cli/instrumenting/assembler_handover.hpp"
#include "cli/instrumenting/compile_filter.hpp"
#include "cli/instrumenting/hook_rewriter.hpp"
#include "cli/process.hpp"
#include "format/file.hpp"

namespace {

using namespace tracefold;
using namespace tracefold::cli;

using Words = std::vector<std::string>;

/// Takes the input's name out of `arguments`. Under -pipe there is none, or it is "-".
std::string take_input(Words& arguments) {
  for (std::size_t i = arguments.size(); i-- > 0;) {
    const std::string word = arguments[i];
    const bool is_output = i > 0 && arguments[i - 1] == "-o";
    if (is_output) break;
    if (word != "-" && !word.ends_with(".s")) continue;
    arguments.erase(arguments.begin() + static_cast<std::ptrdiff_t>(i));
    if (word == "-") break;
    const Descriptor file{open(word.c_str(), O_RDONLY | O_CLOEXEC)};
    if (!file.is_open()) throw system_failure("cannot read " + word);
    return rest_of(file.get(), word);
  }
  return rest_of(STDIN_FILENO, "the compiler's assembly");
}

/// A file in memory leaves nothing to clean up, so this process need not wait for the assembler.
void put_on_stdin(std::string_view text) {
  const Descriptor file{memfd_create("assembly", MFD_CLOEXEC)};
  const ByteSpan bytes{reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
  if (!file.is_open() || !write_at(file, bytes, 0) || dup2(file.get(), STDIN_FILENO) < 0)
    throw system_failure("cannot pass the assembly on");
}

/// Clang itself, whatever scripts lie between it and the wrapper. MPICH's refuses to run inside itself.
Words parent_compiler() {
  const std::filesystem::path program =
      std::filesystem::read_symlink("/proc/" + std::to_string(getppid()) + "/exe");
  // LLVM can be built as one program for all its tools.
  return program.filename() == "llvm" ? Words{program, "clang"} : Words{program};
}

[[noreturn]] void assemble(Words arguments) {
  Words command = handed_over_assembler();
  if (command.empty()) throw Error{"this assembler works only under the compiler wrapper"};
  // Should the command lead back here, the line above ends the circle.
  hand_over_assembler({});
  const FilterHandover handover = handed_over_filter();
  const Filter filter = read_compile_filter(handover.paths);
  const HookRewriting rewriting{
      .adds_return_hooks = std::erase(arguments, kAddReturnHooks) > 0,
      .leaves_trivial_out = std::erase(arguments, kKeepTrivialHooks) == 0 && handover.leaves_trivial_out,
      .filter = handover.paths.empty() ? nullptr : &filter};
  put_on_stdin(rewrite_hooks(take_input(arguments), rewriting));
  if (rewriting.adds_return_hooks) {
    // The arguments are meant for GNU's assembler. The command has Clang's own forms of them.
    const auto output = std::find(arguments.rbegin(), arguments.rend(), "-o");
    if (output == arguments.rend() || output == arguments.rbegin())
      throw Error{"the assembler was given no -o"};
    arguments = Words{"-o", *output.base(), "-"};
    const Words clang = parent_compiler();
    command.insert(command.begin(), clang.begin(), clang.end());
  }
  command.insert(command.end(), arguments.begin(), arguments.end());
  become(command);
}

}  // namespace

int main(int argc, char** argv) {
  // With stdin closed, the first file to be opened would take its place and be closed again.
  if (fcntl(STDIN_FILENO, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  try {
    assemble({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tracefold: %s\n", error.what());
    return 2;
  }
}
