#include "format/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "compression/event_log.hpp"

namespace tracefold {
namespace {

constexpr std::uint64_t kMemoryBytes = std::uint64_t{2} << 20U;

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

class StreamReader final : public BlockSource {
 public:
  StreamReader(Spool& spool, std::span<const Spool::Block> blocks) : spool_{spool}, blocks_{blocks} {}

  ByteSpan next_block() override {
    if (blocks_.empty()) return {};
    bytes_ = spool_.load(blocks_.front());
    blocks_ = blocks_.subspan(1);
    return bytes_;
  }

 private:
  Spool& spool_;
  std::span<const Spool::Block> blocks_;
  Bytes bytes_;
};

}  // namespace

bool Spool::open_file() {
  file_ = open_nameless(directory_);
  if (!file_.is_open()) file_ = open_nameless("/tmp");
  if (!file_.is_open()) return false;
  identity_ = identity_of(file_.get());
  return true;
}

/// A program may close every descriptor and reuse our number for a file of its own.
bool Spool::still_ours() const {
  const bool ours = identity_of(file_.get()) == identity_;
  if (!ours) errno = EBADF;
  return ours;
}

std::optional<Spool::Block> Spool::store(ByteSpan bytes) {
  std::unique_lock lock{mutex_};
  if (memory_used_ + bytes.size() <= kMemoryBytes) {
    memory_used_ += bytes.size();
    return Block{{bytes.begin(), bytes.end()}, 0, bytes.size()};
  }
  if (failure_ == 0 && !file_.is_open() && !open_file()) failure_ = errno;
  if (failure_ != 0) return std::nullopt;
  const std::uint64_t offset = std::exchange(file_size_, file_size_ + bytes.size());
  lock.unlock();
  if (still_ours() && write_at(file_, bytes, offset)) return Block{{}, offset, bytes.size()};
  const int reason = errno;
  lock.lock();
  failure_ = reason;
  return std::nullopt;
}

Bytes Spool::load(const Block& block) {
  if (!block.in_memory.empty()) return block.in_memory;
  Bytes bytes(block.size);
  if (!still_ours() || !read_at(file_, bytes, block.offset))
    throw system_failure("cannot read the recorded events back");
  return bytes;
}

int Spool::failure() const {
  const std::scoped_lock lock{mutex_};
  return failure_;
}

void SpoolStream::append(ByteSpan block) {
  if (cut_short_) return;
  std::optional<Spool::Block> stored = spool_.store(block);
  cut_short_ = !stored;
  if (stored) blocks_.push_back(std::move(*stored));
}

void SpoolStream::read_events(EventSink& sink) const {
  StreamReader reader{spool_, blocks_};
  read_event_log(reader, sink);
}

}  // namespace tracefold
