#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tracefold::otf2 {

/// Counts, by name, what an archive holds and the model cannot.
class Losses {
 public:
  enum Kind : std::uint8_t { kRecords, kAttributes, kDefinitions, kChanges, kKinds };

  void add(Kind kind, const std::string& name, std::uint64_t count = 1) { counts_[kind][name] += count; }
  /// One for each kind of loss that occurred.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  std::array<std::map<std::string, std::uint64_t>, kKinds> counts_;
};

}  // namespace tracefold::otf2
