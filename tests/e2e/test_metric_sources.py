"""Metrics from getrusage, from the kernel without PAPI, and from plugins with Score-P's interface."""
import json
import shutil
import signal

import pytest
from otf2 import events as records

from harness import ALL_MODES, BUILD, PROJECT, RESULT_FILES, launcher, messages_in
from otf2_checks import Archive, word

STRICTLY_SYNC, SYNC, ASYNC_EVENT, ASYNC = range(4)
PER_THREAD, PER_PROCESS, PER_HOST, ONCE = range(4)
ENERGY = "energy <&>"
EVERYTHING = {"mode": ALL_MODES, "timing": "exact", "dir": "run"}


@pytest.fixture(scope="module")
def program(module_shop):
    return module_shop.build("gcc", "metered.c", "-pthread", "-rdynamic")


@pytest.fixture(scope="module")
def job(module_shop, mpi):
    return [*launcher(mpi, 3), module_shop.build(f"mpicc.{mpi}", "metered.c", "-pthread", "-rdynamic", "-DWITH_MPI")]


@pytest.fixture(scope="module")
def plugin(module_shop):
    """Gives the words that go before a command."""
    library = module_shop.build("gcc", "metric_plugin.c", "-shared", "-fPIC", f"-I{PROJECT}/include", wrapped=False)
    library.rename(module_shop / "libProbe.so")

    def words(sync=STRICTLY_SYNC, per=PER_THREAD, events="*", fault=""):
        return ["env", f"LD_LIBRARY_PATH={module_shop.folder}", "SCOREP_METRIC_PLUGINS=Probe",
                f"SCOREP_METRIC_PROBE={events}", f"PLUGIN_SYNC={sync}", f"PLUGIN_PER={per}", f"PLUGIN_FAULT={fault}"]
    return words


def gauges(shop, run):
    return {gauge["name"]: gauge for gauge in shop.json("report", run).get("gauges", [])}


def samples(shop, run):
    """By name, a list of (time, value) for each location. The archive is checked too."""
    assert shop.run("otf2-print", "--silent", "-Werror", f"{run}/traces.otf2").stderr == ""
    found = {}
    for location, events in Archive(shop / run / "traces.otf2").events.items():
        if word(location.type) == "METRIC":
            found.setdefault(events[0].member.name, []).append([(event.time, event.value) for event in events])
    return found


def test_rusage_and_perf_metrics_need_no_papi(shop, program):
    (shop / "lib").mkdir()
    shutil.copy(BUILD / "lib/libtracefold.so", shop / "lib")
    result = shop.run("env", f"LD_PRELOAD={shop / 'lib/libtracefold.so'}", "SCOREP_METRIC_RUSAGE=all",
                      "SCOREP_METRIC_RUSAGE_PER_PROCESS=ru_minflt,ru_nswap,ru_typo",
                      "SCOREP_METRIC_PERF=page-faults;task-clock;PAPI_L1_DCM", "SCOREP_METRIC_PERF_SEP=;",
                      program, "allocate", **EVERYTHING)
    [warning] = messages_in(result)
    assert all(text in warning for text in ["ru_nswap (Linux does not", "ru_typo (", "without the papi adapter"])
    for file in RESULT_FILES:
        counters = shop.regions(f"run/{file}")["allocate"]["counters"]
        assert all(2000 <= counters[name] < 2100 for name in ["ru_minflt", "ru_minflt/process", "page-faults"])
        assert counters["ru_nvcsw"] >= 1 and counters["task-clock"] > 0 and "ru_utime" in counters
        assert shop.json("report", f"run/{file}")["counter_units"]["ru_utime"] == "10^-6 s"
        whole = shop.regions(f"run/{file}")[program.name]
        assert whole["counters"]["ru_maxrss"] > 8000 and whole["exclusive_counters"]["ru_maxrss"] > 1000


