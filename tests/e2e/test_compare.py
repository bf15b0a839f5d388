"""`tracefold compare`, on traces with known times and on real builds."""
import csv
import io
import json

import pytest

from harness import ALL_MODES, RESULT_FILES, launcher
from made_runs import call, main, write_run


def compared(shop, *arguments, status=0):
    return json.loads(shop.run("tracefold", "compare", *arguments, "--json", status=status).stdout)


def paths_in(comparison):
    return {"/".join(path["callpath"]): path for path in comparison["paths"]}


def one_sided(comparison):
    return {name: path["status"] for name, path in paths_in(comparison).items() if path["status"] != "both"}


def make(shop, a, b, ranks=(2, 2)):
    write_run(shop / "a", [a] * ranks[0])
    write_run(shop / "b", [b] * ranks[1])


def test_changes_are_told_by_call_path(shop):
    make(shop, main(call("x", 0, call("f", 300)), call("y", 0, call("f", 600)), call("old", 100)),
         main(call("x", 0, call("f", 300)), call("y", 0, call("f", 900)), call("new", 10, call("f", 40))))
    result = compared(shop, "a", "b")
    assert (result["a"]["net_seconds"], result["b"]["net_seconds"], result["b"]["seconds"]) == \
        pytest.approx((1, 1.25, 1.351))
    assert result["relative_change"] == pytest.approx(0.25) and "within_tolerance" not in result
    assert [(name, pytest.approx(path["change"])) for name, path in paths_in(result).items()][:4] == \
        [("main/y/f", 0.3), ("main/old", -0.1), ("main/new/f", 0.04), ("main/new", 0.01)]
    assert paths_in(result)["main/y"]["b"]["inclusive_seconds"] == pytest.approx(1.8)
    assert one_sided(result) == {"main/old": "removed", "main/new": "added", "main/new/f": "added"}
    assert result["summary"] == ["B is slower than A: it takes 25.0% more time, 1.25 s against 1.00 s.",
                                 "The time of a rank grew most in main > y > f: from 600 ms to 900 ms (+50.0%).",
                                 "The time of a rank fell most in main > old: from 100 ms to 0 ns (-100.0%).",
                                 "Only B has main > new (50.0 ms a rank).", "Only A has main > old (100 ms a rank)."]
    text = shop.run("tracefold", "compare", "a", "b", "--top", 2).stdout
    assert text.splitlines()[:5] == result["summary"] and "... and 2 more call paths" in text
    assert "-100 ms removed 100 ms 0 ns 2 0 main > old" in " ".join(text.split())


@pytest.mark.parametrize("b, options, status", [
    (main(call("solve", 990), call("tiny", 10), start=5000), [], 0),
    (main(call("solve", 990), call("tiny", 40)), [], 0),
    (main(call("solve", 1040), call("tiny", 10)), [], 0),
    (main(call("solve", 1040.01), call("tiny", 10)), [], 1),
    (main(call("solve", 1100), call("tiny", 10), start=1), [], 1),
    (main(call("solve", 990), call("tiny", 10), *[call(f"new {n}", 10) for n in range(6)]), [], 1),
    (main(call("renamed", 990), call("tiny", 10)), [], 0),
    (main(call("solve", 100), call("tiny", 10)), [], 0),
    (main(call("solve", 1100), call("tiny", 10)), ["--slack", "110ms"], 0),
    (main(call("solve", 1100), call("tiny", 10)), ["--slack", "0.1"], 1),
    (main(call("solve", 990), call("tiny", 500)), ["--region", "solve"], 0),
    (main(call("solve", 990), call("tiny", 11)), ["--region", "solve", "--region", "tiny"], 1),
    (main(call("solve", 900, call("inner", 200)), call("tiny", 10)), ["--region", "solve"], 1),
    (main(call("solve", 990), call("tiny", 10), start=5000), ["--region", "main"], 0),
    (main(call("solve", 990), call("tiny", 5), call("tiny", 5)), ["--by", "Visits"], 1)])
def test_only_a_real_regression_fails(shop, b, options, status):
    make(shop, main(call("solve", 990), call("tiny", 10)), b)
    assert compared(shop, "a", "b", "--tolerance", "5%", *options, status=status)["within_tolerance"] == (status == 0)
    assert ("OUTSIDE" in shop.run("tracefold", "compare", "a", "b", "--tolerance", "5%", "--csv", *options,
                                  status=status).stderr) == (status == 1)
    shop.run("tracefold", "compare", "a", "b")


def test_work_that_moves_between_ranks_is_named(shop):
    write_run(shop / "a", [main(call("solve", 500))] * 2)
    write_run(shop / "b", [main(call("solve", 250), call("MPI_Barrier", 500)), main(call("solve", 750))])
    result = compared(shop, "a", "b", "--tolerance", "5%", "--region", "solve", status=1)
    assert result["checks"][0]["relative_change"] == pytest.approx(0.5)
    assert "The ranks are less even in main > solve: the slowest went from 500 ms to 750 ms, and the mean from " \
           "500 ms to 500 ms." in result["summary"]


