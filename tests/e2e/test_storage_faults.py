"""Disks that fill, directories that go, and memory that runs out: the program must not notice."""
import errno
import json
import os
import subprocess

import pytest

import mortal
from harness import ALL_MODES, MPI_LIBRARIES, RESULT_FILES, messages_in
from mortal import LEAVES_PER_STEP, Job, wait_until

EVERYTHING = {"mode": ALL_MODES, "timing": "exact"}
IN_NAMESPACE = ["unshare", "--map-root-user", "--mount"]
CAN_MOUNT = subprocess.run([*IN_NAMESPACE, "mount", "-t", "tmpfs", "none", "/mnt"]).returncode == 0
needs_mounts = pytest.mark.skipif(not CAN_MOUNT, reason="no file system can be mounted here")


@pytest.fixture(scope="module")
def commands(module_shop):
    return {mpi: mortal.build(module_shop, mpi) for mpi in [None, *MPI_LIBRARIES]}


@pytest.fixture(scope="module")
def faulty_storage(module_shop):
    return module_shop.build("gcc", "faulty_storage.c", "-shared", "-fPIC", wrapped=False)


def through(command, *prefix):
    """Has each rank start through `prefix`."""
    return [*command[:-1], *prefix, command[-1]]


def only_warning(result):
    assert result.stdout == "done\n"
    [message] = messages_in(result)
    assert result.stderr == message + "\n"
    return message


def check_what_is_left(shop, run, all_steps, was_killed=False):
    """Every file opens, and has all steps or says that it has not."""
    if (shop / run / "journal/job").exists():
        assert ("the job finished" in shop.run("tracefold", "recover", run).stdout) != was_killed
        assert not shop.json("report", run).get("places")
    found = [name for name in RESULT_FILES if (shop / run / name).exists()]
    for name in found:
        report = shop.json("report", f"{run}/{name}")
        steps = sum(region["visits"] for region in report["regions"] if region["name"] == "step")
        assert steps == all_steps or (steps < all_steps and not report["complete"])
    return found


def on_own_disk(shop, options, command, **settings):
    """The experiment directory is on a new file system, and is copied to "run" afterwards."""
    (shop / "disk").mkdir()
    script = f'mount {options} none disk && "$@"; status=$?; cp -r disk/. .; exit $status'
    return shop.run(*IN_NAMESPACE, "sh", "-c", script, "sh", *command, dir="disk/run", **settings)


@needs_mounts
@pytest.mark.parametrize("library, size", [(None, "4k"), ("openmpi", "200k"), ("mpich", "1500k"), ("mpich", "13m")])
def test_a_small_disk_costs_one_warning(shop, commands, library, size):
    steps = 12_000
    result = on_own_disk(shop, f"-t tmpfs -o size={size}", [*commands[library], steps], **EVERYTHING)
    assert "No space left on device" in only_warning(result)
    if size != "4k":
        assert check_what_is_left(shop, "run", 2 * steps) == RESULT_FILES
    if size.endswith("m") or size == "1500k":
        assert shop.regions("run/profile.cubex")["step"]["visits"] == 2 * steps


@needs_mounts
def test_no_file_is_mapped_where_that_may_not_be_safe(shop, commands):
    on_own_disk(shop, "-t ramfs", [*commands["mpich"], 900, "kill"], status=None, **EVERYTHING)
    assert not list((shop / "run/journal").glob("*.live"))
    in_memory = set(os.listdir("/dev/shm"))
    shop.run("tracefold", "recover", "run")
    assert len([name for name in in_memory - set(os.listdir("/dev/shm")) if name.endswith(".live")]) >= 2
    assert shop.regions("run")["leaf"]["visits"] == 1800 * LEAVES_PER_STEP


@pytest.mark.parametrize("error, writes, rank", [
    (errno.EDQUOT, 0, -1), (errno.ENOSPC, 0, 1), (errno.EIO, 200, 0), (errno.EDQUOT, 200, -1), (errno.ESTALE, 200, 1)])
def test_writes_that_fail_cost_one_warning(shop, commands, faulty_storage, error, writes, rank):
    steps = 16_000
    command = through(commands[MPI_LIBRARIES[rank]], "env", f"LD_PRELOAD={faulty_storage}",
                      f"FAULT={error} {writes} {rank}")
    assert os.strerror(error) in only_warning(shop.run(*command, steps, dir="run", **EVERYTHING))
    assert check_what_is_left(shop, "run", 2 * steps) == ([] if (writes, rank) == (0, -1) else RESULT_FILES)


def test_a_journal_that_fails_costs_a_profile_nothing(shop, commands, faulty_storage):
    command = through(commands["mpich"], "env", f"LD_PRELOAD={faulty_storage}", f"FAULT={errno.ENOSPC} 0 1")
    assert "the journal could not be kept" in only_warning(shop.run(*command, 900, dir="run"))
    assert shop.json("report", "run")["complete"] and shop.regions("run")["step"]["visits"] == 1800


def test_a_kill_after_the_journal_has_failed_leaves_its_first_part(shop, commands, faulty_storage):
    command = through(commands[None], "env", f"LD_PRELOAD={faulty_storage}", f"FAULT={errno.ENOSPC} 40 -1")
    shop.run(*command, 9000, "kill", dir="run", status=None, **EVERYTHING)
    assert check_what_is_left(shop, "run", 9000, was_killed=True) == RESULT_FILES
    _, cause, loss = shop.json("report", "run")["warnings"]
    assert "No space left on device" in cause and loss == "the journal lacks the last events of rank 0"
    assert 100 < shop.regions("run")["step"]["visits"] < 9000


