"""Projects build with CC=tracefold-mpicc and no other change, and their probes find what they would without it."""
import re

import pytest

from harness import launcher

BARRIER = "#include <mpi.h>\n__attribute__((noinline)) int %s(void) { return MPI_Barrier(MPI_COMM_WORLD); }\n"
SOURCES = {
    "shared.c": BARRIER % "in_shared",
    "archived.c": BARRIER % "in_archive",
    "main.c": "#include <mpi.h>\nint in_shared(void), in_archive(void);\n"
              "int main(void) { MPI_Init(0, 0); in_shared(); in_archive(); return MPI_Finalize(); }\n"}
PATHS = dict.fromkeys(["main", "main/MPI_Init", "main/in_shared", "main/in_shared/MPI_Barrier", "main/in_archive",
                       "main/in_archive/MPI_Barrier", "main/MPI_Finalize"], 2)

AUTOCONF = {
    "configure.ac": """AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign])
AC_CONFIG_HEADERS([config.h])
AC_PROG_CC
AC_PROG_CPP
AC_PROG_FC
AC_FC_WRAPPERS
LT_INIT
AC_CHECK_SIZEOF([long])
AC_CHECK_HEADERS([mpi.h no/such.h])
AC_CHECK_FUNCS([MPI_Init MPI_Session_init no_such_function dlsym])
AC_RUN_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>], [int flag; return MPI_Initialized(&flag);])],
  [AC_DEFINE([RUNS], [1], [x])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
""",
    "Makefile.am": """lib_LTLIBRARIES = libshared.la
libshared_la_SOURCES = shared.c
noinst_LIBRARIES = libarchived.a
libarchived_a_SOURCES = archived.c
bin_PROGRAMS = app
app_SOURCES = main.c
app_LDADD = libshared.la libarchived.a
"""}

CMAKE = """cmake_minimum_required(VERSION 3.21)
project(app C CXX Fortran)
find_package(MPI REQUIRED)
include(CheckCSourceRuns)
include(CheckFunctionExists)
include(CheckIPOSupported)
include(CheckTypeSize)
include(FortranCInterface)
check_c_source_runs("#include <mpi.h>\\nint main(void) { int flag; return MPI_Initialized(&flag); }" RUNS)
check_function_exists(MPI_Session_init HAS_SESSIONS)
check_type_size(long LONG)
check_ipo_supported(RESULT HAS_LTO LANGUAGES C)
message(STATUS "found: ${RUNS} ${HAS_SESSIONS} ${LONG} ${HAS_LTO} "
  "${CMAKE_C_COMPILER_ID} ${MPI_C_VERSION} ${FortranCInterface_GLOBAL_SUFFIX}")
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
add_library(shared SHARED shared.c)
add_library(archived STATIC archived.c)
add_executable(app main.c)
target_link_libraries(app shared archived MPI::MPI_C)
"""

MAKEFILE = """CFLAGS = -O2 -flto -MMD
app: main.o libshared.so libarchived.a
\techo '"main.o" -L. -lshared -larchived -Wl,-rpath,$(CURDIR)' > link.rsp
\t$(CC) $(CFLAGS) @link.rsp -o $@
main.o: main.c
\techo '-c $< -o $@' > inner.rsp; echo @inner.rsp > outer.rsp
\t$(CC) $(CFLAGS) @outer.rsp
libshared.so: shared.c
\t$(CC) $(CFLAGS) -fPIC -shared -Wl,--no-undefined $< -o $@
libarchived.a: archived.o
\t$(AR) rcs $@ $<
"""


def write(shop, files):
    for name, text in (SOURCES | files).items():
        (shop / name).write_text(text)


def compilers(mpi, prefix):
    return ["env", f"CC={prefix}mpicc.{mpi}", f"CXX={prefix}mpicxx.{mpi}", f"FC={prefix}mpif90.{mpi}"]


def check_program(shop, mpi, program):
    assert not list(shop.folder.rglob("tracefold-*")) and not list(shop.folder.rglob("gmon.out"))
    assert shop.run(*launcher(mpi, 2), program, mode="folded", dir="run").stderr == ""
    assert shop.call_paths("run") == PATHS


def test_autoconf_with_libtool(shop, mpi):
    write(shop, AUTOCONF)
    shop.run("autoreconf", "--install")
    for folder, prefix in (("plain", ""), ("traced", "tracefold-")):
        (shop / folder).mkdir()
        shop.run(*compilers(mpi, prefix), "sh", "-c", f"cd {folder} && ../configure")
    features = (shop / "traced/config.h").read_text()
    assert features == (shop / "plain/config.h").read_text() and "#define RUNS 1" in features
    shop.run("make", "-C", "traced")
    check_program(shop, mpi, "traced/app")


@pytest.mark.parametrize("mpi, generator", [("openmpi", "Unix Makefiles"), ("mpich", "Ninja")])
def test_cmake_with_lto(shop, mpi, generator):
    write(shop, {"CMakeLists.txt": CMAKE})
    found = []
    for folder, prefix in (("plain", ""), ("traced", "tracefold-")):
        result = shop.run(*compilers(mpi, prefix), "cmake", "-S", ".", "-B", folder, "-G", generator,
                          "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON")
        found.append(re.search("found: .*", result.stdout).group())
    assert found[0] == found[1] and found[0].startswith("found: 1 ") and " YES " in found[0]
    shop.run("cmake", "--build", "traced")
    check_program(shop, mpi, "traced/app")


@pytest.mark.parametrize("underlying", ["gcc", "clang"])
def test_a_makefile_with_lto_and_response_files(shop, mpi, underlying):
    write(shop, {"Makefile": MAKEFILE})
    shop.run("env", f"OMPI_CC={underlying}", f"MPICH_CC={underlying}", "make", f"CC=tracefold-mpicc.{mpi}")
    check_program(shop, mpi, "./app")


@pytest.mark.parametrize("arguments", [["--version"], ["-dumpmachine"], ["-show"], ["-print-file-name=libc.so"],
                                       ["-E", "-P", "main.c"], ["-MM", "main.c"]])
def test_questions_to_the_compiler_get_its_own_answer(shop, mpi, arguments):
    write(shop, {})
    assert shop.run(f"tracefold-mpicc.{mpi}", *arguments).stdout == shop.run(f"mpicc.{mpi}", *arguments).stdout != ""
