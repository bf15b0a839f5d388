#include "analysis/event_dump.hpp"

#include <fmt/format.h>

#include <cmath>

#include "format/json_output.hpp"
#include "model/annotation_table.hpp"
#include "model/operations.hpp"

namespace tracefold {
namespace {

class EventPrinter final : public EventSink {
 public:
  EventPrinter(std::ostream& out, const EventSource& source, std::uint32_t index, const CausalClock* clock)
      : out_{out},
        index_{index},
        clock_{clock},
        definitions_{source.definitions()},
        location_{definitions_.locations[index]},
        process_{definitions_.processes[location_.rank]},
        has_timestamps_{source.has_timestamps()},
        origin_{definitions_.global_begin()},
        prefix_{fmt::format(R"({{"rank":{},"thread":{},"event":)", location_.rank, location_.thread)},
        names_(definitions_.regions.size()),
        sites_(definitions_.sites.size()) {
    for (const std::string& counter : definitions_.counters) counter_names_.push_back(json_text(counter));
  }

  void consume(std::span<const Event> events) override {
    text_.clear();
    for (const Event& event : events) {
      if (event.kind == EventKind::Enter) stack_.push_back(event.region);
      append(R"({}"{}")", prefix_, schema_of(event.kind).name);
      if (!stack_.empty()) append(R"(,"region":{})", name_of_region(stack_.back()));
      if (has_timestamps_) append_seconds("time", time_of(event) - origin_);
      if (event.pause != 0) append_seconds("paused", event.pause);
      if (is_operation(event.kind)) {
        append_fields(event);
      } else {
        append("{}", site_member(event.site));
        append_counters(event);
      }
      append("}}\n");
      ++count_;
      if (event.kind == EventKind::Leave) stack_.pop_back();
    }
    out_.write(text_.data(), static_cast<std::streamsize>(text_.size()));
    if (!out_) throw system_failure("cannot write the output");
  }

 private:
  template <class... Arguments>
  void append(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(fmt::appender{text_}, format, std::forward<Arguments>(arguments)...);
  }

  [[nodiscard]] Nanoseconds time_of(const Event& event) const {
    const Nanoseconds time = process_.global_time(event.time);
    return clock_ == nullptr ? time : clock_->corrected(index_, count_, time);
  }

  void append_seconds(std::string_view key, Nanoseconds time) {
    append(R"(,"{}":{}.{:09})", key, time / 1'000'000'000, time % 1'000'000'000);
  }

  const std::string& name_of_region(RegionId region) {
    if (names_[region].empty()) names_[region] = json_text(definitions_.regions[region].name);
    return names_[region];
  }

  const std::string& site_member(SiteId id) {
    const Site& site = definitions_.sites[id];
    if (sites_[id].empty() && !site.module.empty()) sites_[id] = R"(,"site":)" + json_text(site.to_string());
    return sites_[id];
  }

  void append_fields(const Event& event) {
    const std::int64_t* value = event.data;
    for (const FieldSchema& field : schema_of(event.kind).fields) {
      const auto index = static_cast<std::size_t>(*value);
      const Label* const label =
          field.role == FieldRole::Label ? definitions_.label(location_.rank, *value) : nullptr;
      if (is_annotation(event.kind) && field.name == "value") {
        append_value(event.as<op::Parameter>());
      } else if (label != nullptr && !label->name.empty()) {
        append(R"(,"{}":{})", field.name, json_text(label->name));
      } else if (index < field.words.size()) {
        append(R"(,"{}":"{}")", field.name, field.words[index]);
      } else if (*value != op::kUnknown) {
        append(R"(,"{}":{})", field.name, *value);
      }
      if (field.name == "file" && index < definitions_.communicators.size())
        append(R"(,"path":{})", json_text(definitions_.communicators[index].name));
      ++value;
    }
  }

  /// JSON has no number for an infinity.
  void append_value(const op::Parameter& annotation) {
    const std::string text = value_as_text(annotation.type, annotation.value, definitions_, location_.rank);
    const bool is_number = annotation.type != op::ValueType::Text &&
                           std::isfinite(value_as_number(annotation.type, annotation.value));
    append(R"(,"value":{})", is_number ? text : json_text(text));
  }

  void append_counters(const Event& event) {
    for (std::size_t i = 0; i < event.size; ++i)
      append("{}{}:{}", i == 0 ? R"(,"counters":{)" : ",", counter_names_[i], event.data[i]);
    if (event.size > 0) append("}}");
  }

  std::ostream& out_;
  std::uint32_t index_;
  const CausalClock* clock_;
  std::uint64_t count_ = 0;
  const Definitions& definitions_;
  const Location& location_;
  const Process& process_;
  bool has_timestamps_;
  Nanoseconds origin_;
  std::string prefix_;
  std::vector<std::string> names_;
  std::vector<std::string> sites_;
  std::vector<std::string> counter_names_;
  std::vector<RegionId> stack_;
  fmt::memory_buffer text_;
};

}  // namespace

void dump_events(std::ostream& out, EventSource& source, std::uint32_t location, Progress& progress,
                 const CausalClock* clock) {
  EventPrinter printer{out, source, location, clock};
  ProgressSink counted{progress, printer};
  source.read(location, counted);
}

}  // namespace tracefold
