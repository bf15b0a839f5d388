"""Every function of both MPI libraries, and what is said when a program cannot be recorded."""
import json
import re
import subprocess

import pytest

from cases import record
from harness import BUILD, launcher, messages_in
from small_programs import PYTHON, RING, compile_text, ring_library


def other_than(mpi):
    return "mpich" if mpi == "openmpi" else "openmpi"


def test_every_function_of_the_library_is_exported_and_has_a_level(shop, mpi):
    (shop / "all.c").write_text("#include <mpi.h>\n")
    shop.run(f"mpicc.{mpi}", "-aux-info", "declared", "-fsyntax-only", "all.c")
    declared = set(re.findall(r" (MPIX?_\w+) \(", (shop / "declared").read_text()))
    declared = {name for name in declared if "_function" not in name}  # Those are types of callbacks.
    exported = set(re.findall(r" T (MPIX?_\w+)", shop.run("nm", "-D", BUILD / "lib/libtracefold.so").stdout))
    levels = json.loads(shop.run("tracefold", "config", "--json").stdout)["mpi_calls"]
    assert len(declared) > 400 and declared <= exported == levels.keys()
    assert {name for name, level in levels.items() if level == "optional"} == {"MPI_Wtime", "MPI_Wtick"}
    moves_data = r"MPI_(I?[bsr]?send|.?[Ii]?m?recv|i?neighbor|r?put$|r?get$|r?(get_)?accumulate|file_i?(read|write))"
    assert {levels[name] for name in declared if re.match(moves_data, name, re.I)} == {"full"}
    assert set(re.findall(r"MPIX?_\w+", shop.run("tracefold", "config").stdout)) >= exported


@pytest.mark.parametrize("wtime", ["off", "on"])
def test_unusual_signatures_are_timed(shop, mpi, wtime):
    program = compile_text(shop, """#include <mpi.h>
        #include <stdio.h>
        int main(void) {
          int flag, count;
          MPI_Initialized(&flag);
          MPI_T_init_thread(MPI_THREAD_SINGLE, &flag);
          MPI_Init(0, 0);
          MPI_T_cvar_get_num(&count);
          MPI_Pcontrol(1, "phase");
          if (MPI_Wtick() < 0.01 && MPI_Wtime() >= 0 && MPI_File_f2c(MPI_File_c2f(MPI_FILE_NULL)) == MPI_FILE_NULL)
            puts("ok");
          MPI_T_finalize();
          return MPI_Finalize();
        }""", "odd", f"mpicc.{mpi}")
    calls = "Initialized T_init_thread Init T_cvar_get_num Pcontrol File_c2f File_f2c T_finalize Finalize".split()
    assert record(shop, mpi, 1, "tracefold", "run", program, mpi_wtime=wtime).keys() == \
        {"odd", *(f"MPI_{name}" for name in calls + (["Wtime", "Wtick"] if wtime == "on" else []))}


def test_an_unmodified_program_with_address_sanitizer(shop, mpi):
    record(shop, mpi, 2, "tracefold", "run", compile_text(shop, RING, "ring", f"mpicc.{mpi}", "-fsanitize=address"))


def test_the_other_librarys_launcher_is_explained(shop, mpi):
    program = compile_text(shop, RING, "ring", f"tracefold-mpicc.{other_than(mpi)}")
    result = shop.run(*launcher(mpi, 2), "env", "OMPI_MCA_ess_singleton_isolated=1", program)
    [message] = messages_in(result)
    assert result.stdout == "ok\n" * 2 and "each is a job of its own" in message


def test_two_libraries_in_one_process_are_explained_at_the_first_call(shop, mpi):
    script = f"import ctypes as c; c.CDLL('{ring_library(shop, other_than(mpi), 'unused.so')}'); " \
             f"c.CDLL('{ring_library(shop, mpi)}').main()"
    record(shop, mpi, 2, "tracefold", "run", PYTHON, "-c", script, warning="two MPI libraries")


@pytest.mark.parametrize("version, reason",
                         [("Open MPI v2.1.6", "another binary interface"), (None, "neither Open MPI")])
def test_a_library_without_an_adapter_runs_unrecorded(shop, version, reason):
    if version:
        text = f'#include <string.h>\nint PMPI_Get_library_version(char *t) {{ return !strcpy(t, "{version}"); }}'
        shim = compile_text(shop, text, "shim.so", "gcc", "-shared", "-fPIC")
        command = ["env", f"LD_PRELOAD={shim}", "tracefold", "run", compile_text(shop, RING, "ring", "mpicc.openmpi")]
    else:
        library = compile_text(shop, "int PMPI_Init(void) { return 0; } int MPI_Init(void) { return 0; }",
                               "libother.so", "gcc", "-shared", "-fPIC")
        command = ["tracefold", "run", compile_text(shop, "int MPI_Init(void); int main(void) { return MPI_Init(); }",
                                                    "user", "gcc", library)]
    [message] = messages_in(shop.run(*launcher("openmpi", 2), *command, dir="run"))
    assert "nothing is recorded" in message and reason in message and not (shop / "run").exists()


def test_a_start_out_of_sight_is_explained(shop, mpi):
    program = compile_text(shop, re.sub(r"(MPI_\w+\()", r"P\1", RING), "ring", f"mpicc.{mpi}")
    [message] = messages_in(shop.run(*launcher(mpi, 2), "tracefold", "run", program))
    assert "out of Tracefold's sight" in message


def test_a_rank_that_runs_without_tracefold_is_explained(shop, mpi):
    program = compile_text(shop, RING, "ring", f"mpicc.{mpi}")
    command = [*launcher(mpi, 1), "tracefold", "run", program, ":", "-n", 1, program]
    with subprocess.Popen(list(map(str, command)), env=shop.environment, cwd=shop.folder, stdin=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True) as job:
        line = job.stderr.readline()
        job.terminate()
    assert "If some run without Tracefold" in line


def test_spawned_processes_are_a_job_of_their_own(shop):
    program = compile_text(shop, """#include <mpi.h>
        int main(int argc, char **argv) {
          MPI_Comm other;
          int value = 7;
          MPI_Init(0, 0);
          MPI_Comm_get_parent(&other);
          const int is_child = other != MPI_COMM_NULL;
          if (!is_child) MPI_Comm_spawn(argv[0], 0, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
          MPI_Bcast(&value, 1, MPI_INT, is_child ? 0 : MPI_ROOT, other);
          MPI_Comm_disconnect(&other);
          return MPI_Finalize();
        }""", "spawn", "tracefold-mpicc.openmpi")
    shop.run(*[word if word != "self,vader" else "self,tcp" for word in launcher("openmpi", 1)],
             "--mca", "btl_tcp_if_include", "lo", program, dir="run")
    for run in ("run", "run-2"):
        assert "outside MPI_COMM_WORLD" in shop.json("report", run)["warnings"][0]
