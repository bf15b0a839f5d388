#include "runtime/hooks/described_region.hpp"

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "runtime/hooks/helper_threads.hpp"
#include "runtime/hooks/region_hooks.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {
namespace {

class RegionStore {
 public:
  const DescribedRegion& intern(RegionDescription description) {
    const std::scoped_lock lock{mutex_};
    if (const auto known = regions_.find(description); known != regions_.end()) return known->second;
    description.name = *texts_.emplace(description.name).first;
    description.file = *texts_.emplace(description.file).first;
    DescribedRegion& added = regions_[description];
    added.description = description;
    return added;
  }

 private:
  std::mutex mutex_;
  std::set<std::string> texts_;
  std::map<RegionDescription, DescribedRegion> regions_;
};

constinit const DescribedRegion kUnrecordedRegion{{}, DescribedRegion::State::Silent};

}  // namespace

const DescribedRegion& describe_region(const RegionDescription& description) noexcept {
  Session* const session = Session::instance();
  // The child of a fork may have been left with the lock.
  if (session != nullptr && !session->is_recording()) return kUnrecordedRegion;
  const SignalHold signals;
  const OwnWork own_work;
  try {
    // Never destroyed, since hooks may fire until the very end.
    static auto* const store = new RegionStore;
    RegionDescription cut = description;
    cut.name = cut.name.substr(0, kLongestName);
    cut.file = cut.file.substr(0, kLongestName);
    return store->intern(cut);
  } catch (...) {
    if (session != nullptr) session->note_loss("out of memory: some regions are not recorded");
    return kUnrecordedRegion;
  }
}

bool announce_region(const DescribedRegion& region) noexcept {
  Session* const session = Session::instance();
  const HookGuard guard;
  if (!guard || session == nullptr || deafen_helper(tracefold_hook_state)) return false;
  const SignalHold signals;
  const OwnWork own_work;
  session->note_region(region);
  return !region.is_silent();
}

}  // namespace tracefold
