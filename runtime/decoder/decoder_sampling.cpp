// How a decoder turns sampled stacks into regions. They are open only inside the innermost measured region,
// and around a call that came with its path.
#include <cmath>
#include <optional>

#include "model/operations.hpp"
#include "model/thread_operations.hpp"
#include "runtime/decoder/decoder_stack.hpp"
#include "runtime/sampling/stack_source.hpp"

namespace tracefold {
namespace {

using SampledPath = SampleTimeline::Path;

/// A sampled region's `plain_exit` is its path plus this.
constexpr Word kFirstPathExit = 16;

/// Whether the program's own code runs directly in such a region.
bool runs_program_code(RegionRole role) {
  using enum RegionRole;
  constexpr std::array kRoles{Program, Function, Code, Loop,          Parallel,     Sections,  Workshare,
                              Single,  Master,   Task, CriticalBlock, OrderedBlock, UntiedTask};
  return std::ranges::find(kRoles, role) != kRoles.end();
}

/// Null if it has none.
const Word* counters_in(const Word* record) {
  return has_counters(type_of(record[0])) ? record + words_before_counters(record[0]) : nullptr;
}

/// The innermost measured region.
struct Surroundings {
  Word frame;
  bool is_root;
  bool is_construct;
};

/// The part of a stack, in pairs of function and frame, that is to be shown inside that region.
SampledPath path_of(std::span<const Word> stack, SampleTimeline& paths, Surroundings around, bool is_sample) {
  SampledPath path = SampleTimeline::kEmpty;
  std::optional<SampledPath> interpreter;
  // A Python function has no frame on this stack, and its callers there are the interpreter's.
  if (!around.is_root) interpreter = SampleTimeline::kEmpty;
  for (; !stack.empty(); stack = stack.subspan(2)) {
    if (stack[1] >= around.frame) continue;
    const Word function = stack[0];
    const bool is_last = stack.size() == 2;
    if (function == kPythonInterpreter) {
      if (!interpreter) interpreter = paths.child(path, function);
      path = *interpreter;
    } else if (function == kOpenMpRuntime && around.is_construct && !is_last) {
      // The runtime calls a construct's body, whose own callers are open around the construct.
      path = SampleTimeline::kEmpty;
    } else if (function != kOpenMpRuntime || !is_last || is_sample) {
      path = paths.child(path, function);
    }
  }
  return path;
}

bool is_operation_of(const Word* record, EventKind kind) { return record[0] == operation_header(kind); }

template <class Operation>
Operation operation_in(const Word* record) {
  return Event{.data = reinterpret_cast<const std::int64_t*>(record + 2), .kind = Operation::kKind}
      .template as<Operation>();
}

}  // namespace

const OpenRegion* RecordDecoder::region_for_samples() {
  if (library_depth_ != 0) return nullptr;
  const OpenRegion* open = &stack_.back();
  if (open->kind == Kind::Sampled && open->plain_exit >= kFirstPathExit)
    open -= (*samples_)[static_cast<SampledPath>(open->plain_exit - kFirstPathExit)].depth;
  while (open->kind == Kind::Sampled) --open;
  const DescribedRegion* described = catalog_.regions()[open->region].described;
  return described == nullptr || runs_program_code(described->description.role) ? open : nullptr;
}

SampleTimeline::Edge RecordDecoder::start_of_gap() {
  // Those of a restored stack have lost their paths.
  while (stack_.back().kind == Kind::Sampled && stack_.back().plain_exit < kFirstPathExit)
    pop_one({last_time_, last_counters_});
  return {std::max(last_time_, gap_start_), shown_path()};
}

SampledPath RecordDecoder::shown_path() const {
  const OpenRegion& top = stack_[stack_.size() - 1];
  return top.kind == Kind::Sampled ? static_cast<SampledPath>(top.plain_exit - kFirstPathExit)
                                   : SampleTimeline::kEmpty;
}

void RecordDecoder::enter_path(SampledPath path, SampledPath open, Moment now) {
  if (path == open) return;
  const SampleTimeline::Node& node = (*samples_)[path];
  enter_path(node.parent, open, now);
  const Word header = header_of(RecordType::Stack, payload_of(node.function));
  push({stack_.back().frame, header, 0, catalog_.region_at(header), Kind::Sampled, false,
        kFirstPathExit + path},
       kUnknownSite, now);
}

/// Counters are known only at the last event and at `end`, and are taken to grow evenly in between.
void RecordDecoder::show_paths(const std::vector<SampleTimeline::Change>& changes, Moment end) {
  for (const auto& [time, path] : changes) {
    const SampledPath shown = shown_path();
    if (path == shown) continue;
    std::array<std::int64_t, kMaxValues> counters;
    for (std::size_t i = 0; i < setup_.counter_count; ++i) {
      const double part = time <= last_time_ || end.counters == nullptr
                              ? 0
                              : static_cast<double>(time - last_time_) /
                                    static_cast<double>(std::max(end.time, time) - last_time_);
      const double growth =
          part == 0 ? 0 : part * static_cast<double>(wrapping_sub(end.counters[i], last_counters_[i]));
      counters[i] = wrapping_add(last_counters_[i], std::llrint(growth));
    }
    const Moment now{time, setup_.counter_count == 0 ? last_counters_ : counters.data()};
    const SampledPath common = samples_->common_part(shown, path);
    while (shown_path() != common) pop_one(now);
    enter_path(path, common, now);
    if (setup_.counter_count != 0) keep_counters_and_flush();
  }
}

const Word* RecordDecoder::decode_stack(const Word* record, Nanoseconds time) {
  const Word* const counters = counters_in(record);
  if (!samples_) samples_ = std::make_unique<SampleTimeline>();
  if (!held_.empty()) release_held_begins();
  if (record[1] != 0 && record[2] == 0) {
    // No sample, but the time and the counters for an operation that follows.
    const SampledPath next = next_path_;
    end_gap({time, reinterpret_cast<const std::int64_t*>(counters)}, record[0]);
    next_path_ = next;
  } else if (const OpenRegion* const around = region_for_samples()) {
    const SampledPath path =
        path_of({record + 3, counters}, *samples_,
                {.frame = around->frame,
                 .is_root = around == &stack_[1],
                 .is_construct = catalog_.regions()[around->region].paradigm == Paradigm::OpenMp},
                record[2] != 0);
    if (record[2] == 0) {
      next_path_ = path;
    } else {
      show_paths(samples_->add_sample(start_of_gap(), time, path, record[2]),
                 {time, reinterpret_cast<const std::int64_t*>(counters)});
    }
  }
  return counters + setup_.counter_count;
}

void RecordDecoder::end_gap(Moment now, Word place) {
  const SampledPath next = std::exchange(next_path_, SampleTimeline::kEmpty);
  const OpenRegion* const around = held_.empty() ? region_for_samples() : nullptr;
  if (around == nullptr) return;
  place = mix_hash(place, next);
  const Word kind = mix_hash(mix_hash(std::exchange(place_before_gap_, place), around->region), place);
  now.time = std::max(now.time, samples_->latest_time());
  show_paths(samples_->end_gap(start_of_gap(), {now.time, next}, kind), now);
  gap_start_ = now.time;
  if (stack_.back().kind == Kind::MutedFunction) end_muted_visits({last_time_, last_counters_});
}

void RecordDecoder::end_gap_before(const Word* record, Nanoseconds time) {
  if (type_of(record[0]) == RecordType::Pause) return;
  if (type_of(record[0]) == RecordType::Operation) {
    // Its callers stay open around a whole team, from the fork to the join.
    const bool follows_at_once = record[1] == 0 || is_operation_of(record, EventKind::TeamJoin);
    if (follows_at_once && time >= samples_->latest_time()) return;
    if (is_operation_of(record, EventKind::TeamBegin) && operation_in<op::TeamBegin>(record).index != 0) {
      // A worker has been idle. That time stays its root's, as without sampling.
      end_gap({std::max(last_time_, gap_start_), nullptr}, record[0]);
      gap_start_ = std::max(gap_start_, time);
      return;
    }
  }
  const SampledPath next = next_path_;
  const Word* const counters = counters_in(record);
  const Word site = counters != nullptr && counters >= record + 4 ? record[3] : 0;
  end_gap({time, reinterpret_cast<const std::int64_t*>(counters)}, mix_hash(record[0], site));
  if (is_operation_of(record, EventKind::TeamFork) || is_operation_of(record, EventKind::TeamBegin))
    next_path_ = next;
}

}  // namespace tracefold
