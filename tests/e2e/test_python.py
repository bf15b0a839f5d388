"""python -m tracefold, the annotations, and the stand-in for Score-P's bindings."""
import json
import os
import shutil
import signal
import sys
import zipapp

import pytest

from harness import ALL_MODES, BUILD, PROGRAMS, PROJECT, RESULT_FILES, launcher, messages_in

PACKAGES = BUILD / "lib/tracefold/python"
SCRIPTS = PROGRAMS / "python"
# The hook differs between versions. PYTHONS names further interpreters, with ':' between them.
PYTHONS = [sys.executable, *filter(None, os.environ.get("PYTHONS", "").split(":"))]

pytestmark = pytest.mark.skipif(not (PACKAGES / "tracefold/_native.abi3.so").exists(), reason="built without Python")


@pytest.fixture(params=PYTHONS)
def python(request):
    return request.param


def record(shop, python, *words, **settings):
    return shop.run("tracefold", "run", python, "-m", "tracefold", *words, **{"dir": "run", **settings})


def script(shop, text, name="script.py"):
    (shop / name).parent.mkdir(exist_ok=True)
    (shop / name).write_text(text)
    return name


def visits(shop, run="run"):
    return {name: region["visits"] for name, region in shop.regions(run).items()}


def own_paths(shop):
    """Those of the script's functions and regions, without its top level."""
    paths = {}
    for path, count in shop.call_paths("run").items():
        names = path.split("/")
        own = [name.removeprefix("__main__:") for name in names[1:]
               if name.startswith(("__main__:", "user", "library:", "MPI_")) or " " in name or ":" not in name]
        if own and own[-1] == names[-1].removeprefix("__main__:") and "importlib" not in path:
            paths["/".join(own)] = paths.get("/".join(own), 0) + count
    return paths


def test_functions_and_mpi_calls_nest_and_all_messages_match(shop):
    result = shop.run(*launcher("openmpi", 3), "tracefold", "run", sys.executable, "-m", "tracefold",
                      SCRIPTS / "exchange.py", mode=ALL_MODES, timing="exact", dir="run")
    assert (result.stdout, messages_in(result)) == ("done\n", [])
    paths = own_paths(shop)
    assert [paths[f"main/{path}"] for path in ("objects", "objects/MPI_Isend", "objects/MPI_Mrecv",
                                               "buffers/MPI_Sendrecv")] == [60] * 4
    for file in RESULT_FILES:
        region = shop.regions(f"run/{file}")["__main__:buffers"]
        assert (region["visits"], region["file"], region["line"]) == (60, str(SCRIPTS / "exchange.py"), 16)
    messages = json.loads(shop.run("tracefold", "info", "run", "--json", "--messages").stdout)["messages"]
    assert (messages["matched"], messages["unmatched_sends"], messages["unmatched_receives"]) == (120, 0, 0)
    shop.run("otf2-print", "--silent", "-Werror", "run/traces.otf2")
    assert any("__main__:objects" in step["callpath"] for step in shop.json("analyze", "run")["critical_path"])
    shop.run(*launcher("mpich", 3), "tracefold", "replay", "run")


def test_a_build_for_the_other_mpi_library_is_explained(shop):
    for part in ("bin/tracefold", "lib/libtracefold.so", "lib/tracefold/mpich.so"):
        (shop / "moved" / part).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / part, shop / "moved" / part)
    shutil.copytree(PACKAGES, shop / "moved/lib/tracefold/python")
    result = shop.run(*launcher("openmpi", 2), shop / "moved/bin/tracefold", "run", sys.executable, "-m", "tracefold",
                      SCRIPTS / "exchange.py", dir="run")
    assert result.stdout == "done\n"
    assert messages_in(result) == [
        "tracefold: warning: nothing is recorded: this Tracefold was built without the openmpi adapter"]


