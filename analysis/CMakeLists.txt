file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set(whole_folders waits)
file(GLOB assets CONFIGURE_DEPENDS page/assets/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded/page_assets.cpp)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_SOURCE_DIR}/page/embed.cmake
  DEPENDS ${assets} page/embed.cmake
  COMMENT "Embedding the HTML page"
  VERBATIM)
tracefold_room(analysis
  SOURCES ${sources} ${embedded}
  USES model compression format
  LIBRARIES fmt::fmt nlohmann_json::nlohmann_json
  PRECOMPILE <fmt/format.h>
  ALONE page_assets)
