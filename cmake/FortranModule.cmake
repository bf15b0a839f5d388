# `use tracefold` needs a module that the user's compiler can read. This one suits the gfortran that is here.
find_program(TRACEFOLD_FORTRAN gfortran DOC "The compiler for the Fortran module")
if(NOT TRACEFOLD_FORTRAN)
  message(STATUS "gfortran was not found, so Fortran programs need include 'tracefold/tracefold.inc'")
  return()
endif()
set(module_source ${PROJECT_SOURCE_DIR}/include/tracefold/tracefold.f90)
set(module_file ${PROJECT_BINARY_DIR}/include/tracefold.mod)
add_custom_command(OUTPUT ${module_file}
  COMMAND ${TRACEFOLD_FORTRAN} -fsyntax-only -J${PROJECT_BINARY_DIR}/include ${module_source}
  # The compiler leaves a module alone if it would not change.
  COMMAND ${CMAKE_COMMAND} -E touch ${module_file}
  DEPENDS ${module_source} ${PROJECT_SOURCE_DIR}/include/tracefold/tracefold.inc
  VERBATIM)
add_custom_target(tracefold_fortran_module DEPENDS ${module_file})
add_dependencies(tracefold tracefold_fortran_module)
install(FILES ${module_file} DESTINATION include)
