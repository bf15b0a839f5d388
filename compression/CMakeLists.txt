file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
tracefold_room(compression
  SOURCES ${sources}
  USES model
  ALONE decoder encoder event_log folder online_histogram online_histogram_bins walker)