def test_other_rank_counts_are_compared_by_the_rank(shop):
    make(shop, main(call("solve", 800)), main(call("solve", 500)), ranks=(2, 4))
    result = compared(shop, "a", "b", "--tolerance", "0%")
    solve = paths_in(result)["main/solve"]
    assert (solve["change"], solve["a"]["exclusive_seconds"], solve["b"]["exclusive_seconds"]) == \
        pytest.approx((-0.3, 1.6, 2))
    assert result["notes"] == ["A has 2 ranks, and B has 4 ranks."]


@pytest.mark.parametrize("a, b, expected", [
    (["f.constprop.0", "g(int) [clone .isra.0]"], ["f", "g(int)"], {"f": 0, "g(int)": 0}),
    (["void ns::f(int, char**)", "__grid_MOD_relax"], ["ns::f(long)", "grid::relax"],
     {"ns::f(long)": 0, "grid::relax": 0}),
    (["f(int)", "f(long)"], ["f(long)", "f(int)"], {"f(int)": 10, "f(long)": -10}),
    (["app+0x9f0", "app+0x1100"], ["app+0x1100", "app+0x1200"], {"app+0x1100": 0, "app+0x1200": 0}),
    (["!$omp for @a.c:9", "!$omp for @a.c:12"], ["!$omp for @a.c:12", "!$omp for @a.c:15"],
     {"!$omp for @a.c:12": 0, "!$omp for @a.c:15": 0}),
    (["!$omp for @a.c:1", "!$omp for @a.c:5"], ["!$omp for @a.c:1", "!$omp for @a.c:6", "!$omp for @a.c:7"],
     {"!$omp for @a.c:1": 0, "!$omp for @a.c:?": 30})])
def test_names_are_matched_across_builds_and_tools(shop, a, b, expected):
    make(shop, *(main(*(call(name, 10 * place) for place, name in enumerate(names, 1))) for names in (a, b)))
    result = compared(shop, "a", "b")
    assert not one_sided(result)
    assert {name: round(1000 * paths_in(result)[f"main/{name}"]["change"]) for name in expected} == expected


def test_callees_of_an_inlined_function_are_still_matched(shop):
    make(shop, main(call("outer", 1, call("inner", 1, call("solve", 100, call("MPI_Send", 5))))),
         main(call("solve", 150, call("MPI_Send", 5))))
    result = compared(shop, "a", "b")
    assert one_sided(result) == {"main/outer": "removed", "main/outer/inner": "removed"}
    assert paths_in(result)["main/solve"]["change"] == pytest.approx(0.05) and "by way of outer" in result["notes"][0]


def test_long_call_paths_show_their_ends(shop):
    def nested(milliseconds):
        inner = call("leaf", milliseconds)
        for depth in range(300):
            inner = call(f"{'long' * 7}{depth}", 0, inner)
        return inner

    make(shop, nested(1), nested(2), ranks=(1, 1))
    result = compared(shop, "a", "b")
    assert f"in ... > {'long' * 7}0 > leaf:" in result["summary"][1]
    assert len(result["paths"][0]["callpath"]) == 201 and result["paths"][0]["callpath"][0] == "..."


def test_names_stay_text(shop):
    name = '=f<"a,b">\x1b[31m'
    make(shop, call(name, 1), call(name, 2))
    assert "\x1b" not in shop.run("tracefold", "compare", "a", "b").stdout
    assert compared(shop, "a", "b")["paths"][0]["callpath"] == [name]
    row = next(csv.DictReader(io.StringIO(shop.run("tracefold", "compare", "a", "b", "--csv").stdout)))
    assert (row["callpath"], row["b_exclusive_seconds"], row["a_visits"]) == ("'=f<\"a,b\">\\x1b[31m", "0.004", "2")


def test_bad_usage_is_refused(shop):
    make(shop, main(call("solve", 1)), main(call("other", 1)))
    for options, message in [
            (["--tolerance", "5"], "a percentage such as 5%"), (["--slack", "1"], "needs --tolerance"),
            (["--region", "solve"], "needs --tolerance"), (["--csv", "--json"], "does not go with"),
            (["--by", "flops"], "they have time, visits"),
            (["--tolerance", "5%", "--by", "visits", "--slack", "1"], "only with --by time"),
            (["--tolerance", "5%", "--region", "slove"], "did you mean 'solve'"),
            (["--tolerance", "5%", "--region", "[outside all regions]"], "did you mean 'MPI_"),
            (["--tolerance", "5%", "--region", "solve"], "b: it has no region 'solve'")]:
        result = shop.run("tracefold", "compare", "a", "b", *options, status=2)
        assert message in result.stderr and not result.stdout
    assert "absent" in shop.run("tracefold", "compare", "a", "absent", status=2).stderr


