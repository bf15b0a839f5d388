#include "runtime/sampling/timeline.hpp"

#include <algorithm>

#include "runtime/sampling/stack_source.hpp"

namespace tracefold {

SampleTimeline::Path SampleTimeline::child(Path parent, Word function) {
  return children_.find_or_add({function, parent}, [&] {
    nodes_.push_back({function, parent, nodes_[parent].depth + 1});
    return static_cast<Path>(nodes_.size() - 1);
  });
}

SampleTimeline::Path SampleTimeline::common_part(Path one, Path other) const {
  // A node is younger than its parent.
  while (one != other) {
    Path& younger = one > other ? one : other;
    younger = nodes_[younger].parent;
  }
  return one;
}

/// Longer than a thread that is ready to run is usually kept off its core.
bool SampleTimeline::is_silence(Nanoseconds length) const {
  constexpr Nanoseconds kShortest = 100'000'000;
  constexpr Nanoseconds kMostSamplesMissed = 16;
  return length > kShortest && length / kMostSamplesMissed > weight_;
}

void SampleTimeline::show_silence(Nanoseconds from, Path before, Path after) {
  changes_.push_back({from, child(common_part(before, after), kNoSamples)});
}

void SampleTimeline::show(Path path, Nanoseconds from, Nanoseconds to) {
  changes_.push_back({from, path});
  gap_[path].shown += to - from;
}

const std::vector<SampleTimeline::Change>& SampleTimeline::add_sample(Edge start, Nanoseconds time, Path path,
                                                                      Nanoseconds weight) {
  changes_.clear();
  const bool is_first = gap_.empty();
  const Edge before = is_first ? start : latest_;
  time = std::max(time, before.time);
  weight_ = weight;
  Nanoseconds from = before.time;
  if (is_silence(time - from)) {
    if (!is_first) show(before.path, from, from + weight / 2);
    show_silence(is_first ? from : from + weight / 2, before.path, path);
    from = time - weight / 2;
  } else if (!is_first) {
    from += (time - from) / 2;
    show(before.path, before.time, from);
  }
  show(path, from, time);
  gap_[path].sampled += weight;
  latest_ = {time, path};
  return changes_;
}

SampleTimeline::Kind& SampleTimeline::post_gap(std::uint64_t kind) {
  Kind& posted = kinds_[kind_numbers_.find_or_add(kind, [this] {
    kinds_.emplace_back();
    return static_cast<std::uint32_t>(kinds_.size() - 1);
  })];
  for (const auto& [path, account] : std::exchange(gap_, {})) {
    for (Account* sum : {&posted.accounts[path], &posted.total}) {
      sum->sampled += account.sampled;
      sum->shown += account.shown;
    }
  }
  posted.current = latest_.path;
  return posted;
}

/// A path keeps its turn until it has had too much, so that the trace changes no more often than samples
/// come.
void SampleTimeline::share_out(Kind& kind, Nanoseconds from, Nanoseconds to) {
  if (from == to) return;
  const double stretch = static_cast<double>(kind.total.shown) / static_cast<double>(kind.total.sampled);
  const auto excess = [stretch](const Accounts::value_type& entry) {
    return static_cast<double>(entry.second.shown) - stretch * static_cast<double>(entry.second.sampled);
  };
  auto turn = kind.accounts.find(kind.current);
  if (2 * excess(*turn) > static_cast<double>(weight_))
    turn = std::ranges::min_element(kind.accounts, {}, excess);
  kind.current = turn->first;
  turn->second.shown += to - from;
  kind.total.shown += to - from;
  changes_.push_back({from, kind.current});
}

const std::vector<SampleTimeline::Change>& SampleTimeline::end_gap(Edge start, Edge end, std::uint64_t kind) {
  changes_.clear();
  const bool has_samples = !gap_.empty();
  Edge from = has_samples ? latest_ : start;
  end.time = std::max(end.time, from.time);
  Kind* known = nullptr;
  if (has_samples) {
    from.time += std::min(end.time - from.time, weight_ / 2);
    show(latest_.path, latest_.time, from.time);
    known = &post_gap(kind);
  } else if (const std::uint32_t* number = kind_numbers_.find(kind)) {
    known = &kinds_[*number];
  }
  if (is_silence(end.time - from.time)) {
    show_silence(from.time, from.path, end.path);
  } else if (known != nullptr) {
    share_out(*known, from.time, end.time);
  } else {
    changes_.push_back({from.time, common_part(start.path, end.path)});
  }
  changes_.push_back({end.time, end.path});
  return changes_;
}

}  // namespace tracefold
