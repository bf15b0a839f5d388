"""Debian's LAMMPS and HPC Challenge, unmodified."""
import json
import re
import shutil
from pathlib import Path

import pytest

from harness import ALL_MODES, launcher, messages_in
from otf2_checks import checked_archive

RANKS = 4
LAMMPS = ["lmp", "-in", "/usr/share/lammps/examples/melt/in.melt", "-log", "none"]
# One number a line, in the order that HPCC reads them: a 400 x 400 matrix on a 2 x 2 grid.
HPCC_INPUT = "\n".join("title title HPL.out 8 1 400 1 40 0 1 2 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 "
                       "separator 0 1200 0 40".split()) + "\n"
HPCC_RESULTS = r"^(?:Success|HPL_(?:RnormI|Anorm1|XnormI|N)|\w*_Errors|MPIFFT_maxErr|PTRANS_n)=.*"


def lammps(shop, launch):
    output = launch(*LAMMPS).stdout
    table = re.search(r"^ *Step .*?(?=^Loop time)", output, re.M | re.S).group()
    assert len(table.splitlines()) == 7
    return table


def hpcc(shop, launch):
    (shop / "hpccinf.txt").write_text(HPCC_INPUT)
    (shop / "hpccoutf.txt").unlink(missing_ok=True)
    launch("hpcc")
    results = re.findall(HPCC_RESULTS, (shop / "hpccoutf.txt").read_text(), re.M)
    assert "Success=1" in results and "HPL_N=400" in results
    return results


@pytest.mark.parametrize("application", [lammps, hpcc])
def test_results_are_unchanged_and_the_replay_makes_the_same_calls(shop, application):
    expected = application(shop, lambda *command: shop.run(*launcher("openmpi", RANKS), *command))
    counts = {}
    for mode in ALL_MODES.split(","):
        def recorded(*command):
            result, counts[mode] = shop.run_counted("openmpi", RANKS, "tracefold", "run", *command, mode=mode, dir=mode)
            assert messages_in(result) == []
            return result

        assert application(shop, recorded) == expected
        regions = shop.regions(mode)
        for function in ("MPI_Send", "MPI_Irecv", "MPI_Allreduce"):
            assert regions[function]["visits"] == sum(counts[mode][rank, function]["calls"] for rank in range(RANKS))
        sent = sum(counts[mode][rank, "MPI_Send"]["bytes"] for rank in range(RANKS))
        assert regions["MPI_Send"]["bytes_sent"] == sent

    if application is lammps:
        checked_archive(shop, "trace")
    else:  # Its millions of polls are too many for the Python reader.
        assert shop.run("otf2-print", "--silent", "-Werror", "trace/traces.otf2").stderr == ""
    shutil.move(shop / "folded/trace.tfold", shop / "alone.tfold")
    shutil.rmtree(shop / "folded")
    result, replayed = shop.run_counted("openmpi", RANKS, "tracefold", "replay", "alone.tfold")
    assert messages_in(result) == ["tracefold: this replays user-defined reductions as sums"] * (application is hpcc)
    assert replayed == counts["folded"]


@pytest.mark.parametrize("example, ranks", [("crack/in.crack", 4), ("flow/in.flow.couette", 4), ("min/in.min", 4),
                                            ("obstacle/in.obstacle", 4), ("micelle/in.micelle", 4),
                                            ("melt/in.melt", 16)])
def test_lammps_examples_give_the_same_results_and_a_whole_trace(shop, example, ranks):
    source = Path("/usr/share/lammps/examples") / example
    shutil.copytree(source.parent, shop.folder, dirs_exist_ok=True)
    (shop / "in").write_text(re.sub(r"(?m)^run\s+\d{4,}", "run 500", source.read_text()))

    def tables(*before, **settings):
        result = shop.run(*launcher("openmpi", ranks), *before, "lmp", "-in", "in", "-log", "none", **settings)
        assert messages_in(result) == []
        return re.findall(r"^ *Step .*?(?=^Loop time)", result.stdout, re.M | re.S)

    assert tables("tracefold", "run", mode=ALL_MODES, dir="run") == tables() != []
    assert shop.run("otf2-print", "--silent", "-Werror", "run/traces.otf2").stderr == ""
    messages = json.loads(shop.run("tracefold", "info", "run", "--messages", "--json").stdout)["messages"]
    assert messages.pop("matched") > 1000 and not any(messages.values())