def test_a_solver_on_mpi4py_fft_gives_the_same_result(shop):
    solver = [PROJECT / "examples/spectral.py", 10, 16]
    plain = shop.run(*launcher("openmpi", 2), "env", f"PYTHONPATH={PACKAGES}", sys.executable, *solver, dir="run")
    assert not (shop / "run").exists()
    result = shop.run(*launcher("openmpi", 2), "env", f"PYTHONPATH={PACKAGES}", sys.executable, "-m", "tracefold",
                      *solver, mode="folded", throttle="on", dir="run")
    assert (result.stdout, messages_in(result)) == (plain.stdout, [])
    counts = visits(shop)
    assert (counts["__main__:Solver.step"], counts["diffuse"], counts["MPI_Alltoallw"]) == (20, 20, 80)


def test_suspended_time_is_not_charged_to_generators_or_their_regions(shop, python):
    result = record(shop, python, SCRIPTS / "generators.py", mode="folded", timing="exact")
    assert (result.stdout, messages_in(result)) == ("done\n", [])
    paths = own_paths(shop)
    assert paths["consume/numbers"] == 5
    assert paths["consume/abandoned"] == paths["consume/abandoned/inside a generator"] == 4
    assert paths["consume/around a generator/decorated"] == 2
    assert paths["task/first task"] == paths["task/second task"] == 4
    assert {path: count for path, count in paths.items() if path.endswith("helper")} == {
        "task/first task/helper": 3, "task/second task/helper": 3, "block/stacked/helper": 1,
        "around a coroutine/both/async block/helper": 1}
    regions = shop.regions("run")
    naps = {"__main__:consume": 4 * 0.05, "asyncio.runners:run": 3 * 0.05}
    for outer, inner in [("__main__:consume", "__main__:numbers"), ("__main__:consume", "inside a generator"),
                         ("__main__:consume", "around a generator"), ("asyncio.runners:run", "around a coroutine")]:
        assert regions[outer]["inclusive_seconds"] - regions[inner]["inclusive_seconds"] > 0.9 * naps[outer]


def test_threads_have_timelines_and_workers_leave_the_trace_alone(shop, python):
    result = record(shop, python, SCRIPTS / "lives.py", mode="trace", status=3)
    assert (result.stderr, sorted(os.listdir(shop.folder))) == ("", ["run"])
    threads = {}
    for event in shop.events("run"):
        if event["event"] == "enter":
            threads.setdefault(event["region"], []).append(event["thread"])
    assert (threads["squaring"], threads["__main__:square"], threads["__main__:leave"]) == ([1] * 5, [1] * 5, [0])
    assert shop.json("report", "run")["complete"]


def test_recording_may_start_and_stop_inside_a_recursion(shop, python):
    text = """import tracefold
def leaf(): pass
def down(depth):
    tracefold.record_functions(depth in (2, 4))
    if depth < 5: down(depth + 1)
    tracefold.record_functions(True)
    leaf()
down(1)
"""
    result = shop.run("tracefold", "run", python, script(shop, text), mode="folded", dir="run")
    assert result.stderr == ""
    assert {path.replace("__main__:", ""): count for path, count in shop.call_paths("run").items()
            if "__main__" in path} == {"down": 1, "down/down": 1, "down/down/leaf": 1, "down/leaf": 2, "leaf": 2}


HOT = """import tracefold
class Table:
    def __getitem__(self, index): return index
def tiny(): pass
def marked():
    with tracefold.region("kept"): pass
table = Table()
for index in range(50_000): tiny(), marked(), table[index]
"""


def test_hot_functions_are_muted_unless_throttling_is_off(shop, python):
    record(shop, python, script(shop, HOT))
    assert [count for name, count in visits(shop).items()
            if name.endswith(("tiny", "marked", "kept", "__getitem__")) and "enum" not in name] == [50_000] * 4
    record(shop, python, "script.py", throttle="on", dir="throttled")
    regions = shop.regions("throttled")
    assert regions["__main__:tiny"]["muted"] and 10_000 <= regions["__main__:tiny"]["visits"] < 50_000
    assert regions["__main__:marked"]["visits"] == regions["kept"]["visits"] == 50_000


