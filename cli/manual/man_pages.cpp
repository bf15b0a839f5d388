#include "cli/manual/man_pages.hpp"

#include <cctype>

#include "cli/command_table.hpp"
#include "cli/manual/terms.hpp"
#include "model/text.hpp"
#include "model/version.hpp"
#include "runtime/settings.hpp"

namespace tracefold::cli::manual {
namespace {

/// Text that roff shows as it is, so that an example can be pasted into a shell.
std::string roff(std::string_view text) {
  std::string escaped = with_replaced(std::string{text}, "\\", "\\e");
  for (const auto& [plain, special] :
       {std::pair{"-", "\\-"}, std::pair{"'", "\\(aq"}, std::pair{"`", "\\(ga"}, std::pair{"^", "\\(ha"},
        std::pair{"~", "\\(ti"}, std::pair{"\n.", "\n\\&."}})
    escaped = with_replaced(escaped, plain, special);
  return escaped.starts_with('.') ? "\\&" + escaped : escaped;
}

std::string bold(std::string_view text) { return "\\fB" + roff(text) + "\\fR"; }
std::string italic(std::string_view text) { return "\\fI" + roff(text) + "\\fR"; }
std::string section(const std::string& title) { return ".SH " + title + "\n"; }
std::string entry(const std::string& tag, std::string_view text) {
  return ".TP\n" + tag + "\n" + roff(text) + "\n";
}
std::string example(std::string_view lines) { return ".PP\n.RS 4\n.EX\n" + roff(lines) + "\n.EE\n.RE\n"; }

std::string page_head(const std::string& name, int chapter, std::string summary, const std::string& date) {
  if (!summary.empty()) summary.front() = static_cast<char>(std::tolower(summary.front()));
  return ".TH " + roff(upper_case(name)) + " " + std::to_string(chapter) + " " + date + " \"Tracefold " +
         std::string{kTracefoldVersion} + "\" \"Tracefold manual\"\n.nh\n.ad l\n" + section("NAME") +
         roff(name) + " \\- " + roff(summary) + "\n";
}

std::string usage_of(const Term& term, const std::string& before_value = " ") {
  std::vector<std::string> names;
  names.reserve(term.names.size());
  for (const std::string& name : term.names) names.push_back(bold(name));
  if (names.empty()) return italic(term.value) + (term.repeats ? "..." : "");
  return joined(names, ", ") + (term.value.empty() ? "" : before_value + italic(term.value));
}

std::string exit_statuses() {
  return section("EXIT STATUS") + entry(bold("0"), "Done.") +
         entry(bold("1"), "A tolerance that was given is exceeded.") +
         entry(bold("2"), "Bad usage or bad input. The message names the file and the cause.");
}

std::string see_also(bool with_program, bool with_settings) {
  std::vector<std::string> pages;
  if (with_program) pages.push_back(bold("tracefold") + "(1)");
  if (with_settings) pages.push_back(bold("tracefold-settings") + "(7)");
  return section("SEE ALSO") + joined(pages, ",\n") +
         "\n.PP\nThe manual, in share/doc/tracefold of the installation.\n";
}

/// The help breaks its lines by hand; only a break that ends a sentence or an example is kept.
std::string description_of(const Command& command) {
  std::string text = roff(command.summary) + ".\n";
  bool starts_paragraph = true;
  for (const std::string& line : split_list(command.details, '\n')) {
    text += (starts_paragraph ? ".PP\n" : "") + roff(line) + "\n";
    starts_paragraph = line.ends_with('.') || line.find("tracefold " + command.name) != std::string::npos;
  }
  return text;
}

}  // namespace

std::string program_page(const std::vector<Command>& commands, const std::string& date) {
  std::string page = page_head("tracefold", 1, kProgramSummary, date) + section("SYNOPSIS");
  page += bold("tracefold") + " " + italic("COMMAND") + " [" + italic("ARGUMENT") + "...]\n.br\n";
  page += bold("tracefold") + " [" + italic("OPTION") + "...] " + italic("COMPILER") + " [" +
          italic("ARGUMENT") + "...]\n.br\n";
  page += bold("tracefold --help") + " | " + bold("--version") + "\n" + section("DESCRIPTION");
  page +=
      "A program records when it was built through Tracefold, or is started through it.\nThe variables in " +
      bold("tracefold-settings") + "(7) choose what it writes into its experiment directory.\n";
  page += example(
      "tracefold mpicc -O2 app.c -o app\n"
      "TRACEFOLD_MODE=folded TRACEFOLD_DIR=run mpirun -n 4 ./app\n"
      "tracefold report run\n"
      "mpirun -n 4 tracefold replay run");
  page +=
      section("COMMANDS") + entry(bold("tracefold-compile") + "(1)", "Compile and link with function hooks");
  for (const Command& command : commands)
    page += entry(bold("tracefold-" + command.name) + "(1)", command.summary);
  return page + exit_statuses() + see_also(false, true);
}

std::string command_page(const Command& command, const std::string& date) {
  std::string synopsis = bold("tracefold " + command.name);
  std::string options;
  if (!command.rest.empty()) {
    synopsis += " " + italic("PROGRAM") + " [" + italic("ARGUMENT") + "...]";
    options = entry(italic("PROGRAM"), command.rest);
  }
  for (const Term& term : terms_of(command)) {
    if (term.names.empty()) synopsis += " " + usage_of(term);
    options += entry(usage_of(term), term.help);
  }
  if (command.rest.empty()) synopsis += " [" + italic("OPTION") + "...]";
  return page_head("tracefold-" + command.name, 1, command.summary, date) + section("SYNOPSIS") + synopsis +
         "\n" + section("DESCRIPTION") + description_of(command) + section("OPTIONS") + options +
         (command.rest.empty() ? exit_statuses() : "") + see_also(true, true);
}

std::string compile_page(const std::string& date) {
  const std::string arguments = " [" + italic("ARGUMENT") + "...]\n";
  std::string page = page_head("tracefold-compile", 1, "Compile and link with function hooks", date);
  page += section("SYNOPSIS") + bold("tracefold") + " [" + italic("OPTION") + "...] " + italic("COMPILER") +
          arguments;
  page += ".br\n" + bold("tracefold-") + italic("COMPILER") + arguments + section("DESCRIPTION");
  page +=
      "Runs a C, C++ or Fortran compiler, or the compiler wrapper of an MPI library,\n"
      "with the options that instrument functions and link Tracefold.\n"
      "The second form is one word, for build systems.\n";
  page += example("tracefold mpicc -O2 app.c -o app\nCC=tracefold-mpicc cmake ..") + section("OPTIONS");
  for (const Term& term : terms_of(compile_options())) page += entry(usage_of(term, "="), term.help);
  return page + see_also(true, true);
}

std::string settings_page(const std::string& date) {
  std::string page =
      page_head("tracefold-settings", 7, "The variables that choose what a program records", date);
  page += section("DESCRIPTION") +
          "Values ignore letter case and surrounding spaces.\nA bad one stops the program at its start.\n" +
          bold("tracefold config") + " shows those that are in force.\n" + section("ENVIRONMENT");
  for (const SettingDescription& setting : setting_descriptions()) {
    page += entry(bold(setting.name), setting.help) + ".br\nValues: " + roff(setting.accepted) +
            ".\nDefault: " + (setting.fallback.empty() ? "unset" : bold(setting.fallback)) + ".\n";
  }
  return page + see_also(true, false);
}

}  // namespace tracefold::cli::manual
