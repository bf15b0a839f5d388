# Finds the libraries. Those of the optional parts may be missing; OptionalParts.cmake keeps the account.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(PUGIXML REQUIRED IMPORTED_TARGET pugixml)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)

# As pkg_check_modules, but a cached answer does not outlast TRACEFOLD_WITH_PART=OFF.
macro(tracefold_find_module part module)
  tracefold_option(${part} wanted)
  if(wanted)
    pkg_check_modules(${part} IMPORTED_TARGET ${module})
  else()
    set(${part}_FOUND "" CACHE INTERNAL "")
  endif()
endmacro()

tracefold_find_module(OTF2 otf2>=3)
tracefold_optional_part(OTF2 FOUND OTF2_FOUND NEEDS "OTF2 3 or later (otf2.pc)"
  LOSS "TRACEFOLD_MODE=trace, and reading or writing OTF2")

tracefold_find_module(PAPI papi)
tracefold_optional_part(PAPI FOUND PAPI_FOUND NEEDS "PAPI (papi.pc)"
  LOSS "PAPI's events in TRACEFOLD_METRICS")

# Any CPython's headers will do, since the extension keeps to what all versions from 3.9 on have.
tracefold_find_module(PYTHON python3>=3.9)
tracefold_optional_part(Python FOUND PYTHON_FOUND NEEDS "the headers of CPython 3.9 or later (python3.pc)"
  LOSS "recording Python programs; tracefold.reader is still there")

tracefold_option(Fortran wanted)
if(wanted)
  find_program(TRACEFOLD_FORTRAN gfortran DOC "The compiler for the Fortran module")
else()
  set(TRACEFOLD_FORTRAN "")
endif()
tracefold_optional_part(Fortran FOUND TRACEFOLD_FORTRAN NEEDS gfortran
  LOSS "the module for 'use tracefold'; Fortran programs are still recorded, and can include tracefold/tracefold.inc")

tracefold_option(OMPT wanted)
if(wanted)
  file(GLOB clang_headers /usr/lib/llvm-*/lib/clang/*/include /usr/lib*/clang/*/include)
  find_path(TRACEFOLD_OMPT_DIR omp-tools.h PATHS ${clang_headers} DOC "The folder of omp-tools.h")
else()
  set(TRACEFOLD_OMPT_DIR "")
endif()
tracefold_optional_part(OMPT FOUND TRACEFOLD_OMPT_DIR NEEDS "omp-tools.h of LLVM's OpenMP"
  LOSS "the constructs of LLVM's OpenMP runtime, but for its locks")

include(${CMAKE_CURRENT_LIST_DIR}/MpiLibraries.cmake)
tracefold_optional_part(MPI FOUND TRACEFOLD_MPI_LIBRARIES NEEDS "the mpicc of Open MPI or MPICH"
  LOSS "recording MPI programs, and the commands that run under mpirun")
