# The headers and the Fortran module of the user API, and the folders through which programs reach them.

file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS include/*)
foreach(header IN LISTS headers)
  configure_file(${header} ${header} COPYONLY)
endforeach()
install(DIRECTORY include/ DESTINATION include)

# A prefix such as /usr/local may also hold another MPI's mpi.h and libmpi.so. So the folders that a user's program
# gets on its include path and run path hold nothing but links to Tracefold's own files.
tracefold_link(lib/tracefold/include/tracefold ../../../include/tracefold)
tracefold_link(lib/tracefold/include/scorep ../../../include/scorep)
tracefold_link(lib/tracefold/runtime/libtracefold.so ../../libtracefold.so)

# `use tracefold` needs a module that the user's compiler can read. This one suits the gfortran that is here.
set(module_source ${PROJECT_SOURCE_DIR}/include/tracefold/tracefold.f90)
set(module_file ${PROJECT_BINARY_DIR}/include/tracefold.mod)
if(TRACEFOLD_FORTRAN)
  add_custom_command(OUTPUT ${module_file}
    COMMAND ${TRACEFOLD_FORTRAN} -fsyntax-only -J${PROJECT_BINARY_DIR}/include ${module_source}
    # The compiler leaves a module alone if it would not change.
    COMMAND ${CMAKE_COMMAND} -E touch ${module_file}
    DEPENDS ${module_source} ${PROJECT_SOURCE_DIR}/include/tracefold/tracefold.inc
    VERBATIM)
  add_custom_target(tracefold_fortran_module DEPENDS ${module_file})
  add_dependencies(tracefold tracefold_fortran_module)
  install(FILES ${module_file} DESTINATION include)
  tracefold_link(lib/tracefold/include/tracefold.mod ../../../include/tracefold.mod)
endif()
