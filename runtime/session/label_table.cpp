#include "runtime/session/label_table.hpp"

#include "runtime/hooks/labels.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {

std::int64_t LabelTable::number_of(Label label) {
  const std::scoped_lock lock{mutex_};
  if (const auto known = numbers_.find(label); known != numbers_.end()) return known->second;
  // Nothing may fail once the journal has it, or the later numbers there would be off.
  const Bytes note = journal::label_note(label);
  if (labels_.size() == labels_.capacity()) labels_.reserve(2 * labels_.size() + 1);
  const auto added = numbers_.emplace(std::move(label), std::ssize(labels_)).first;
  labels_.push_back(&added->first);
  if (journal::Journal* const journal = journal_) journal->note(note);
  return added->second;
}

std::unique_lock<std::mutex> LabelTable::copy_to(journal::Journal& journal) {
  std::unique_lock lock{mutex_};
  for (const Label* label : labels_) journal.note(journal::label_note(*label));
  return lock;
}

std::vector<Label> LabelTable::all() {
  const std::scoped_lock lock{mutex_};
  std::vector<Label> labels;
  labels.reserve(labels_.size());
  for (const Label* label : labels_) labels.push_back(*label);
  return labels;
}

std::int64_t label_number(Label::Kind kind, std::string_view name, std::string_view detail,
                          std::span<const std::int64_t> numbers) noexcept {
  Session* const session = Session::instance();
  if (session == nullptr || !session->is_recording()) return kNoLabel;
  const SignalHold signals;
  const OwnWork own_work;
  try {
    return session->labels().number_of(
        {kind, std::string{name}, std::string{detail}, {numbers.begin(), numbers.end()}});
  } catch (...) {
    return kNoLabel;
  }
}

}  // namespace tracefold
