#include "format/spooled_folder.hpp"

#include "compression/transfer.hpp"

namespace tracefold {

SpooledFolder::SpooledFolder(Folder::Setup setup, Spool& spool)
    : folder_{{setup.counter_count, std::move(setup.splits_by_site), setup.memory,
               [this](const FoldedTrace& stretch) { store(stretch); }}},
 stretches_{spool, SpoolStream::Overflow::InMemory} {}

void SpooledFolder::store(const FoldedTrace& stretch) {
  has_spilled_ = true;
  stretches_.append(pack(stretch));
}

std::optional<FoldedTrace> SpooledFolder::next_trace() {
  if (!std::exchange(is_finished_, true)) {
    if (!has_spilled()) return folder_.finish();
    // The last stretch leaves memory before the first comes back.
    store(folder_.finish());
    reader_.emplace(stretches_);
  }
  const ByteSpan block = reader_ ? reader_->next_block() : ByteSpan{};
  if (block.empty()) return std::nullopt;
  return unpack_trace(block);
}

}  // namespace tracefold
