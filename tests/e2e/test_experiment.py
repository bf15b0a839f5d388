"""Settings, the experiment directory, and faults while recording."""
import json
import re

import pytest

from harness import ALL_MODES, PROJECT, launcher, messages_in


@pytest.fixture(scope="module")
def plain_output(module_shop, mpi):
    program = module_shop.build(f"mpicc.{mpi}", PROJECT / "examples/heat.c", wrapped=False)
    output = module_shop.run(*launcher(mpi, 2), program, 20, 20).stdout
    assert output.startswith("after 20 steps")
    return output


@pytest.fixture(scope="module")
def heat(module_shop, mpi):
    return [*launcher(mpi, 2), module_shop.build(f"mpicc.{mpi}", PROJECT / "examples/heat.c"), 20, 20]


@pytest.fixture(scope="module")
def serial(module_shop):
    return module_shop.build("gcc", "functions.c", "-lm")


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_default_is_a_profile_in_a_dated_directory(shop, heat, plain_output):
    result = shop.run(*heat)
    assert (result.stdout, result.stderr) == (plain_output, "")
    [run] = names_in(shop.folder)
    assert re.fullmatch(r"tracefold-heat-.*-\d{8}-\d{6}", run)
    assert names_in(shop / run) == ["manifest.json", "profile.cubex"]
    manifest = json.loads((shop / run / "manifest.json").read_text())
    assert manifest["command"] == [str(word) for word in heat[-3:]]
    assert (manifest["complete"], manifest["warnings"], manifest["ranks"]) == (True, [], 2)
    assert manifest["settings"]["TRACEFOLD_MODE"] == "profile" and "MPI" in manifest["versions"]["mpi"]
    assert [host["ranks"] for host in manifest["hosts"]] == ["0,1"]


@pytest.mark.parametrize("mode, files", [(" Trace ", ["traces", "traces.def", "traces.otf2"]),
                                         ("FOLDED", ["trace.tfold"])])
def test_a_mode_writes_its_own_files(shop, heat, mode, files):
    shop.run(*heat, mode=mode, dir="a b/$c;'d'/")
    assert names_in(shop / "a b/$c;'d'") == ["manifest.json", *files]
    assert shop.regions("a b/$c;'d'")["MPI_Waitall"]["visits"] == 40


def test_off_writes_nothing(shop, heat, serial, plain_output):
    assert shop.run(*heat, mode="off").stdout == plain_output
    shop.run(serial, "plain", mode="off")
    assert names_in(shop.folder) == []


def test_a_bad_value_stops_the_job_with_one_message(shop, heat):
    result = shop.run(*heat, mode="tracing", status=2)
    assert result.stdout == "" and names_in(shop.folder) == []
    assert messages_in(result) == ["tracefold: TRACEFOLD_MODE='tracing' is not valid; "
                                   "use profile, trace, folded, a comma list of them, or off"]


def test_an_unknown_variable_gets_one_warning(shop, heat):
    assert messages_in(shop.run(*heat, mod="trace")) == [
        "tracefold: warning: TRACEFOLD_MOD is not a setting; did you mean TRACEFOLD_MODE?"]


def test_ranks_that_missed_the_variables_follow_rank_0(shop, heat, mpi, plain_output):
    program = heat[-3:]
    shop.run(*launcher(mpi, 1), "env", "TRACEFOLD_MODE=folded", "TRACEFOLD_DIR=run", *program, ":", "-n", 1, *program)
    assert shop.json("info", "run/trace.tfold")["ranks"] == 2
    result = shop.run(*launcher(mpi, 1), *program, ":", "-n", 1, "env", "TRACEFOLD_MODE=off", *program)
    assert result.stdout == plain_output and "different TRACEFOLD_MODE" in result.stderr


def test_what_is_in_the_way_is_moved_aside(shop, heat, serial):
    (shop / "run").write_text("precious")
    for command in (heat, [serial, "plain"], heat):
        assert "moved the existing" in shop.run(*command, dir="run").stderr
    aside = sorted(shop.folder.glob("run.old-*"))
    assert aside[0].read_text() == "precious"
    assert [shop.json("report", run)["ranks"] for run in aside[1:] + ["run"]] == [2, 1, 2]


def test_a_child_leaves_the_directory_of_a_running_job_alone(shop, mpi, serial):
    program = shop.build(f"mpicc.{mpi}", "lifetimes.c")
    result = shop.run(*launcher(mpi, 2), program, "child", f"{serial} plain", mode=ALL_MODES, dir="run")
    assert "in use by a running job" in result.stderr
    assert [shop.json("report", f"{run}/traces.otf2")["ranks"] for run in ("run", "run-2")] == [2, 1]


def test_a_bad_value_on_another_rank_alone_is_named(shop, serial):
    result = shop.run(*launcher("openmpi", 1), serial, ":", "-n", 1, "env", "TRACEFOLD_MODE=x", serial, status=2)
    assert "TRACEFOLD_MODE='x'" in result.stderr


def test_run_says_that_a_static_program_is_not_recorded(shop):
    (shop / "empty.c").write_text("int main(void) { return 4; }")
    shop.run("gcc", "-static", "empty.c")
    assert "linked statically" in shop.run("tracefold", "run", "./a.out", status=4).stderr


def test_the_working_directory_is_never_moved(shop, serial):
    shop.run(serial, "plain", dir=".")
    [run] = names_in(shop.folder)
    assert shop.regions(run)["leaf"]["visits"] == 2000


def test_runs_in_the_same_second_keep_their_own_directories(shop, serial):
    shop.run("sh", "-c", 'for i in 1 2 3 4; do "$0" plain & done; wait', serial)
    assert [shop.regions(run)["leaf"]["visits"] for run in names_in(shop.folder)] == [2000] * 4


def test_a_directory_that_cannot_be_made_does_not_stop_the_program(shop, heat, serial, plain_output):
    for command, output in ((heat, plain_output), ([serial, "plain"], "ok\n")):
        result = shop.run(*command, dir="/proc/none/run")
        [message] = messages_in(result)
        assert result.stdout == output and "cannot create /proc/none/run" in message


def test_a_long_trace_goes_through_the_spool(shop, serial):
    assert shop.run(serial, "long", mode="trace,folded", timing="exact", dir="run").stderr == ""
    assert shop.regions("run/traces.otf2")["leaf"]["visits"] == 2000000
    assert names_in(shop.folder) == ["run"]


def test_a_file_size_limit_costs_only_the_trace(shop, serial):
    result = shop.run("prlimit", "--fsize=1000000", serial, "long", mode=ALL_MODES, timing="exact", dir="run")
    assert result.stdout == "ok\n" and "File too large" in result.stderr
    assert not shop.json("report", "run")["complete"]
    assert shop.regions("run/profile.cubex")["leaf"]["visits"] == 2000000
    assert shop.regions("run/trace.tfold")["leaf"]["visits"] == 2000000


def test_run_finds_mpi_behind_a_script(shop, mpi, plain_output):
    program = shop.build(f"mpicc.{mpi}", PROJECT / "examples/heat.c", wrapped=False)
    result = shop.run(*launcher(mpi, 2), "tracefold", "run", "bash", "-c", '"$0" 20 20; true', program, dir="run")
    assert (result.stdout, result.stderr) == (plain_output, "")
    assert shop.regions("run")["MPI_Waitall"]["visits"] == 40


def test_run_says_why_a_program_without_mpi_has_only_its_run_time(shop):
    assert "no MPI call" in shop.run("tracefold", "run", "true", dir="run").stderr
    assert list(shop.regions("run")) == ["true"]
