"""calibrate under both libraries, and predict on real recordings. No test depends on this machine's speed."""
import json

import pytest

import mortal
from harness import launcher, messages_in

MILLISECOND_NETWORK = {"network": {"latency": "1 ms", "bandwidth": "1 GB/s", "eager_limit": "4 KiB"}}


def predict(shop, *options, run="run", status=0):
    if not (shop / "machine.json").exists():
        (shop / "machine.json").write_text(json.dumps(MILLISECOND_NETWORK))
    result = shop.run("tracefold", "predict", run, "--machine", "machine.json", "--json", *options, status=status)
    return json.loads(result.stdout) if status == 0 else "\n".join(messages_in(result))


def record(shop, mpi, ranks, source, *arguments, mode="folded"):
    program = shop.build(f"mpicc.{mpi}", source, "-pthread", wrapped=False)
    shop.run(*launcher(mpi, ranks), "tracefold", "run", program, *arguments, mode=mode, dir="run")


@pytest.fixture(scope="module")
def steps(module_shop):
    """Four ranks that meet in 100 reductions."""
    record(module_shop, "openmpi", 4, "imbalance.c", "even", "allreduce", 100, 10, mode="profile,trace,folded")
    return module_shop


def bytes_in(text):
    number, unit = text.split()
    return int(number) * {"B": 1, "KiB": 2**10, "MiB": 2**20}[unit]


@pytest.mark.parametrize("mpi, ranks, limit", [("openmpi", 3, 12288), ("mpich", 2, 20000)])
def test_calibrate_finds_the_eager_limit_and_writes_what_predict_reads(shop, steps, mpi, ranks, limit):
    shop.environment.update(OMPI_MCA_btl_vader_eager_limit=str(limit), UCX_RNDV_THRESH=str(limit))
    result = shop.run(*launcher(mpi, ranks), "tracefold", "calibrate", "-o", "machine.json", "--json")
    machine = json.loads((shop / "machine.json").read_text())
    assert json.loads(result.stdout) == machine
    # The libraries count their headers in.
    assert limit - 128 < bytes_in(machine["network"]["eager_limit"]) <= limit
    assert machine["machine_file_version"] == 1
    assert float(machine["connect_delay"].split()[0]) > 0
    assert machine["measured"]["ranks"] == ranks
    assert set(machine["measured"]["network"]["loggp"]) == {"L", "o", "g", "G_per_byte"}
    is_crowded = any(" cores, so " in message for message in messages_in(result))
    assert all(bool(times) != is_crowded for times in machine["collective_extras"].values())
    prediction = predict(shop, run=steps / "run")
    assert prediction["seconds"] > prediction["compute_seconds"] / 4 > 0
    assert any(" cores, so " in warning for warning in prediction["warnings"]) == is_crowded


def test_calibrate_refuses_before_it_measures(shop):
    (shop / "mine.json").write_text("precious")
    for command, path, complaint in [(launcher("mpich", 2), "mine.json", "already exists"),
                                     (launcher("mpich", 2), "absent/new.json", "cannot create absent/new.json"),
                                     (launcher("mpich", 1), "new.json", "2 or more ranks")]:
        [message] = messages_in(shop.run(*command, "tracefold", "calibrate", "-o", path, status=2))
        assert complaint in message
    assert {file.name: file.read_text() for file in shop.folder.iterdir()} == {"mine.json": "precious"}


def test_what_if_options_change_the_time_by_what_they_say(steps):
    def network_time(*options):
        return predict(steps, "--compute-scale", "0", *options)["seconds"]
    # Each reduction has two rounds; a barrier at the start may add as many.
    crossings = (network_time("--latency", "+1ms") - network_time()) / 1e-3
    assert round(crossings, 2) in (200, 202)
    assert network_time("--latency", "2x") == network_time("--latency", "2000 \N{MICRO SIGN}s")
    assert network_time("--bandwidth", "80kbit/s") - network_time() == pytest.approx(200 * 4 / 10_000, rel=0.001)
    computing = predict(steps)["compute_seconds"]
    for scale in ("3", "3X", "300%"):
        assert predict(steps, "--compute-scale", scale)["compute_seconds"] == pytest.approx(3 * computing)


