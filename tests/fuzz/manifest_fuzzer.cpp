#include "format/manifest.hpp"
#include "model/bytes.hpp"

using namespace tracefold;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    run_facts_in(as_text({data, size}));
  } catch (const Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
