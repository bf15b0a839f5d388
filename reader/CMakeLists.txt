# The library behind <tracefold/reader.hpp>. Its interface only grows, so SOVERSION stays.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tracefold_reader SHARED ${sources})
add_library(Tracefold::reader ALIAS tracefold_reader)
tracefold_unite(tracefold_reader)
tracefold_door(reader)
target_include_directories(tracefold_reader PRIVATE ${door}
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(tracefold_reader INTERFACE cxx_std_17)
target_link_libraries(tracefold_reader PRIVATE tracefold_analysis Threads::Threads)
# OTF2 may keep the address of its error handler, so it is never unloaded.
target_link_options(tracefold_reader PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:--as-needed LINKER:--gc-sections LINKER:-z,nodelete)
set_target_properties(tracefold_reader PROPERTIES EXPORT_NAME reader SOVERSION 1
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS tracefold_reader DESTINATION lib)

# What tracefold.reader loads through ctypes.
set(package lib/tracefold/python/tracefold)
add_library(tracefold_reader_pickler MODULE python/pickler.cpp)
target_link_libraries(tracefold_reader_pickler PRIVATE tracefold_reader)
target_link_options(tracefold_reader_pickler PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/python/exports.map")
set_target_properties(tracefold_reader_pickler PROPERTIES PREFIX "" OUTPUT_NAME _pickler BUILD_RPATH_USE_ORIGIN ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${package})
set_property(TARGET tracefold_reader_pickler APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../../..")
install(TARGETS tracefold_reader_pickler DESTINATION ${package})

# adapters/python brings the whole package, but only with Python's headers, which these files can do without.
if(NOT PYTHON_FOUND)
  foreach(file IN ITEMS __init__.py _tables.py py.typed reader.py)
    configure_file(../adapters/python/packages/tracefold/${file} ${PROJECT_BINARY_DIR}/${package}/${file} COPYONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${package}/${file} DESTINATION ${package})
  endforeach()
endif()
