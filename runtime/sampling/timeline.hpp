#pragma once

#include <map>
#include <vector>

#include "model/support/flat_map.hpp"
#include "runtime/record.hpp"

namespace tracefold {

/// Says which call path to show when, in the *gaps* between a thread's measured events.
///
/// Most gaps may be far shorter than the time between samples. If a sample lasted only until the next event,
/// a function would get a tiny part of its time. So gaps between the same two places are of one *kind*, and
/// the time of a kind is shared out in proportion to the samples that fell into gaps of that kind.
class SampleTimeline {
 public:
  using Path = std::uint32_t;
  static constexpr Path kEmpty = 0;

  struct Node {
    Word function = 0;
    Path parent = kEmpty;
    std::uint32_t depth = 0;
  };
  /// From this time on.
  struct Change {
    Nanoseconds time;
    Path path;
  };
  struct Edge {
    Nanoseconds time;
    Path path;  ///< That of the measured call there, or else empty.
  };

  Path child(Path parent, Word function);
  [[nodiscard]] const Node& operator[](Path path) const { return nodes_[path]; }
  [[nodiscard]] Path common_part(Path one, Path other) const;

  // Each returns what follows from it, in order, until the next call. `start` is that of the current gap.
  /// `weight` is the processor time that the sample stands for.
  const std::vector<Change>& add_sample(Edge start, Nanoseconds time, Path path, Nanoseconds weight);
  const std::vector<Change>& end_gap(Edge start, Edge end, std::uint64_t kind);
  /// Of the current gap's latest sample, or 0.
  [[nodiscard]] Nanoseconds latest_time() const { return gap_.empty() ? 0 : latest_.time; }

 private:
  struct Account {
    Nanoseconds sampled = 0;
    Nanoseconds shown = 0;
  };
  using Accounts = std::map<Path, Account>;
  struct Kind {
    Accounts accounts;
    Account total;
    Path current = kEmpty;
  };

  [[nodiscard]] bool is_silence(Nanoseconds length) const;
  void show_silence(Nanoseconds from, Path before, Path after);
  void show(Path path, Nanoseconds from, Nanoseconds to);
  void share_out(Kind& kind, Nanoseconds from, Nanoseconds to);
  Kind& post_gap(std::uint64_t kind);

  std::vector<Node> nodes_{Node{}};
  FlatMap<std::pair<Word, Word>, Path> children_;
  FlatMap<Word, std::uint32_t> kind_numbers_;
  std::vector<Kind> kinds_;
  Accounts gap_;  ///< Its kind is known only at its end.
  Edge latest_{};
  Nanoseconds weight_ = 0;  ///< The latest sample's.
  std::vector<Change> changes_;
};

}  // namespace tracefold
