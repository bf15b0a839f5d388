#include "analysis/score/score.hpp"

#include <iostream>

#include "cli/command.hpp"
#include "cli/new_output.hpp"
#include "cli/option_values.hpp"
#include "format/file.hpp"
#include "runtime/messages.hpp"

namespace tracefold::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kScoredRows = 20;
constexpr const char* kOutputOption = "-o,--output";
constexpr const char* kHeading =
    "# Proposed by tracefold score: functions that are hot and short.\n"
    "# For TRACEFOLD_FILTER or SCOREP_FILTERING_FILE. Delete a function's line to keep it.\n";

void write_filter(const NewOutput& output, const std::string& text) {
  output.write([&text](const fs::path& draft) {
    OutputFile file{draft};
    file.write(as_bytes(text));
    file.commit();
  });
}

/// Takes the first name that is free or has this very text. Nobody asked for the file, so a failure is only a
/// warning, and gives an empty name.
std::string write_under_default_name(const std::string& text) {
  try {
    for (int number = 1;; ++number) {
      std::string name = number == 1 ? "tracefold.filter" : "tracefold-" + std::to_string(number) + ".filter";
      if (!fs::exists(fs::symlink_status(name))) {
        write_filter({name, NewOutput::Kind::File}, text);
        return name;
      }
      std::error_code ignored;
      if (fs::file_size(name, ignored) == text.size() && as_text(MappedFile{name}.bytes()) == text)
        return name;
    }
  } catch (const std::exception& error) {
    say(std::string{"warning: "} + error.what());
    return {};
  }
}

FilterEffect propose(const Score& score, const std::optional<Filter>& given,
                     const std::optional<NewOutput>& output) {
  std::vector<const Region*> proposed = proposed_exclusions(score);
  if (given) std::erase_if(proposed, [&given](const Region* region) { return given->excludes(*region); });
  // The user's own rules come last, so that they win.
  const std::string text = kHeading + block_excluding(proposed) + (given ? "\n" + given->text() : "");
  FilterEffect effect = effect_of({"", text}, score);
  effect.is_proposed = true;
  if (output) {
    write_filter(*output, text);
  } else if (!proposed.empty() && score.run.definitions.run.intrusion.filter.empty()) {
    // After a filtered run, the proposal alone would let back in all that was left out.
    effect.file = write_under_default_name(text);
  }
  return effect;
}

int score(const Arguments& arguments) {
  const std::size_t rows = rows_in(arguments).value_or(kScoredRows);
  std::optional<NewOutput> output;
  if (arguments.has(kOutputOption))
    output.emplace(arguments.required(kOutputOption, "the filter file to write"), NewOutput::Kind::File);
  std::optional<Filter> given;
  if (arguments.has("--filter")) given = Filter::read(arguments.required("--filter", "a filter file"));
  if (given && !given->warning().empty()) say("warning: " + given->warning());

  Score result = score_of(visits_of(arguments.text("RUN")));
  result.filter = given && !output ? effect_of(*given, result) : propose(result, given, output);
  if (output) result.filter.file = arguments.text(kOutputOption);
  if (arguments.has("--json")) {
    write_json(std::cout, result);
  } else {
    write_text(std::cout, result, rows);
  }
  return 0;
}

}  // namespace

Command score_command() {
  return {
      "score",
      "Estimate the size of a run's traces from its profile, and write a filter that shrinks them",
      "The filter leaves out hot, short functions that are not on a path to MPI, and those that were muted.\n"
      "Without -o it goes to tracefold.filter, or the next free name. No file is overwritten.",
      {run_argument(),
       json_flag(),
       {kOutputOption, "FILTER", "Write the proposed filter to this new file"},
       {"--filter", "FILE",
        "Show the effect of this filter instead; with -o, add the proposal to a copy of it"},
       {"--top", "N", "Show N regions in the table, or all for 0 (default 20)"}},
      score};
}

}  // namespace tracefold::cli
