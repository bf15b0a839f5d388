// How a session learns of new code, regions and communicators, and tells the filter and the journal.
#include "runtime/filter/exclusions.hpp"
#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {

void Session::find_code_with(CodeFinder finder) noexcept {
  finder_ = std::move(finder);
  has_finder_ = true;
}

void Session::notice_new_code() noexcept {
  // The plugins of an MPI library have no hooks, and make no call that is recorded.
  if (!has_finder_ || !is_recording() ||
      (tracefold_hook_state.nesting != Nesting::Outside && filter_in_use() == nullptr))
    return;
  const OwnWork own_work;
  const unsigned long long loads = finder_.count_of_loads();
  if (loads == loads_noticed_) return;
  const Nanoseconds start = monotonic_now();
  try {
    const LoadedCode code = finder_.look();
    apply_filter_to_new_modules(code.instrumented, clock_.now());
    loads_noticed_ = loads;
    if (code.calls_view) keep_totals();
    if (code.has_mpi || !code.instrumented.empty()) has_own_code_ = true;
    if (journal::Journal* const journal = journal_) {
      journal->note_modules(code.instrumented);
    } else if (!code.instrumented.empty() && !code.has_mpi && launcher_size() == 1 && !joined_ &&
               !has_tried_lone_journal_.exchange(true)) {
      open_lone_journal();
    }
  } catch (...) {
    if (filter_in_use() != nullptr) warn("out of memory: the filter does not apply to all functions");
  }
  start_up_ += monotonic_now() - start;
}

void Session::note_unload(const Module& module, Ticks when) {
  // First, since a thread's notes may refer to it as soon as it is in the list.
  if (journal::Journal* const journal = journal_) journal->note_unload(module, when);
  tracefold::note_unload(module, when);
}

void Session::note_call(const LibraryCall& call) noexcept {
  if (!is_recording()) return;
  FirstFailure{}.attempt([&] {
    const std::scoped_lock lock{threads_mutex_};
    further_calls_.push_back(&call);
    if (journal::Journal* const journal = journal_) journal->note(journal::calls_note(std::array{&call}));
  });
}

void Session::note_region(const DescribedRegion& region) noexcept {
  using State = DescribedRegion::State;
  State expected = State::New;
  try {
    if (is_recording()) {
      const std::scoped_lock lock{threads_mutex_};
      if (region.state != State::New) return;
      described_regions_.push_back(&region);
      if (journal::Journal* const journal = journal_)
        journal->note(journal::regions_note(std::array{&region}));
      region.state = State::Recorded;
    }
  } catch (...) {
    note_loss("out of memory: some regions are not recorded");
  }
  region.state.compare_exchange_strong(expected, State::Silent);
}

void Session::note_communicator(const Communicator& communicator) noexcept {
  if (journal::Journal* const journal = journal_)
    FirstFailure{}.attempt([&] { journal->note(journal::communicator_note(communicator)); });
}

}  // namespace tracefold
