#pragma once

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <mutex>

#include "format/file.hpp"

namespace tracefold {

struct NamedFile {
  Descriptor descriptor;
  std::filesystem::path path;
};

/// A file that stays open inside a program, which may close every descriptor and use the number for a file of
/// its own. That file is never touched, and this one is opened again. For any thread.
class KeptFile {
 public:
  explicit KeptFile(NamedFile file);
  /// One without a name is reached through a mapping instead, and copied to a new one in `directory`.
  KeptFile(Descriptor nameless, std::filesystem::path directory);
  KeptFile(const KeptFile&) = delete;
  KeptFile& operator=(const KeptFile&) = delete;
  ~KeptFile();

  /// Null, with errno set, if the file is out of reach. It differs from the one before if that was closed.
  const Descriptor* descriptor();

  /// `step` takes the descriptor, and returns false with errno set if it fails. It is repeated if another
  /// thread has closed the descriptor meanwhile.
  template <class Step>
  bool use(const Step& step) {
    constexpr int kTries = 3;
    for (int tries = 0; tries < kTries; ++tries) {
      const Descriptor* const file = descriptor();
      if (file != nullptr && step(*file)) return true;
      if (errno != EBADF) return false;
    }
    return false;
  }

  /// For a step that has written up to `end`. False, with errno set, if a copy may lack that.
  bool confirm_write(const Descriptor& file, std::uint64_t end);

  /// For good.
  void close();

 private:
  struct Opening {
    Descriptor descriptor;
    FileIdentity identity = identity_of(descriptor.get());

    [[nodiscard]] bool is_intact() const { return identity_of(descriptor.get()) == identity; }
  };

  void pin(const Descriptor& file);
  void unpin();
  Descriptor open_again();
  Descriptor copy_pinned();

  /// One that the program has closed is never destroyed, since that would close its number again.
  std::atomic<Opening*> current_;
  bool is_nameless_ = false;
  std::atomic<std::uint64_t> written_bytes_ = 0;
  std::mutex mutex_;
  std::filesystem::path path_;  ///< Empty after close().
  void* pinned_ = nullptr;      ///< It also keeps a later file from getting this one's identity.
  std::size_t pinned_bytes_ = 0;
};

}  // namespace tracefold
