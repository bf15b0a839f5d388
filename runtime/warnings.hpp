#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "model/team.hpp"

namespace tracefold {

/// What a warning says is missing.
enum class Loss : std::uint8_t {
  None = 0,
  Messages = 1,  ///< Some calls are there without their communication.
  Events = 2,    ///< The files are not complete.
};

/// Gathers what goes wrong on any thread of any rank, so that the job says each thing once.
class Warnings {
 public:
  /// True if it is new.
  bool add(std::string_view text, Loss loss) noexcept;
  /// Keeps it for the files, while another process says it.
  void add_quietly(std::string_view text, Loss loss) noexcept;

  /// All that this process has added.
  std::vector<std::pair<std::string, Loss>> own();

  /// Collective. Rank 0 prints those that are new.
  void publish(Team& team);

  // On rank 0, for the whole job as of the last publish().
  [[nodiscard]] const std::vector<std::string>& published() const { return published_; }
  [[nodiscard]] bool tell_of(Loss loss) const {
    return (published_loss_ & static_cast<std::uint64_t>(loss)) != 0;
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<std::string, Loss>> own_;
  std::vector<std::string> pending_;
  std::uint64_t pending_loss_ = 0;
  std::vector<std::string> published_;
  std::uint64_t published_loss_ = 0;
};

}  // namespace tracefold
