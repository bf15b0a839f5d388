"""TRACEFOLD_FILTER at run time."""
import json
from pathlib import Path

import pytest

from harness import ALL_MODES, RESULT_FILES, Workshop, launcher, messages_in

SCALE = "scale(int, char const*)"


def write_filter(shop: Workshop, rules: str, block: str = "REGION") -> str:
    (shop / "my.filter").write_text(f"SCOREP_{block}_NAMES_BEGIN\n{rules}\nSCOREP_{block}_NAMES_END\n")
    return "my.filter"


def build_hot(shop: Workshop, mpi: str = "openmpi", underlying: str = "gcc") -> Path:
    return shop.build(f"mpicxx.{mpi}", "hot_and_cold.cpp", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX",
                      underlying=underlying)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_excluded_regions_are_gone_and_their_callees_stay(shop: Workshop, compiler: str) -> None:
    rules = r"EXCLUDE MPI_* Grid::* step(int) one\ step scale* INCLUDE MANGLED _Z5scaleiPKc"
    shop.run(*launcher("openmpi", 2), build_hot(shop, underlying=compiler), 500, mode=ALL_MODES, dir="run",
             filter=write_filter(shop, rules))
    assert {path: visits for path, visits in shop.call_paths("run").items() if path.startswith("main")} == {
        "main": 2, "main/MPI_Init": 2, "main/own_rank()": 1000, "main/own_rank()/MPI_Comm_rank": 1000,
        f"main/{SCALE}": 4000, "main/nap()": 1000, "main/MPI_Finalize": 2}
    assert json.loads((shop / "run/manifest.json").read_text())["filter"] == "my.filter"
    for file in RESULT_FILES:
        report = shop.json("report", f"run/{file}")
        assert (report["filter"], report["muted"], report["warnings"]) == ("my.filter", [], [])
    assert "The filter my.filter was in use" in shop.run("tracefold", "report", "run").stdout


def test_fortran_goes_by_the_names_in_the_report(shop: Workshop) -> None:
    (shop / "a.f90").write_text("""module physics
        contains
        subroutine step(); print *, 1; end subroutine
        end module
        subroutine outer(); print *, 2; end subroutine
        subroutine kept(); print *, 3; end subroutine
        program heat
        use physics
        call step(); call outer(); call kept()
        end program""")
    shop.run("tracefold", "gfortran", "a.f90", "-o", "a")
    shop.run("./a", dir="run", filter=write_filter(shop, "EXCLUDE physics::step outer main"))
    assert shop.regions("run").keys() == {"a", "heat", "kept"}


def test_a_filter_that_may_be_cut_short_is_used_with_a_warning(shop: Workshop) -> None:
    (shop / "a.c").write_text("void f(void) {} int main(void) { f(); }")
    (shop / "cut").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE f")
    shop.run("tracefold", "gcc", "a.c", "-o", "a")
    assert "cut: it ends before SCOREP_REGION_NAMES_END" in shop.run("./a", dir="run", filter="cut").stderr
    assert shop.regions("run").keys() == {"a", "main"}


def test_a_stripped_function_goes_by_its_place(shop: Workshop) -> None:
    (shop / "a.c").write_text("void f(void) {} int main(void) { f(); f(); }")
    shop.run("tracefold", "gcc", "-s", "a.c", "-o", "a")
    shop.run("./a", dir="whole")
    [name] = [name for name, region in shop.regions("whole").items() if region["visits"] == 2]
    shop.run("./a", dir="run", filter=write_filter(shop, f"EXCLUDE {name}"))
    assert shop.regions("run").keys() == shop.regions("whole").keys() - {name}