def test_the_tolerated_latency_costs_what_it_says(steps):
    base = predict(steps, "--latency", "1us")
    assert [each["slowdown"] for each in base["latency_tolerance"]] == [0.01, 0.02, 0.05]
    for each in base["latency_tolerance"]:
        slower = predict(steps, "--latency", 1e-6 + each["added_latency_seconds"])
        assert slower["seconds"] / base["seconds"] - 1 == pytest.approx(each["slowdown"], rel=0.03)
    text = steps.run("tracefold", "predict", "run", "--machine", "machine.json").stdout
    assert "prediction for 4 ranks" in text and "by 5%" in text and "MPI_Allreduce" in text


def test_bad_input_is_named(steps):
    for option, value in [("--latency", "5"), ("--latency", "-1us"), ("--bandwidth", "10gb/s"), ("--bandwidth", "0x"),
                          ("--compute-scale", "fast")]:
        assert f"{option} '{value}' is not valid" in predict(steps, f"{option}={value}", status=2)
    for machine, complaint in [("absent.json", "absent.json: No such file"), ("run", "Is a directory"),
                               ("run/manifest.json", "network is missing"), ("run/trace.tfold", "not valid JSON")]:
        assert complaint in steps.run("tracefold", "predict", "run", "--machine", machine, status=2).stderr
    steps.run("tracefold", "import", "run/traces.otf2", "-o", "imported.tfold")
    assert "imported from OTF2" in predict(steps, run="imported.tfold", status=2)
    (steps / "alone").mkdir()
    (steps / "alone/profile.cubex").write_bytes((steps / "run/profile.cubex").read_bytes())
    assert "TRACEFOLD_MODE=folded" in predict(steps, run="alone", status=2)


@pytest.mark.parametrize("ranks, command, simulated, kept, warning", [
    (4, ["collectives.c", "persistent"], ["MPI_Wait"], [], None),
    (3, ["topologies.c"], ["MPI_Neighbor_alltoallv", "MPI_Neighbor_allgather"], [], None),
    (4, ["communicators.c"], ["MPI_Intercomm_create"], [], None),
    (4, ["matching.c", "portable"], ["MPI_Recv"], [], None),
    (3, ["windows.c"], ["MPI_Win_fence", "MPI_Win_wait"], [], "one-sided"),
    (2, ["files.c"], [], ["MPI_File_open"], "keep their recorded time"),
    (2, ["thread_orders.c", "race_for_tasks"], ["MPI_Ssend"], [], "several threads"),
    (2, ["thread_orders.c", "serialized"], [], [], "several threads")],
    ids=["collectives", "topologies", "communicators", "matching", "windows", "files", "racing", "serialized"])
def test_every_family_of_calls_is_simulated_or_kept(shop, ranks, command, simulated, kept, warning):
    record(shop, "openmpi", ranks, *command)
    prediction = predict(shop, "--compute-scale", "0")
    functions = {function["name"]: function for function in prediction["functions"]}
    for name in simulated:
        assert functions[name]["seconds"] - functions[name]["kept_seconds"] > 0.9e-3
    for name in kept:
        assert functions[name]["kept_seconds"] == pytest.approx(functions[name]["seconds"])
    warnings = prediction["warnings"]
    assert any(warning in each for each in warnings) if warning else all("recorded time" in each for each in warnings)


def test_a_killed_job_is_predicted_as_far_as_it_came(shop):
    shop.run(*mortal.build(shop, "mpich"), 5000, "kill", 2000, mode="folded", timing="exact", dir="run", status=None)
    assert "tracefold recover" in predict(shop, status=2)
    shop.run("tracefold", "recover", "run")
    prediction = predict(shop, "--compute-scale", "0")
    assert not prediction["complete"] and "not complete" in prediction["warnings"][0]
    # 10 exchanges, and a barrier that rank 1 may not have left.
    assert 0.010 <= prediction["seconds"] < 0.012
