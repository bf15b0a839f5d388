// The JSON trace-event format, which Perfetto's UI opens.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "format/file.hpp"
#include "model/definitions.hpp"
#include "model/message_link.hpp"

namespace tracefold::perfetto {

/// Takes one location after another, with times on rank 0's clock, as those of the gauges must be.
///
/// Perfetto sorts by time, and puts the ends of slices first among equals. So a call without duration is
/// written as one record, and calls are held back until it is known whether they have one.
class Writer {
 public:
  /// Times are written as the distance from `origin`.
  Writer(const std::filesystem::path& path, const Definitions& definitions, Nanoseconds origin);

  void start_location(std::uint32_t location);
  /// Passes over operations.
  void add(const Event& event);
  /// It is drawn up to a nanosecond early, to lie inside its call.
  void add(Nanoseconds time, const MessageLink& end);
  void finish();

 private:
  void advance_to(Nanoseconds time);
  void release();
  void add_counters(const Event& event);
  void add_gauges(std::uint32_t rank);
  void start_record(std::string& text, char phase, Nanoseconds time) const;
  void write_call(std::string& text, char phase, const Event& enter);
  void write_if_full();

  OutputFile file_;
  const Definitions& definitions_;
  Nanoseconds origin_;
  std::vector<std::string> region_members_;
  std::vector<std::string> site_members_;
  std::string text_;

  std::uint32_t named_rank_ = kNone;
  std::string thread_members_;
  std::vector<std::string> counter_members_;
  std::vector<std::int64_t> counters_;
  Nanoseconds now_ = 0;  ///< Of the latest enter or leave, or later.
  Nanoseconds last_call_ = 0;
  std::vector<Event> held_enters_;
  std::string held_text_;  ///< Comes after the held enters.
};

}  // namespace tracefold::perfetto
