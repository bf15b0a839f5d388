#include "format/perfetto/writer.hpp"

#include <fmt/format.h>

#include <cmath>
#include <iterator>

#include "format/json_string.hpp"

namespace tracefold::perfetto {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{1} << 18U;

}  // namespace

Writer::Writer(const std::filesystem::path& path, const Definitions& definitions, Nanoseconds origin)
    : file_{path},
      definitions_{definitions},
      origin_{origin},
      region_members_(definitions.regions.size()),
      site_members_(definitions.sites.size()) {
  const RunFacts& run = definitions.run;
  text_ = fmt::format(
      R"({{"displayTimeUnit":"ns","otherData":{{"command":{},"complete":{},"warnings":{}}},"traceEvents":[)",
      json_string(joined(run.command, " ")), run.complete, json_string(joined(run.warnings, "\n")));
}

/// Perfetto keeps process 0 for the kernel, wants each thread number only once, and takes the thread with
/// its process's number for the main one.
void Writer::start_location(std::uint32_t location) {
  release();
  const Location& own = definitions_.locations[location];
  const bool is_first = named_rank_ == kNone;
  const bool is_main = std::exchange(named_rank_, own.rank) != own.rank;
  const std::size_t process = std::size_t{own.rank} + 1;
  thread_members_ = fmt::format(R"("pid":{},"tid":{})", process,
                                is_main ? process : definitions_.processes.size() + 1 + location);
  const auto describe = [this](std::string_view comma, std::string_view name, const std::string& member) {
    text_ += fmt::format("{}\n{{\"ph\":\"M\",{},\"name\":\"{}\",\"args\":{{{}}}}}", comma, thread_members_,
                         name, member);
  };
  describe(is_first ? "" : ",", "thread_name", R"("name":)" + json_string(own.name()));
  if (is_main) {
    const std::string& host = definitions_.processes[own.rank].host;
    describe(",", "process_name", R"("name":)" + json_string(definitions_.process_name(own.rank)));
    describe(",", "process_sort_index", fmt::format(R"("sort_index":{})", own.rank));
    if (!host.empty()) describe(",", "process_labels", R"("labels":)" + json_string(host));
    add_gauges(own.rank);
  }
  counter_members_.clear();
  for (const std::string& counter : definitions_.counters) {
    counter_members_.push_back(
        fmt::format(R"(,"name":{},"args":{{"thread {}":)", json_string(counter), own.thread));
  }
  counters_.clear();
  now_ = last_call_ = 0;
}

void Writer::add(const Event& event) {
  if (is_operation(event.kind)) return;
  advance_to(event.time);
  last_call_ = event.time;
  if (event.kind == EventKind::Enter) {
    held_enters_.push_back(event);
  } else if (held_enters_.empty()) {
    release();
    start_record(text_, 'E', event.time);
    text_ += '}';
  } else {
    write_call(held_text_, 'X', held_enters_.back());
    held_enters_.pop_back();
  }
  add_counters(event);
  write_if_full();
}

/// Perfetto points a flow at whichever of its two slices begins later, which for a late sender would be the
/// send. So each end gets a slice of its own.
void Writer::add(Nanoseconds time, const MessageLink& end) {
  advance_to(time);
  if (time > last_call_) --time;
  start_record(held_text_, 'X', time);
  fmt::format_to(std::back_inserter(held_text_),
                 R"(,"dur":0,"name":"{}","cat":"message","args":{{"{}":{},"tag":{},"bytes":{}}}}})",
                 end.is_send ? "send" : "receive", end.is_send ? "to" : "from", end.peer, end.tag, end.bytes);
  start_record(held_text_, end.is_send ? 's' : 'f', time);
  fmt::format_to(std::back_inserter(held_text_), R"(,"name":"message","cat":"message","id":{}{}}})", end.id,
                 end.is_send ? "" : R"(,"bp":"e")");
  write_if_full();
}

void Writer::finish() {
  release();
  text_ += "\n]}\n";
  file_.write(as_bytes(text_));
  file_.commit();
}

void Writer::advance_to(Nanoseconds time) {
  if (std::exchange(now_, time) != time) release();
}

void Writer::release() {
  for (const Event& enter : held_enters_) write_call(text_, 'B', enter);
  held_enters_.clear();
  text_ += held_text_;
  held_text_.clear();
}

void Writer::add_counters(const Event& event) {
  for (std::size_t i = 0; i < std::min<std::size_t>(event.size, counter_members_.size()); ++i) {
    if (i < counters_.size() && counters_[i] == event.data[i]) continue;
    counters_.resize(std::max(counters_.size(), i + 1));
    counters_[i] = event.data[i];
    start_record(text_, 'C', event.time);
    if (definitions_.metrics.is_real(definitions_.counters[i])) {
      fmt::format_to(std::back_inserter(text_), "{}{}}}}}", counter_members_[i],
                     static_cast<double>(event.data[i]) / kPartsOfRealCounter);
    } else {
      fmt::format_to(std::back_inserter(text_), "{}{}}}}}", counter_members_[i], event.data[i]);
    }
  }
}

void Writer::add_gauges(std::uint32_t rank) {
  for (const Gauge& gauge : definitions_.metrics.gauges) {
    const std::string name = json_string(gauge.form.name);
    std::size_t reader = 0;
    for (const Gauge::Series& series : gauge.series) {
      if (series.rank != rank) continue;
      for (const auto& [time, bits] : series.samples) {
        if (!std::isfinite(gauge.form.value_of(bits))) continue;
        start_record(text_, 'C', time);
        fmt::format_to(std::back_inserter(text_), R"(,"name":{},"args":{{"reader {}":{}}}}})", name, reader,
                       gauge.form.value_of(bits));
        write_if_full();
      }
      ++reader;
    }
  }
}

void Writer::start_record(std::string& text, char phase, Nanoseconds time) const {
  const Nanoseconds since = time - std::min(time, origin_);
  text += ",\n{\"ph\":\"";
  text += phase;
  text += "\",";
  text += thread_members_;
  fmt::format_to(std::back_inserter(text), R"(,"ts":{}.{:03})", since / 1000, since % 1000);
}

void Writer::write_call(std::string& text, char phase, const Event& enter) {
  std::string& region = region_members_[enter.region];
  if (region.empty()) {
    const Region& defined = definitions_.regions[enter.region];
    region = fmt::format(R"(,"name":{},"cat":"{}")", json_string(defined.name), name_of(defined.paradigm));
  }
  std::string& site = site_members_[enter.site];
  if (const Site& defined = definitions_.sites[enter.site]; site.empty() && !defined.module.empty())
    site = fmt::format(R"(,"args":{{"site":{}}})", json_string(defined.to_string()));
  start_record(text, phase, enter.time);
  if (phase == 'X') text += R"(,"dur":0)";
  text += region;
  text += site;
  text += '}';
}

void Writer::write_if_full() {
  if (held_text_.size() >= kBufferBytes) {
    text_ += held_text_;
    held_text_.clear();
  }
  if (text_.size() < kBufferBytes) return;
  file_.write(as_bytes(text_));
  text_.clear();
}

}  // namespace tracefold::perfetto
