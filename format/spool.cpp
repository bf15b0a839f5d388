#include "format/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace tracefold {
namespace {

constexpr std::uint64_t kMemoryBytes = std::uint64_t{512} * 1024;

Descriptor open_nameless(const std::string& directory) {
  Descriptor file{open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)};
  if (!file.is_open()) {
    std::string name = directory + "/.tracefold-XXXXXX";
    file = Descriptor{mkostemp(name.data(), O_CLOEXEC)};
    if (!file.is_open()) return file;
    unlink(name.c_str());
  }
  file.move_out_of_the_way();
  return file;
}

}  // namespace

Spool::Spool(std::string directory) : directory_{std::move(directory)} {
  // Once a process has threads, making room for a high descriptor stalls it for milliseconds.
  Descriptor{open("/", O_PATH | O_CLOEXEC)}.move_out_of_the_way();
}

bool Spool::open_file() {
  const std::scoped_lock lock{opening_};
  if (is_open_) return true;
  file_ = open_nameless(directory_);
  if (!file_.is_open()) file_ = open_nameless("/tmp");
  if (!file_.is_open()) return false;
  identity_ = identity_of(file_.get());
  is_open_ = true;
  return true;
}

/// A program may close every descriptor and reuse our number for a file of its own.
bool Spool::still_ours() const {
  const bool ours = identity_of(file_.get()) == identity_;
  if (!ours) errno = EBADF;
  return ours;
}

bool Spool::grants_memory(std::size_t size) { return (memory_wanted_ += size) <= kMemoryBytes; }

std::optional<Spool::Place> Spool::store(ByteSpan block, std::optional<Place> previous) {
  if (failure_ != 0) return std::nullopt;
  const Place place{file_size_.fetch_add(sizeof(Place) + block.size()), block.size()};
  const auto link = std::bit_cast<std::array<std::uint8_t, sizeof place>>(place);
  if ((is_open_ || open_file()) && still_ours() && write_at(file_, block, place.offset + sizeof place) &&
      (!previous || write_at(file_, link, previous->offset)))
    return place;
  int none = 0;
  failure_.compare_exchange_strong(none, errno);
  return std::nullopt;
}

ByteSpan Spool::load(Place& place, Bytes& buffer) const {
  if (buffer.size() < sizeof place + place.size) buffer.resize(sizeof place + place.size);
  const auto bytes = std::span{buffer}.first(sizeof place + place.size);
  if (!still_ours() || !read_at(file_, bytes, place.offset))
    throw system_failure("cannot read the recorded events back");
  std::memcpy(static_cast<void*>(&place), bytes.data(), sizeof place);
  return bytes.subspan(sizeof place);
}

void SpoolStream::append(ByteSpan block) {
  if (block.empty()) return;
  if (in_file_ == 0 && !was_refused_ && spool_.grants_memory(block.size())) {
    before_file_.emplace_back(block.begin(), block.end());
  } else if (const std::optional<Spool::Place> place = spool_.store(block, last_)) {
    if (in_file_++ == 0) first_ = *place;
    last_ = place;
  } else {
    was_refused_ = true;
    if (overflow_ == Overflow::InMemory) after_file_.emplace_back(block.begin(), block.end());
  }
}

ByteSpan SpoolStream::Reader::next_block() {
  std::size_t index = given_++;
  if (index < stream_.before_file_.size()) return stream_.before_file_[index];
  index -= stream_.before_file_.size();
  if (index < stream_.in_file_) return stream_.spool_.load(place_, buffer_);
  index -= stream_.in_file_;
  return index < stream_.after_file_.size() ? ByteSpan{stream_.after_file_[index]} : ByteSpan{};
}

}  // namespace tracefold
