"""`analyze` on hybrid runs whose threads have planted waits."""
import math
from contextlib import suppress

import pytest

from harness import launcher, line_of

FINDINGS = {"wait_at_thread_barrier": "thread_imbalance", "wait_at_implicit_barrier": "thread_imbalance",
            "openmp_lock_contention": "lock_contention", "idle_threads": "idle_threads",
            "mutex_contention": "lock_contention"}


@pytest.fixture(scope="module", params=[("gcc", "mpich"), ("clang", "openmpi")], ids="-".join)
def built(module_shop, request):
    compiler, mpi = request.param
    return mpi, module_shop.build(f"mpicc.{mpi}", "planted_threads.c", "-fopenmp", "-g", underlying=compiler)


@pytest.mark.parametrize("pattern", FINDINGS)
def test_a_planted_wait_is_found_with_its_cause(shop, built, pattern):
    mpi, program = built

    def check(name):
        planted = float(shop.run("env", "OMP_WAIT_POLICY=passive", *launcher(mpi, 2), program, pattern, dir=name,
                                 mode="trace,folded", timing="exact").stdout)
        result = shop.json("analyze", name)
        waits = [wait for wait in result["waits"] if wait["kind"] == pattern]
        if pattern == "idle_threads":
            waits = [wait for wait in waits if wait["callpath"][-1] == "delay"]
        else:
            assert [cause["callpath"][-1] for cause in result["causes"][:2]] == ["delay", "delay"]
        assert sum(wait["seconds"] for wait in waits) == pytest.approx(planted, rel=0.02)
        assert result["critical_path"][0]["callpath"][-1] == "delay"
        assert sum(row["seconds"] for row in result["critical_path"]) == pytest.approx(result["span_seconds"], rel=0.02)
        finding = result["findings"][0]
        assert finding["kind"] == FINDINGS[pattern]
        assert f"delay (planted_threads.c:{line_of('planted_threads.c', 'the cause')})" in finding["text"]
        assert finding["seconds"] == pytest.approx(planted / 2, rel=0.05)
        hybrid = result["hybrid_efficiency"]
        assert hybrid["parallel"] == pytest.approx(0.6, abs=0.04)
        assert hybrid["parallel"] == pytest.approx(
            math.prod(hybrid[factor] for factor in ("mpi", "serial", "load_balance", "synchronisation")))
        return name, result

    for attempt in ("first", "second"):  # Another process may take a core, which is then rightly found too.
        with suppress(AssertionError):
            name, result = check(attempt)
            break
    else:
        name, result = check("last")
    from_otf2 = shop.json("analyze", shop / name / "traces.otf2")
    assert from_otf2["wait_seconds"][pattern] == pytest.approx(result["wait_seconds"][pattern], rel=0.01)
    assert from_otf2["hybrid_efficiency"] == pytest.approx(result["hybrid_efficiency"], abs=0.01)


def test_workers_are_not_idle_while_recording_is_off(shop):
    (shop / "off.c").write_text("""#include <tracefold/tracefold.h>
#include <unistd.h>
int main(void) {
  for (int step = 0; step < 3; ++step) {
    if (step == 1) tracefold_recording_off();
#pragma omp parallel num_threads(2)
    usleep(step == 1 ? 300000 : 1000);
    if (step == 1) tracefold_recording_on();
  }
}
""")
    shop.run("tracefold", "gcc", "-fopenmp", "off.c")
    shop.run("./a.out", dir="run", mode="trace")
    result = shop.json("analyze", "run")
    assert result["wait_seconds"]["idle_threads"] < 0.1 and result["hybrid_efficiency"]["parallel"] > 0.8
