// Threads, mutexes and conditions. The first argument picks a case, and the second says how often.
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

int rounds;

void expect(bool holds) {
  if (!holds) std::_Exit(9);
}

void contended() {
  std::mutex mutex;
  long count = 0;
  std::vector<std::thread> threads;
  threads.reserve(3);
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&] {
      for (int round = 0; round < rounds; ++round) {
        const std::lock_guard lock{mutex};
        ++count;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  expect(count == 3L * rounds);
}

void conditions() {
  std::mutex mutex;
  std::condition_variable changed;
  int turn = 0;
  const auto play = [&](int side) {
    for (int round = 0; round < rounds; ++round) {
      std::unique_lock lock{mutex};
      changed.wait(lock, [&] { return turn % 2 == side; });
      ++turn;
      changed.notify_one();
    }
  };
  std::thread other{play, 1};
  play(0);
  other.join();
  std::unique_lock lock{mutex};
  expect(!changed.wait_for(lock, std::chrono::milliseconds{1}, [] { return false; }));
}

// 1 + 1 + 20 locks, each taken once.
void kinds() {
  std::recursive_mutex recursive;
  const std::lock_guard outer{recursive};
  const std::lock_guard inner{recursive};
  pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  expect(pthread_mutex_unlock(&checked) == EPERM && pthread_mutex_trylock(&checked) == 0);
  errno = EDOM;
  expect(pthread_mutex_trylock(&checked) != 0 && pthread_mutex_unlock(&checked) == 0 && errno == EDOM);
  std::array<std::mutex, 20> stripes;
  for (std::mutex& stripe : stripes) stripe.lock();
  for (std::mutex& stripe : stripes) stripe.unlock();
}

pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t never = PTHREAD_COND_INITIALIZER;
int sleepers = 0;

void* sleep_for_ever(void* /*unused*/) {
  pthread_mutex_lock(&guard);
  pthread_cleanup_push([](void*) { pthread_mutex_unlock(&guard); }, nullptr);
  for (++sleepers;;) pthread_cond_wait(&never, &guard);
  pthread_cleanup_pop(0);
}

void* lock_often(void* value) {
  for (int i = 0; i < 5000; ++i) {
    pthread_mutex_lock(&guard);
    pthread_mutex_unlock(&guard);
  }
  pthread_exit(value);
}

// One is cancelled, one exits on a small stack, and one is still there at the end.
void endings() {
  pthread_t cancelled, exits, stays;
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 64 << 10);
  pthread_create(&cancelled, nullptr, sleep_for_ever, nullptr);
  pthread_create(&exits, &small, lock_often, &rounds);
  pthread_create(&stays, nullptr, sleep_for_ever, nullptr);
  for (int asleep = 0; asleep < 2; usleep(1000)) {
    pthread_mutex_lock(&guard);
    asleep = sleepers;
    pthread_mutex_unlock(&guard);
  }
  void* value = nullptr;
  expect(pthread_cancel(cancelled) == 0 && pthread_join(cancelled, &value) == 0 && value == PTHREAD_CANCELED);
  expect(pthread_join(exits, &value) == 0 && value == &rounds);
}

void one_by_one() {
  for (int round = 0; round < rounds; ++round) std::thread{[] {}}.join();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argv[1];
  rounds = argc > 2 ? static_cast<int>(std::strtol(argv[2], nullptr, 10)) : 1;
  if (name == "contended") contended();
  if (name == "conditions") conditions();
  if (name == "kinds") kinds();
  if (name == "endings") endings();
  if (name == "one_by_one") one_by_one();
  if (name == "command") return std::system(argv[2]);  // NOLINT(bugprone-command-processor)
}
