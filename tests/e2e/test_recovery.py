"""Jobs that are killed, and what `recover` and `report` make of their journals."""
import json
import os
import random
import shutil
import signal
import time

import pytest

import mortal
from harness import ALL_MODES, MPI_LIBRARIES, RESULT_FILES, launcher, line_of, messages_in
from mortal import LEAVES_PER_STEP, Job, wait_until
from small_programs import compile_text
from stored import STORED, unpack

KILLS = int(os.environ.get("KILLS", 12))
EVERYTHING = {"mode": ALL_MODES, "timing": "exact", "dir": "run"}
SUMMARIES = {"mode": "profile,folded", "dir": "run"}


@pytest.fixture(scope="module")
def commands(module_shop):
    return {mpi: mortal.build(module_shop, mpi) for mpi in [None, *MPI_LIBRARIES]}


def visits_in(shop, run):
    return {name: region["visits"] for name, region in shop.regions(run).items()}


def recover(shop):
    output = shop.run("tracefold", "recover", "run").stdout
    manifest = json.loads((shop / "run/manifest.json").read_text())
    assert not manifest["complete"] and "marked as incomplete" in output
    return manifest


def steps_by_rank(shop, run, ranks):
    """Those that began, and those that ended with all their calls."""
    counts = []
    for rank in range(ranks):
        events = shop.run("tracefold", "dump", run, "--rank", rank).stdout
        counts.append((events.count('"region":"step"') // 2, events.count('"region":"leaf"') // 2 // LEAVES_PER_STEP))
    return counts


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_at_any_moment_loses_no_event(shop, commands, seed):
    chance = random.Random(seed)
    command = list(commands.values())[seed % 3]
    settings = chance.choice([EVERYTHING, {"mode": "trace"}, {"mode": "folded", "timing": "exact"}]) | {"dir": "run"}
    steps = 3000
    with Job(shop, command, steps, **settings) as job:
        if seed // 3 % 2 == 0:
            moment = chance.randrange(steps)
            wait_until(lambda: job.progress()[0].steps >= moment)
        else:
            wait_until(lambda: job.progress()[0].is_finishing)
            time.sleep(chance.uniform(0, 0.02))
        job.kill(chance.choice([signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM]), chance.choice([None, [0]]))
        job.finish()
    shop.run("tracefold", "recover", "run")
    manifest = json.loads((shop / "run/manifest.json").read_text())
    assert len(manifest["warnings"]) == (0 if manifest["complete"] else 1)
    assert len(manifest["files"]) == len(settings["mode"].split(","))
    if "traces.otf2" in manifest["files"]:
        shop.run("otf2-print", "--silent", "-Werror", "run/traces.otf2")
    for rank, (begun, whole) in enumerate(steps_by_rank(shop, "run", job.ranks)):
        assert job.progress()[rank].steps <= whole <= begun <= job.progress()[rank].steps + 1
    first, *others = [visits_in(shop, f"run/{name}") for name in manifest["files"]]
    assert all(other == first for other in others)


@pytest.mark.parametrize("fate, status", [("segv", None), ("abort", 5), ("exit", None)])
def test_a_crash_is_recovered_up_to_the_function_that_it_was_in(shop, commands, mpi, fate, status):
    result = shop.run(*commands[mpi], 900, fate, 601, status=status, **EVERYTHING)
    assert ("'tracefold recover " in result.stderr) == (fate == "exit")
    # A launcher may return before the ranks that it has killed are gone.
    wait_until(lambda: "still running" not in shop.json("report", "run")["warnings"][0])
    assert "tracefold recover" in shop.run("tracefold", "dump", "run", status=2).stderr
    preview = shop.json("report", "run")
    assert not preview["complete"] and "did not finish" in preview["warnings"][0]
    assert sorted(recover(shop)["files"]) == sorted(RESULT_FILES)
    assert shop.json("report", "run")["regions"] == preview["regions"]
    assert shop.regions("run")["meet_fate"]["line"] == line_of("mortal.c", "void meet_fate")
    assert [event["region"] for event in shop.events("run", "--rank", 0)[-4:-1]] == ["meet_fate", "stepping", "main"]
    shop.run("tracefold", "export", "run/trace.tfold", "--to", "otf2", "-o", "exported")
    assert shop.events("exported/traces.otf2") == shop.events("run/traces.otf2")
    assert shop.regions("run")["MPI_Sendrecv"]["bytes_received"] == 2 * 3 * 8


@pytest.mark.parametrize("library, throttle", [(None, "off"), (None, "on"), ("mpich", "off")])
def test_summaries_have_all_that_came_long_before_a_kill(shop, commands, library, throttle):
    steps = 40_000
    with Job(shop, commands[library], steps, "wait", throttle=throttle, metrics="perf::PAGE-FAULTS" if library else "",
             **SUMMARIES) as job:
        wait_until(lambda: all(rank.steps == steps for rank in job.progress()))
        wait_until(lambda: visits_in(shop, "run").get("step") == steps * job.ranks or throttle == "on")
        assert "still running" in shop.json("report", "run")["warnings"][0]
    assert len(recover(shop)["warnings"]) == 1
    profile, folded = shop.json("report", "run/profile.cubex"), shop.json("report", "run/trace.tfold")
    figures = [{region["name"]: (region["visits"], region["muted"], region["counters"],
                                 round(region["exclusive_seconds"], 7))
                for region in report["regions"]} for report in (profile, folded)]
    assert figures[0] == figures[1] and figures[0]["meet_fate"][0] == 1
    if throttle == "on":
        assert figures[0]["step"][:2] == (10_000, True)
    else:
        assert figures[0]["leaf"][0] == steps * job.ranks * LEAVES_PER_STEP
    assert all(0 <= count < 10**7 for _, _, counters, _ in figures[0].values() for count in counters.values())


def test_a_lone_process_loses_nothing_across_its_checkpoints(shop):
    (shop / "regions.c").write_text("""#include <signal.h>
        #include <tracefold/tracefold.h>
        int main(void) {
          for (int i = 0; i < 3000000; ++i) tracefold_region_begin("pass"), tracefold_region_end("pass");
          raise(SIGKILL);
        }""")
    shop.run("tracefold", "gcc", "-O2", "regions.c")
    shop.run("./a.out", throttle="on", status=-signal.SIGKILL, **SUMMARIES)
    assert (shop / "run/journal/0.log").stat().st_blocks * 512 < 12 << 20
    recover(shop)
    assert [visits_in(shop, f"run/{name}")["pass"] for name in ("profile.cubex", "trace.tfold")] == [3_000_000] * 2


@pytest.mark.parametrize("library", [None, "openmpi"])
def test_threads_are_recovered_whether_they_ended_or_not(shop, commands, library):
    shop.environment["THREADS"] = "3"
    shop.run(*commands[library], 10, "kill", status=None, **EVERYTHING)
    recover(shop)
    ranks = 2 if library else 1
    assert shop.json("report", "run")["threads"] == 7 * ranks
    assert visits_in(shop, "run")["leaf"] == ranks * (6 * 7000 + 10 * LEAVES_PER_STEP)


def test_a_deep_stack_is_recovered(shop, commands):
    shop.run(*commands[None], 100, "deep", status=-signal.SIGKILL, **EVERYTHING)
    recover(shop)
    assert [visits_in(shop, f"run/{name}")["descend"] for name in RESULT_FILES] == [3000] * 3
    assert shop.json("report", "run")["places"][0]["callpath"].count("descend") == 3000


def test_a_process_ends_with_its_last_thread(shop, commands):
    shop.run(*commands[None], 10, "pthread_exit", dir="run")
    assert visits_in(shop, "run")["step"] == 10 and not (shop / "run/journal").exists()


@pytest.mark.parametrize("change", ["rm mortal", "cp /bin/true mortal"])
def test_names_outlive_the_binary(shop, commands, change):
    shutil.copy(commands[None][0], shop / "mortal")
    shop.run("./mortal", 10, "segv", mode="trace", dir="run", status=-signal.SIGSEGV)
    shop.run(*change.split())
    assert "mortal was rebuilt or removed" in recover(shop)["warnings"][1]
    assert shop.call_paths("run") == {"main": 1, "main/start_threads": 1, "main/stepping": 1, "main/stepping/step": 10,
                                      "main/stepping/step/leaf": 500, "main/stepping/meet_fate": 1}


def test_plugins_at_one_address_keep_their_names(shop):
    for name in "ab":
        (shop / f"{name}.c").write_text(f"__attribute__((noinline)) void in_{name}(void) {{ __asm__(\"\"); }}\n"
                                        f"void entry(void) {{ for (int i = 0; i < 3000; ++i) in_{name}(); }}")
        shop.run("tracefold", "gcc", "-shared", "-fPIC", f"{name}.c", "-o", f"{name}.so")
    (shop / "host.c").write_text("""#include <dlfcn.h>
        #include <signal.h>
        void* use(const char* path) {
          void* plugin = dlopen(path, RTLD_NOW);
          return ((void (*)(void))dlsym(plugin, "entry"))(), plugin;
        }
        int main(void) { dlclose(use("./a.so")); dlclose(use("./b.so")); use("./a.so"); raise(SIGKILL); }""")
    shop.run("tracefold", "gcc", "host.c")
    shop.run("./a.out", mode="trace", dir="run", status=-signal.SIGKILL)
    shop.run("rm", "a.so", "b.so")
    recover(shop)
    assert [visits_in(shop, "run")[name] for name in ("in_a", "in_b")] == [6000, 3000]


def test_a_function_of_a_newer_library_is_recovered_by_name(shop):
    compile_text(shop, "int PMPI_Init(void) { return 1; } int PMPI_Novel(void) { return 0; } "
                       "int MPI_Novel(void) { return 0; }", "libnewer.so", "gcc", "-shared", "-fPIC")
    program = compile_text(shop, """#include <mpi.h>
        #include <signal.h>
        int MPI_Novel(void);
        int main(void) { MPI_Init(0, 0); MPI_Novel(); MPI_Novel(); raise(SIGKILL); }""",
                           "user", "tracefold-mpicc.mpich", "-lmpich", shop / "libnewer.so")
    shop.run(*launcher("mpich", 1), program, mode="trace", dir="run", status=None)
    assert any("MPI_Novel is only timed" in warning for warning in recover(shop)["warnings"])
    assert visits_in(shop, "run") == {"user": 1, "main": 1, "MPI_Init": 1, "MPI_Novel": 2}


@pytest.mark.parametrize("birth", ["_Fork() ?: (child(0), _exit(0), 0)", "clone(child, stack + 65536, SIGCHLD, 0)"])
def test_a_child_without_fork_handlers_leaves_the_journal_alone(shop, birth):
    program = compile_text(shop, f"""#define _GNU_SOURCE
        #include <sched.h>
        #include <sys/wait.h>
        #include <unistd.h>
        static char stack[65536];
        void in_child(void) {{}}
        int child(void* unused) {{ for (int i = 0; i < 9000; ++i) in_child(); return 0; }}
        int main(void) {{ int status = 1; waitpid({birth}, &status, 0); if (status == 0) raise(SIGKILL); }}""",
                           "parent", "tracefold-gcc")
    shop.run(program, mode="trace", dir="run", status=-signal.SIGKILL)
    assert len(recover(shop)["warnings"]) == 1
    assert visits_in(shop, "run") == {"parent": 1, "main": 1}


def test_the_filter_applies_to_the_last_records_too(shop, commands):
    (shop / "filter").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE leaf meet_fate stepping SCOREP_REGION_NAMES_END")
    shop.run(*commands[None], 10, "kill", filter="filter", mode="trace", dir="run", status=-signal.SIGKILL)
    (shop / "filter").unlink()
    recover(shop)
    assert shop.call_paths("run") == {"main": 1, "main/start_threads": 1, "main/step": 10}


def test_recovery_can_be_killed_and_repeated(shop, commands):
    shop.run(*commands["mpich"], 4000, "kill", status=None, **EVERYTHING)
    shutil.copytree(shop / "run", shop / "undisturbed")
    began = time.monotonic()
    shop.run("tracefold", "recover", "undisturbed")
    duration = time.monotonic() - began
    for tenth in range(1, 11):
        shop.run("timeout", "-s", "KILL", f"{duration * tenth / 10:.3f}", "tracefold", "recover", "run", status=None)
        assert visits_in(shop, "run") == visits_in(shop, "undisturbed")
    recover(shop)
    shop.run("otf2-print", "--silent", "-Werror", "run/traces.otf2")
    assert sorted(os.listdir(shop / "run")) == sorted(os.listdir(shop / "undisturbed"))
    for name in ("trace.tfold", "traces/0.evt", "traces/1.evt"):
        assert (shop / "run" / name).read_bytes() == (shop / "undisturbed" / name).read_bytes()


def test_nothing_of_the_users_is_overwritten(shop, commands):
    names = ["profile.cubex", "trace.tfold", "traces.otf2", "traces/notes"]
    plant = "mkdir run/traces; " + "; ".join(f"echo mine >run/{name}" for name in names)
    assert "traces, which was not a whole result" in shop.run(*commands[None], 10, f"!{plant}", **EVERYTHING).stderr
    assert [(shop / "run" / name).read_text() for name in ("profile.cubex.old", "traces.old/notes")] == ["mine\n"] * 2
    assert [visits_in(shop, f"run/{name}")["step"] for name in RESULT_FILES] == [10] * 3

    shop.run(*commands[None], 10, "kill", status=-signal.SIGKILL, **EVERYTHING)
    shop.run("sh", "-c", plant)
    for _ in range(2):
        recover(shop)
        assert [visits_in(shop, f"run/{name}")["step"] for name in RESULT_FILES] == [10] * 3
    kept = [f"{name}.old" for name in names[:-1]] + names[-1:]
    assert [(shop / "run" / name).read_text() for name in kept] == ["mine\n"] * 4


def test_a_second_recovery_does_not_replace_more_by_less(shop, commands):
    shop.run(*commands["mpich"], 900, "kill", status=None, **EVERYTHING)
    recover(shop)
    (shop / "run/journal/1.log").unlink()
    assert "Those are kept" in shop.run("tracefold", "recover", "run", status=2).stderr
    assert [visits_in(shop, f"run/{name}")["step"] for name in RESULT_FILES] == [1800] * 3


def test_other_commands_say_what_a_recovered_run_lacks(shop):
    program = compile_text(shop, """#include <mpi.h>
        #include <signal.h>
        int main(int count, char** words) {
          MPI_Request request;
          MPI_Init(0, 0);
          MPI_Barrier(MPI_COMM_WORLD);
          if (count > 1) MPI_Isend(0, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
          raise(SIGKILL);
        }""", "cut", "tracefold-mpicc.mpich")
    alone = launcher("mpich", 1)
    shop.run(*alone, program, mode="folded", timing="exact", dir="run", status=None)
    recover(shop)
    result = shop.run(*alone, "tracefold", "replay", "run", "--json")
    assert "the recording is not complete" in result.stderr and not json.loads(result.stdout)["complete"]
    shop.run(*alone, program, "send", mode="folded", timing="exact", dir="run", status=None)
    recover(shop)
    assert "because the recording is not complete" in shop.run(*alone, "tracefold", "replay", "run", status=2).stderr
    shop.run(*alone, program, mode="trace", dir="run", status=None)
    recover(shop)
    assert "it holds no trace.tfold" in shop.run("tracefold", "replay", "run", status=2).stderr


def test_recovery_leaves_running_and_finished_jobs_alone(shop, commands):
    with Job(shop, commands["mpich"], 10, "wait", dir="run") as job:
        assert "still running (ranks 0,1)" in shop.run("tracefold", "recover", "run", status=2).stderr
        where = json.loads(shop.run("tracefold", "report", "run", "--where", "--json").stdout)
        assert where["places"] and "regions" not in where
        (shop / "go").touch()
        assert (job.finish().stdout, job.finish().stderr) == ("done\n", "")
    assert "nothing to recover" in shop.run("tracefold", "recover", "run").stdout
    assert sorted(os.listdir(shop / "run")) == ["manifest.json", "profile.cubex"]
    assert shop.json("report", "run")["complete"]
    assert "no journal" in shop.run("tracefold", "report", "run", "--where", status=2).stderr
    assert "No such file" in shop.run("tracefold", "recover", "absent", status=2).stderr


def test_a_journal_on_scratch_storage_is_gathered_node_by_node(shop, commands, mpi):
    assert shop.run(*commands[mpi], 10, scratch="a b/scratch", dir="whole").stderr == ""
    assert os.listdir(shop / "a b/scratch") == []
    shop.run(*commands[mpi], 900, "kill", scratch="scratch", status=None, **EVERYTHING)
    assert sorted(os.listdir(shop / "run/journal")) == ["job", "reserve"]
    [folder] = (shop / "scratch").iterdir()
    other_node = shop / "other" / folder.name
    other_node.mkdir(parents=True)
    for file in folder.glob("1.*"):
        file.rename(other_node / file.name)

    assert "no journal here of rank 1; 'tracefold recover --gather run'" in recover(shop)["warnings"][1]
    assert [visits_in(shop, f"run/{name}")["step"] for name in RESULT_FILES] == [900] * 3
    assert "ranks 1" in shop.run("tracefold", "recover", "--gather", "run", scratch="other").stdout
    assert len(recover(shop)["warnings"]) == 1
    assert [visits_in(shop, f"run/{name}")["step"] for name in RESULT_FILES] == [1800] * 3
    assert os.listdir(shop / "scratch") == os.listdir(shop / "other") == []


def test_scratch_storage_that_cannot_be_used_costs_one_warning(shop, commands):
    result = shop.run(*commands["mpich"], 900, "kill", scratch="/proc/none", status=None, **EVERYTHING)
    [message] = messages_in(result)
    assert "cannot use TRACEFOLD_SCRATCH=/proc/none" in message
    recover(shop)
    assert visits_in(shop, "run")["step"] == 1800


def test_without_its_mapped_files_a_journal_still_has_all_but_seconds(shop, commands):
    """As after the loss of a node, or seen from another."""
    with Job(shop, commands["mpich"], 900, "wait", **EVERYTHING) as job:
        wait_until(lambda: job.progress()[0].steps == 900)

        def has_all_steps():
            shutil.copytree(shop / "run", shop / "copy", ignore=shutil.ignore_patterns("*.live"), dirs_exist_ok=True)
            return visits_in(shop, "copy").get("step") == 1800
        wait_until(has_all_steps)
    shop.run("tracefold", "recover", "copy")
    assert "lacks the last events of ranks 0,1" in shop.json("report", "copy")["warnings"][1]
    assert visits_in(shop, "copy/traces.otf2")["leaf"] == 1800 * LEAVES_PER_STEP


@pytest.mark.parametrize("settings", [EVERYTHING, SUMMARIES | {"throttle": "on"}], ids=["events", "summaries"])
def test_a_damaged_journal_is_refused_or_its_good_part_is_read(shop, commands, settings):
    shop.run(*commands[None], 150, "kill", status=-signal.SIGKILL, **settings)
    (shop / "run").rename(shop / "whole")
    whole = shop.json("report", "whole")
    most = visits_in(shop, "whole")
    chance = random.Random(7)
    outcomes = set()
    for name in ["job", "0.log", "0.live"] * 15:
        shutil.rmtree(shop / "run", ignore_errors=True)
        shutil.copytree(shop / "whole", shop / "run")
        data = bytearray((shop / "run/journal" / name).read_bytes())
        place = chance.choice([index for index, byte in enumerate(data) if byte])
        data[place] ^= 1 << chance.randrange(8)
        damaged = chance.choice([data, data, data[:place], chance.randbytes(len(data))])
        (shop / "run/journal" / name).write_bytes(damaged)
        result = shop.run("tracefold", "recover", "run", status=None)
        if result.returncode != 0:
            assert result.returncode == 2 and f"run/journal/{name}: " in result.stderr
            outcomes.add("refused")
            continue
        report = shop.json("report", "run")
        if len(report["warnings"]) == 1:
            assert visits_in(shop, "run") == most
        else:
            assert any(f"run/journal/{name}: " in warning for warning in report["warnings"])
            assert all(count <= most[region] for region, count in visits_in(shop, "run").items())
            outcomes.add("part")
        assert report["seconds"] <= whole["seconds"] * 1.01
    assert outcomes == {"refused", "part"}


@pytest.mark.parametrize("name", ["events", "summaries"])
def test_stored_journals_still_open_whole(shop, name):
    stored = STORED / "v1"
    unpack(shop, stored / f"journal-{name}.tar.zst")
    files = recover(shop)["files"]
    expected = json.loads((stored / f"journal-{name}.json").read_text())
    assert files == expected["files"]
    for file in files:
        regions = shop.regions(f"run/{file}").values()
        assert {region["name"]: [region["visits"], round(region["exclusive_seconds"] * 1e9), region["bytes_sent"]]
                for region in regions} == expected["regions"]
