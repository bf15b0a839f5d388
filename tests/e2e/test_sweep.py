"""The parameter sweeps in examples/sweep."""
import csv
import io
import shutil
from xml.etree import ElementTree

import pytest

from harness import PROJECT

SWEEP = PROJECT / "examples/sweep"
# Notes its options, and starts the tasks on this machine.
SRUN = """#!/bin/bash
echo "$1 $2" >>srun.log
while [[ $1 == --* ]]; do
  case $1 in
    --ntasks=*) tasks=${1#*=} ;;
    --output=*) output=${1#*=} ;;
    --nodes=* | --kill-on-bad-exit=1) ;;
    *) exit 99 ;;
  esac
  shift
done
exec mpirun.mpich -n "$tasks" "$@" >"$output" 2>&1
"""


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture(scope="module")
def charges(module_shop):
    return module_shop.build("mpicc.mpich", PROJECT / "examples/charges.c", "-lm", wrapped=False)


def test_the_shell_script_studies_each_size(shop, charges):
    command = ["env", "RANKS=1 2", "SIZES=50 80", "REPEATS=2", "LAUNCHER=mpirun.mpich -prepend-rank",
               SWEEP / "sweep.sh", "my results", charges, 3]
    assert shop.run(*command).stdout.count("Strong scaling of charges") == 2
    for size in (50, 80):
        rows = list(csv.DictReader(io.StringIO((shop / f"my results/size{size}.csv").read_text())))
        assert [(row["ranks"], row["repeats"]) for row in rows] == [("1", "2"), ("2", "2")]
        assert 0 < float(rows[1]["pop_transfer"]) <= 1
        assert shop.json("scaling", rows[1]["typical_run"])["runs"][0]["arguments"] == f"{size} 3"
        assert ElementTree.parse(shop / f"my results/size{size}.svg").getroot().tag.endswith("svg")
    assert "On 2 ranks" in shop.run("tracefold", "scaling", *(shop / "my results").glob("size50-*")).stdout
    assert "exists" in shop.run(*command, status=2).stderr


def test_the_shell_script_goes_on_after_a_failure(shop, charges):
    write_script(shop / "flaky", '#!/bin/sh\n[ "$2" != 2 ] && exec mpirun.mpich "$@"\n')
    result = shop.run("env", "RANKS=2 1", "SIZES=50", "REPEATS=1", "LAUNCHER=./flaky", SWEEP / "sweep.sh", "out",
                      charges, 3, status=1)
    assert "size50-ranks2-repeat1 failed" in result.stderr and "The baseline is 1 rank" in result.stdout


def test_the_slurm_script_fills_its_allocation(shop, charges):
    write_script(shop / "bin/srun", SRUN)
    shop.environment.update(PATH=f"{shop / 'bin'}:{shop.environment['PATH']}", SLURM_JOB_ID="7", SIZES="50",
                            REPEATS="1", SLURM_JOB_NUM_NODES="2", SLURM_NTASKS_PER_NODE="3")
    shop.run(SWEEP / "sweep.slurm", charges, 3)
    assert (shop / "srun.log").read_text().splitlines() == \
        ["--nodes=1 --ntasks=1", "--nodes=1 --ntasks=2", "--nodes=2 --ntasks=4", "--nodes=2 --ntasks=6"]
    assert "On 6 ranks" in (shop / "sweep-7/size50.txt").read_text() and (shop / "sweep-7/size50.svg").exists()


@pytest.mark.skipif(not shutil.which("jube"), reason="JUBE is not installed")
def test_jube_runs_its_file(shop):
    shutil.copytree(PROJECT / "examples", shop / "examples")
    text = (SWEEP / "sweep.xml").read_text()
    for usual, quick in [("mpicc", "mpicc.mpich"), ("mpirun", "mpirun.mpich"), ("2000,4000", "50,500"),
                         ("1,2,3", "1,2")]:
        assert f">{usual}<" in text
        text = text.replace(f">{usual}<", f">{quick}<")
    (shop / "examples/sweep/sweep.xml").write_text(text)
    shop.run("jube", "run", "examples/sweep/sweep.xml")
    results = shop / "examples/sweep/sweep-results"
    rows = list(csv.DictReader(io.StringIO(shop.run("jube", "result", "-a", results).stdout.strip())))
    assert [(row["size"], row["ranks"], row["repeat"]) for row in rows] == \
        [(size, ranks, repeat) for size in ("50", "500") for ranks in "12" for repeat in "12"]
    shared = results / "000000/run_shared"
    assert float(rows[-1]["seconds[s]"]) == \
        pytest.approx(shop.json("report", shared / "size500/ranks2-repeat2")["seconds"], abs=1e-4)
    for size in (50, 500):
        assert (shared / f"size{size}.txt").read_text().startswith("Strong scaling of charges")
        assert (shared / f"size{size}.svg").exists()
