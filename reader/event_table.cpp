#include "analysis/events/event_describer.hpp"
#include "reader/tables.hpp"

namespace tracefold::reading {
namespace {

/// Listens to the describer. A row is flat, so a counter is a field like any other.
struct EventCells {
  RowBlock& block;
  const std::vector<std::string>& counters;

  void integer(std::string_view name, std::int64_t value) const { block.integer(name, value); }
  void unsigned_integer(std::string_view name, std::uint64_t value) const {
    block.unsigned_integer(name, value);
  }
  void real(std::string_view name, double value) const { block.real(name, value); }
  void seconds(std::string_view name, Nanoseconds time) const { block.seconds(name, time); }
  void text(std::string_view name, std::string_view value) const { block.text(name, value); }
  void counter(std::size_t index, std::int64_t value) const { block.integer(counters[index], value); }
  void counter(std::size_t index, double value) const { block.real(counters[index], value); }
};

class EventRows final : public RowSource {
 public:
  EventRows(OpenRun& run, const ThreadChoice& choice)
      : run_{run},
        locations_{choice.locations(run.trace().definitions(), run.file().path)},
        describer_{run.trace()} {
    for (const std::string& name : run.trace().definitions().counters)
      counters_.push_back("counters." + name);
  }

  void fill(RowBlock& block) override {
    EventCells cells{block, counters_};
    for (const Event& event : next_batch()) {
      describer_.describe(event, cells);
      block.end_row();
    }
  }

  void stop() noexcept override { batches_.reset(); }

 private:
  std::span<const Event> next_batch() {
    while (batches_ || started_ < locations_.size()) {
      if (!batches_) {
        describer_.start(locations_[started_]);
        batches_ = run_.batches_of(locations_[started_++]);
      }
      const std::span<const Event> batch = naming_file(run_.file().path, [this] { return batches_->next(); });
      if (!batch.empty()) return batch;
      batches_.reset();
    }
    return {};
  }

  OpenRun& run_;
  std::vector<std::uint32_t> locations_;
  std::size_t started_ = 0;
  EventDescriber describer_;
  std::vector<std::string> counters_;
  std::unique_ptr<EventBatches> batches_;
};

}  // namespace

Table event_table(OpenRun& run, const ThreadChoice& choice) {
  return std::make_unique<EventRows>(run, choice);
}

}  // namespace tracefold::reading
