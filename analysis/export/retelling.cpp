#include "analysis/export/retelling.hpp"

#include "analysis/export/excerpt.hpp"

namespace tracefold {
namespace {

using Kind = Milestone::Kind;

class Discard final : public EventSink {
  void consume(std::span<const Event> /*events*/) override {}
};

class Reteller final : public PassageSink {
 public:
  Reteller(const Retelling& retelling, std::uint32_t location, LocalPairs& pairs, EventSink& sink)
      : retelling_{retelling},
        walk_{retelling.walk},
        pairs_{pairs},
        sink_{sink},
        batcher_{sink},
        meter_{retelling.trace.events->definitions()},
        cursor_{retelling.outline.milestones, retelling.outline.passages[location].milestones} {
    if (cursor_.at_end()) return;
    read_passage(retelling.trace, location, retelling.outline.passages[location].jump_to, *this);
    excerpt_ ? excerpt_->finish() : batcher_.flush();
  }

 private:
  void start(const Prefix& prefix) override {
    meter_.start(prefix);
    if (retelling_.selection.is_excerpt()) excerpt_.emplace(retelling_.selection, prefix, pairs_, sink_);
  }

  bool take(const Event& source) override {
    retelling_.progress.advance(1);
    Event event = source;
    if (walk_.pace) {
      const Nanoseconds waited = meter_.add(source);
      if (cursor_.current().event != count_)
        event.time = time_between(source.time, waited, cursor_.current());
    }
    Fate fate = Fate::Dropped;
    for (; !cursor_.at_end() && cursor_.current().event == count_; cursor_.advance()) {
      passed_ = cursor_.current();
      event.time = passed_.time;
      if (passed_.kind != Kind::Mark && !passed_.is_implied) fate = fate_of(cursor_.id(), passed_);
    }
    ++count_;
    if (!excerpt_) batcher_.add(event);
    return (!excerpt_ || excerpt_->add(event, fate)) && !cursor_.at_end();
  }

  /// Work takes its drawn time. Waiting shares what is left, and any more of that comes just before `next`.
  [[nodiscard]] Nanoseconds time_between(Nanoseconds source_time, Nanoseconds waited,
                                         const Milestone& next) const {
    const double working = next.is_fixed ? 1 : walk_.pace->working;
    const auto worked_until = [&](Nanoseconds time, Nanoseconds waited_until) {
      return Pace::scaled(time - passed_.source_time - (waited_until - passed_.waited), working);
    };
    const Nanoseconds left = next.time - passed_.time - worked_until(next.source_time, next.waited);
    const Nanoseconds drawn = next.waited - passed_.waited;
    const double waiting = left >= drawn ? 1 : static_cast<double>(left) / static_cast<double>(drawn);
    return std::min(next.time, passed_.time + worked_until(source_time, waited) +
                                   Pace::scaled(waited - passed_.waited, waiting));
  }

  [[nodiscard]] Fate fate_of(MilestoneId id, const Milestone& milestone) const {
    if (walk_.verdicts.carried.contains(id)) return Fate::Carried;
    const bool ends = milestone.kind == Kind::Complete || milestone.kind == Kind::Finish;
    return milestone.is_partial || walk_.verdicts.dropped.contains(ends ? milestone.start : id)
               ? Fate::Dropped
               : Fate::Kept;
  }

  const Retelling& retelling_;
  const Walk& walk_;
  LocalPairs& pairs_;
  EventSink& sink_;
  EventBatcher batcher_;
  std::optional<Excerpt> excerpt_;
  WaitMeter meter_;
  MilestoneCursor cursor_;
  Milestone passed_;
  std::uint64_t count_ = 0;
};

}  // namespace

void Retelling::feed(std::uint32_t location, EventSink& sink) const {
  const auto is_plain = [](const Communicator& each) { return each.kind == Communicator::Kind::Plain; };
  LocalPairs pairs;
  if (selection.is_excerpt() && !std::ranges::all_of(trace.events->definitions().communicators, is_plain)) {
    Discard nowhere;
    const Reteller rehearsal{*this, location, pairs, nowhere};
    pairs.rewind();
  }
  const Reteller reteller{*this, location, pairs, sink};
}

}  // namespace tracefold
