// Gives a recovered thread in the forms that the writers of results take.
#include "format/spool/spooled_folder.hpp"
#include "runtime/recovery/recovered_thread.hpp"

namespace tracefold::journal {
namespace {

class FirstEvents final : public EventSink {
 public:
  FirstEvents(std::uint64_t count, EventSink& sink) : left_{count}, sink_{sink} {}

  void consume(std::span<const Event> events) override {
    events = events.first(std::min<std::uint64_t>(events.size(), left_));
    left_ -= events.size();
    sink_.consume(events);
  }
  [[nodiscard]] bool has_all() const { return left_ == 0; }

 private:
  std::uint64_t left_;
  EventSink& sink_;
};

/// So many blocks of a log, or as long as a sink wants more, and then some that are in memory.
class Blocks final : public BlockSource {
 public:
  Blocks(std::optional<spool::BlockReader> log, std::function<bool()> wants_more, std::span<const Bytes> rest)
      : log_{std::move(log)}, wants_more_{std::move(wants_more)}, rest_{rest} {}

  ByteSpan next_block() override {
    if (log_ && wants_more_()) {
      const ByteSpan block = log_->next_block();
      if (block.empty()) throw Error{"a thread's blocks are damaged or cut short"};
      return block;
    }
    log_.reset();
    if (rest_.empty()) return {};
    return std::exchange(rest_, rest_.subspan(1)).front();
  }

 private:
  std::optional<spool::BlockReader> log_;
  std::function<bool()> wants_more_;
  std::span<const Bytes> rest_;
};

}  // namespace

void RecoveredThread::feed(const spool::StoredSpool* log, EventSink& sink, Renumbering renumbering) const {
  if (logged_events_ > 0) {
    FirstEvents first{logged_events_, sink};
    Blocks logged{
        log->read(stream_of(number_, ThreadStream::Events)), [&first] { return !first.has_all(); }, {}};
    read_event_log(logged, first, renumbering);
  }
  Blocks rest{{}, {}, rest_};
  read_event_log(rest, sink, renumbering);
}

Profile RecoveredThread::profile(const spool::StoredSpool* log) const {
  ProfileBuilder builder{counter_count_};
  // The checkpoint's profile has the counters at which these began, and not yet the visits.
  builder.consume(open_at_base_);
  Profile whole =
      base_ ? unpack_profile(base_->head.profile, counter_count_, is_mpi_.size()) : Profile{counter_count_};
  builder.resume_parameters(whole);
  feed(log, builder);
  whole.add(builder.profile());
  return whole;
}

void RecoveredThread::check_ids(const FoldedTrace& trace) const {
  const auto is_known = [this](const FlowNode& node) {
    return (node.parent == kNone || node.region < is_mpi_.size()) && node.site < sites_ &&
           node.counters.size() == counter_count_ &&
           std::ranges::all_of(node.steps, [this](const Step& step) { return step.site < sites_; });
  };
  if (!trace.is_stretch || !std::ranges::all_of(trace.nodes, is_known))
    throw Error{"a stretch does not fit its thread"};
}

std::function<std::optional<FoldedTrace>()> RecoveredThread::folded(const spool::StoredSpool* log,
                                                                    std::size_t memory, Spool& spool) const {
  const auto is_mpi = [this](RegionId region) -> bool { return is_mpi_[region]; };
  const auto folder = std::make_shared<SpooledFolder>(Folder::Setup{counter_count_, is_mpi, memory}, spool);
  if (base_) {
    const Folder::Resumption& resumption = base_->head.resumption;
    const auto is_same = [this](const Folder::Resumption::Call& call, const Event& enter) {
      return call.region == enter.region && call.site < sites_;
    };
    if (!std::ranges::equal(resumption.open, open_at_base_, is_same))
      throw Error{"a checkpoint's open calls differ"};
    folder->live().resume(resumption);
  }
  feed(log, *folder);
  if (!base_) return [folder] { return folder->next_trace(); };
  const auto blocks = std::make_shared<Blocks>(
      log->read(stream_of(number_, ThreadStream::Stretches)),
      [left = base_->head.spilled_blocks]() mutable { return left-- > 0; }, base_->folder_pieces);
  return [this, folder, blocks,
          pieces = std::make_shared<PieceReader>(*blocks)]() -> std::optional<FoldedTrace> {
    if (pieces->at_end()) return folder->next_trace();
    FoldedTrace stretch = Folder::read(*pieces);
    check_ids(stretch);
    return stretch;
  };
}

}  // namespace tracefold::journal
