# What other tools read to find Tracefold, and the packages. No file here holds the prefix, so the tree can be moved.

function(tracefold_configured_file template path)
  configure_file(${template} ${PROJECT_BINARY_DIR}/${path} @ONLY)
  get_filename_component(folder ${path} DIRECTORY)
  install(FILES ${PROJECT_BINARY_DIR}/${path} DESTINATION ${folder})
endfunction()

set(components recorder reader ${TRACEFOLD_MPI_LIBRARIES})
get_property(built_parts GLOBAL PROPERTY TRACEFOLD_BUILT_PARTS)
list(TRANSFORM built_parts TOLOWER)
list(APPEND components ${built_parts})
get_target_property(reader_version tracefold_reader SOVERSION)
set(cmake_folder lib/cmake/Tracefold)
tracefold_configured_file(TracefoldConfig.cmake.in ${cmake_folder}/TracefoldConfig.cmake)
tracefold_configured_file(TracefoldInstrument.cmake ${cmake_folder}/TracefoldInstrument.cmake)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/${cmake_folder}/TracefoldConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/${cmake_folder}/TracefoldConfigVersion.cmake DESTINATION ${cmake_folder})

tracefold_configured_file(tracefold.pc.in lib/pkgconfig/tracefold.pc)
tracefold_configured_file(tracefold-reader.pc.in lib/pkgconfig/tracefold-reader.pc)
tracefold_configured_file(modulefile.in share/modulefiles/tracefold/${PROJECT_VERSION})

install(DIRECTORY ../docs ../examples DESTINATION share/doc/tracefold USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE)
install(FILES ../README.md ../LICENSE DESTINATION share/doc/tracefold)

set(CPACK_GENERATOR TGZ)
find_program(TRACEFOLD_SHLIBDEPS dpkg-shlibdeps DOC "Finds the packages that the .deb depends on")
if(TRACEFOLD_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_NAME tracefold)
set(CPACK_PACKAGE_VENDOR "The Tracefold contributors")
# A .deb must have an address. This one is reserved, and reaches nobody.
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR} <tracefold@example.invalid>" CACHE STRING
  "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiles, traces and replays of MPI programs")
set(CPACK_PACKAGE_DESCRIPTION
"Tracefold records a parallel program as a CUBE profile, an OTF2 trace, or a
folded trace: every call of every rank in one small file. It says where the
time went, and replays a run on another machine without the program.")
set(CPACK_PACKAGE_FILE_NAME tracefold-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
file(CONFIGURE OUTPUT shlibs CONTENT "libtracefold_reader ${reader_version} tracefold (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/shlibs
  ${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm ${CMAKE_CURRENT_SOURCE_DIR}/debian/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_TRACEFOLD_SHLIBDEPS ${TRACEFOLD_SHLIBDEPS})
set(CPACK_PRE_BUILD_SCRIPTS
  ${CMAKE_CURRENT_SOURCE_DIR}/debian/Layout.cmake ${CMAKE_CURRENT_SOURCE_DIR}/debian/Depends.cmake)
set(CPACK_POST_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian/Size.cmake)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME tracefold-${PROJECT_VERSION})
string(REGEX REPLACE "[][.*+?^$()|\\]" "\\\\\\0" source_pattern "${PROJECT_SOURCE_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${source_pattern}/(build[^/]*|tracefold-[^/]*|_CPack_Packages|[.]git)(/|$)" "/__pycache__")
include(CPack)
