"""A process's life: late ends, children, signals, jumps, descriptors, and hooks in awkward places."""
import json
import re

import pytest

from cases import record
from harness import ALL_MODES, PROJECT, launcher, messages_in
from otf2_checks import checked_archive


@pytest.fixture(scope="module", params=["gcc", "clang"])
def compiler(request):
    return request.param


@pytest.fixture(scope="module")
def program(module_shop, mpi, compiler):
    return module_shop.build(f"mpicc.{mpi}", "process.c", "-pthread", underlying=compiler)


@pytest.fixture(scope="module")
def alone(module_shop, compiler):
    """For the cases that make no MPI call."""
    return module_shop.build("mpicc.mpich", "process.c", "-pthread", "-O0", underlying=compiler, suffix="-alone")


@pytest.mark.parametrize("case", ["finalize_in_an_exit_handler", "finalize_in_a_destructor"])
def test_mpi_finalize_after_main(shop, mpi, program, case):
    assert record(shop, mpi, 2, program, case)["MPI_Finalize"]["visits"] == 2
    assert shop.json("report", "run")["complete"]
    checked_archive(shop, "run")


def test_mpi_finalize_in_a_shared_librarys_static_destructor(shop, mpi):
    (shop / "guard.cpp").write_text("""#include <mpi.h>
        #include <cstdio>
        struct Guard {
          Guard() { MPI_Init(nullptr, nullptr); MPI_Comm_rank(MPI_COMM_WORLD, &rank); }
          ~Guard() { MPI_Barrier(MPI_COMM_WORLD); MPI_Finalize(); if (rank == 0) std::puts("ok"); }
          int rank;
        } guard;""")
    (shop / "main.c").write_text("int main(void) { return 0; }")
    shop.run(f"mpicxx.{mpi}", "-shared", "-fPIC", "guard.cpp", "-o", "libguard.so")
    shop.run("gcc", "main.c", "-Wl,--no-as-needed", shop / "libguard.so")
    assert record(shop, mpi, 2, "tracefold", "run", "./a.out")["MPI_Barrier"]["visits"] == 2
    checked_archive(shop, "run")


def test_a_million_calls_before_mpi_init_belong_to_their_rank(shop, mpi, program):
    assert record(shop, mpi, 2, program, "busy_before_init")["leaf"]["visits"] == 1000000
    assert "leaf" not in {event["region"] for event in shop.events("run/traces.otf2", "--rank", 0)}


def test_children_leave_the_parents_trace_alone(shop, mpi, program):
    assert record(shop, mpi, 2, "tracefold", "run", program, "forks")["leaf"]["visits"] == 20
    assert [path.name for path in shop.folder.iterdir()] == ["run"]


def test_a_change_of_directory_locale_and_environment(shop, mpi, program):
    assert record(shop, mpi, 2, program, "changes_its_surroundings")["leaf"]["visits"] == 2000000


def test_no_warning_lands_in_a_file_that_took_the_place_of_stderr(shop, mpi, program):
    record(shop, mpi, 2, program, "reuses_stderr")
    assert [(shop / f"data.{rank}").read_text() for rank in (0, 1)] == ["data", "data"]
    assert "never begun" in shop.json("report", "run")["warnings"][0]


def test_a_warning_into_a_closed_pipe_does_not_end_the_program(shop):
    script = "import os, subprocess as s; r, w = os.pipe(); os.close(r); " \
             "exit(s.call(['tracefold', 'run', 'true'], stderr=w))"
    shop.run("/usr/bin/python3", "-c", script, dir="run")
    assert "no MPI call" in shop.json("report", "run")["warnings"][0]


def test_arguments_may_hold_any_characters(shop, mpi):
    words = ["a b", "<&\"'>", "line\nbreak", "$(x) %s {}", "\u00fc\udcff", "x" * 70000]
    program = shop.build(f"mpicc.{mpi}", "process.c").rename(shop / "a <b> & 'c'")
    record(shop, mpi, 2, program, "forks", *words)
    assert json.loads((shop / "run/manifest.json").read_text())["command"][2:] == \
        [word.replace("\udcff", "\ufffd") for word in words]
    checked_archive(shop, "run")


def test_functions_that_the_library_lacks_are_not_found(shop, mpi, program):
    record(shop, mpi, 2, program, "looks_for_functions")


def test_every_call_of_a_signal_handler_is_recorded_or_counted(shop, alone):
    result = shop.run(alone, "interrupted", mode="profile,folded", dir="run")
    [warning] = messages_in(result)
    lost = int(re.search(r"(\d+) enters and exits in signal handlers", warning).group(1))
    assert shop.regions("run")["count_tick"]["visits"] + lost / 2 == int(result.stdout)


def test_a_signal_handler_may_exit_at_any_moment(shop, alone):
    for attempt in range(10):
        shop.run(alone, "exits_in_a_handler", mode="profile,folded", dir=f"run{attempt}", status=5)
        assert shop.regions(f"run{attempt}")["leaf"]["visits"] > 0


