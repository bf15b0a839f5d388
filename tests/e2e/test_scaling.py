"""`tracefold scaling`, on traces with known times and on real runs."""
import csv
import io
import json
import shutil
from xml.etree import ElementTree

import pytest

from harness import launcher
from made_runs import call, main, write_run

SVG = "{http://www.w3.org/2000/svg}"


def studied(shop, *arguments):
    return json.loads(shop.run("tracefold", "scaling", *arguments, "--json").stdout)


def column(rows, key):
    return [row[key] for row in rows]


def amdahl(shop, ranks, serial="serial", **options):
    """Rank 0 works alone for 100 ms, and then all share 900 ms."""
    alone = [call(serial, 100)] + [call("MPI_Barrier", 100)] * (ranks - 1)
    return write_run(shop / f"p{ranks}", [main(first, call("solve", 900 / ranks), start=50 * ranks)
                                          for first in alone], **options)


def timed(shop, name, ranks, milliseconds):
    return write_run(shop / name, [main(call("solve", milliseconds))] * ranks)


def test_strong_scaling_finds_the_serial_part(shop):
    study = studied(shop, *(amdahl(shop, ranks) for ranks in (4, 1, 9, 2)))
    assert (study["kind"], study["baseline"]["ranks"], study["warnings"]) == ("strong", 1, [])
    assert column(study["points"], "speedup") == pytest.approx([1, 1 / 0.55, 1 / 0.325, 5])
    last = study["points"][-1]
    assert (last["efficiency"], last["seconds"]) == pytest.approx((5 / 9, 0.651))
    assert [last["pop"][key] for key in ("global", "load_balance", "communication", "computation_scaling")] == \
        pytest.approx([5 / 9, 5 / 9, 1, 1])
    first, second = study["fits"]
    assert (first["law"], first["holds"], second["law"], second["holds"]) == ("amdahl", True, "gustafson", False)
    assert (first["serial_fraction"], first["standard_error"], first["speedup_limit"]) == \
        pytest.approx((0.1, 0, 10), abs=1e-9)
    lost = {row["name"]: row["lost_seconds"] for row in study["regions"] if row["ranks"] == 9}
    assert list(lost) == ["MPI_Barrier", "serial", "solve"]
    assert list(lost.values()) == pytest.approx([0.1, 0.8 / 9, 0])
    assert study["summary"] == [
        "Strong scaling of app. The baseline is 1 rank, with 1.00 s.",
        "On 9 ranks, it takes 200 ms: a speedup of 5.00 where 9 is ideal, or an efficiency of 55.6%.",
        "By Amdahl's law, the serial fraction is 10.0% +- 0.0%, which limits the speedup to 10.0.",
        "Of the POP factors, load balance falls most, to 55.6%.",
        "The region that scales worst is MPI_Barrier: 100 ms, where 0 ns would be ideal.",
        "Outside MPI, it is serial: 100 ms, where 11.1 ms would be ideal."]
    text = shop.run("tracefold", "scaling", "p1", "p2", "p4", "p9").stdout
    assert text.splitlines()[:6] == study["summary"]
    assert "100 ms 100 ms 100 ms 100 ms 11.1 ms 88.9 ms serial" in " ".join(text.split())


def test_a_baseline_of_several_ranks_is_named(shop):
    study = studied(shop, *(amdahl(shop, ranks) for ranks in (2, 4, 9)))
    assert study["baseline"]["ranks"] == 2 and "The baseline is 2 ranks" in study["summary"][0]
    assert (study["points"][-1]["speedup"], study["points"][-1]["efficiency"]) == pytest.approx((2.75, 2.75 / 4.5))
    fit = study["fits"][0]
    assert (fit["serial_fraction"], fit["serial_fraction_on_one"], fit["speedup_limit"]) == \
        pytest.approx((2 / 11, 0.1, 5.5))


