file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(OTF2_FOUND)
  list(FILTER sources EXCLUDE REGEX "/format/otf2/absent/")
  set(otf2 PkgConfig::OTF2)
else()
  list(FILTER sources EXCLUDE REGEX "/format/otf2/[^/]*$")
endif()
tracefold_room(format
  SOURCES ${sources}
  USES model compression
  LIBRARIES ${otf2} PkgConfig::ZSTD PkgConfig::XXHASH PkgConfig::PUGIXML fmt::fmt-header-only
    nlohmann_json::nlohmann_json
  ALONE event_cursor event_writer)
