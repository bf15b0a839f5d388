#include "format/manifest.hpp"
#include "model/support/bytes.hpp"

using namespace tracefold;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    run_facts_in(as_text({data, size}));
  } catch (const Error&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
