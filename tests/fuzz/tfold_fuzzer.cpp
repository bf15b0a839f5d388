// Whole .tfold files.
#include <sys/mman.h>

#include "format/tfold/reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tracefold;
  const Descriptor file{memfd_create("input", 0)};
  write_at(file, {data, size}, 0);
  try {
    const tfold::Reader reader{"/proc/self/fd/" + std::to_string(file.get())};
    reader.verify();
    static_cast<void>(reader.profile());
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
