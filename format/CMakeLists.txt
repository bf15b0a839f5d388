file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
tracefold_room(format
  SOURCES ${sources}
  USES model compression
  LIBRARIES PkgConfig::OTF2 PkgConfig::ZSTD PkgConfig::XXHASH PkgConfig::PUGIXML fmt::fmt-header-only
    nlohmann_json::nlohmann_json
  ALONE event_cursor event_writer)
