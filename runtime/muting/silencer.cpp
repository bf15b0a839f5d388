#include "runtime/muting/silencer.hpp"

#include "runtime/muting/call_patch.hpp"

namespace tracefold {
namespace {

constexpr unsigned kHooksToWatch = 128;
/// Fewer in a buffer cost less than watching for them.
constexpr std::size_t kLeastRecords = 32;

}  // namespace

constinit SilencedFunctions silenced_functions;

void SilencedFunctions::forget(const Module& unloaded) {
  for (std::atomic<Word>& slot : slots_) {
    if (unloaded.contains(slot)) slot = 0;
  }
}

void Silencer::watch_for(NeedlessHooks hooks, const Unload& latest) {
  patience_ = hooks.records >= kLeastRecords ? kHooksToWatch : 0;
  hooks_ = std::move(hooks);
  latest_unload_ = &latest;
}

bool Silencer::wants(Word header) noexcept {
  --patience_;
  if (latest_unload_->next != nullptr) patience_ = 0;
  return latest_unload_->next == nullptr && hooks_.headers.find(header) != nullptr;
}

void Silencer::silence(Word header) noexcept {
  if (type_of(header) == RecordType::FunctionEnter || type_of(header) == RecordType::FunctionLeave) {
    patch_out_call_before(payload_of(header));
  } else {
    silenced_functions.add(payload_of(header));
  }
  hooks_.headers.erase(header);
  if (hooks_.headers.size() == 0) patience_ = 0;
}

}  // namespace tracefold
