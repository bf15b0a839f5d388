#pragma once

#include <filesystem>
#include <memory>

#include "model/stream.hpp"

namespace tracefold::otf2 {

enum class Detail : std::uint8_t {
  Events,    ///< What most analyses need.
  Requests,  ///< Also the starts of nonblocking collectives, of which OTF2 has only the request.
  Records,   ///< All that write() needs to give the records back. Warnings name what it could not.
};

/// Opens an archive by its anchor file. This reads all events once, since only they tell how long each
/// location ran. Times are already corrected by the clock offsets.
std::unique_ptr<EventSource> open(const std::filesystem::path& anchor, Detail detail = Detail::Events);

}  // namespace tracefold::otf2
