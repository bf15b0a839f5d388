# What Tracefold needs to build and run, for a user without root. scripts/build uses this by itself; by hand:
#   micromamba create -f packaging/environment.yml
name: tracefold
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.21
  - make
  - pkg-config
  - cli11
  - elfutils
  - fmt
  - nlohmann_json
  - pugixml
  - xxhash
  - zstd
  # The pkg-config files of elfutils ask for these two.
  - liblzma-devel
  - zlib
  # It builds without any of these.
  - openmpi
  - fortran-compiler
  - papi
  - python >=3.9
  # Not llvm-openmp: its omp.h would hide GCC's, and programs with OpenMP's locks would crash.
