// Takes the place of the whole folder above in a build without the OTF2 library.
#include "format/otf2/reader.hpp"
#include "format/otf2/writer.hpp"
#include "model/error.hpp"

namespace tracefold::otf2 {
namespace {

constexpr const char* kNoLibrary = "this Tracefold was built without the OTF2 library";

}  // namespace

std::unique_ptr<EventSource> open(const std::filesystem::path& anchor, Detail /*detail*/) {
  throw Error{anchor.string() + " cannot be read: " + kNoLibrary};
}

void write(const std::filesystem::path& /*directory*/, Team& /*team*/, const Definitions& /*definitions*/,
           const EventFeed& /*feed*/) {
  throw Error{std::string{"OTF2 cannot be written: "} + kNoLibrary};
}

std::uint64_t passes_over(const Definitions& /*definitions*/) { return 1; }

std::string library_version() { return "none"; }

}  // namespace tracefold::otf2
