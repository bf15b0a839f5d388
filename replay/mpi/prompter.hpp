#pragma once

#include "replay/mpi/stage.hpp"

namespace tracefold::replay {

/// Gives one thread's calls their turn, and adjusts them to what the other threads have done.
///
/// Where threads raced for messages with one envelope, no record says which got which. But when the n-th of
/// those receives ended, n messages had been sent. So they end in their recorded order, each with the oldest
/// message there is. A send that this keeps waiting for ever is freed by Backstage::receive_early().
class Prompter {
 public:
  Prompter(Stage& stage, std::size_t thread);

  void run(const Handler& handler, const RecordedCall& recorded);
  void finish();

 private:
  using Operation = RecordedCall::Operation;

  [[nodiscard]] std::string_view name() const { return stage_.definitions.regions[call_.region].name; }
  void run_without_waiting_for_sends(const Handler& handler, const RecordedCall& recorded);

  void pass_skipped_calls(const RecordedCall* next, Order::Lock& lock);
  bool await_turn(const RecordedCall& recorded, Order::Lock& lock);
  void perform(const Handler& handler, bool overlaps, Order::Lock& lock);
  void make_room(Order::Lock& lock);
  void free_unused_communicators();

  void adjust(Operation& operation, bool overlaps);
  void adjust_probe_or_receive(Operation& operation, bool overlaps);
  void adjust_start(Operation& operation);
  void receive_oldest(const Envelope& envelope);
  void take_oldest(const Envelope& envelope, std::int64_t request);
  void send_ahead();

  Stage& stage_;
  Backstage& backstage_;
  std::size_t thread_;
  /// Only if some of the thread's operations are in calls that are not replayed: turns count those too.
  std::optional<CallReader> all_calls_;
  RecordedCall call_;
  std::vector<Envelope> awaited_;
  bool keeps_lock_ = false;
};

}  // namespace tracefold::replay
