#include "format/otf2/losses.hpp"

#include "model/support/text.hpp"

namespace tracefold::otf2 {

std::vector<std::string> Losses::warnings() const {
  static constexpr std::array<const char*, kKinds> kOpenings{
      "these OTF2 records are not kept: ", "these OTF2 attributes are not kept: ",
      "these OTF2 definitions are not kept: ", "these OTF2 records are changed: "};
  std::vector<std::string> warnings;
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    std::vector<std::string> items;
    for (const auto& [name, count] : counts_[kind])
      items.push_back(name + " (" + std::to_string(count) + ")");
    if (!items.empty()) warnings.push_back(kOpenings[kind] + joined(items, ", "));
  }
  return warnings;
}

}  // namespace tracefold::otf2
