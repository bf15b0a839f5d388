"""However MPI arrives, each call passes through Tracefold once, and the loader finds what it would have."""
import pytest

from cases import record
from harness import PROGRAMS, messages_in
from otf2_checks import checked_archive
from small_programs import PYTHON, RING, RING_MESSAGES, compile_text, ring_library

LIBRARY_FILES = {"openmpi": "libmpi.so.40", "mpich": "libmpich.so.12"}
SHARED = ["-shared", "-fPIC"]


@pytest.mark.parametrize("flags", ["RTLD_LOCAL", "RTLD_GLOBAL", "RTLD_DEEPBIND"])
def test_mpi_arrives_with_a_plugin(shop, mpi, flags):
    host = compile_text(shop, f"""#include <dlfcn.h>
        int main(void) {{ return ((int (*)(void))dlsym(dlopen("ring.so", RTLD_LAZY | {flags}), "main"))(); }}""",
                        "host", "gcc", "-Wl,-rpath,$ORIGIN")
    ring_library(shop, mpi)
    record(shop, mpi, 2, "tracefold", "run", host)
    assert checked_archive(shop, "run").sent() == RING_MESSAGES


def test_a_plugin_built_with_the_wrapper_brings_tracefold_along(shop, mpi):
    plugin = compile_text(shop, RING, "ring.so", f"tracefold-mpicc.{mpi}", "-shared", "-fPIC")
    record(shop, mpi, 2, PYTHON, "-c", f"import ctypes; ctypes.CDLL('{plugin}').main()")
    assert shop.call_paths("run")["main/MPI_Sendrecv_replace"] == 2


def test_mpi_is_opened_and_asked_for_its_functions(shop, mpi):
    script = f"""import ctypes as c
mpi, rank = c.CDLL('{LIBRARY_FILES[mpi]}', c.RTLD_GLOBAL), c.c_int()
world = c.byref(c.c_int.in_dll(mpi, 'ompi_mpi_comm_world')) if '{mpi}' == 'openmpi' else 0x44000000
mpi.MPI_Init(None, None), mpi.MPI_Barrier(world), mpi.MPI_Comm_rank(world, c.byref(rank)), mpi.MPI_Finalize()
if rank.value == 0: print('ok')"""
    record(shop, mpi, 2, "tracefold", "run", PYTHON, "-c", script)
    assert checked_archive(shop, "run").collectives(1) == [("BARRIER", 0, 0)]


def test_mpi4py_objects_are_messages(shop):
    script = """from mpi4py import MPI
world = MPI.COMM_WORLD
if world.rank == 1: world.send('ok', 0, 5)
if world.rank == 0: print(world.recv())"""
    assert record(shop, "openmpi", 2, "tracefold", "run", PYTHON, "-c", script)["MPI_Mrecv"]["bytes_received"] > 0
    assert list(checked_archive(shop, "run").sent()) == [(1, 0, 5)]


def test_a_serial_plugin_keeps_its_stand_in_beside_a_real_library(shop, mpi):
    stand_in = compile_text(shop, "int MPI_Comm_rank(int comm, int *rank) { return *rank = comm + 1; }", "libseq.so",
                            "gcc", "-shared", "-fPIC")
    serial = compile_text(shop, "int MPI_Comm_rank(int, int *); int f(void) { int r; return MPI_Comm_rank(41, &r); }",
                          "serial.so", "gcc", "-shared", "-fPIC", stand_in)
    script = f"import ctypes as c; s = c.CDLL('{serial}'); assert s.f() == 42; " \
             f"c.CDLL('{ring_library(shop, mpi)}').main(); assert s.f() == 42"
    assert record(shop, mpi, 2, "tracefold", "run", PYTHON, "-c", script)["MPI_Comm_rank"]["visits"] == 2


def test_a_program_with_pmpi_wrappers_of_its_own(shop, mpi):
    program = shop.build(f"mpicc.{mpi}", "point_to_point.c", PROGRAMS / "pmpi_counter.c", wrapped=False)
    regions = record(shop, mpi, 4, "env", "PMPI_COUNTS=counts", "tracefold", "run", program)
    counted = [line.split() for rank in range(4) for line in (shop / f"counts.{rank}").read_text().splitlines()]
    assert regions["MPI_Isend"]["visits"] == sum(int(row[1]) for row in counted if row[0] == "MPI_Isend")
    checked_archive(shop, "run")


def test_a_serial_fortran_plugin_keeps_its_stand_in(shop, mpi):
    (shop / "seq.f90").write_text("subroutine mpi_comm_size(comm, n, e)\nn = 42\nend")
    (shop / "user.f90").write_text("integer function f()\ncall mpi_comm_size(0, f, e)\nend")
    shop.run("gfortran", *SHARED, "seq.f90", "-o", "libseq.so")
    shop.run("gfortran", *SHARED, "user.f90", shop / "libseq.so", "-o", "user.so")
    real = shop.build(f"mpif90.{mpi}", "ring.F90", *SHARED, wrapped=False)
    script = f"import ctypes as c; c.CDLL('{real}').main(0, None); assert c.CDLL('./user.so').f_() == 42"
    record(shop, mpi, 2, "tracefold", "run", PYTHON, "-c", script)