@pytest.mark.parametrize("limit", [0, 3000, 400_000])
def test_a_file_size_limit_costs_one_warning(shop, commands, limit):
    result = shop.run("prlimit", f"--fsize={limit}", *commands[None], 12_000, dir="run", **EVERYTHING)
    assert "File too large" in only_warning(result)
    assert check_what_is_left(shop, "run", 12_000) or limit < 400_000


@pytest.mark.parametrize("change, results",
                         [("rm -r run", "run"), ("mv run moved && mkdir run && touch run/theirs", "run-2")])
@pytest.mark.parametrize("library", [None, "openmpi"])
def test_a_directory_that_goes_is_made_again(shop, commands, library, change, results):
    result = shop.run(*commands[library], 900, f"!{change}", 300, dir="run", **EVERYTHING)
    assert "was removed, moved or made read-only" in only_warning(result)
    assert shop.json("report", results)["complete"]
    assert check_what_is_left(shop, results, 1800 if library else 900) == RESULT_FILES
    assert results == "run" or os.listdir(shop / "run") == ["theirs"]


@needs_mounts
def test_a_directory_that_becomes_read_only_costs_one_warning(shop, commands):
    result = on_own_disk(shop, "-t tmpfs", [*commands["mpich"], 900, "!mount --bind -o ro disk/run disk/run", 300])
    assert "read-only during the run, so the results are in" in only_warning(result)
    assert shop.regions("run-2")["step"]["visits"] == 1800


@pytest.fixture(scope="module")
def daemon(module_shop):
    return module_shop.build("gcc", "daemon.c", "-O0", "-pthread")


@pytest.mark.parametrize("how, throttle, steps", [("closefrom", "on", 3000), ("loop", "off", 100_000)])
@pytest.mark.parametrize("settings", [{"mode": "profile"}, EVERYTHING], ids=["profile", "everything"])
def test_a_program_that_closes_its_descriptors_loses_nothing(shop, daemon, how, throttle, steps, settings):
    result = shop.run(daemon, how, "end", steps, dir="run", throttle=throttle, **settings)
    assert (result.stdout, result.stderr, (shop / "own").read_bytes()) == ("done\n", "", b"")
    for name in RESULT_FILES if settings is EVERYTHING else ["profile.cubex"]:
        assert shop.regions(f"run/{name}")["step"]["visits"] == 3 * steps
    assert shop.json("report", "run")["complete"] and not (shop / "run/journal").exists()


def test_closing_all_descriptors_before_mpi_init_loses_nothing(shop):
    """There is no journal yet, so these many events are in a file without a name."""
    steps = 400_000
    program = shop.build("mpicc.mpich", "daemon.c", "-O0", "-pthread", "-DWITH_MPI")
    result = shop.run(program, "closefrom", "end", steps, dir="run", throttle="off", mode="folded", timing="exact")
    assert (result.stdout, result.stderr, (shop / "own").read_bytes()) == ("done\n", "", b"")
    assert shop.regions("run")["step"]["visits"] == 3 * steps
    assert shop.json("info", "run")["bytes"]["timing"] > steps // 8


def test_a_kill_after_closing_all_descriptors_loses_nothing(shop, daemon):
    shop.run(daemon, "closefrom", "kill", 100_000, dir="run", throttle="off", status=None, **EVERYTHING)
    shop.run("tracefold", "recover", "run")
    assert [shop.regions(f"run/{name}")["step"]["visits"] for name in RESULT_FILES] == [300_000] * len(RESULT_FILES)


def test_a_program_that_takes_all_memory_still_finishes(shop):
    program = shop.build("gcc", "hoarder.c", "-pthread")
    for moment in ("start", "middle", "end"):
        result = shop.run("prlimit", "--as=400000000", program, moment, dir=moment, **EVERYTHING)
        assert "out of memory" in only_warning(result) if moment != "end" else result.stdout == "done\n"
        assert len(messages_in(result)) <= 1
        assert check_what_is_left(shop, moment, 6000) == RESULT_FILES
    assert 3000 <= shop.regions("middle")["step"]["visits"] < shop.regions("end")["step"]["visits"] == 6000


def test_jobs_that_start_together_do_not_mix_their_data(shop, commands):
    (shop / "run").mkdir()
    (shop / "run/precious").write_text("kept")
    jobs = [shop.start(*commands[library], 10 + number, "wait", mode="trace", dir="run")
            for number, library in enumerate([None] * 8 + ["mpich"] * 2)]
    wait_until(lambda: len(list(shop.folder.glob("run*/journal/0.log"))) == len(jobs))
    (shop / "go").touch()
    for job in jobs:
        shop.finish(job)
    [aside] = shop.folder.glob("run.old-*")
    assert os.listdir(aside) == ["precious"]
    runs = [path for path in shop.folder.glob("run*") if path != aside]
    for run in runs:
        manifest = json.loads((run / "manifest.json").read_text())
        assert shop.regions(run)["step"]["visits"] == int(manifest["command"][1]) * manifest["ranks"]
    assert len(runs) == len(jobs)


def test_the_directory_of_a_killed_job_is_moved_aside_and_still_recovers(shop, commands):
    with Job(shop, commands[None], 10, "wait", mode="trace", dir="run") as job:
        wait_until(lambda: job.progress()[0].steps == 10)
    assert "moved the existing" in shop.run(*commands[None], 20, dir="run").stderr
    [aside] = shop.folder.glob("run.old-*")
    shop.run("tracefold", "recover", aside)
    assert [shop.regions(run)["step"]["visits"] for run in (aside, "run")] == [10, 20]