def test_counters_beyond_sixteen_are_named(shop, program):
    result = shop.run(program, metrics="rusage::all,rusage::all/process", os="on", dir="run")
    assert any("ru_nivcsw/process (there can be only 16" in message for message in messages_in(result))
    main = shop.regions("run")["main"]
    assert len(main["counters"]) == 16 and "blocked_seconds" in main


def test_running_totals_are_counters_and_levels_are_gauges(shop, program, plugin):
    result = shop.run(*plugin(), program, "thread", **EVERYTHING)
    assert result.stderr == ""
    told = result.stdout.splitlines()
    assert told.count("add 0") == 2 and told[4] == "responsible 0" and told[-2:] == ["responsible 2", "finalize 0"]
    shop.run("tracefold", "import", "run/traces.otf2", "-o", "imported.tfold")
    shop.run("tracefold", "export", "run/trace.tfold", "--to", "cube", "-o", "exported.cubex")
    for file in [*(f"run/{name}" for name in RESULT_FILES), "imported.tfold", "exported.cubex"]:
        regions = shop.regions(file)
        assert regions["step"]["counters"] == {"steps": 16, ENERGY: 2.0}
        assert regions["steps"]["exclusive_counters"] == {"steps": 0, ENERGY: 0}
        assert regions[program.name]["counters"]["steps"] == 16
        assert shop.json("report", file)["counter_units"] == {"steps": "2^10 B", ENERGY: "J<"}
        found = gauges(shop, file)
        assert [(found[name]["min"], found[name]["max"]) for name in ("level", "heat")] == [(-11, -3), (20.5, 28.5)]
        assert (found["heat"]["unit"], found["heat"]["mode"]) == ("10^-3 K", "absolute_last")

    tracks = samples(shop, "run")
    assert [sorted({value for _, value in track}) for track in tracks["level"]] == [list(range(-11, -2))] * 2
    archive = Archive(shop / "run/traces.otf2")
    members = {member.name: member for member in archive.definitions.metric_members}
    assert [word(members[name].value_type) for name in ("steps", ENERGY, "level")] == ["UINT64", "DOUBLE", "INT64"]
    assert word(members["heat"].metric_mode) == "ABSOLUTE_LAST" and members["heat"].exponent == -3
    assert {event.values[1] for events in archive.events.values() for event in events
            if isinstance(event, records.Metric) and len(event.values) == 2} == {step / 8 for step in range(9)}
    shop.run("tracefold", "export", "run/trace.tfold", "--to", "otf2", "-o", "again")
    assert samples(shop, "again") == tracks

    assert max(event["counters"][ENERGY] for event in shop.events("run") if "counters" in event) == 1.0
    shop.run("tracefold", "export", "run", "--to", "perfetto", "-o", "trace.json")
    drawn = [event for event in json.loads((shop / "trace.json").read_text())["traceEvents"] if event["ph"] == "C"]
    highest = {name: max(value for event in drawn if event["name"] == name for value in event["args"].values())
               for name in (ENERGY, "heat")}
    assert highest == {ENERGY: 1.0, "heat": 28.5}
    text = shop.run("tracefold", "report", "run", "--metric", "twice=2*steps").stdout
    assert f"{ENERGY} (J<)" in text and "Sampled metrics" in text


@pytest.mark.parametrize("per, readers", [(PER_PROCESS, 3), (PER_HOST, 1), (ONCE, 1)])
def test_only_those_responsible_read_a_plugin(shop, job, plugin, per, readers):
    result = shop.run(*plugin(SYNC, per), *job, "thread", mode="profile,folded", dir="run")
    assert messages_in(result) == []
    told = result.stdout.splitlines()
    assert [told.count(line) for line in ["add 0", "responsible 1", "idle 2", "finalize 0"]] == \
        [readers, readers, 3 - readers, 3]
    assert not {"responsible 0", "idle 0"} & set(told), "a job begins once, in MPI_Init"
    for file in ["profile.cubex", "trace.tfold"]:
        assert shop.regions(f"run/{file}")["step"]["counters"] == {"steps": 8 * readers, ENERGY: readers}
        assert [gauges(shop, f"run/{file}")["heat"][key] for key in ("samples", "mean")] == [9 * readers, 24.5]


