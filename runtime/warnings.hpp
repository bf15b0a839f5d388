#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "model/team.hpp"

namespace tracefold {

/// Gathers what goes wrong on any thread of any rank, so that the job says each thing once.
class Warnings {
 public:
  void add(std::string_view text, bool data_lost) noexcept;

  /// Collective. Rank 0 prints those that are new.
  void publish(Team& team);

  // On rank 0, for the whole job as of the last publish().
  [[nodiscard]] const std::vector<std::string>& published() const { return published_; }
  [[nodiscard]] bool data_lost() const { return published_loss_; }

 private:
  std::mutex mutex_;
  std::vector<std::string> pending_;
  bool pending_loss_ = false;
  std::vector<std::string> published_;
  bool published_loss_ = false;
};

}  // namespace tracefold
