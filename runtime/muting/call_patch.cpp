#include "runtime/muting/call_patch.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <optional>

#include "format/file.hpp"

namespace tracefold {
namespace {

/// One byte that leaves the instruction's length as it is, so that another core runs either the old
/// instruction or the new one.
struct Patch {
  std::uint8_t* at;
  std::uint8_t byte;
};

std::optional<Patch> patch_for([[maybe_unused]] std::uint8_t* end) {
#if defined(__x86_64__)
  // A call through a register, as in the large code model, is too short to say what comes before it.
  if (end[-2] == 0xff && (end[-1] & 0xf8U) == 0xd0) return std::nullopt;
  if (end[-5] == 0xe8) return Patch{end - 5, 0x3d};                     // call NAME: cmp $n, %eax
  if (end[-6] == 0xff && end[-5] == 0x15) return Patch{end - 6, 0x85};  // call *n(%rip): test %edx, n(%rip)
#endif
  return std::nullopt;
}

/// As a debugger would. This leaves the page's protection as the program knows it.
bool write_through_kernel(Patch patch) {
  const Descriptor memory{open("/proc/thread-self/mem", O_WRONLY | O_CLOEXEC)};
  return memory.is_open() && pwrite(memory.get(), &patch.byte, 1, reinterpret_cast<off_t>(patch.at)) == 1;
}

bool write_unprotected(Patch patch) {
  const auto page_size = static_cast<std::uintptr_t>(getpagesize());
  std::uint8_t* const page = patch.at - reinterpret_cast<std::uintptr_t>(patch.at) % page_size;
  if (mprotect(page, page_size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return false;
  std::atomic_ref{*patch.at}.store(patch.byte);
  mprotect(page, page_size, PROT_READ | PROT_EXEC);
  return true;
}

}  // namespace

void patch_out_call_before(std::uint64_t return_address) noexcept {
  // One thread at a time, or one would protect the page under another's write. The others' turn comes again.
  static constinit std::atomic_flag is_busy;
  if (is_busy.test_and_set()) return;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const std::optional<Patch> patch = patch_for(reinterpret_cast<std::uint8_t*>(return_address));
  // After a refusal it stays busy, so that a security policy is not asked again and again.
  if (!patch || write_through_kernel(*patch) || write_unprotected(*patch)) is_busy.clear();
}

}  // namespace tracefold
