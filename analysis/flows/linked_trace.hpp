// A trace as a timeline draws it: one location after another, with each message's two ends linked.
#pragma once

#include <functional>

#include "analysis/flows/linking.hpp"
#include "model/message_link.hpp"
#include "model/support/progress.hpp"

namespace tracefold {

class LinkedTrace {
 public:
  /// Times are on rank 0's clock, and no message arrives before it left. `link` may be null.
  using Visitor = std::function<void(const Event& event, const MessageLink* link)>;
  struct Departure {
    std::uint32_t location = 0;
    Nanoseconds time = 0;
  };

  /// An excerpt, or a trace without timestamps, is first exported into the directory `scratch`. Then an OTF2
  /// `trace` must be open with Detail::Records.
  LinkedTrace(const OpenTrace& trace, const Selection& selection, const std::filesystem::path& scratch);

  [[nodiscard]] const Definitions& definitions() const { return trace_.events->definitions(); }
  /// False for one outside the selection, which has at most an empty program region.
  [[nodiscard]] bool has_content(std::uint32_t location) const {
    return definitions().locations[location].events > 2 || definitions().locations[location].duration > 0;
  }
  [[nodiscard]] const Linking& linking() const { return linking_; }
  /// Those that the original trace has not.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  void read(std::uint32_t location, Progress& progress, const Visitor& visit);
  [[nodiscard]] Departure departure_of(MilestoneId message) const;

 private:
  std::vector<std::string> warnings_;
  OpenTrace exported_;
  const OpenTrace& trace_;
  Outline outline_;
  Linking linking_;
};

}  // namespace tracefold
