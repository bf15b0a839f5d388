// The build runs this to write the man pages and the completions: SHARE_FOLDER DATE COMPILER...
#include <filesystem>
#include <fstream>
#include <iostream>

#include "cli/command_table.hpp"
#include "cli/manual/completions.hpp"
#include "cli/manual/man_pages.hpp"
#include "model/error.hpp"
#include "runtime/messages.hpp"

namespace {

using namespace tracefold;
using namespace tracefold::cli;
using namespace tracefold::cli::manual;
namespace fs = std::filesystem;

void save(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  std::ofstream file{path};
  if (!(file << text).flush()) throw system_failure("cannot write " + path.string());
}

void write_manual(const fs::path& share, const std::string& date, const std::vector<std::string>& compilers) {
  const std::vector<Command> commands = all_commands();
  const fs::path pages = share / "man/man1";
  save(pages / "tracefold.1", program_page(commands, date));
  save(pages / "tracefold-compile.1", compile_page(date));
  save(share / "man/man7/tracefold-settings.7", settings_page(date));
  for (const Command& command : commands)
    save(pages / ("tracefold-" + command.name + ".1"), command_page(command, date));
  for (const std::string& compiler : compilers)
    save(pages / ("tracefold-" + compiler + ".1"), ".so man1/tracefold-compile.1\n");
  save(share / "bash-completion/completions/tracefold", bash_completion(commands, compilers));
  save(share / "zsh/site-functions/_tracefold", zsh_completion(commands, compilers));
  save(share / "fish/vendor_completions.d/tracefold.fish", fish_completion(commands, compilers));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 3) throw Error{"usage: write-manual SHARE_FOLDER DATE COMPILER..."};
    write_manual(argv[1], argv[2], {argv + 3, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return kBadInputStatus;
  }
}
