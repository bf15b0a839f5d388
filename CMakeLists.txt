cmake_minimum_required(VERSION 3.21)
file(STRINGS model/version.hpp version_line REGEX "kTracefoldVersion")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(Tracefold VERSION ${version} LANGUAGES C CXX ASM)

option(BUILD_TESTING "Build the tests" ON)
option(TRACEFOLD_WERROR "Treat compiler warnings as errors" OFF)
option(TRACEFOLD_UNITY "Compile several files as one, for a quicker build from clean" ON)
option(TRACEFOLD_FUZZ "Build for libFuzzer, as scripts/fuzz does; needs Clang" OFF)
set(TRACEFOLD_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wno-missing-field-initializers;-ffunction-sections>"
  # GCC 12 sees overlapping copies in std::string where there are none.
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>"
  # It would join the members of an event into vector loads, which stall on the narrow stores before them.
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-tree-slp-vectorize>"
  $<$<BOOL:${TRACEFOLD_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # These take any reference from a call with a temporary argument for dangling, and misread std::vector.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference;-Wno-dangling-pointer;-Wno-free-nonheap-object>")
endif()
if(TRACEFOLD_FUZZ)
  set(TRACEFOLD_SANITIZE address,undefined)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsanitize=fuzzer-no-link>)
endif()
if(TRACEFOLD_SANITIZE)
  add_compile_options(-fsanitize=${TRACEFOLD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TRACEFOLD_SANITIZE})
else()
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static-libstdc++ TRACEFOLD_PRIVATE_RUNTIME)
endif()

include(cmake/OptionalParts.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Rooms.cmake)
include(cmake/MpiCalls.cmake)

# The build tree has the layout of an installed one, so the commands find their parts the same way.
foreach(room IN ITEMS model compression format runtime adapters analysis replay cli reader)
  add_subdirectory(${room})
endforeach()
include(cmake/Headers.cmake)
add_subdirectory(packaging)

add_subdirectory(benchmarks EXCLUDE_FROM_ALL)

if(BUILD_TESTING)
  enable_testing()
  find_package(Catch2 2 QUIET)
  if(Catch2_FOUND AND OTF2_FOUND)
    add_subdirectory(tests)
  else()
    message(WARNING "The tests need Catch2 v2 and OTF2, so they are left out.")
  endif()
endif()

tracefold_summarize_parts()
