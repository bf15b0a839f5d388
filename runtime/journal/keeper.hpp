#pragma once

#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <functional>

namespace tracefold::journal {

/// A thread that looks after the journal, also while the program's own threads are blocked. It takes no
/// signal and records nothing.
class Keeper {
 public:
  struct Duties {
    std::function<void()> beat;        ///< A few times a second.
    std::function<void()> checkpoint;  ///< Every few seconds, and more often at first.
  };

  /// False if there can be no more threads. It calls the program's malloc.
  bool start(Duties duties);
  /// Waits for the duty that is under way.
  void stop();
  [[nodiscard]] bool is_running() const { return is_running_; }

 private:
  void run();

  Duties duties_;
  pthread_t thread_{};
  sem_t stop_{};
  std::atomic<bool> is_running_ = false;
};

}  // namespace tracefold::journal
