#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/definitions.hpp"
#include "model/support/error.hpp"

namespace tracefold {

/// The rank and the thread that a user asked for; by default, all. `file` is for the error if there is none.
struct ThreadChoice {
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> thread;

  void check_rank(const Definitions& definitions, const std::string& file) const {
    if (!rank || (*rank >= 0 && *rank < std::ssize(definitions.processes))) return;
    throw Error{file + ": there is no rank " + std::to_string(*rank) + "; its ranks are 0 to " +
                std::to_string(definitions.processes.size() - 1)};
  }

  [[nodiscard]] std::vector<std::uint32_t> locations(const Definitions& definitions,
                                                     const std::string& file) const {
    check_rank(definitions, file);
    std::vector<std::uint32_t> chosen;
    for (std::uint32_t index = 0; index < definitions.locations.size(); ++index) {
      const Location& location = definitions.locations[index];
      if ((!rank || location.rank == *rank) && (!thread || location.thread == *thread))
        chosen.push_back(index);
    }
    if (thread && chosen.empty()) {
      throw Error{file + ": there is no thread " + std::to_string(*thread) +
                  (rank ? " in rank " + std::to_string(*rank) : " in any rank")};
    }
    return chosen;
  }
};

}  // namespace tracefold
