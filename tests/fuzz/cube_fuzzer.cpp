// The input is a .cubex file. A member whose header lacks the mark of a checksum is read without one, so
// the seeds lead past the checksums.
#include "format/cube/reader.hpp"

using namespace tracefold;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const cube::Contents contents = cube::parse({data, size});
    const Definitions& definitions = contents.definitions;
    for (const CallTree::Visit& visit : contents.profile.tree().preorder())
      static_cast<void>(definitions.regions[contents.profile.tree()[visit.path].region]);
    static_cast<void>(definitions.global_end());
  } catch (const Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
