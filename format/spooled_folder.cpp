#include "format/spooled_folder.hpp"

#include "compression/transfer.hpp"

namespace tracefold {

SpooledFolder::SpooledFolder(Folder::Setup setup, Spool& spool)
    : spool_{spool},
      folder_{{setup.counter_count, std::move(setup.splits_by_site), setup.memory,
               [this](const FoldedTrace& stretch) { store(stretch); }}} {}

void SpooledFolder::store(const FoldedTrace& stretch) {
  Bytes bytes = pack(stretch);
  std::optional<Spool::Block> stored = spool_.store(bytes);
  stretches_.push_back(stored ? std::move(*stored) : Spool::Block{std::move(bytes)});
}

std::optional<FoldedTrace> SpooledFolder::next_trace() {
  if (!std::exchange(is_finished_, true)) {
    if (!has_spilled()) return folder_.finish();
    // The last stretch leaves memory before the first comes back.
    store(folder_.finish());
  }
  if (given_ == stretches_.size()) return std::nullopt;
  return unpack_trace(spool_.load(std::exchange(stretches_[given_++], {})));
}

}  // namespace tracefold