def test_a_directory_stands_for_its_only_file_of_any_name(shop):
    make(shop, main(call("solve", 100)), main(call("solve", 150)))
    (shop / "saved").mkdir()
    shop.run("tracefold", "export", "b", "--to", "cube", "-o", "saved/solver.CUBEX")
    assert compared(shop, "a", "saved")["relative_change"] == pytest.approx(0.5)
    assert "but only solver.CUBEX" in shop.run("tracefold", "dump", "saved", status=2).stderr
    shop.run("tracefold", "import", "a", "-o", "saved/old.tfold")
    for directory, names in [("saved", "old.tfold, solver.CUBEX"), (".", "a, b")]:
        assert f"name a run in it: {names}\n" in shop.run("tracefold", "compare", "a", directory, status=2).stderr


def test_histograms_keep_what_one_rank_does_before_mpi_init(shop):
    program = shop / "late.c"
    program.write_text("""#include <mpi.h>
        #include <unistd.h>
        __attribute__((noinline)) void prepare(void) { usleep(600000); usleep(1); }
        int main(int argc, char** argv) { if (argc > 1) prepare(); MPI_Init(0, 0); MPI_Finalize(); }""")
    program = shop.build("mpicc.mpich", program)
    shop.run(*launcher("mpich", 1), program, "late", ":", "-n", 2, program, dir="run", mode="profile,folded")
    exact, estimated = (compared(shop, "run", "run/trace.tfold")[side]["net_seconds"] for side in "ab")
    assert exact > 0.6 and estimated == pytest.approx(exact, rel=0.2)


def test_another_tools_trace_that_ends_early_is_not_faster(shop):
    write_run(shop / "a", [main(call("solve", 100))] * 2)
    write_run(shop / "b", [main(call("solve", 10)), call("main", 0, call("MPI_Init", 100))])
    assert "did not reach MPI_Finalize" in shop.run("tracefold", "compare", "a", "b", "--tolerance", "5%",
                                                    status=2).stderr


@pytest.fixture(scope="module")
def real(module_shop):
    module_shop.environment.update(OMP_NUM_THREADS="2", OMP_WAIT_POLICY="passive")
    module_shop.program = module_shop.build("mpicc.mpich", "versions.c", "-g", "-fopenmp")
    module_shop.run(*launcher("mpich", 2), module_shop.program, dir="base", mode=ALL_MODES, metrics="page-faults")
    return module_shop


def test_all_files_of_a_run_are_alike(real):
    for name in RESULT_FILES[1:]:
        result = compared(real, "base", f"base/{name}")
        assert not one_sided(result) and "one run" in result["notes"][0]
        # Histograms have only the mean of the time before MPI_Init.
        assert abs(result["totals"][0]["change"]) < (0.03 if name == "trace.tfold" else 1e-6)
        assert all(abs(path["change"]) < 1e-6 and path["a"]["visits"] == path["b"]["visits"]
                   for path in result["paths"] if path["paradigm"] != "measurement")


def test_another_build_with_muting_and_larger_messages(real):
    moved = real.build("mpicc.openmpi", "versions.c", "-g", "-fopenmp", "-DMOVED", "-O3")
    real.run(*launcher("openmpi", 2), moved, 30, dir="moved", mode="folded", throttle="on",
             metrics="page-faults,task-clock")
    result = compared(real, "base", "moved", "--by", "bytes_sent", "--tolerance", "1%", status=1)
    assert one_sided(result) == {"main/exchange": "removed"}
    assert result["paths"][0]["callpath"] == ["main", "MPI_Bcast"] and result["relative_change"] == 2
    prepare = paths_in(result)["main/prepare"]
    assert "main/prepare/tiny" not in paths_in(result) and prepare["a"]["visits"] == prepare["b"]["visits"] == 2
    base = real.regions("base")["prepare"]
    assert prepare["a"]["exclusive_seconds"] == pytest.approx(base["inclusive_seconds"])
    assert prepare["a"]["counters"] == base["counters"]
    assert all(word in " ".join(result["notes"]) for word in ["in all: tiny.", "not compared: task-clock", "order"])
    assert "muted" in real.run("tracefold", "compare", "base", "moved", "--tolerance", "1%", "--region", "tiny",
                               status=2).stderr


def test_a_run_without_functions_is_compared_by_its_calls(real):
    plain = real.build("mpicc.mpich", "versions.c", "-g", "-fopenmp", wrapped=False)
    real.run(*launcher("mpich", 2), "tracefold", "run", plain, dir="plain")
    result = compared(real, "plain", "base")
    assert not one_sided(result) and paths_in(result)["MPI_Bcast"]["b"]["visits"] == 4


def test_a_killed_run_is_not_faster(real):
    real.run(*launcher("mpich", 2), real.program, 10, "die", dir="killed", status=None)
    assert "tracefold recover" in real.run("tracefold", "compare", "base", "killed", status=2).stderr
    real.run("tracefold", "recover", "killed")
    result = compared(real, "base", "killed")
    assert result["summary"][0].startswith("B is NOT COMPLETE") and len(result["summary"]) == 1
    assert not result["complete"] and result["relative_change"] is None
    for runs in (["base", "killed"], ["killed", "base"]):
        assert "killed: the run is not complete" in real.run("tracefold", "compare", *runs, "--tolerance", "5%",
                                                             status=2).stderr
