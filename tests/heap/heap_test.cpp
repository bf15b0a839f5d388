// The private heap keeps what is in use, and gives back what is not, whichever thread frees it.
#include <unistd.h>

#include <algorithm>
#include <barrier>
#include <cstdio>
#include <fstream>
#include <random>
#include <thread>
#include <vector>

#include "runtime/private_heap.hpp"

namespace {

using Block = std::vector<std::uint8_t>;
using Blocks = std::vector<Block>;

constexpr long kMiB = 1 << 20;
int failures = 0;

void check(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", promise);
  ++failures;
}

long resident() {
  long pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  return pages * getpagesize();
}

/// About 8 MiB, if all are empty. Each is filled with its size.
void refill(Blocks& blocks, std::mt19937& random) {
  blocks.resize(20'000);
  for (Block& block : blocks) {
    const std::size_t size = 1 + random() % (random() % 50 == 0 ? 20'000 : 400);
    if (block.empty()) block.assign(size, static_cast<std::uint8_t>(size));
  }
}

/// Keeps one in so many, or with 0 none.
void thin_out(Blocks& blocks, std::mt19937& random, unsigned one_in) {
  for (Block& block : blocks) {
    check(std::ranges::count(block, static_cast<std::uint8_t>(block.size())) == std::ssize(block),
          "a block keeps its bytes");
    if (one_in == 0 || random() % one_in != 0) block = Block{};
  }
}

void trim_again_and_again(bool is_from_other_thread) {
  std::mt19937 random{1};
  Blocks blocks;
  const long before = resident();
  for (const unsigned one_in : {2U, 20U, 300U, 3U, 0U, 300U, 0U}) {
    if (is_from_other_thread) {
      std::jthread{[&] { refill(blocks, random); }}.join();
    } else {
      refill(blocks, random);
    }
    thin_out(blocks, random, one_in);
    tracefold::trim_private_heap();
    if (one_in == 0 || (one_in == 300 && !is_from_other_thread))
      check(resident() - before < 5 * kMiB, "freed memory goes back to the system");
  }
}

void free_in_shared_thread() {
  constexpr int kRounds = 8;
  Blocks blocks;
  std::barrier turn{2};
  const std::jthread helper{[&] {
    tracefold::share_private_heap();
    std::mt19937 random{2};
    for (int round = 0; round < kRounds; ++round) {
      turn.arrive_and_wait();
      Blocks taken = std::move(blocks);
      turn.arrive_and_wait();
      thin_out(taken, random, 0);
    }
  }};
  std::mt19937 random{3};
  const long before = resident();
  for (int round = 0; round < kRounds; ++round) {
    refill(blocks, random);
    turn.arrive_and_wait();
    turn.arrive_and_wait();
  }
  check(resident() - before < 30 * kMiB, "what a shared thread frees is used again");
}

void free_after_shared_thread() {
  std::mt19937 random{4};
  Blocks blocks;
  const long before = resident();
  std::jthread{[&] {
    tracefold::share_private_heap();
    refill(blocks, random);
    thin_out(blocks, random, 2);
    tracefold::leave_private_heap();
  }}.join();
  thin_out(blocks, random, 0);
  tracefold::trim_private_heap();
  check(resident() - before < 2 * kMiB, "a heap that is left is trimmed");
}

}  // namespace

int main() {
  trim_again_and_again(false);
  trim_again_and_again(true);
  free_after_shared_thread();
  free_in_shared_thread();
  return failures == 0 ? 0 : 1;
}
