/* Serial code that causes page faults, and then a parallel region, twice. */
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((noinline)) static void touch_pages(void) {
  enum { kSize = 1 << 20 };
  for (int round = 0; round < 40; ++round) {
    volatile char* pages = mmap(NULL, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t at = 0; at < kSize; ++at) pages[at] = 1;
    munmap((void*)pages, kSize);
  }
}

int main(void) {
  for (volatile int step = 0; step < 2; ++step) {
    usleep(150000);
    touch_pages();
#pragma omp parallel num_threads(2)
    __asm__ volatile("");
  }
  return 0;
}
