#include "cli/compiler_arguments.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <vector>

#include "cli/compiler_words.hpp"

namespace tracefold::cli {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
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
      const std::vector<std::string> inner = shell_words(file);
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
                            "--config",
                            "--language",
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

/// `language` is the last -x.
void note_source(const std::string& path, const std::string& language, CompilerRequest& request) {
  if (language != "none") {
    const bool is_c = is_one_of(language, {"c", "c++", "cpp-output", "c++-cpp-output", "c++-module"});
    const bool is_assembly = language.starts_with("assembler");
    request.has_c_source |= is_c;
    request.has_assembly_source |= is_assembly;
    request.has_other_source |= !is_c && !is_assembly;
    return;
  }
  const std::string ending = std::filesystem::path{path}.extension();
  request.has_c_source |=
      is_one_of(ending, {".c", ".i", ".ii", ".C", ".cc", ".cp", ".cpp", ".CPP", ".cxx", ".c++", ".cppm"});
  request.has_assembly_source |= is_one_of(ending, {".s", ".S", ".sx", ".asm"});
  request.has_fortran_source |= starts_with_any(ending, {".f", ".F"});
  request.has_other_source |= starts_with_any(ending, {".f", ".F"}) ||
                              is_one_of(ending, {".cu", ".hip", ".cl", ".ll", ".bc", ".m", ".mm"});
}

/// `option` is one word, or two if its value stands apart.
void note_for_hooks(std::span<const std::string> option, CompilerRequest& request) {
  const std::string& word = option.front();
  const auto add_to = [option](std::vector<std::string>& words) {
    words.insert(words.end(), option.begin(), option.end());
  };
  request.uses_intel_syntax |= word == "-masm=intel" || option.back().ends_with("x86-asm-syntax=intel");
  request.profiles_for_gprof |= is_one_of(word, {"-p", "-pg"});
  request.rules_out_fentry |= word == "-mnop-mcount" || word == "-finstrument-functions";
  request.offloads |= starts_with_any(word, {"-fopenmp-targets", "--offload-", "-fsycl", "-fopenacc"}) ||
                      (word.starts_with("-foffload") && word != "-foffload=disable");
  request.rules_out_added_return_hooks |=
      is_one_of(word,
                {"-S", "-p", "-pg", "-emit-llvm", "--analyze", "-fno-integrated-as", "-no-integrated-as"}) ||
      starts_with_any(word,
                      {"-finstrument-function", "-fxray-instrument", "-fsplit-stack", "-fembed-bitcode",
                       "-fbasic-block-sections", "-fsplit-machine-functions", "-fthinlto-index", "-mlvi-"});
  if (starts_with_any(word, {"-B", "--prefix=", "-target", "--target=", "--config"}))
    add_to(request.toolchain_options);
  if (starts_with_any(word, {"-Wa,", "-Xassembler", "-I", "-gz", "-gdwarf64", "-mrelax-all", "-malign-branch",
                             "-mbranches-within", "-mpad-max-prefix-size"}))
    add_to(request.assembler_options);
  // With -gdwarf-N itself, the assembler would describe its input as the source.
  if (is_one_of(word, {"-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5"}))
    request.assembler_options.push_back(std::string{"-fdebug-default-version="}.append(1, word.back()));
}

}  // namespace

std::vector<std::string> shell_words(std::istream& text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (char letter = 0; text.get(letter);) {
    const bool is_escaped = letter == '\\' && text.get(letter);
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

CompilerRequest read_compiler_arguments(std::span<const std::string> arguments) {
  CompilerRequest request;
  bool only_headers = true;
  bool optimizes_at_link_time = false;
  std::string language = "none";
  const std::vector<std::string> words = with_response_files(arguments);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (takes_a_value(word)) {
      if (++i == words.size()) break;
      if (word == "-x" || word == "--language") language = words[i];
      note_for_hooks(std::span{words}.subspan(i - 1, 2), request);
    } else if (word == "-" || (!word.empty() && !word.starts_with('-'))) {
      request.has_input = true;
      request.is_build_system_probe |= is_probe_source(word);
      only_headers &= language.ends_with("-header") || is_header(word);
      note_source(word, language, request);
    } else {
      if (word.starts_with("-l") || word.starts_with("-Wl,")) {
        request.has_input = true;
        only_headers = false;
      }
      if (word.starts_with("-x")) language = word.substr(2);
      if (word.starts_with("--language=")) language = word.substr(word.find('=') + 1);
      if (is_one_of(word, {"-flto", "-fno-lto"}) || word.starts_with("-flto="))
        optimizes_at_link_time = word != "-fno-lto";
      note_for_hooks(std::span{words}.subspan(i, 1), request);
      request.enables_user_macros |= word.starts_with("-DSCOREP_USER_ENABLE");
      request.generates_code &= !is_one_of(word, {"-E", "-M", "-MM", "-fsyntax-only"});
      request.links &= !is_one_of(word, {"-c", "-S", "-r"});
      request.links_statically |= is_one_of(word, {"-static", "--static", "-static-pie"});
      request.targets_32_bits |= is_one_of(word, {"-m32", "-mx32", "-m16"});
      if (word.starts_with("-g") && !word.starts_with("-gz") && !word.starts_with("-gno-"))
        request.has_debug_option = true;
    }
  }
  request.links &= request.generates_code && !only_headers;
  request.rules_out_added_return_hooks |= optimizes_at_link_time;
  return request;
}

}  // namespace tracefold::cli
