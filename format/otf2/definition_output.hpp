#pragma once

#include <map>
#include <string>
#include <vector>

#include "format/otf2/library.hpp"
#include "model/support/text.hpp"

namespace tracefold::otf2 {

inline constexpr OTF2_SystemTreeNodeRef kMachine = 0;

constexpr std::uint8_t u8(std::uint64_t code) { return static_cast<std::uint8_t>(code); }
constexpr std::uint32_t low32(std::uint64_t code) { return static_cast<std::uint32_t>(code); }

/// All strings come first in the file, so the definitions are gone through twice: once without a writer
/// to collect their strings, and once to write them.
class DefinitionOutput {
 public:
  DefinitionOutput() { string(""); }

  void start_writing(OTF2_GlobalDefWriter* writer) { writer_ = writer; }

  template <class... Parameters>
  void write(OTF2_ErrorCode (*function)(OTF2_GlobalDefWriter*, Parameters...),
             std::type_identity_t<Parameters>... arguments) {
    if (writer_ != nullptr) check(function(writer_, arguments...), "writing a definition");
  }

  OTF2_StringRef string(const std::string& text) {
    const auto [entry, added] = string_ids_.try_emplace(text, static_cast<OTF2_StringRef>(strings_.size()));
    if (added) add_string(text);
    return entry->second;
  }

  /// For one that events refer to by its position, and so is added even if it is there already.
  void add_string(const std::string& text) { strings_.push_back(valid_utf8(text)); }

  void write_strings() {
    for (OTF2_StringRef id = 0; id < strings_.size(); ++id)
      write(OTF2_GlobalDefWriter_WriteString, id, strings_[id].c_str());
  }

 private:
  OTF2_GlobalDefWriter* writer_ = nullptr;
  std::vector<std::string> strings_;
  std::map<std::string, OTF2_StringRef> string_ids_;
};

}  // namespace tracefold::otf2
