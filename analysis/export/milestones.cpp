#include "analysis/export/milestones.hpp"

#include <algorithm>

namespace tracefold {

MilestoneFile::MilestoneFile(const std::filesystem::path& directory) : file_{open_nameless(directory)} {
  if (!file_.is_open()) throw system_failure("cannot create a scratch file");
}

MilestoneId MilestoneFile::append(const Milestone& milestone) {
  constexpr std::size_t kLongestTail = 1U << 14U;
  if (tail_.size() == kLongestTail) flush();
  tail_.push_back(milestone);
  return size() - 1;
}

void MilestoneFile::replace(MilestoneId id, const Milestone& milestone) {
  if (id < stored_) return store(id, {&milestone, 1});
  tail_[id - stored_] = milestone;
}

void MilestoneFile::flush() {
  store(stored_, tail_);
  stored_ = size();
  tail_.clear();
}

void MilestoneFile::load(MilestoneId first, std::span<Milestone> milestones) const {
  if (!read_at(file_, {reinterpret_cast<std::uint8_t*>(milestones.data()), milestones.size_bytes()},
               first * sizeof(Milestone)))
    throw system_failure("cannot read a scratch file");
}

void MilestoneFile::store(MilestoneId first, std::span<const Milestone> milestones) {
  if (!write_at(file_, {reinterpret_cast<const std::uint8_t*>(milestones.data()), milestones.size_bytes()},
                first * sizeof(Milestone)))
    throw system_failure("cannot write a scratch file");
}

MilestoneCursor::MilestoneCursor(MilestoneFile& file, MilestoneRange range, bool updates, std::size_t batch)
    : file_{&file}, range_{range}, updates_{updates}, batch_{batch} {
  next_batch();
}

void MilestoneCursor::next_batch() {
  if (updates_) file_->store(range_.first, held_);
  range_.first += held_.size();
  position_ = 0;
  held_.resize(std::min<std::uint64_t>(batch_, range_.end - range_.first));
  file_->load(range_.first, held_);
}

}  // namespace tracefold
