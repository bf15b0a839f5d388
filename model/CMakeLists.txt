file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tracefold_room(model SOURCES ${sources})
