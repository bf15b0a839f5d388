#include <elf.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "cli/command.hpp"
#include "cli/installation.hpp"
#include "cli/process.hpp"
#include "model/error.hpp"
#include "runtime/messages.hpp"
#include "runtime/settings.hpp"

namespace tracefold::cli {
namespace {

void prepend_to(const char* variable, const std::string& entry) {
  const char* before = std::getenv(variable);
  setenv(variable, (before == nullptr || *before == 0 ? entry : entry + ":" + before).c_str(), 1);
}

/// Only a file given by its path is looked at.
bool is_statically_linked(const std::string& program) {
  std::ifstream file{program.find('/') == std::string::npos ? "" : program, std::ios::binary};
  Elf64_Ehdr header{};
  const auto read = [&file](auto& record) {
    return file.read(reinterpret_cast<char*>(&record), sizeof record).good();
  };
  if (!read(header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64)
    return false;
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  Elf64_Phdr segment{};
  for (int left = header.e_phnum; left > 0 && segment.p_type != PT_INTERP; --left) read(segment);
  return segment.p_type != PT_INTERP;
}

int run(const Arguments& arguments) {
  if (arguments.rest.empty()) throw Error{"no program was given; see 'tracefold run --help'"};
  load_settings(environ);
  if (is_statically_linked(arguments.rest.front()) && is_first_launched()) {
    say("warning: " + arguments.rest.front() + " is linked statically, so nothing in it can be recorded");
  }
  const std::filesystem::path library = installed("lib/libtracefold.so");
  if (library.string().find_first_of(":;") != std::string::npos) {
    throw Error{"the loader cannot preload " + library.string() + ", because of the ':' or ';' in its path"};
  }
  // LD_PRELOAD parts at spaces too; LD_LIBRARY_PATH does not.
  const bool has_space = library.string().find(' ') != std::string::npos;
  if (has_space) prepend_to("LD_LIBRARY_PATH", installed(kRuntimeFolder));
  prepend_to("LD_PRELOAD", has_space ? library.filename() : library);
  // AddressSanitizer ends a program unless it is the first library, though Tracefold takes none of its calls.
  prepend_to("ASAN_OPTIONS", "verify_asan_link_order=0");
  if (const std::filesystem::path packages = python_packages(); !packages.empty())
    prepend_to("PYTHONPATH", packages);
  setenv(kRunPidVariable, std::to_string(getpid()).c_str(), 1);
  become(arguments.rest);
}

}  // namespace

Command run_command() {
  return {"run",
          "Record the MPI calls of an unmodified program",
          "Example: TRACEFOLD_MODE=folded mpirun -n 4 tracefold run lmp -in melt\n"
          "The program may be a script. It must load MPI as a shared library.",
          {},
          run,
          "The program and its arguments"};
}

}  // namespace tracefold::cli