def test_the_filter_applies_by_name_and_by_file(shop, python):
    (shop / "filter").write_text("""SCOREP_FILE_NAMES_BEGIN EXCLUDE * INCLUDE */script.py SCOREP_FILE_NAMES_END
SCOREP_REGION_NAMES_BEGIN EXCLUDE *:tiny *:<module> *__getitem__ *Table kept SCOREP_REGION_NAMES_END""")
    result = record(shop, python, script(shop, "import json\n" + HOT), filter="filter")
    assert result.stderr == ""
    assert {name: count for name, count in visits(shop).items() if ":" in name or name == "kept"} == {
        "__main__:marked": 50_000}


def test_a_recursion_deeper_than_the_c_stack_still_works(shop, python):
    text = """import sys
sys.setrecursionlimit(10 ** 6)
def down(depth): return depth and 1 + down(depth - 1)
def after(): print(down(100_000 if sys.version_info >= (3, 11) else 1000))
after()
after()
"""
    result = record(shop, python, script(shop, text))
    counts = visits(shop)
    assert counts["__main__:after"] == 2
    is_whole = counts["__main__:down"] == 2 * (int(result.stdout.split()[0]) + 1)
    assert is_whole != ("half of a thread's stack" in result.stderr)


def test_an_interrupted_script_has_its_results(shop, python):
    record(shop, python, "-c", "def stop(): raise KeyboardInterrupt\nstop()", status=-signal.SIGINT)
    assert shop.json("report", "run")["complete"] and visits(shop)["__main__:stop"] == 1


WHO = """import pickle, sys
class Own: pass
pickle.dumps(Own())
print(__name__, sys.argv, sys.path[0], globals().get("__file__"), __package__, sorted(globals()))
def fail(): raise ValueError("\\N{SNOWMAN}")
fail()
"""


@pytest.mark.parametrize("words", [["sub/who.py"], ["-m", "sub.who"], ["-c", WHO], ["app.pyz"]],
                         ids=["script", "module", "code", "archive"])
def test_a_program_runs_as_under_the_plain_interpreter(shop, python, words):
    script(shop, "\ufeff" + WHO.replace("\n", "\r\n"), "sub/who.py")
    script(shop, WHO, "app/__main__.py")
    zipapp.create_archive(shop / "app")
    words = [*words, "--help", "", "a b"]
    plain = shop.run(python, "-B", *words, status=1)
    result = shop.run("env", f"PYTHONPATH={PACKAGES}", python, "-B", "-m", "tracefold", *words, dir="run", status=1)
    assert result.stdout == plain.stdout
    assert [line for line in result.stderr.splitlines() if not line.startswith("    ")] == \
        [line for line in plain.stderr.splitlines() if not line.startswith("    ")]
    assert visits(shop)["__main__:fail"] == 1


@pytest.mark.parametrize("words, cause", [([], "no program"), (["absent.py"], "cannot read 'absent.py': No such file"),
                                          (["--fast", "x.py"], "'--fast' is no option"), (["-m"], "needs an argument")])
def test_bad_usage_names_the_cause_and_leaves_nothing(shop, words, cause):
    assert cause in record(shop, sys.executable, *words, status=2).stderr
    assert not os.listdir(shop.folder)


ANNOTATED = """import time, tracefold
@tracefold.region
def solve(): time.sleep(0.01)
for step in range(3):
    tracefold.phase("solve")
    solve()
    with tracefold.region("odd \\0 \\udcff <name>"):
        tracefold.parameter("size", 2 ** step)
        tracefold.counter("residual", 0.5 ** step)
    tracefold.progress()
print(tracefold.view("solve")[0])
"""


def test_annotations_record_only_under_tracefold(shop, python):
    script(shop, ANNOTATED)
    assert shop.run("env", f"PYTHONPATH={PACKAGES}", python, "script.py").stdout == "0.0\n"
    assert record(shop, python, "script.py", mode="off").stdout == "0.0\n"
    assert os.listdir(shop.folder) == ["script.py"]
    result = shop.run("tracefold", "run", python, "script.py", mode="folded", dir="run")
    assert float(result.stdout) == pytest.approx(shop.regions("run")["solve"]["inclusive_seconds"], rel=1e-6)
    assert own_counts(shop) == {"solve": 3, "odd \\0 \\udcff <name>": 3, "tracefold_progress": 3,
                                "tracefold_phase: solve": 3}
    assert [event["value"] for event in shop.events("run") if event["event"] in ("parameter", "reading")] == [
        1, 1, 2, 0.5, 4, 0.25]


