file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources} ../adapters/perf/kernel_events.cpp ../adapters/perf/kernel_group.cpp
  ../adapters/os/account.cpp ../adapters/os/node_times.cpp ../adapters/os/proc_file.cpp ../adapters/os/switch_log.cpp)
target_link_libraries(unit_tests PRIVATE tracefold_adapters tracefold_cli Catch2::Catch2 Threads::Threads)
tracefold_precompile(unit_tests <catch2/catch.hpp>)
tracefold_unite(unit_tests main)
target_compile_options(unit_tests PRIVATE -O1)
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0)
add_test(NAME unit COMMAND unit_tests)
set_tests_properties(unit PROPERTIES LABELS unit TIMEOUT 600)

# scripts/cross-check builds these for other processors. The target tells the linter how.
file(GLOB cross_sources CONFIGURE_DEPENDS cross/*.cpp)
add_library(cross_check OBJECT EXCLUDE_FROM_ALL ${cross_sources})
target_include_directories(cross_check PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

add_subdirectory(fuzz)

# A sanitized library cannot be loaded into the programs that these tests build and run.
if(TRACEFOLD_SANITIZE)
  return()
endif()

# A program of its own, since the heap replaces operator new.
add_executable(heap_test heap/heap_test.cpp)
target_include_directories(heap_test PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(heap_test PRIVATE tracefold_private_heap Threads::Threads)
add_test(NAME heap COMMAND heap_test)
set_tests_properties(heap PROPERTIES LABELS unit TIMEOUT 60)

# The first Python on PATH need not be the one that has the system's packages.
set(TRACEFOLD_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest, otf2, zstandard and xxhash")
file(GLOB modules CONFIGURE_DEPENDS e2e/test_*.py)
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME_WE)
  string(REGEX REPLACE "^test_" "e2e." name ${name})
  add_test(NAME ${name} COMMAND ${TRACEFOLD_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider -rs ${module})
  set_tests_properties(${name} PROPERTIES LABELS e2e TIMEOUT 900 ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()
# These compare times, so no other test may take their cores.
set(timed analyze clocks commands counters effort export functions hangs manual os other_readers replay_timing
  score thread_waits)
list(TRANSFORM timed PREPEND e2e.)
set_tests_properties(${timed} PROPERTIES RUN_SERIAL ON)
