#include "cli/compiler_arguments.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <vector>

namespace tracefold::cli {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

/// Words part at white space; quotes and backslashes work as in a shell, but for a backslash in single
/// quotes.
std::vector<std::string> words_in(std::ifstream& file) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (char letter = 0; file.get(letter);) {
    const bool is_escaped = letter == '\\' && file.get(letter);
    if (!is_escaped && (quote != 0 ? letter == quote : letter == '"' || letter == '\'')) {
      quote = quote != 0 ? '\0' : letter;
    } else if (!is_escaped && quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return words;
}

std::vector<std::string> with_response_files(std::span<const std::string> arguments) {
  std::vector<std::string> words;
  std::vector<std::string> pending(arguments.rbegin(), arguments.rend());
  // The limit ends a file that names itself; the compiler will report it.
  for (int files_left = 2000; !pending.empty();) {
    const std::string word = pending.back();
    pending.pop_back();
    // Reading a pipe here would leave nothing for the compiler.
    if (std::error_code ignored; word.starts_with('@') &&
                                 std::filesystem::is_regular_file(word.substr(1), ignored) &&
                                 files_left-- > 0) {
      std::ifstream file{word.substr(1)};
      const std::vector<std::string> inner = words_in(file);
      pending.insert(pending.end(), inner.rbegin(), inner.rend());
    } else {
      words.push_back(word);
    }
  }
  return words;
}

bool takes_a_value(std::string_view option) {
  return is_one_of(option, {"-o",
                            "-x",
                            "-I",
                            "-L",
                            "-D",
                            "-U",
                            "-J",
                            "-T",
                            "-u",
                            "-z",
                            "-B",
                            "-MF",
                            "-MT",
                            "-MQ",
                            "-include",
                            "-imacros",
                            "-isystem",
                            "-iquote",
                            "-idirafter",
                            "-isysroot",
                            "-Xlinker",
                            "-Xassembler",
                            "-Xpreprocessor",
                            "-Xclang",
                            "-mllvm",
                            "-target",
                            "--param",
                            "--sysroot"});
}

bool is_probe_source(const std::string& path) {
  const auto has = [whole = std::filesystem::absolute(path).string()](std::string_view part) {
    return whole.find(part) != std::string::npos;
  };
  return has("/conftest.") || has("/CMakeTmp/") || has("/CMakeScratch/") || has("/CompilerId") ||
         has("/meson-private/");
}

bool is_header(const std::string& path) {
  return is_one_of(std::filesystem::path{path}.extension().string(), {".h", ".hh", ".hpp", ".hxx", ".H"});
}

}  // namespace

CompilerRequest read_compiler_arguments(std::span<const std::string> arguments) {
  CompilerRequest request;
  bool only_headers = true;
  bool language_is_header = false;
  const std::vector<std::string> words = with_response_files(arguments);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (takes_a_value(word)) {
      if (++i < words.size() && word == "-x") language_is_header = words[i].ends_with("-header");
    } else if (word == "-" || (!word.empty() && !word.starts_with('-'))) {
      request.has_input = true;
      request.is_build_system_probe |= is_probe_source(word);
      only_headers &= language_is_header || is_header(word);
    } else {
      if (word.starts_with("-l") || word.starts_with("-Wl,")) {
        request.has_input = true;
        only_headers = false;
      }
      request.uses_intel_syntax |= word == "-masm=intel";
      request.generates_code &= !is_one_of(word, {"-E", "-M", "-MM", "-fsyntax-only"});
      request.links &= !is_one_of(word, {"-c", "-S", "-r"});
      request.links_statically |= is_one_of(word, {"-static", "--static", "-static-pie"});
      request.targets_32_bits |= is_one_of(word, {"-m32", "-mx32", "-m16"});
      if (word.starts_with("-g") && !word.starts_with("-gz") && !word.starts_with("-gno-"))
        request.has_debug_option = true;
    }
  }
  request.links &= request.generates_code && !only_headers;
  return request;
}

}  // namespace tracefold::cli
