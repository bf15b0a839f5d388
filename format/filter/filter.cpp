#include "format/filter/filter.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "format/file.hpp"
#include "format/filter/pattern.hpp"
#include "model/markers.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

constexpr std::string_view kFilesBegin = "SCOREP_FILE_NAMES_BEGIN";
constexpr std::string_view kFilesEnd = "SCOREP_FILE_NAMES_END";
constexpr std::string_view kRegionsBegin = "SCOREP_REGION_NAMES_BEGIN";
constexpr std::string_view kRegionsEnd = "SCOREP_REGION_NAMES_END";
constexpr std::array<std::string_view, 8> kKeywords{kFilesBegin, kFilesEnd, kRegionsBegin, kRegionsEnd,
                                                    "EXCLUDE",   "INCLUDE", "MANGLED",     "DEMANGLED"};
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kSpace = " \t\v\f\r\n";
/// As in text that was copied from a web page or a PDF.
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
constexpr std::string_view kLineEnds = "\r\n";
constexpr std::size_t kMostMebibytes = 64;
constexpr std::size_t kMostBytes = kMostMebibytes << 20U;
constexpr std::size_t kMostPatterns = 1'000'000;
/// Matching takes the pattern's length times the name's.
constexpr std::size_t kLongestWildcardPattern = 16384;

bool is_in(std::string_view set, char letter) { return set.find(letter) != std::string_view::npos; }

/// The bytes of the blank that `text` starts with, or 0.
std::size_t blank_at(std::string_view text) {
  return text.starts_with(kNoBreakSpace) ? kNoBreakSpace.size() : is_in(kSpace, text.front()) ? 1 : 0;
}

class Words {
 public:
  explicit Words(std::string_view text) : text_{text} {}

  /// With its backslashes. Empty at the end.
  std::string_view next() {
    while (at_ < text_.size() && (blank() > 0 || text_[at_] == '#'))
      at_ = text_[at_] == '#' ? std::min(text_.find_first_of(kLineEnds, at_), text_.size()) : at_ + blank();
    const std::size_t start = at_;
    for (; at_ < text_.size() && blank() == 0 && text_[at_] != '#'; ++at_) {
      if (text_[at_] == '\\' && at_ + 1 < text_.size() && !is_in(kLineEnds, text_[at_ + 1])) ++at_;
    }
    return text_.substr(start, at_ - start);
  }

  /// Of the latest word.
  [[nodiscard]] std::size_t line() const {
    std::size_t number = 1;
    for (std::size_t i = 0; i < at_; ++i)
      number += text_[i] == '\n' || (text_[i] == '\r' && !text_.substr(i).starts_with("\r\n")) ? 1U : 0U;
    return number;
  }

 private:
  [[nodiscard]] std::size_t blank() const { return blank_at(text_.substr(at_)); }

  std::string_view text_;
  std::size_t at_ = 0;
};

/// Where the parser stands. It throws at a word that cannot come next.
struct Position {
  std::string_view block;  ///< The word that began it.
  std::string_view rule;
  bool is_mangled = false;

  [[nodiscard]] std::string_view block_end() const { return block == kFilesBegin ? kFilesEnd : kRegionsEnd; }

  /// False for a pattern.
  bool take(std::string_view word) {
    const bool begins = word == kFilesBegin || word == kRegionsBegin;
    if (block.empty()) {
      if (!begins) throw unexpected(word, fmt::format("{} or {}", kRegionsBegin, kFilesBegin));
      *this = {word, {}, false};
    } else if (begins || word == kFilesEnd || word == kRegionsEnd) {
      if (word != block_end()) throw unexpected(word, block_end());
      *this = {};
    } else if (word == "EXCLUDE" || word == "INCLUDE") {
      *this = {block, word, false};
    } else if (rule.empty()) {
      throw unexpected(word, "EXCLUDE or INCLUDE");
    } else if (word == "MANGLED" || word == "DEMANGLED") {
      if (block == kFilesBegin) throw unexpected(word, "a pattern for files");
      is_mangled = word == "MANGLED";
    } else {
      return false;
    }
    return true;
  }

  static Error unexpected(std::string_view word, std::string_view wanted) {
    constexpr std::size_t kLongestQuote = 80;
    return Error{fmt::format("found '{}', but expected {}", word.substr(0, kLongestQuote), wanted)};
  }
};

}  // namespace