def test_a_signal_handler_may_jump_away_at_any_moment(shop, alone):
    shop.run(alone, "jumps_out_of_a_handler", mode="folded", dir="run")
    loops = shop.run("tracefold", "dump", "--loops", "run").stdout
    assert shop.regions("run")["afterwards"]["visits"] == 1 and loops.count("jump_back") <= 3


def test_frames_end_when_a_jump_leaves_them(shop, alone):
    shop.run(alone, "jumps_and_lingers", mode=ALL_MODES, dir="run")
    assert shop.call_paths("run") == {
        "main": 1, "main/jumps_and_lingers": 1, "main/jumps_and_lingers/many_arguments": 1,
        **{"main/jumps_and_lingers" + "/dive" * depth: 1 for depth in range(1, 6)},
        "main/jumps_and_lingers/destructor": 1}
    assert shop.regions("run")["jumps_and_lingers"]["exclusive_seconds"] >= 0.1


def test_exit_from_three_frames_down(shop, alone):
    shop.run(alone, "exits_three_frames_down", mode=ALL_MODES, dir="run", status=3)
    assert shop.regions("run")["exit_from"]["visits"] == 3
    checked_archive(shop, "run")


def test_the_smallest_stack_is_enough_for_a_drain(shop, alone):
    shop.run(alone, "small_stack", mode=ALL_MODES, timing="exact", dir="run")
    assert shop.regions("run")["leaf"]["visits"] == 500000


def test_frames_end_when_an_exception_is_caught(shop, compiler):
    (shop / "late.cpp").write_text("""#include <unistd.h>
        #define KEEP extern "C" __attribute__((noinline))
        KEEP void third() { throw 1; }
        KEEP void second() { third(); }
        KEEP void first() { second(); }
        KEEP long wide(long a, long b, long c, long d, long e, long f, long g, long h) { return a + g + h; }
        int main() {
          for (int i = 0; i < 1000; ++i) {
            try { first(); } catch (int) { usleep(i == 0 ? 100000 : 0); }
            wide(i, i, i, i, i, i, i, i);
          }
        }""")
    shop.run("tracefold", {"gcc": "g++", "clang": "clang++"}[compiler], "late.cpp")
    shop.run("./a.out", mode="folded", dir="run")
    assert shop.call_paths("run") == {"main": 1, **dict.fromkeys(
        ["main/first", "main/first/second", "main/first/second/third", "main/wide"], 1000)}
    assert shop.regions("run")["main"]["exclusive_seconds"] >= 0.1


def test_inlined_accessors_and_intrinsics_get_no_hooks(shop, compiler):
    (shop / "simd.cpp").write_text("""#include <vector>
        #ifdef __SSE2__
        #include <emmintrin.h>
        inline double twice(double x) { return _mm_cvtsd_f64(_mm_add_pd(_mm_set1_pd(x), _mm_set1_pd(x))); }
        #else
        inline double twice(double x) { return x + x; }
        #endif
        __attribute__((noinline, no_instrument_function)) double left_out(double x) { return x + 1; }
        extern "C" __attribute__((noinline)) double sum(const std::vector<double>& values) {
          double total = 0;
          for (std::size_t i = 0; i < values.size(); ++i) total += left_out(twice(values[i]));
          return total;
        }
        int main() { return sum(std::vector<double>(1000, 1)) == 3000 ? 0 : 1; }""")
    shop.run("tracefold", {"gcc": "g++", "clang": "clang++"}[compiler], "-O2", "simd.cpp")
    shop.run("./a.out", mode="folded", dir="run")
    assert shop.call_paths("run") == {"main": 1, "main/sum": 1}


def test_an_instrumented_allocator(shop, mpi, compiler):
    (shop / "alloc.cpp").write_text("""#include <mpi.h>
        #include <cstdio>
        extern "C" void* __libc_malloc(size_t);
        extern "C" __attribute__((noinline)) void* malloc(size_t size) { return __libc_malloc(size); }
        __attribute__((noinline)) void* operator new(size_t size) { return malloc(size); }
        extern "C" __attribute__((noinline)) void allocate() { for (int i = 0; i < 5000; ++i) delete new volatile int; }
        int main() {
          int rank;
          MPI_Init(nullptr, nullptr);
          MPI_Comm_rank(MPI_COMM_WORLD, &rank);
          allocate();
          MPI_Finalize();
          if (rank == 0) std::puts("ok");
        }""")
    program = shop.build(f"mpicxx.{mpi}", shop / "alloc.cpp", "-O0", underlying=compiler)
    record(shop, mpi, 2, program)
    assert shop.call_paths("run")["main/allocate/operator new(unsigned long)/malloc"] == 10000


def test_a_function_has_one_identity_on_all_ranks(shop, mpi, compiler):
    heat = shop.build(f"mpicc.{mpi}", PROJECT / "examples/heat.c", "-fPIE", "-pie", "-fno-inline",
                      underlying=compiler)
    shop.run(*launcher(mpi, 4), heat, 5, 20, dir="run")
    assert [region["visits"] for region in shop.json("report", "run")["regions"] if region["name"] == "relax"] == [20]
