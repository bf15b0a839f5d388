// An event as named values, so that `dump` and the reader library have the same.
#pragma once

#include <string>
#include <vector>

#include "analysis/messages/causal_clock.hpp"
#include "model/annotation_table.hpp"
#include "model/operations.hpp"
#include "model/stream.hpp"

namespace tracefold {

/// Tells a listener the fields of each event, through its functions
///   integer(name, std::int64_t), unsigned_integer(name, std::uint64_t), real(name, double),
///   seconds(name, Nanoseconds), text(name, std::string_view), counter(index, std::int64_t or double).
/// Names and texts stay in place as long as this and the definitions do.
class EventDescriber {
 public:
  /// With a clock, times are corrected by it.
  explicit EventDescriber(const EventSource& source, const CausalClock* clock = nullptr)
      : definitions_{source.definitions()},
        clock_{clock},
        has_timestamps_{source.has_timestamps()},
        origin_{definitions_.global_begin()},
        sites_(definitions_.sites.size()) {}

  /// All events of this location follow, in their order.
  void start(std::uint32_t location) {
    index_ = location;
    rank_ = definitions_.locations[location].rank;
    count_ = 0;
    stack_.clear();
  }

  template <class Listener>
  void describe(const Event& event, Listener& out) {
    if (event.kind == EventKind::Enter) stack_.push_back(event.region);
    out.integer("rank", rank_);
    out.integer("thread", definitions_.locations[index_].thread);
    out.text("event", schema_of(event.kind).name);
    if (!stack_.empty()) out.text("region", definitions_.regions[stack_.back()].name);
    if (has_timestamps_) out.seconds("time", time_of(event) - origin_);
    if (event.pause != 0) out.seconds("paused", event.pause);
    if (is_operation(event.kind)) {
      describe_operation(event, out);
    } else {
      if (!definitions_.sites[event.site].module.empty()) out.text("site", text_of_site(event.site));
      describe_counters(event, out);
    }
    ++count_;
    if (event.kind == EventKind::Leave) stack_.pop_back();
  }

 private:
  [[nodiscard]] Nanoseconds time_of(const Event& event) const {
    const Nanoseconds time = definitions_.processes[rank_].global_time(event.time);
    return clock_ == nullptr ? time : clock_->corrected(index_, count_, time);
  }

  const std::string& text_of_site(SiteId site) {
    if (sites_[site].empty()) sites_[site] = definitions_.sites[site].to_string();
    return sites_[site];
  }

  template <class Listener>
  void describe_operation(const Event& event, Listener& out) const {
    const std::int64_t* value = event.data;
    for (const FieldSchema& field : schema_of(event.kind).fields) {
      const auto index = static_cast<std::size_t>(*value);
      const Label* const label = field.role == FieldRole::Label ? definitions_.label(rank_, *value) : nullptr;
      if (is_annotation(event.kind) && field.name == "value") {
        describe_value(field.name, event.as<op::Parameter>(), out);
      } else if (label != nullptr && !label->name.empty()) {
        out.text(field.name, label->name);
      } else if (index < field.words.size()) {
        out.text(field.name, field.words[index]);
      } else if (*value != op::kUnknown) {
        out.integer(field.name, *value);
      }
      if (field.name == "file" && index < definitions_.communicators.size())
        out.text("path", definitions_.communicators[index].name);
      ++value;
    }
  }

  template <class Listener>
  void describe_value(std::string_view name, const op::Parameter& annotation, Listener& out) const {
    if (annotation.type == op::ValueType::Text) {
      const Label* const text = definitions_.label(rank_, annotation.value);
      out.text(name, text != nullptr ? std::string_view{text->name} : kOtherValuesText);
    } else if (annotation.type == op::ValueType::Real) {
      out.real(name, value_as_number(annotation.type, annotation.value));
    } else if (annotation.type == op::ValueType::Unsigned) {
      out.unsigned_integer(name, static_cast<std::uint64_t>(annotation.value));
    } else {
      out.integer(name, annotation.value);
    }
  }

  template <class Listener>
  void describe_counters(const Event& event, Listener& out) const {
    for (std::size_t i = 0; i < event.size; ++i) {
      if (definitions_.metrics.is_real(definitions_.counters[i])) {
        out.counter(i, static_cast<double>(event.data[i]) / kPartsOfRealCounter);
      } else {
        out.counter(i, event.data[i]);
      }
    }
  }

  const Definitions& definitions_;
  const CausalClock* clock_;
  bool has_timestamps_;
  Nanoseconds origin_;
  std::vector<std::string> sites_;  ///< Made when first met.
  std::uint32_t index_ = 0;
  std::uint32_t rank_ = 0;
  std::uint64_t count_ = 0;
  std::vector<RegionId> stack_;
};

}  // namespace tracefold
