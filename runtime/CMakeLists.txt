file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/private_heap[.]cpp$")
tracefold_room(runtime
  SOURCES ${sources}
  USES model compression format
  LIBRARIES PkgConfig::LIBDW fmt::fmt-header-only Threads::Threads ${CMAKE_DL_LIBS}
  ALONE hooks record_decoder sinks thread_recorder)
if(NOT OTF2_FOUND)
  set_source_files_properties(settings.cpp PROPERTIES COMPILE_DEFINITIONS TRACEFOLD_WITHOUT_OTF2)
endif()

# Only for the libraries that are loaded into a program.
tracefold_objects(private_heap SOURCES private_heap.cpp)
target_include_directories(tracefold_private_heap PRIVATE ${PROJECT_SOURCE_DIR})
