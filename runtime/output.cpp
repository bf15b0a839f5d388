#include "runtime/output.hpp"

#include "format/cube/writer.hpp"
#include "format/otf2/writer.hpp"
#include "format/tfold/writer.hpp"
#include "model/text.hpp"
#include "runtime/own_work.hpp"

namespace tracefold {
namespace {

/// Passes a thread's logged events on with the run's ids and counters. Without `communicators`, those stay as
/// they are.
class Renumberer final : public EventSink {
 public:
  Renumberer(const LocationIds& ids, std::span<const CommId> communicators, EventSink& sink)
      : ids_{ids}, communicators_{communicators}, batcher_{sink} {}

  void consume(std::span<const Event> events) override {
    for (const Event& event : events) {
      last_.time = event.time;
      if (is_operation(event.kind)) {
        pass_operation(event);
        continue;
      }
      last_.kind = event.kind;
      last_.pause = event.pause;
      last_.pause_is_last = event.pause_is_last;
      last_.region = ids_.regions[event.region];
      last_.site = ids_.sites[event.site];
      for (std::size_t i = 0; i < ids_.kept_counters.size(); ++i)
        counters_[i] = event.data[ids_.kept_counters[i]];
      batcher_.add(last_);
      if (event.kind == EventKind::Enter) {
        open_.push_back(last_.region);
      } else {
        open_.pop_back();
      }
    }
  }

  /// A log that was cut short leaves regions open.
  void finish() {
    last_.kind = EventKind::Leave;
    last_.pause = 0;
    for (; !open_.empty(); open_.pop_back()) {
      last_.region = open_.back();
      batcher_.add(last_);
    }
    batcher_.flush();
  }

 private:
  void pass_operation(Event event) {
    const std::span<const FieldSchema> schema = schema_of(event.kind).fields;
    for (std::size_t i = 0; i < schema.size(); ++i) {
      const auto own = static_cast<std::size_t>(event.data[i]);
      const bool is_comm = schema[i].role == FieldRole::Communicator && own < communicators_.size();
      fields_[i] = is_comm ? communicators_[own] : event.data[i];
    }
    event.data = fields_.data();
    batcher_.add(event);
  }

  const LocationIds& ids_;
  std::span<const CommId> communicators_;
  EventBatcher batcher_;
  std::array<std::int64_t, kMaxValues> counters_{};
  std::array<std::int64_t, kMaxValues> fields_{};
  Event last_{.data = counters_.data(), .size = static_cast<std::uint8_t>(ids_.kept_counters.size())};
  std::vector<RegionId> open_;
};

EventFeed feed_from_logs(const UnifiedRun& run) {
  return [&run](std::uint32_t location, EventSink& sink) {
    const UnifiedThread& thread = run.threads.at(location - run.threads.front().ids.location);
    Renumberer renumberer{thread.ids, run.communicators, sink};
    thread.recorder->log().read_events(renumberer);
    renumberer.finish();
  };
}

/// Runs `prepare` on every rank, and `write` only if that worked on all of them.
void prepare_and_write(Team& team, const std::function<void()>& prepare, const std::function<void()>& write) {
  FirstFailure failure;
  failure.attempt(prepare);
  if (all_agree(team, !failure)) write();
  failure.rethrow();
}

void write_profile(Team& team, const std::filesystem::path& path, const UnifiedRun& run) {
  std::vector<Profile> profiles;
  const auto prepare = [&] {
    for (const auto& [recorder, ids] : run.threads)
      profiles.push_back(recorder->profile().translated(ids.regions, ids.kept_counters));
  };
  prepare_and_write(team, prepare, [&] { cube::write(path, team, run.definitions, profiles); });
}

void write_folded(Team& team, const std::filesystem::path& path, const UnifiedRun& run, TimingMode timing) {
  std::vector<tfold::Recording> recordings;
  const auto prepare = [&] {
    for (const UnifiedThread& thread : run.threads) {
      const auto next_trace = [&run, &thread] {
        std::optional<FoldedTrace> trace = thread.recorder->folder().next_trace();
        if (trace) adopt(*trace, thread.ids, run.memberships, run.definitions.counters.size());
        return trace;
      };
      recordings.push_back({thread.ids.location, thread.recorder->summary().begin,
                            !thread.ids.kept_counters.empty(), thread.recorder->folder().has_spilled(),
                            next_trace, std::bind_front(feed_from_logs(run), thread.ids.location),
                            thread.recorder->take_rounds()});
      adopt(recordings.back().rounds, thread.ids.location, thread.ids.sites);
    }
  };
  prepare_and_write(team, prepare, [&] { tfold::write(path, team, run.definitions, timing, recordings); });
}

}  // namespace

void write_outputs(Team& team, const Settings& settings, const std::filesystem::path& directory,
                   UnifiedRun& run, Warnings& warnings) {
  const SignalDiscard too_large{SIGXFSZ};  // The OTF2 library does not look at the file-size limit.
  const auto publish_warnings = [&] {
    warnings.publish(team);
    run.definitions.run.warnings = warnings.published();
    run.definitions.run.complete = !warnings.tell_of(Loss::Events);
    run.definitions.run.lacks_messages = warnings.tell_of(Loss::Messages);
  };
  std::vector<std::string> missing;
  std::string first_cause;
  const auto write = [&](std::string_view name,
                         const std::function<void(const std::filesystem::path&)>& writer) {
    std::string cause;
    try {
      writer(directory / name);
    } catch (const std::exception& error) {
      cause = error.what();
    }
    if (all_agree(team, cause.empty())) return;
    missing.emplace_back(name);
    for (const Bytes& theirs : gather(team, as_bytes(cause))) {
      if (first_cause.empty()) first_cause = as_text(theirs);
    }
  };

  publish_warnings();
  // Smallest first, in case the disk fills.
  if (settings.modes.profile) write(kProfileName, [&](const auto& path) { write_profile(team, path, run); });
  if (settings.modes.folded)
    write(kFoldedName, [&](const auto& path) { write_folded(team, path, run, settings.timing); });
  if (settings.modes.trace)
    write(kOtf2Name,
          [&](const auto&) { otf2::write(directory, team, run.definitions, feed_from_logs(run)); });
  if (missing.empty()) return;
  if (team.is_root())
    warnings.add(joined(missing, " and ") + " could not be written: " + first_cause, Loss::Events);
  publish_warnings();
}

}  // namespace tracefold
