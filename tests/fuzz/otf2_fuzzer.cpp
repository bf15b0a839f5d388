// The input is the files of an archive with up to two locations, with a separator between them. There is no
// file of checksums, so that all damage gets through to the reader.
#include <unistd.h>

#include <array>
#include <fstream>

#include "format/otf2/reader.hpp"
#include "model/profile.hpp"

using namespace tracefold;
namespace fs = std::filesystem;

namespace {

constexpr std::string_view kSeparator = "<next file>";
constexpr std::array kNames{"traces.otf2",  "traces.def",   "traces/0.def",
                            "traces/0.evt", "traces/1.def", "traces/1.evt"};

struct Folder {
  Folder() { fs::create_directories(path / "traces"); }
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  fs::path path = fs::temp_directory_path() / ("tracefold-fuzz-" + std::to_string(getpid()));
};

}  // namespace

/// The library leaks when it gives up on a file.
extern "C" const char* __lsan_default_suppressions() {  // NOLINT: the sanitizer's name
  return "leak:libopen-trace-format2\nleak:libotf2\n";
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Folder folder;
  std::string_view rest = as_text({data, size});
  for (const char* name : kNames) {
    const std::string_view content = rest.substr(0, rest.find(kSeparator));
    rest.remove_prefix(std::min(rest.size(), content.size() + kSeparator.size()));
    fs::remove(folder.path / name);
    if (!content.empty()) std::ofstream{folder.path / name} << content;
  }
  try {
    const auto source =
        otf2::open(folder.path / kNames[0], size % 2 == 0 ? otf2::Detail::Events : otf2::Detail::Records);
    for (std::uint32_t location = 0; location < source->definitions().locations.size(); ++location) {
      ProfileBuilder builder{source->definitions().counters.size()};
      source->read(location, builder);
    }
  } catch (const Error&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
