file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
tracefold_room(cli
  SOURCES ${sources}
  USES model compression format runtime replay analysis
  LIBRARIES tracefold_mpi_calls CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(tracefold main.cpp)
target_link_libraries(tracefold PRIVATE tracefold_cli)
set_target_properties(tracefold PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS tracefold DESTINATION bin)

# The wrapper's stand-in for the assembler runs for every object, so it loads no library that it can do without.
add_executable(tracefold_assembler instrumenting/main.cpp)
target_link_libraries(tracefold_assembler PRIVATE tracefold_cli)
target_link_options(tracefold_assembler PRIVATE LINKER:--as-needed LINKER:--gc-sections)
set_target_properties(tracefold_assembler PROPERTIES OUTPUT_NAME as
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tracefold/assembler)
install(TARGETS tracefold_assembler DESTINATION lib/tracefold/assembler)
add_dependencies(tracefold tracefold_assembler)

foreach(library IN LISTS TRACEFOLD_MPI_LIBRARIES)
  add_executable(tracefold_analyze_${library} analyzer/main.cpp)
  target_link_libraries(tracefold_analyze_${library} PRIVATE tracefold_cli tracefold_${library}_library)
  set_target_properties(tracefold_analyze_${library} PROPERTIES
    OUTPUT_NAME analyze-${library} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tracefold)
  install(TARGETS tracefold_analyze_${library} DESTINATION lib/tracefold)
endforeach()

# The program takes the compiler from its own name, so a link with any other such name works too.
set(compilers cc c++ gcc g++ gfortran clang clang++ mpicc mpicxx mpic++ mpif77 mpif90 mpifort)
foreach(library IN LISTS TRACEFOLD_MPI_LIBRARIES)
  list(APPEND compilers mpicc.${library} mpicxx.${library} mpif90.${library})
endforeach()
foreach(compiler IN LISTS compilers)
  tracefold_link(bin/tracefold-${compiler} tracefold)
endforeach()

# Score-P's command names have a folder of their own, so that they hide a real Score-P only from those who ask.
list(TRANSFORM compilers PREPEND scorep- OUTPUT_VARIABLE scorep_wrappers)
foreach(name IN ITEMS scorep scorep-config scorep-info scorep-score ${scorep_wrappers})
  tracefold_link(lib/tracefold/scorep/bin/${name} ../../../../bin/tracefold)
endforeach()

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(WARNING "The man pages and completions are written by a program that cannot run here, so they are left out.")
  return()
endif()
add_executable(tracefold_write_manual manual/main.cpp)
target_link_libraries(tracefold_write_manual PRIVATE tracefold_cli)
set(share ${PROJECT_BINARY_DIR}/share)
string(TIMESTAMP today %Y-%m-%d UTC)
add_custom_command(OUTPUT ${share}/man/man1/tracefold.1
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${share}/man
  COMMAND tracefold_write_manual ${share} ${today} ${compilers}
  DEPENDS tracefold_write_manual
  COMMENT "Writing the man pages and completions"
  VERBATIM)
add_custom_target(tracefold_manual ALL DEPENDS ${share}/man/man1/tracefold.1)
install(DIRECTORY ${share}/man ${share}/bash-completion ${share}/zsh ${share}/fish DESTINATION share)
