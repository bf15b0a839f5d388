// The first line is a name, and the rest is both a filter file and a pattern.
#include <cstdlib>

#include "format/filter/filter.hpp"
#include "format/filter/pattern.hpp"
#include "model/support/bytes.hpp"

using namespace tracefold;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = as_text({data, size});
  const std::string_view name = input.substr(0, input.find('\n'));
  const std::string_view text = input.substr(std::min(name.size() + 1, size));

  const bool matches = pattern_matches(text, name);
  if (const auto literal = literal_of(text); literal && matches != (*literal == name)) std::abort();
  if (const std::string word = pattern_for(name); !word.empty()) {
    const Filter exact{"", "SCOREP_REGION_NAMES_BEGIN EXCLUDE " + word};
    if (!exact.excludes(name, "", "") || exact.excludes(name.substr(1), "", "")) std::abort();
  }
  try {
    static_cast<void>(Filter{"", text}.excludes(name, name, name));
  } catch (const Error&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
