tracefold_room(adapters USES model runtime)

# A library that is loaded into the user's program: it has its own heap and C++ runtime, and exports only hooks.
# A MODULE is one that the core loads, and an EXTENSION one that an interpreter does.
function(tracefold_loaded_library target type)
  string(REPLACE EXTENSION MODULE kind ${type})
  add_library(${target} ${kind} ${ARGN})
  target_link_libraries(${target} PRIVATE tracefold_adapters)
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map" LINKER:--as-needed LINKER:--gc-sections
    LINKER:--exclude-libs,ALL LINKER:-z,nodelete LINKER:-Bsymbolic)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  if(TRACEFOLD_PRIVATE_RUNTIME)
    target_link_libraries(${target} PRIVATE tracefold_private_heap)
    target_link_options(${target} PRIVATE -static-libstdc++)
  endif()
  if(type STREQUAL MODULE)
    string(REPLACE tracefold_adapter_ "" name ${target})
    set_target_properties(${target} PROPERTIES
      PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tracefold)
    install(TARGETS ${target} DESTINATION lib/tracefold)
  endif()
endfunction()

file(GLOB compiler_sources CONFIGURE_DEPENDS compiler/*.cpp)
file(GLOB x86_64_sources CONFIGURE_DEPENDS compiler/*_x86_64.cpp compiler/*_x86_64.S compiler/fentry_support.cpp)
list(REMOVE_ITEM compiler_sources ${x86_64_sources})
file(GLOB common_sources CONFIGURE_DEPENDS *.cpp io/*.cpp linking/*.cpp metrics/*.cpp os/*.cpp perf/*.cpp user/*.cpp)
tracefold_loaded_library(tracefold_core SHARED
  ${compiler_sources} ${common_sources} mpi/binding.cpp mpi/call_table.cpp mpi/entry_points.cpp mpi/forwarders.cpp
  mpi/libraries.cpp mpi/references.cpp mpi/view.cpp python/host.cpp)
file(GLOB thread_sources CONFIGURE_DEPENDS openmp/*.cpp pthread/*.cpp threads/*.cpp)
# The header's folder also has Clang's own versions of standard headers, so it is searched last.
if(TRACEFOLD_OMPT_DIR)
  set_source_files_properties(${thread_sources} PROPERTIES COMPILE_OPTIONS "-idirafter${TRACEFOLD_OMPT_DIR}")
else()
  list(FILTER thread_sources EXCLUDE REGEX "/ompt[.]cpp$")
endif()
target_sources(tracefold_core PRIVATE ${thread_sources})
file(GLOB sampling_sources CONFIGURE_DEPENDS sampling/x86_64/*.cpp)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(tracefold_core PRIVATE ${x86_64_sources} ${sampling_sources})
else()
  target_sources(tracefold_core PRIVATE sampling/elsewhere.cpp)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  set(sibling_calls -foptimize-sibling-calls)
else()
  set(sibling_calls -fno-optimize-sibling-calls)
endif()
target_link_libraries(tracefold_core PRIVATE tracefold_mpi_calls)
target_include_directories(tracefold_core PRIVATE ${PROJECT_SOURCE_DIR}/include)
# Binding a symbol lazily would take the loader's lock inside a hook.
target_link_options(tracefold_core PRIVATE LINKER:-z,now)
if(NOT TRACEFOLD_SANITIZE)
  target_link_options(tracefold_core PRIVATE LINKER:-z,defs)
endif()
set_target_properties(tracefold_core PROPERTIES OUTPUT_NAME tracefold LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS tracefold_core DESTINATION lib)
# The entry points rely on the kind of call that they make, in every kind of build.
set_source_files_properties(mpi/entry_points.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;${sibling_calls};-fno-sanitize=all;-fno-stack-protector;-fno-lto")
set_source_files_properties(linking/dlsym_hook.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-stack-protector;-fno-lto")

add_library(tracefold_link_stub SHARED link_stub.c)
set_target_properties(tracefold_link_stub PROPERTIES
  OUTPUT_NAME tracefold LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tracefold/stub)
target_compile_options(tracefold_link_stub PRIVATE -fno-sanitize=all)
target_link_options(tracefold_link_stub PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
install(TARGETS tracefold_link_stub DESTINATION lib/tracefold/stub)

if(PAPI_FOUND)
  file(GLOB papi_sources CONFIGURE_DEPENDS papi/*.cpp)
  tracefold_loaded_library(tracefold_adapter_papi MODULE ${papi_sources} perf/kernel_events.cpp perf/kernel_group.cpp)
  target_link_libraries(tracefold_adapter_papi PRIVATE PkgConfig::PAPI)
endif()

if(PYTHON_FOUND)
  add_subdirectory(python)
endif()

foreach(library IN LISTS TRACEFOLD_MPI_LIBRARIES)
  tracefold_loaded_library(tracefold_adapter_${library} MODULE
    mpi/active_requests.cpp mpi/call.cpp mpi/communicator_table.cpp mpi/datatypes.cpp mpi/job.cpp mpi/mpi_team.cpp
    mpi/request_table.cpp mpi/turns.cpp mpi/type_pattern.cpp mpi/wrappers.cpp)
  target_link_libraries(tracefold_adapter_${library} PRIVATE tracefold_${library}_headers tracefold_mpi_calls)
  target_compile_definitions(tracefold_adapter_${library} PRIVATE TRACEFOLD_LIBRARY_CALLS="mpi_calls/${library}.inc")
  target_compile_options(tracefold_adapter_${library} PRIVATE -Wno-deprecated-declarations)
endforeach()
