"""Job scripts and builds that were written for Score-P."""
import json
import os
import re

import pytest

from harness import BUILD, launcher, messages_in

COMMANDS = BUILD / "lib/tracefold/scorep/bin"
SOURCE = """#include <scorep/SCOREP_User.h>
#include "parts/helper.h"
static volatile int sink;
__attribute__((noinline)) void kept(void) { helper(); }
__attribute__((noinline)) void dropped(void) { kept(); sink = 1; }
int main(void) {
  SCOREP_USER_REGION_BY_NAME_BEGIN("marked", SCOREP_USER_REGION_TYPE_COMMON)
  dropped();
  SCOREP_USER_REGION_BY_NAME_END("marked")
  return EXIT;
}
"""
ALL_FUNCTIONS = {"main", "dropped", "kept", "helper"}


@pytest.fixture
def shop(shop):
    shop.environment["PATH"] = f"{COMMANDS}:{shop.environment['PATH']}"
    (shop / "parts").mkdir()
    (shop / "parts/helper.h").write_text('__attribute__((noinline)) static void helper(void) { __asm__("nop"); }\n')
    (shop / "a.c").write_text("#ifndef EXIT\n#define EXIT 0\n#endif\n" + SOURCE)
    (shop / "my.filter").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE drop* SCOREP_REGION_NAMES_END")
    return shop


def recorded(shop, program="./a"):
    shop.run(program, dir="run")
    return shop.regions("run").keys() - {os.path.basename(program)}


def config(shop, *assignments):
    result = shop.run("env", *assignments, "tracefold", "config", "--json")
    assert "SCOREP" not in result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("assignments, setting, value", [
    ("SCOREP_ENABLE_TRACING=TRUE", "MODE", "profile,trace"),
    ("SCOREP_ENABLE_TRACING=2 SCOREP_ENABLE_PROFILING=00", "MODE", "trace"),
    ("SCOREP_ENABLE_TRACING=y SCOREP_ENABLE_PROFILING=no", "MODE", "off"),
    ("SCOREP_ENABLE_TRACING=on TRACEFOLD_MODE=folded", "MODE", "folded"),
    ("SCOREP_ENABLE_TRACING=Yes TRACEFOLD_MODE=", "MODE", "profile,trace"),
    ("SCOREP_METRIC_PAPI=PAPI_TOT_INS;PAPI_L1_DCM SCOREP_METRIC_PAPI_SEP=;", "METRICS", "PAPI_TOT_INS,PAPI_L1_DCM"),
    ("SCOREP_ENABLE_UNWINDING=true", "SAMPLING", "100"),
    ("SCOREP_ENABLE_UNWINDING=true SCOREP_SAMPLING_EVENTS=timer@5000", "SAMPLING", "200"),
    ("SCOREP_ENABLE_UNWINDING=true SCOREP_SAMPLING_EVENTS=perf_cycles@2000000", "SAMPLING", "1500"),
    ("SCOREP_ENABLE_UNWINDING=true SCOREP_SAMPLING_EVENTS=", "SAMPLING", "off"),
    ("SCOREP_ENABLE_UNWINDING=false SCOREP_SAMPLING_EVENTS=timer", "SAMPLING", "off"),
    ("SCOREP_SAMPLING_EVENTS=timer@x TRACEFOLD_SAMPLING=50", "SAMPLING", "50")])
def test_variables_stand_in_for_settings(shop, assignments, setting, value):
    assert config(shop, *assignments.split())["settings"][f"TRACEFOLD_{setting}"]["value"] == value


def test_config_lists_the_variables_and_names_bad_ones(shop):
    given = ["SCOREP_TOTAL_MEMORY=2G", "SCOREP_CUDA_ENABLE=yes", "SCOREP_EXPERIMENT_DIRECTORY=a", "TRACEFOLD_DIR=b"]
    listed = config(shop, *given)
    assert listed["scorep_commands"] == str(COMMANDS)
    assert listed["scorep_variables"]["SCOREP_CUDA_ENABLE"] == {"value": "yes", "setting": None, "overridden": False}
    text = shop.run("env", *given, "scorep-info", "config-vars").stdout
    assert "SCOREP_EXPERIMENT_DIRECTORY=a  (overridden by TRACEFOLD_DIR)" in text
    assert "SCOREP_TOTAL_MEMORY=2G" in text.split("accepted and ignored")[1]
    (shop / "bad").write_text("\nSCOREP_FILE_NAMES_BEGIN\nEXCLUDE MANGLED a")
    for assignment, message in [("SCOREP_FILTERING_FILE=bad", "SCOREP_FILTERING_FILE: bad:3: found 'MANGLED'"),
                                ("SCOREP_SAMPLING_EVENTS=timer@0", "SCOREP_SAMPLING_EVENTS has 'timer@0'")]:
        assert message in shop.run("env", assignment, "tracefold", "config", status=2).stderr


def test_a_job_script_runs_unchanged(shop, mpi):
    (shop / "a.c").write_text("#include <mpi.h>\n" + SOURCE.replace("  dropped();", "MPI_Init(0, 0); dropped();")
                              .replace("EXIT", "MPI_Finalize()"))
    shop.run("scorep", "--user", "--mpp=mpi", "--thread=none", "--nomemory", f"mpicc.{mpi}", "a.c", "-o", "a")
    shop.environment |= {"SCOREP_ENABLE_TRACING": "true", "SCOREP_TOTAL_MEMORY": "3G", "SCOREP_TIMER": "gettimeofday",
                         "SCOREP_EXPERIMENT_DIRECTORY": "scorep_a", "SCOREP_FILTERING_FILE": "my.filter"}
    assert messages_in(shop.run(*launcher(mpi, 2), "./a")) == []
    for file in ["profile.cubex", "traces.otf2"]:
        assert shop.regions(f"scorep_a/{file}").keys() == {"a", "main", "marked", "kept", "helper", "MPI_Init",
                                                           "MPI_Finalize"}
    assert "helper" in shop.run("scorep-score", "-r", "-c", "2", "-s", "visits", "-f", "my.filter",
                                "scorep_a/profile.cubex").stdout