def own_counts(shop):
    return {name: region["visits"] for name, region in shop.regions("run").items() if region["paradigm"] == "user"}


@pytest.mark.parametrize("start", [["-m", "tracefold"], ["-m", "scorep", "--mpp=mpi", "--instrumenter-type=cTrace"]],
                         ids=["tracefold", "scorep"])
def test_a_script_for_scorep_works_unchanged(shop, python, start):
    result = shop.run("tracefold", "run", python, *start, SCRIPTS / "for_scorep.py", mode="folded", dir="run")
    assert (result.stdout, result.stderr) == ("done\n", "")
    paths = {path: count for path, count in own_paths(shop).items() if "MEASUREMENT OFF" not in path}
    assert paths == {
        "user:outer": 1, "user:outer/always": 1, "user:outer/always/plain": 1, "user:outer/user:named": 1,
        "user:outer/user:named/named": 1, "user_instrumenter:quiet": 1, "user_instrumenter:quiet/always": 1,
        "user_instrumenter:quiet/plain": 1, "always": 1, "library:routine": 1, "user:rewound": 1}
    assert [event["value"] for event in shop.events("run") if event["event"] == "parameter"] == [-3, 2 ** 63, "fast"]


def test_python_m_scorep_keeps_the_names_that_filters_were_written_for(shop, python):
    script(shop, "def routine(): pass\n", "job/library.py")
    script(shop, "import library, scorep.user\nscorep.user.instrument_module(library)\n", "prelude.py")
    script(shop, """import library, scorep
class Solver:
    def step(self):
        def inner(): pass
        inner()
    def dropped(self): pass
    @staticmethod
    def static(): pass
library.routine()
with scorep.instrumenter.enable(), scorep.user.region("block"):
    Solver().step(), Solver.static(), Solver().dropped()
""", "job/main.py")
    script(shop, "SCOREP_REGION_NAMES_BEGIN EXCLUDE __main__*:dropped", "my.filter")
    shop.run("tracefold", "run", python, "-m", "scorep", "--noinstrumenter", "--instrumenter-file=prelude.py",
             "job/main.py", dir="run", filter="my.filter", io="off")
    regions = shop.regions("run")
    knows_classes = shop.run(python, "-c", "import sys; print(sys.version_info >= (3, 11))").stdout == "True\n"
    assert {name for name in regions if ":" in name} == {
        "library:routine", "user:block", "__main__:inner", "__main__:static",
        "__main__.Solver:step" if knows_classes else "__main__:step"}
    assert regions["user:block"]["file"].endswith("job/main.py") and regions["user:block"]["line"] == 10


@pytest.mark.parametrize("mode", ["profile", "trace", "folded"])
def test_a_killed_script_is_recovered_with_its_names(shop, mode):
    text = HOT + """import os, signal
def last():
    with tracefold.region("dying"): os.kill(os.getpid(), signal.SIGKILL)
last()
"""
    record(shop, sys.executable, script(shop, text), mode=mode, throttle="on", status=-signal.SIGKILL)
    shop.run("tracefold", "recover", "run")
    regions = shop.regions("run")
    assert [regions[name]["visits"] for name in ("kept", "__main__:last", "dying")] == [50_000, 1, 1]
    assert regions["__main__:tiny"]["muted"] and regions["__main__:last"]["line"] == 10


def test_a_tree_installed_where_python_looks_needs_no_pythonpath(shop):
    user = ["env", "-u", "PYTHONPATH", "-u", "PYTHONNOUSERSITE", f"PYTHONUSERBASE={shop / 'local'}"]
    shop.run(*user, "cmake", "--install", BUILD, "--prefix", shop / "local")
    name = script(shop, "import scorep.user\ndef f(): pass\nf()")
    shop.run(*user, "/usr/bin/python3", "-m", "tracefold", name, dir="run")
    assert visits(shop)["__main__:f"] == 1
    assert not list((shop / "local").glob("lib*/python*/site-packages/scorep"))
