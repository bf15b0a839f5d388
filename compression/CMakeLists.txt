file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
tracefold_room(compression
  SOURCES ${sources}
  USES model)
