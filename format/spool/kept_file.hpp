#pragma once

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <mutex>

#include "format/file.hpp"

namespace tracefold {

struct NamedFile {
  Descriptor descriptor;
  std::filesystem::path path;  ///< Empty if the file has no name.
};

/// A file that stays open inside a program, which may close every descriptor and use the number for a file of
/// its own. That file is never touched, and this one is opened again by its name. For any thread.
class KeptFile {
 public:
  explicit KeptFile(NamedFile file);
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
      if (file == nullptr) return false;
      if (step(*file)) return true;
      if (errno != EBADF) return false;
    }
    return false;
  }

  /// For good.
  void close();

 private:
  [[nodiscard]] bool is_ours(const Descriptor& file) const { return identity_of(file.get()) == identity_; }

  FileIdentity identity_;
  /// One that the program has closed is never destroyed, since that would close its number again.
  std::atomic<Descriptor*> current_;
  std::mutex mutex_;
  std::filesystem::path path_;
  void* pin_;  ///< Maps a file without a name, so that no later file can get its identity.
};

}  // namespace tracefold
