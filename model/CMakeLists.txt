file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
tracefold_room(model SOURCES ${sources})