@pytest.mark.parametrize("forms", [("otf2", "otf2"), ("cubex", "exact"), ("exact", "cubex"), ("otf2", "histogram")])
def test_the_factors_cover_the_time_before_mpi_init_in_every_format(shop, forms):
    runs = []
    for ranks, form in zip((1, 4), forms):
        steps = [[call("setup", 200), call("MPI_Init", 50), call("solve", (800 if rank == 0 else 400) / ranks),
                  call("MPI_Barrier", 0 if rank == 0 else 100), call("MPI_Finalize", 1)] for rank in range(ranks)]
        run = write_run(shop / f"p{ranks}", [call("main", 0, *calls) for calls in steps])
        if form == "cubex":
            shop.run("tracefold", "export", run, "--to", "cube", "-o", run := f"p{ranks}.cubex")
        elif form != "otf2":
            shop.run("tracefold", "import", run, "--timing", form, "-o", run := f"p{ranks}.tfold")
        runs.append(run)
    point = studied(shop, *runs)["points"][1]
    # Of the 400 ms, one rank works for all, and three for 300.
    assert [point["efficiency"], *(point["pop"][key] for key in ("global", "parallel", "computation_scaling"))] == \
        pytest.approx([1000 / 1600, 1000 / 1600, 1300 / 1600, 1000 / 1300], rel=1e-3)


def test_weak_scaling(shop):
    runs = [timed(shop, f"w{ranks}", ranks, 1000 * ranks / (ranks - 0.2 * (ranks - 1))) for ranks in (1, 2, 6)]
    study = studied(shop, "--weak", *runs)
    assert study["kind"] == "weak" and column(study["points"], "speedup") == pytest.approx([1, 1.8, 5])
    assert study["points"][-1]["pop"]["computation_scaling"] == pytest.approx(5 / 6)
    assert (study["fits"][0]["law"], study["fits"][0]["serial_fraction"]) == ("gustafson", pytest.approx(0.2))
    assert study["regions"][2]["lost_seconds"] == pytest.approx(0.2)


def test_repeats_count_by_their_median_and_only_once(shop):
    runs = [timed(shop, f"r{time}", 2, time) for time in (1200, 500, 400)]
    shop.run("tracefold", "import", "r1200/traces.otf2", "-o", "copy.tfold")
    study = studied(shop, timed(shop, "one", 1, 1000), *runs, runs[0], "copy.tfold")
    point = study["points"][1]
    assert point["net_seconds"] == pytest.approx({"median": 0.5, "min": 0.4, "max": 1.2, "mean": 0.7,
                                                  "standard_deviation": 0.19 ** 0.5})
    assert (point["repeats"], point["speedup"], point["typical_run"]) == (3, pytest.approx(2), str(runs[1]))
    assert len(study["warnings"]) == 2 and all("the same run as" in warning for warning in study["warnings"])
    assert "third size" in study["summary"][2] and "differ by 160.0%" in study["summary"][-1]


@pytest.mark.parametrize("times, words", [((1000, 400, 150), "superlinear on 4 ranks, with an efficiency of 166.7%"),
                                          ((1000, 700, 1500), "It is fastest on 2 ranks")])
def test_no_law_is_claimed_where_none_holds(shop, times, words):
    study = studied(shop, *(timed(shop, f"p{ranks}", ranks, time) for ranks, time in zip((1, 2, 4), times)))
    assert words in study["summary"][2] and "does not describe" in study["summary"][3]
    assert not study["fits"][0]["holds"] and study["fits"][0]["speedup_limit"] is None


def test_one_rank_count_has_a_spread_and_no_fit(shop):
    study = studied(shop, timed(shop, "a", 2, 100), timed(shop, "b", 2, 104), "--plot", "one.svg")
    assert study["fits"] == [] and study["points"][0]["net_seconds"]["median"] == pytest.approx(0.102)
    assert "nothing can be said about scaling" in study["summary"][1]
    assert "nan" not in (shop / "one.svg").read_text()
    assert shop.run("tracefold", "scaling", "a", "--csv", "--table", "fits").stdout.count("\n") == 1


def test_other_programs_are_noticed(shop):
    assert "the programs differ ('app', 'app.2')" in \
        studied(shop, amdahl(shop, 1), amdahl(shop, 2, program="app.2"))["warnings"][0]
    write_run(shop / "other", [main(call("sort", 5), call("merge", 5))] * 4, program="other")
    assert "different programs" in shop.run("tracefold", "scaling", "p1", "other", status=2).stderr
    write_run(shop / "namesake", [main(call("sort", 5), call("merge", 5))] * 4)
    assert "few functions in common" in studied(shop, "p1", "namesake")["warnings"][0]


