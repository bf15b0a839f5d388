// What a file holds, and where its bytes go.
#pragma once

#include <filesystem>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "analysis/messages/matching.hpp"

namespace tracefold {

struct Inventory {
  struct Part {
    std::string name;
    std::uint64_t bytes = 0;
    bool is_timing = false;  ///< Whether it differs between two runs that make the same calls.
  };

  std::filesystem::path path;
  std::string format;
  std::string timing;
  Definitions definitions;
  std::vector<Part> parts;  ///< They add up to the whole.
  std::optional<MessageCounts> messages;
  std::optional<std::uint64_t> format_version;  ///< Of a folded trace.
};

Inventory inventory_of(const std::filesystem::path& run);

void write_text(std::ostream& out, const Inventory& inventory);
void write_json(std::ostream& out, const Inventory& inventory);

}  // namespace tracefold
