"""TRACEFOLD_SAMPLING, on optimized programs without frame pointers."""
import platform
import sys

import pytest

from harness import ALL_MODES, RESULT_FILES, launcher, messages_in
from otf2_checks import checked_archive

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="sampling needs x86-64")


@pytest.fixture(scope="module")
def serial(module_shop):
    return module_shop.build("gcc", "sampled.c", "-pthread", "-fomit-frame-pointer", wrapped=False)


def check_shares(regions):
    """With 100 samples, the share is five standard deviations from either bound."""
    seconds = {name: region["inclusive_seconds"] for name, region in regions.items()}
    assert 0.5 < seconds["heavy"] / (seconds["heavy"] + seconds["light"]) < 0.97
    return seconds


def test_samples_are_joined_with_mpi_calls(shop, mpi):
    program = shop.build(f"mpicc.{mpi}", "sampled.c", "-DWITH_MPI", wrapped=False)
    result = shop.run(*launcher(mpi, 2), "tracefold", "run", program, "steps", dir="run", mode=ALL_MODES, sampling=1000)
    assert messages_in(result) == []
    for file in RESULT_FILES:
        seconds = check_shares(shop.regions(f"run/{file}"))
        computing = seconds["steps"] - sum(time for name, time in seconds.items() if name.startswith("MPI_"))
        assert seconds["solve"] > 0.7 * computing
    paths = shop.call_paths("run")
    assert {path: visits for path, visits in paths.items() if "MPI_" in path} == {
        "main/steps/MPI_Init": 2, "main/steps/exchange/MPI_Allreduce": 12000, "main/steps/MPI_Barrier": 2,
        "main/steps/MPI_Finalize": 2}
    assert {path for path in paths if path.endswith("heavy")} == {"main/steps/solve/heavy"}
    assert shop.run("otf2-print", "--silent", "-Werror", "run/traces.otf2").stderr == ""
    assert "their times are estimates" in shop.run("tracefold", "report", "run").stdout
    assert (shop / "run/trace.tfold").stat().st_size < 20_000
    shop.run("tracefold", "analyze", "run")
    shop.run(*launcher(mpi, 2), "tracefold", "replay", "run")


def test_samples_survive_a_kill(shop):
    program = shop.build("mpicc.mpich", "sampled.c", "-DWITH_MPI", wrapped=False)
    shop.run("env", "KILLED=1", "tracefold", "run", program, "steps", dir="run", mode="trace", sampling=1000,
             status=-9)
    shop.run("tracefold", "recover", "run")
    regions = shop.regions("run")
    check_shares(regions)
    assert regions["MPI_Allreduce"]["visits"] == 6000


def test_a_program_without_mpi_gets_a_journal_too(shop, serial):
    shop.run("tracefold", "run", serial, "killed", dir="run", sampling=1000, throttle="on", status=-9)
    shop.run("tracefold", "recover", "run")
    assert check_shares(shop.regions("run"))["work_for"] > 0.7


@pytest.mark.parametrize("threads", ["on", "off"])
def test_all_threads_are_sampled_and_sleep_is_not_work(shop, serial, threads):
    result = shop.run("tracefold", "run", serial, "threads", dir="run", mode="trace", sampling=200, threads=threads)
    assert messages_in(result) == []
    checked_archive(shop, "run")
    stacks, busy = {}, set()
    for event in shop.events("run"):
        stack = stacks.setdefault(event["thread"], [])
        if event["event"] == "leave":
            stack.pop()
        elif event["event"] == "enter":
            stack.append(event["region"])
            if stack[1:] == ["worker", "work_for", "solve", "heavy"]:
                busy.add(event["thread"])
    assert len(busy) == 2
    assert shop.call_paths("run")["main/threads/rest/usleep"] == 1
    assert shop.regions("run")["rest"]["inclusive_seconds"] >= 0.1


@pytest.mark.parametrize("rate", [200, 10000])
def test_system_calls_signals_and_timers_are_left_alone(shop, serial, rate):
    shop.run("tracefold", "run", serial, "system_calls", dir="run", mode="folded", sampling=rate)
    paths = shop.call_paths("run")
    assert "main/system_calls/work_for/solve/heavy" in paths
    assert all(path.startswith("main/system_calls/") for path in paths if "on_tick" in path)
    assert shop.run("tracefold", "run", serial, "replaced", dir="next", sampling=rate).stdout == "replaced\n"


def test_samples_go_inside_instrumented_functions(shop):
    (shop / "filter").write_text("SCOREP_REGION_NAMES_BEGIN\nEXCLUDE solve heavy light seconds_on\n"
                                 "SCOREP_REGION_NAMES_END\n")
    shop.run(shop.build("gcc", "sampled.c", "-pthread"), "threads", dir="run", mode="trace", sampling=1000,
             filter="filter")
    paths = shop.call_paths("run")
    assert paths["worker/work_for"] == 2 and "worker/work_for/solve/heavy" in paths


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_serial_code_keeps_its_counters_and_idle_workers_have_no_samples(shop, compiler):
    program = shop.build(compiler, "sampled_teams.c", "-fopenmp", wrapped=False)
    shop.run("env", "OMP_WAIT_POLICY=passive", "tracefold", "run", program, dir="run", mode="profile,trace",
             sampling=1000, metrics="ru_minflt")
    regions = shop.regions("run")
    assert regions["touch_pages"]["counters"]["ru_minflt"] > 0.7 * regions[program.name]["counters"]["ru_minflt"]
    assert regions["main"]["visits"] == 1
    assert "[no samples]" not in {event["region"] for event in shop.events("run") if event["thread"] == 1}
    assert "with its idle OpenMP workers" in shop.run("tracefold", "report", "run").stdout
    shop.run("tracefold", "analyze", "run")


def test_python_functions_take_the_place_of_the_interpreter(shop):
    (shop / "script.py").write_text("import time\ndef inner(_):\n    time.sleep(0.001)\n"
                                    "def outer():\n    list(map(inner, range(3)))\nouter()\n")
    shop.run("tracefold", "run", sys.executable, "-m", "tracefold", "script.py", dir="run", mode="trace", sampling=200)
    sleeps = [path for path in shop.call_paths("run") if path.endswith("sleep") and "inner" in path]
    assert sleeps and not any("Py_RunMain" in path.partition("outer")[2] or "interpreter" in path for path in sleeps)
    shop.run("tracefold", "run", sys.executable, "script.py", dir="plain", mode="trace", sampling=200)
    assert {path.count("[Python interpreter]") for path in shop.call_paths("plain") if path.endswith("sleep")} == {1}


@pytest.mark.parametrize("value", ["fast", "-1", "10001", "1.5"])
def test_a_bad_rate_is_refused(shop, serial, value):
    result = shop.run("tracefold", "run", serial, "threads", sampling=value, status=2)
    assert "samples per second, up to 10000, or off" in result.stderr