def test_csv_and_plots_have_the_same_figures(shop):
    name = "=f<a&b>'\x01"
    runs = [amdahl(shop, ranks, serial=name) for ranks in (1, 2, 4)]
    study = studied(shop, *runs, "--plot", "plots.svg")
    for table, key in [("points", "speedup"), ("runs", "net_seconds"), ("fits", "serial_fraction"),
                       ("regions", "lost_seconds")]:
        rows = csv.DictReader(io.StringIO(shop.run("tracefold", "scaling", *runs, "--csv", "--table", table).stdout))
        assert [float(row[key]) for row in rows] == column(study[table], key)
    times, speedups, _, regions = ElementTree.parse(shop / "plots.svg").getroot().iter(SVG + "g")
    assert "=f<a&b>'\\x01: 0.075 on 4" in [title.text for title in regions.iter(SVG + "title")]
    for chart in (times, speedups):
        label = next(text for text in chart.iter(SVG + "text") if text.text == "1")
        assert float(next(chart.iter(SVG + "circle")).get("cy")) == pytest.approx(float(label.get("y")) - 4, abs=0.1)
    for options, message in [(["--plot", "plots.svg"], "never overwritten"), (["--table", "fits"], "needs --csv"),
                             (["--plot", "plots.png"], "ends in .svg"),
                             (["--csv", "--table", "x"], "use points, runs"), (["absent"], "absent")]:
        assert message in shop.run("tracefold", "scaling", *runs, *options, status=2).stderr


def test_threads_count_where_they_differ_and_killed_runs_do_not(shop):
    program = shop.build("mpicc.mpich", "versions.c", "-fopenmp")
    shop.environment["OMP_WAIT_POLICY"] = "passive"
    for ranks, threads in [(1, 1), (1, 2), (2, 2)]:
        shop.run(*launcher("mpich", ranks), "env", f"OMP_NUM_THREADS={threads}", program, dir=f"{ranks}x{threads}",
                 mode="profile,trace,folded", timing="exact")
    shop.run(*launcher("mpich", 2), program, 10, "die", dir="killed", status=None)
    shutil.copytree(shop / "killed", shop / "recovered")
    shop.run("tracefold", "recover", "recovered")
    study = studied(shop, "1x1", "1x2", "2x2", "killed", "recovered", "2x2/traces.otf2")
    assert study["warnings"] == ["killed is left out, since it is not complete",
                                 "recovered is left out, since it is not complete",
                                 "2x2/traces.otf2 is left out, since it is the same run as 2x2"]
    assert column(study["points"], "scale") == [1, 2, 4] and "that of all threads" in study["notes"][0]
    analysis = shop.json("analyze", "2x2")
    first, _, last = study["points"]
    # The analysis leaves out the time before MPI_Init.
    left_out = 1 - analysis["span_seconds"] / last["net_seconds"]["median"]
    assert last["pop"]["parallel"] == pytest.approx(analysis["hybrid_efficiency"]["parallel"], abs=left_out + 0.01)
    assert last["pop"]["global"] == pytest.approx(last["efficiency"] * first["pop"]["parallel"], rel=1e-3)
    # More workers are not a change for the worse.
    sentences = shop.run("tracefold", "compare", "1x1", "1x2").stdout.split("\n\n")[0]
    assert "grew most in !$omp" not in sentences and "Only B has !$omp" not in sentences
    # On one rank, the regions add up to the run, although the threads' times are more.
    assert sum(row["max_exclusive_seconds"] for row in study["regions"] if row["threads"] == 2) == \
        pytest.approx(study["points"][1]["net_seconds"]["median"], rel=0.01)
    assert studied(shop, "1x1/profile.cubex", "2x2/profile.cubex")["points"][1]["pop"]["global"] is None
    (shop / "2x2/trace.tfold").write_text("damaged")
    assert "POP factors are not known" in studied(shop, "1x1", "2x2")["warnings"][0]
    assert "no run can be used" in shop.run("tracefold", "scaling", "killed", status=2).stderr
