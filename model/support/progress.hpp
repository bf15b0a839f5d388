// A line on the terminal that shows how far a long step has come.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/stream.hpp"

namespace tracefold {

/// Does nothing until a command calls show_on_terminal(), so code that also runs inside the user's program
/// may use it. Of nested steps only the outermost is shown. For one thread.
class Progress {
 public:
  /// If stderr is a terminal, steps are shown from half a second after this call.
  static void show_on_terminal();
  static void hide();
  /// Makes the next advance() throw, so that a command can clean up. Safe in a signal handler.
  static void interrupt();

  /// `doing` must outlive this. Where `total` proves too small, the count is shown and not its share.
  Progress(std::string_view doing, std::uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(std::uint64_t amount) {
    done_ += amount;
    if (done_ >= next_look_) [[unlikely]] {
      look_up();
    }
  }

 private:
  void look_up();

  std::string_view doing_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  std::uint64_t next_look_ = 0;
  bool is_outermost_;
  bool is_drawn_ = false;
};

/// Counts the events on their way to another sink.
class ProgressSink final : public EventSink {
 public:
  ProgressSink(Progress& progress, EventSink& sink) : progress_{progress}, sink_{sink} {}

  void consume(std::span<const Event> events) override {
    sink_.consume(events);
    progress_.advance(events.size());
  }

 private:
  Progress& progress_;
  EventSink& sink_;
};

}  // namespace tracefold
