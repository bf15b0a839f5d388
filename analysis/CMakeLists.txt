file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set(whole_folders waits)
tracefold_room(analysis
  SOURCES ${sources}
  USES model compression format
  LIBRARIES fmt::fmt nlohmann_json::nlohmann_json
  PRECOMPILE <fmt/format.h>)
