# A user's project that finds an installed Tracefold.
cmake_minimum_required(VERSION 3.21)
project(Consumer C CXX Fortran)
find_package(MPI REQUIRED COMPONENTS C)
find_package(Tracefold 0.1 REQUIRED COMPONENTS reader fortran ${MORE_COMPONENTS})

add_library(work STATIC work.c)
target_link_libraries(work PUBLIC MPI::MPI_C)
tracefold_instrument(work FILTER ${FILTER})

# Only its library has hooks.
add_executable(hooked main.c)
target_link_libraries(hooked work)

add_executable(annotated main.c work.c)
target_link_libraries(annotated PRIVATE MPI::MPI_C Tracefold::recorder)

add_executable(plain main.c work.c)
target_link_libraries(plain PRIVATE MPI::MPI_C)

add_executable(with_module module.f90)
tracefold_instrument(with_module)

add_executable(count_ranks count_ranks.cpp)
target_link_libraries(count_ranks PRIVATE Tracefold::reader)

install(TARGETS hooked annotated)
