// Cuts one location's time outside MPI into steps and regions.
#include <algorithm>

#include "analysis/effort/effort.hpp"
#include "analysis/effort/ledger.hpp"
#include "analysis/effort/step_finder.hpp"
#include "compression/rhythm/rounds.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold {
namespace effort {
namespace {

/// Says where the passes of a StepLoop end. Each answer is about the time just after the event before.
class PassCutter {
 public:
  explicit PassCutter(const StepLoop* loop) {
    if (loop == nullptr) return;
    path_ = loop->path;
    head_ = call_key(loop->name.head.region, loop->name.head.site);
    for (const std::uint64_t call : loop->inner) is_inner_.find_or_add(call, [] { return true; });
    for (const std::uint64_t call : loop->body) is_inner_.find_or_add(call, [] { return false; });
  }

  /// `depth` is the number of calls that are open around the one that is entered or left.
  bool ends_at_enter(const Event& event, std::size_t depth) {
    if (matched_ != depth) return false;
    if (depth < path_.size()) {
      matched_ += event.region == path_[depth] ? 1 : 0;
      return false;
    }
    const std::uint64_t call = call_key(event.region, event.site);
    const bool* is_inner = is_inner_.find(call);
    if (is_inner == nullptr) return leave_loop();
    const bool was_inner = std::exchange(is_after_inner_, *is_inner);
    const bool begins_pass = *is_inner ? !was_inner : call == head_;
    return begins_pass && std::exchange(is_in_pass_, true);
  }

  bool ends_at_leave(std::size_t depth) {
    if (matched_ <= depth) return false;
    matched_ = depth;
    return leave_loop();
  }

 private:
  bool leave_loop() {
    is_after_inner_ = false;
    return std::exchange(is_in_pass_, false);
  }

  std::vector<RegionId> path_{kNone};
  std::uint64_t head_ = 0;
  FlatMap<std::uint64_t, bool> is_inner_;  ///< Has the calls of the body.
  std::size_t matched_ = 0;                ///< How many of the open calls are those of the path.
  bool is_in_pass_ = false;
  bool is_after_inner_ = false;
};

class StepMeter final : public EffortMeter {
 public:
  StepMeter(std::shared_ptr<const CallKinds> kinds, const StepLoop* loop, std::size_t most_bins)
      : kinds_{std::move(kinds)}, cutter_{loop}, ledger_{most_bins} {
    result_.has_loop = loop != nullptr;
    if (loop != nullptr) result_.loop = loop->name;
  }

  void consume(std::span<const Event> events) override {
    if (!events.empty() && callers_.empty()) time_ = events.front().time;
    for (const Event& event : events) {
      if (event.kind == EventKind::Enter) {
        enter(event);
      } else if (event.kind == EventKind::Leave) {
        leave(event);
      } else if (idle_depth_ == 0) {
        open_ += gap_before(event);
      }
      time_ = event.time;
    }
  }

  Bytes finish() override {
    result_.phases[key_.phase] += in_phase_ + open_;
    ledger_.move_into(result_);
    return result_.pack();
  }

 private:
  [[nodiscard]] Nanoseconds gap_before(const Event& event) const {
    const Nanoseconds gap = event.time - time_;
    return gap - std::min<Nanoseconds>(gap, event.pause);
  }

  void enter(const Event& event) {
    if (cutter_.ends_at_enter(event, callers_.size())) end_step({kStepEdge}, time_);
    const CallKind kind = (*kinds_)[event.region];
    if (idle_depth_ == 0) {
      const Nanoseconds gap = gap_before(event);
      const bool is_spinning = kind == CallKind::Poll && is_after_poll_ && gap < RoundCutter::kSpinGap;
      if (!is_spinning) open_ += gap;
      is_after_poll_ = kind == CallKind::Poll;
      if (is_border(kind)) cross_border(kind, event);
    }
    if (idle_depth_ > 0 || kind != CallKind::Work) ++idle_depth_;
    callers_.push_back(event.region);
  }

  void leave(const Event& event) {
    callers_.pop_back();
    if (cutter_.ends_at_leave(callers_.size())) end_step({kStepEdge}, time_);
    if (idle_depth_ > 0) {
      --idle_depth_;
    } else {
      open_ += gap_before(event);
      is_after_poll_ = false;
    }
  }

  void cross_border(CallKind kind, const Event& event) {
    const Border border = Border::at(event.region, event.site, callers_.empty() ? kNone : callers_.back());
    if (kind == CallKind::Progress) return end_step(border, event.time);
    end_region(border);
    if (kind == CallKind::Init && result_.steps == 0) {
      result_.phases.clear();
      in_phase_ = 0;
    }
    if (kind < CallKind::Phase) return;
    result_.phases[key_.phase] += std::exchange(in_phase_, 0);
    key_.phase = kind == CallKind::Phase ? event.region : kSeveral;
  }

  void end_region(const Border& border) {
    key_.to = border;
    if (result_.steps > 0 && open_ > 0) ledger_.add(key_, open_);
    in_phase_ += std::exchange(open_, 0);
    key_.from = border;
  }

  void end_step(const Border& border, Nanoseconds time) {
    end_region(border);
    if (++result_.steps == 1) first_end_ = time;
    result_.span = time - first_end_;
    ledger_.end_step(result_.steps);
  }

  std::shared_ptr<const CallKinds> kinds_;
  PassCutter cutter_;
  std::vector<RegionId> callers_;
  std::size_t idle_depth_ = 0;  ///< The open calls from the outermost one that is no effort.
  bool is_after_poll_ = false;
  Nanoseconds time_ = 0;  ///< Of the event before.
  RegionKey key_;
  Nanoseconds open_ = 0;      ///< The effort since the latest border.
  Nanoseconds in_phase_ = 0;  ///< That from the latest phase marker up to there.
  Nanoseconds first_end_ = 0;
  Ledger ledger_;
  RankEffort result_;
};

}  // namespace
}  // namespace effort

EffortMeters::EffortMeters(EventSource& source)
    : definitions_{source.definitions()}, kinds_{std::make_shared<const effort::CallKinds>(definitions_)} {
  if (!kinds_->has_progress()) finder_ = std::make_unique<effort::StepFinder>(source, *kinds_);
}

EffortMeters::~EffortMeters() = default;

std::unique_ptr<EffortMeter> EffortMeters::meter_for(std::uint32_t location) {
  constexpr std::size_t kCellsOfRegion = std::size_t{1} << 16U;
  if (definitions_.locations[location].thread != 0) return nullptr;
  const std::size_t bins = std::clamp<std::size_t>(kCellsOfRegion / definitions_.processes.size(), 32, 1024);
  return std::make_unique<effort::StepMeter>(kinds_, finder_ ? finder_->loop_of(location).get() : nullptr,
                                             bins);
}

}  // namespace tracefold
