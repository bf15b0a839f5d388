#include "analysis/events/event_dump.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <unordered_map>

#include "analysis/events/event_describer.hpp"
#include "format/json_output.hpp"

namespace tracefold {
namespace {

class EventPrinter final : public EventSink {
 public:
  EventPrinter(std::ostream& out, const EventSource& source, std::uint32_t location, const CausalClock* clock)
      : out_{out}, counters_{source.definitions().counters}, describer_{source, clock} {
    describer_.start(location);
  }

  void consume(std::span<const Event> events) override {
    lines_.clear();
    for (const Event& event : events) {
      separator_ = '{';
      describer_.describe(event, *this);
      append(!is_operation(event.kind) && event.size > 0 ? "}}\n" : "}\n");
    }
    out_.write(lines_.data(), static_cast<std::streamsize>(lines_.size()));
    if (!out_) throw system_failure("cannot write the output");
  }

  void integer(std::string_view name, std::int64_t value) { put(name, digits_of(value)); }
  void unsigned_integer(std::string_view name, std::uint64_t value) { put(name, digits_of(value)); }
  void text(std::string_view name, std::string_view value) { put(name, as_json(value)); }

  /// JSON has no number for an infinity.
  void real(std::string_view name, double value) {
    std::isfinite(value) ? put(name, digits_of(value)) : put(name, json_text(digits_of(value)));
  }

  void seconds(std::string_view name, Nanoseconds time) {
    constexpr Nanoseconds kSecond = 1'000'000'000;
    put(name, digits_of(time / kSecond));
    append(".");
    append(digits_of(kSecond + time % kSecond).substr(1));
  }

  void counter(std::size_t index, auto value) {
    fmt::format_to(fmt::appender{lines_}, "{}{}:{}", index == 0 ? R"(,"counters":{)" : ",",
                   as_json(counters_[index]), value);
  }

 private:
  void append(std::string_view part) { lines_.append(part.data(), part.data() + part.size()); }

  void put(std::string_view name, std::string_view json) {
    lines_.push_back(std::exchange(separator_, ','));
    lines_.push_back('"');
    append(name);
    append("\":");
    append(json);
  }

  /// Valid until the next call.
  std::string_view digits_of(auto number) {
    return {digits_.data(), std::to_chars(digits_.data(), digits_.data() + digits_.size(), number).ptr};
  }

  /// The describer's texts stay in place, so their address tells them apart.
  const std::string& as_json(std::string_view value) {
    std::string& json = escaped_[value.data()];
    if (json.empty()) json = json_text(value);
    return json;
  }

  std::ostream& out_;
  const std::vector<std::string>& counters_;
  EventDescriber describer_;
  std::unordered_map<const char*, std::string> escaped_;
  std::array<char, 32> digits_{};
  char separator_ = '{';
  fmt::memory_buffer lines_;
};

}  // namespace

void dump_events(std::ostream& out, EventSource& source, std::uint32_t location, Progress& progress,
                 const CausalClock* clock) {
  EventPrinter printer{out, source, location, clock};
  ProgressSink counted{progress, printer};
  source.read(location, counted);
}

}  // namespace tracefold
