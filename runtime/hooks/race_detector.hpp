// A program that is built with ThreadSanitizer sees Tracefold's calls of memcpy, but not its atomic
// operations. These tell it of the order that those establish.
#pragma once

extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(void* address);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_release(void* address);

namespace tracefold {

inline void announce_release(void* address) {
  if (__tsan_release != nullptr) __tsan_release(address);
}

inline void announce_acquire(void* address) {
  if (__tsan_acquire != nullptr) __tsan_acquire(address);
}

}  // namespace tracefold