void Filter::Rules::add(std::string_view pattern, Verdict verdict) {
  if (std::optional<std::string> literal = literal_of(pattern)) {
    literals_[std::move(*literal)] = verdict;
  } else if (pattern.size() > kLongestWildcardPattern) {
    throw Error{fmt::format("a pattern with wildcards is longer than {} bytes", kLongestWildcardPattern)};
  } else {
    patterns_.emplace_back(pattern, verdict);
  }
}

Filter::Verdict Filter::Rules::judge(std::string_view name, Verdict best) const {
  if (const auto found = literals_.find(name); found != literals_.end() && found->second.rule > best.rule)
    best = found->second;
  for (auto rule = patterns_.rbegin(); rule != patterns_.rend() && rule->second.rule > best.rule; ++rule) {
    if (pattern_matches(rule->first, name)) return rule->second;
  }
  return best;
}

Filter::Filter(std::string path, std::string_view text)
    : path_{std::move(path)},
      text_{text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)} {
  if (is_in(text_, '\0'))
    throw Error{path_ + ": it has zero bytes, so it is not plain text; save it as UTF-8"};
  if (text.size() > kMostBytes)
    throw Error{fmt::format("{}: it is larger than {} MiB", path_, kMostMebibytes)};
  parse();
}

void Filter::parse() {
  Words words{text_};
  Position position;
  std::size_t count = 0;
  try {
    for (std::string_view word = words.next(); !word.empty(); word = words.next()) {
      if (position.take(word)) continue;
      if (count == kMostPatterns) throw Error{fmt::format("there are more than {} patterns", kMostPatterns)};
      Rules& region_rules = position.is_mangled ? mangled_names_ : names_;
      (position.block == kFilesBegin ? files_ : region_rules)
          .add(word, {++count, position.rule == "EXCLUDE"});
    }
  } catch (const Error& error) {
    throw Error{fmt::format("{}:{}: {}", path_, words.line(), error.what())};
  }
  if (!position.block.empty())
    warning_ = fmt::format("{}: it ends before {}, so it may be cut short", path_, position.block_end());
}

/// It may be a pipe, so it is not mapped.
Filter Filter::read(const std::filesystem::path& path) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file.is_open()) throw system_failure(path.string());
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = ::read(file.get(), block.data(), block.size())) != 0;) {
    if (size < 0 && errno != EINTR) throw system_failure(path.string());
    const std::string_view piece{block.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
    text += piece;
    if (is_in(piece, '\0') || text.size() > kMostBytes) break;
  }
  return {path.string(), text};
}

bool Filter::excludes(std::string_view name, std::string_view mangled_name,
                      std::string_view file) const noexcept {
  return (!file.empty() && files_.judge(file, {}).excludes) ||
         names_.judge(name, mangled_names_.judge(mangled_name, {})).excludes;
}

bool Filter::excludes(const Region& region) const noexcept {
  return (region.paradigm == Paradigm::Compiler || region.paradigm == Paradigm::User) &&
         region.role != RegionRole::Program && !is_marker(region.name) && region.name != kOffRegion &&
         excludes(region.name, mangled_name_of(region), region.file);
}

std::string_view mangled_name_of(const Region& region) {
  return region.canonical_name.empty() ? region.name : region.canonical_name;
}

std::string pattern_for(std::string_view name) {
  std::string pattern = std::ranges::find(kKeywords, name) != kKeywords.end() ? "\\" : "";
  for (; !name.empty(); name.remove_prefix(1)) {
    const char letter = name.front();
    if (letter == '\0' || is_in(kLineEnds, letter)) return {};
    if (is_in("\\*?[]#", letter) || blank_at(name) > 0) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

std::string block_excluding(std::span<const Region* const> regions) {
  std::map<std::string_view, std::string_view> names;
  for (const Region* region : regions) names.emplace(mangled_name_of(*region), region->name);
  std::string text = fmt::format("{}\n  EXCLUDE MANGLED\n", kRegionsBegin);
  for (const auto& [mangled, name] : names) {
    if (name != mangled) text += fmt::format("    # {}\n", printable(name));
    text += fmt::format("    {}\n", pattern_for(mangled));
  }
  return fmt::format("{}{}\n", text, kRegionsEnd);
}

}  // namespace tracefold