@pytest.mark.parametrize("calls", [1, 3000])
def test_files_are_filtered_in_libraries_that_come_and_go(shop: Workshop, calls: int) -> None:
    # The two are alike, so the loader puts them at one address in turn. Nothing asks them for a symbol.
    for name in ("out", "own"):
        (shop / f"{name}.c").write_text(f"""void {name}(void) {{}}
            __attribute__((constructor)) void start_{name}(void) {{ for (int i = 0; i < {calls}; ++i) {name}(); }}""")
        shop.run("tracefold", "gcc", "-shared", "-fPIC", f"{name}.c", "-o", f"{name}.so")
    (shop / "a.c").write_text("""#include <dlfcn.h>
        int main(void) { for (int i = 0; i < 5; ++i) dlclose(dlopen(i % 2 ? "./out.so" : "./own.so", RTLD_NOW)); }""")
    shop.run("tracefold", "gcc", "a.c", "-o", "a")
    shop.run("./a", dir="run", filter=write_filter(shop, "EXCLUDE */out.c", "FILE"))
    visits = {name: region["visits"] for name, region in shop.regions("run").items()}
    assert visits == {"a": 1, "main": 1, "start_own": 3, "own": 3 * calls}


def test_no_drain_calls_malloc_to_filter(shop: Workshop) -> None:
    (shop / "a.c").write_text("""#include <locale.h>
        #include <stdlib.h>
        #include <tracefold/tracefold.h>
        static volatile int forbidden;
        void* __libc_malloc(size_t);
        __attribute__((no_instrument_function)) void* malloc(size_t size) {
          if (forbidden) abort();
          return __libc_malloc(size);
        }
        void f(void) { tracefold_region_begin("r\\303\\251gion"); tracefold_region_end("r\\303\\251gion"); }
        int main(void) {
          setlocale(LC_ALL, "C.UTF-8");
          forbidden = 1; for (int i = 0; i < 5000; ++i) f(); forbidden = 0;
        }""")
    shop.run("tracefold", "gcc", "a.c", "-o", "a")
    shop.run("./a", dir="run", filter=write_filter(shop, "EXCLUDE f r*[m-o]"))
    assert shop.regions("run").keys() == {"a", "main"}


def test_a_program_that_is_started_elsewhere_finds_the_filter(shop: Workshop) -> None:
    result = shop.run("tracefold", "run", "bash", "-c", "cd / && /bin/echo found", filter=write_filter(shop, ""))
    assert result.stdout == "found\n"


def test_a_bad_filter_stops_the_program_at_its_start(shop: Workshop, mpi: str) -> None:
    program = build_hot(shop, mpi)
    write_filter(shop, "\nexclude f")
    for file, cause in (("my.filter", "my.filter:3: found 'exclude'"), ("absent", "absent: No such file")):
        [message] = messages_in(shop.run(*launcher(mpi, 2), program, status=2, filter=file))
        assert f"TRACEFOLD_FILTER: {cause}" in message
        assert cause in shop.run("tracefold", "config", status=2, filter=file).stderr
    assert not list(shop.folder.glob("tracefold-*"))


def test_a_rank_that_cannot_read_the_filter_ends_the_job(shop: Workshop, mpi: str) -> None:
    good = [build_hot(shop, mpi)]
    bad = ["env", "-C", "elsewhere", *good]
    (shop / "elsewhere").mkdir()
    for first, second in ((good, bad), (bad, good)):
        result = shop.run(*launcher(mpi, 1), *first, ":", "-n", 1, *second, status=2, filter=write_filter(shop, ""))
        [message] = messages_in(result)
        assert "my.filter: No such file" in message


def test_a_rank_without_the_variable_takes_the_filter_of_rank_0(shop: Workshop, mpi: str) -> None:
    program = build_hot(shop, mpi)
    given = ["env", f"TRACEFOLD_FILTER={write_filter(shop, 'EXCLUDE nap() one*')}", program, 10]
    assert not messages_in(shop.run(*launcher(mpi, 1), *given, ":", "-n", 1, program, 10, dir="run"))
    assert not {"nap()", "one step"} & shop.regions("run").keys()

    [message] = messages_in(shop.run(*launcher(mpi, 1), program, 10, ":", "-n", 1, *given, dir="mixed"))
    assert "recorded on only some ranks" in message
    assert (shop.regions("mixed")["nap()"]["visits"], shop.json("report", "mixed")["filter"]) == (10, "my.filter")
