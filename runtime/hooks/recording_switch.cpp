#include "runtime/hooks/recording_switch.hpp"

#include <atomic>

#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {
namespace {

constinit std::atomic<bool> switched_off{false};
constinit std::atomic<Ticks> switched_at{0};

}  // namespace

void switch_recording(bool on) noexcept {
  if (switched_off == !on) return;
  Session* const session = Session::instance();
  const bool records = session != nullptr && session->is_recording();
  if (records) switched_at = session->clock().now();
  switched_off = !on;
  const HookGuard guard;
  if (!records || !guard) return;
  {
    const SignalHold signals;
    const ProgramState saved;
    session->alert_threads();
  }
  mark_switch(kNow);
}

bool is_switched_off() noexcept { return switched_off; }

bool misses_switch(bool is_marked_off) noexcept {
  // Reading by an exchange orders it after the caller's stores, as a fence would, and the sanitizer knows it.
  bool expected = is_marked_off;
  return !switched_off.compare_exchange_strong(expected, is_marked_off);
}

Ticks latest_switch() noexcept { return switched_at; }

}  // namespace tracefold
