#pragma once

#include <cerrno>

namespace tracefold {

/// For work that changes nothing of the program's but errno, and so needs no OwnWork.
class ErrnoKeeper {
 public:
  ErrnoKeeper() = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ErrnoKeeper& operator=(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

}  // namespace tracefold
