// Filter files in Score-P's grammar: which functions and user regions are not to be recorded.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/definitions.hpp"

namespace tracefold {

class Filter {
 public:
  /// Excludes nothing.
  Filter() = default;
  /// An Error gives `path` and the line.
  Filter(std::string path, std::string_view text);
  static Filter read(const std::filesystem::path& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Without a byte order mark.
  [[nodiscard]] const std::string& text() const { return text_; }
  /// Empty unless the last block is left open, which the grammar allows.
  [[nodiscard]] const std::string& warning() const { return warning_; }

  // What is not asked for need not be looked up.
  [[nodiscard]] bool asks_for_files() const { return !files_.is_empty(); }
  [[nodiscard]] bool asks_for_source_names() const { return !names_.is_empty(); }

  /// Does not allocate. The rules for files do not apply to an empty `file`.
  [[nodiscard]] bool excludes(std::string_view name, std::string_view mangled_name,
                              std::string_view file) const noexcept;
  /// Only functions and user regions are ever excluded.
  [[nodiscard]] bool excludes(const Region& region) const noexcept;

 private:
  struct Verdict {
    std::size_t rule = 0;  ///< Counts from 1 through the file, since the last match wins.
    bool excludes = false;
  };

  /// The rules that look at one kind of name. A written filter has many, but without wildcards.
  class Rules {
   public:
    void add(std::string_view pattern, Verdict verdict);
    [[nodiscard]] bool is_empty() const { return literals_.empty() && patterns_.empty(); }
    /// That of the last rule that matches, if it comes after `best`.
    [[nodiscard]] Verdict judge(std::string_view name, Verdict best) const;

   private:
    std::map<std::string, Verdict, std::less<>> literals_;
    std::vector<std::pair<std::string, Verdict>> patterns_;
  };

  void parse();

  std::string path_;
  std::string text_;
  std::string warning_;
  Rules files_;
  Rules names_;
  Rules mangled_names_;
};

/// A word of a filter file that matches this name and no other. Empty if none can, as for a line end.
std::string pattern_for(std::string_view name);

/// The name that MANGLED rules see.
std::string_view mangled_name_of(const Region& region);

/// A block that excludes these regions by their mangled names, for which pattern_for() must have a word.
std::string block_excluding(std::span<const Region* const> regions);

}  // namespace tracefold