@pytest.mark.parametrize("sync", [ASYNC_EVENT, ASYNC])
def test_asynchronous_samples_keep_their_times(shop, job, plugin, sync):
    result = shop.run(*plugin(sync, PER_PROCESS, "heat,steps"), *job, **EVERYTHING)
    assert messages_in(result) == []
    assert result.stdout.count("collect") == (6 if sync == ASYNC else 0)
    assert shop.regions("run")["step"]["counters"] == {}
    tracks = samples(shop, "run")
    assert [[value for _, value in track] for track in tracks["steps"]] == [list(range(5001, 5009))] * 3
    assert all(track[-1][0] - track[0][0] == pytest.approx(7000, abs=20) for track in tracks["heat"])
    assert shop.json("analyze", "run/traces.otf2")["ranks"] == 3
    shop.run("tracefold", "export", "run/trace.tfold", "--to", "otf2", "--ranks", "1", "-o", "part")
    assert len(samples(shop, "part")["heat"]) == 1 and gauges(shop, "part/traces.otf2")["heat"]["samples"] == 8


def test_a_plugins_own_threads_are_no_part_of_the_run(shop, job, plugin):
    shop.run(*plugin(ASYNC, PER_PROCESS, "heat", fault="threads"), *job, mode="folded", dir="run")
    assert (shop / "sensor").read_text() == "42"
    assert {event["thread"] for event in shop.events("run")} == {0} and "fopen" not in shop.regions("run")


def test_a_token_keeps_the_blanks_at_its_end(shop, program, plugin):
    [warning] = messages_in(shop.run(*plugin(events="energy , heat ,level\r"), program, dir="run"))
    assert "heat  of the plugin" in warning
    assert list(shop.regions("run")["step"]["counters"]) == [ENERGY] and list(gauges(shop, "run")) == ["level"]


def test_delta_t_spaces_the_reads(shop, program, plugin):
    shop.run(*plugin(SYNC, fault="slow"), program, metrics="plugin::Probe::heat", dir="run")
    assert [(name, gauge["samples"]) for name, gauge in gauges(shop, "run").items()] == [("heat", 1)]


@pytest.mark.parametrize("choice, cause", [
    ({"fault": "version"}, "needs version 2"), ({"fault": "finalize"}, "has no finalize"),
    ({"fault": "initialize"}, "initialize returned 7"), ({"per": ONCE}, "has to run per thread"),
    ({"sync": 9}, "sync is unknown"), ({"events": ""}, "SCOREP_METRIC_PROBE names no metric"),
    ({"events": "steps,nonsense"}, "nonsense of the plugin Probe"), ({"events": "falling"}, "has fallen"),
    ({"events": "steps", "fault": "add_counter"}, "could not add 'steps'")])
def test_a_faulty_plugin_gets_one_warning(shop, program, plugin, choice, cause):
    [warning] = messages_in(shop.run(*plugin(**choice), program, dir="run"))
    assert cause in warning and shop.regions("run")["step"]["visits"] == 8


def test_a_missing_plugin_leaves_the_other_metrics(shop, program):
    [warning] = messages_in(shop.run(program, metrics="plugin::Absent::x,ru_minflt", dir="run"))
    assert "libAbsent.so" in warning and list(shop.regions("run")["main"]["counters"]) == ["ru_minflt"]


def test_counters_and_gauges_survive_a_kill(shop, program, plugin):
    shop.run(*plugin(), program, "killed", status=-signal.SIGKILL, **EVERYTHING)
    shop.run("tracefold", "recover", "run")
    for file in RESULT_FILES:
        assert shop.regions(f"run/{file}")["step"]["counters"] == {"steps": 8, ENERGY: 1.0}
        assert gauges(shop, f"run/{file}")["heat"]["max"] == 28.5
    assert samples(shop, "run")["heat"][0][-1][1] == 28.5