def test_a_plugin_keeps_its_own_mpi_functions(shop, mpi):
    plugin = compile_text(shop, """#include <mpi.h>
        static int barriers;
        int MPI_Barrier(MPI_Comm comm) { return ++barriers, PMPI_Barrier(comm); }
        #if MPI_VERSION < 4
        int MPI_Bcast_c(void *b, MPI_Count n, MPI_Datatype t, int r, MPI_Comm c) { return MPI_Bcast(b, n, t, r, c); }
        #endif
        int work(void) {
          MPI_Init(0, 0), MPI_Barrier(MPI_COMM_WORLD), MPI_Bcast_c(&barriers, 1, MPI_INT, 0, MPI_COMM_WORLD);
          return MPI_Finalize() + barriers;
        }""", "own.so", f"mpicc.{mpi}", *SHARED)
    script = f"import ctypes as c; assert c.CDLL('{plugin}').work() == 1; print('ok')"
    record(shop, mpi, 1, "tracefold", "run", PYTHON, "-c", script)
    assert checked_archive(shop, "run").collectives(0) == [("BARRIER", 0, 0), ("BCAST", 4, 4)]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_tool_that_turns_one_call_into_another_adds_no_message(shop, mpi, level):
    tool = compile_text(shop, """#include <mpi.h>
        int MPI_Sendrecv_replace(void *b, int n, MPI_Datatype t, int to, int g, int from, int h,
                                 MPI_Comm c, MPI_Status *s) {
          int copy = *(int *)b;
          return MPI_Sendrecv(&copy, n, t, to, g, b, n, t, from, h, c, s);
        }""", "tool.so", f"mpicc.{mpi}", level, *SHARED)
    record(shop, mpi, 2, "env", f"LD_PRELOAD={tool}", "tracefold", "run",
           compile_text(shop, RING, "ring", f"mpicc.{mpi}"))
    assert checked_archive(shop, "run").sent() == RING_MESSAGES


def test_a_library_that_forwards_to_the_mpi_that_it_opens(shop, mpi):
    shim = compile_text(shop, f"""#include <dlfcn.h>
        static int (*init)(void *, void *), (*finalize)(void);
        void load(void) {{
          void *mpi = dlopen("{LIBRARY_FILES[mpi]}", RTLD_NOW | RTLD_GLOBAL);
          init = dlsym(mpi, "MPI_Init"), finalize = dlsym(mpi, "MPI_Finalize");
        }}
        int MPI_Init(void *count, void *words) {{ return init(count, words); }}
        int MPI_Finalize(void) {{ return finalize(); }}""", "libshim.so", "gcc", *SHARED)
    program = compile_text(shop, 'int main(void) { load(), MPI_Init(0L, 0L), MPI_Finalize(), puts("ok"); }',
                           "user", "gcc", "-w", shim)
    assert record(shop, mpi, 1, "tracefold", "run", program)["MPI_Init"]["visits"] == 1


@pytest.mark.parametrize("probe", ["MPI_Initialized", 'dlsym(RTLD_DEFAULT, "MPI_Initialized")'])
def test_a_constructor_that_looks_for_mpi_finds_none(shop, probe):
    library = compile_text(shop, f"""#include <dlfcn.h>
        #include <stdio.h>
        __attribute__((weak)) int MPI_Initialized(int *);
        __attribute__((constructor)) static void look(void) {{
          int flag = 0, (*ask)(int *) = {probe};
          if (ask) ask(&flag);
          printf("%d", flag);
        }}""", "libprobe.so", "gcc", *SHARED)
    program = compile_text(shop, "int main(void) { return 0; }", "serial", "gcc", "-Wl,--no-as-needed", library)
    assert shop.run("tracefold", "run", program).stdout == "0"


def test_a_first_call_while_a_constructor_calls_mpi(shop, mpi):
    plugin = compile_text(shop, """#include <mpi.h>
        #include <unistd.h>
        extern volatile int is_loading;
        __attribute__((constructor)) static void start(void) {
          int rank;
          is_loading = 1, usleep(200000), MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        }""", "plugin.so", f"mpicc.{mpi}", *SHARED)
    program = compile_text(shop, """#include <dlfcn.h>
        #include <mpi.h>
        #include <pthread.h>
        #include <stdio.h>
        volatile int is_loading;
        void *load(void *path) { return dlopen(path, RTLD_NOW); }
        int main(int count, char **words) {
          pthread_t thread;
          MPI_Init_thread(0, 0, MPI_THREAD_MULTIPLE, &count), pthread_create(&thread, 0, load, words[1]);
          while (!is_loading) {}
          MPI_Barrier(MPI_COMM_WORLD), pthread_join(thread, 0), MPI_Finalize(), puts("ok");
        }""", "host", f"mpicc.{mpi}", "-rdynamic")
    assert record(shop, mpi, 1, "tracefold", "run", program, plugin)["MPI_Comm_rank"]["visits"] == 1


def test_a_fork_while_another_thread_looks_up_symbols(shop):
    program = compile_text(shop, """#include <dlfcn.h>
        #include <pthread.h>
        #include <sys/wait.h>
        #include <unistd.h>
        void *look(void *unused) { for (;;) dlsym(RTLD_DEFAULT, "puts"); }
        int main(void) {
          pthread_t thread;
          int status = pthread_create(&thread, 0, look, 0);
          for (int i = 0; i < 300 && status == 0; ++i, wait(&status))
            if (fork() == 0) alarm(10), _exit(dlsym(RTLD_DEFAULT, "puts") == 0);
          return status != 0;
        }""", "forks", "gcc")
    assert messages_in(shop.run("tracefold", "run", program)) == []


def test_a_fortran_binding_that_arrives_unnoticed_gets_a_warning(shop):
    plugin = shop.build("mpif90.openmpi", "ring.F90", *SHARED, wrapped=False)
    program = compile_text(shop, """#include <dlfcn.h>
        #include <mpi.h>
        #include <stdio.h>
        int main(int count, char **words) { MPI_Init(0, 0), dlopen(words[1], RTLD_NOW), MPI_Finalize(), puts("ok"); }
        """, "host", "mpicc.openmpi")
    record(shop, "openmpi", 1, "tracefold", "run", program, plugin, warning="Fortran's MPI calls may be missing")