def test_a_directory_that_is_not_to_be_overwritten_stays_in_place(shop):
    shop.run("scorep-gcc", "a.c", "-o", "a")
    (shop / "old").mkdir()
    (shop / "old/mine").write_text("")
    result = shop.run("env", "SCOREP_EXPERIMENT_DIRECTORY=old", "SCOREP_OVERWRITE_EXPERIMENT_DIRECTORY=false", "./a")
    assert "old is not to be replaced; writing to old-2" in result.stderr
    assert os.listdir(shop / "old") == ["mine"] and "main" in shop.regions("old-2")


def test_the_wrappers_variables(shop):
    flags = ["SCOREP_WRAPPER_INSTRUMENTER_FLAGS=--user --nocompiler", "SCOREP_WRAPPER_COMPILER_FLAGS='-DEXIT=1 - 1'"]
    shop.run("env", *flags, "scorep-gcc", "a.c", "-o", "a")
    assert recorded(shop) == {"marked"}
    shop.run("env", *flags, "SCOREP_WRAPPER=off", "scorep-gcc", f"-I{BUILD}/include", "a.c", "-o", "a")
    assert "tracefold" not in shop.run("ldd", "a").stdout
    shop.run("env", "OMPI_CC=scorep-gcc", "scorep-mpicc.openmpi", "a.c", "-o", "a")
    assert recorded(shop) == ALL_FUNCTIONS


def test_the_wrappers_options(shop):
    shown = shop.run("scorep", "--dry-run", "--user", "gcc", "a.c", "-o", "it's a").stdout
    assert "-DSCOREP_USER_ENABLE" in shown and r"'it'\''s a'" in shown and not (shop / "it's a").exists()
    assert "--cuda would add" in shop.run("scorep", "--cuda", "--io=runtime:posix", "gcc", "a.c").stderr
    assert shop.run("scorep", "--version").stdout.startswith("Tracefold ")
    for words, message in [(["--usr", "gcc"], "did you mean --user?"), (["--user"], "the compiler is missing"),
                           (["--mpp=pvm", "gcc"], "use mpi, shmem, none")]:
        assert message in shop.run("scorep", *words, status=2).stderr
    shop.run("sh", "-c", "gcc $(scorep-config --user --cflags) a.c $(scorep-config --ldflags --libs) -o a")
    assert recorded(shop) == {"marked"}


@pytest.mark.parametrize("compiler, throttle", [("gcc", "off"), ("gcc", "on"), ("clang", "off")])
def test_a_filter_at_compile_time(shop, compiler, throttle):
    (shop / "files").write_text(
        f"\ufeffSCOREP_FILE_NAMES_BEGIN\r\nEXCLUDE {shop.folder}/parts/*\r\nSCOREP_FILE_NAMES_END")
    result = shop.run("scorep", "--instrument-filter=my.filter", compiler, "-O1", "a.c", "-o", "a",
                      "--instrument-filter=files", throttle=throttle)
    assert result.stderr == "" and recorded(shop) == {"main", "kept"}
    assert set(re.findall(r"\] +(\w+)", shop.run("readelf", "-p", ".tracefold.left_out", "a").stdout)) == \
        {"dropped", "helper"}


@pytest.mark.parametrize("compiler, file, source, rules, left", [
    ("g++", "b.cpp", "namespace n { int f(int x) { return x; } int f(char x) { return x; } } void g() {}\n"
     "int main() { g(); return n::f(0) + n::f('\\0'); }", "EXCLUDE n::* g() INCLUDE MANGLED _ZN1n1fEc",
     {"main", "n::f(char)"}),
    ("gfortran", "b.f90",
     "module m\ncontains\nsubroutine s()\nend\nend\nsubroutine outer()\nend\nsubroutine kept()\nend\n"
     "program p\nuse m\ncall s()\ncall outer()\ncall kept()\nend", "EXCLUDE m::s outer main", {"p", "kept"})])
def test_a_filter_means_the_same_at_both_times(shop, compiler, file, source, rules, left):
    (shop / file).write_text(source)
    (shop / "f").write_text(f"SCOREP_REGION_NAMES_BEGIN {rules} SCOREP_REGION_NAMES_END")
    shop.run("tracefold", "--instrument-filter=f", compiler, file, "-o", "a")
    assert recorded(shop) == left
    shop.run("tracefold", compiler, file, "-o", "a")
    shop.environment["SCOREP_FILTERING_FILE"] = "f"
    assert recorded(shop) == left


def test_a_filter_that_cannot_be_used_while_compiling(shop):
    (shop / "bad").write_text("SCOREP_REGION_NAMES_BEGIN\n\n  exclude f\n")
    assert "--instrument-filter: bad:3: found 'exclude'" in \
        shop.run("scorep", "--instrument-filter=bad", "gcc", "a.c", status=2).stderr
    assert "missing: No such file" in shop.run("scorep", "--instrument-filter=missing", "gcc", "a.c", status=2).stderr
    result = shop.run("scorep", "--instrument-filter=my.filter", "gcc", "-S", "-masm=intel", "a.c")
    assert "has no effect" in result.stderr
