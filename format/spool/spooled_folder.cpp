#include "format/spool/spooled_folder.hpp"

namespace tracefold {

SpooledFolder::SpooledFolder(Folder::Setup setup, Spool& spool)
    : stretches_{spool, SpoolStream::Overflow::InMemory},
      folder_{{setup.counter_count, std::move(setup.splits_by_site), setup.memory, &stretches_}} {}

std::optional<FoldedTrace> SpooledFolder::next_trace() {
  if (!has_spilled())
    return std::exchange(is_finished_, true) ? std::nullopt : std::optional{folder_.finish()};
  if (!pieces_) {
    folder_.close();
    pieces_.emplace(blocks_.emplace(stretches_));
  }
  if (!pieces_->at_end()) return Folder::read(*pieces_);
  return std::nullopt;
}

}  // namespace tracefold
