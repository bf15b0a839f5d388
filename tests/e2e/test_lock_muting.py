"""Locks that are taken very often, and that nobody waits for."""
import pytest

from harness import ALL_MODES, RESULT_FILES, messages_in
from thread_checks import Threads

PASSES = 1_000_000
TAKERS = {"mutex": "pthread_mutex_lock", "lock": "omp_set_lock", "nested": "omp_set_nest_lock",
          "critical": "!$omp critical @"}


@pytest.fixture(scope="module")
def built(module_shop):
    return {compiler: module_shop.build(compiler, "hot_locks.c", "-fopenmp", "-g", wrapped=False)
            for compiler in ("gcc", "clang")}


def record(shop, program, case, kind, passes=PASSES, **settings):
    result = shop.run("env", "OMP_WAIT_POLICY=passive", "tracefold", "run", program, case, kind, passes,
                      **{"dir": "run", "throttle": "on"} | settings)
    assert messages_in(result) == []
    return result.stdout


def muted_in(shop, run="run"):
    return {name: region["visits"] for name, region in shop.regions(run).items() if region["muted"]}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("kind", TAKERS)
def test_they_are_muted_and_named(shop, built, compiler, kind):
    assert int(record(shop, built[compiler], "alone", kind, mode=ALL_MODES)) == PASSES
    muted = muted_in(shop)
    assert len(muted) == (3 if kind == "mutex" else 2) and any(name.startswith(TAKERS[kind]) for name in muted)
    assert all(2_000 < visits < PASSES / 4 for visits in muted.values())
    assert all(muted_in(shop, f"run/{file}") == muted for file in RESULT_FILES)
    shop.run("tracefold", "score", "run", "-o", "filter")
    assert "EXCLUDE MANGLED\nSCOREP_REGION_NAMES_END" in (shop / "filter").read_text()


def test_every_lock_is_recorded_without_throttling(shop, built):
    record(shop, built["gcc"], "alone", "lock", 50_000, throttle="off")
    assert shop.regions("run")["omp_set_lock"]["visits"] == 50_000 and muted_in(shop) == {}


@pytest.mark.parametrize("kind, state", [("mutex", "mutex_contention"), ("lock", "openmp_lock_contention"),
                                         ("critical", "openmp_lock_contention")])
def test_a_long_wait_is_still_found(shop, built, kind, state):
    assert int(record(shop, built["gcc"], "meeting", kind, mode="trace")) == 2 * PASSES + 2
    assert muted_in(shop)
    assert shop.json("analyze", "run")["wait_seconds"][state] > 0.05


def test_a_condition_gives_up_a_mutex_that_was_taken_unseen(shop, built):
    record(shop, built["gcc"], "condition", "mutex", mode="trace")
    assert muted_in(shop) and shop.regions("run")["pthread_cond_timedwait"]["visits"] == 1
    counts = Threads(shop, "run").check_times().counts
    assert counts["ThreadAcquireLock"] == counts["ThreadReleaseLock"]


def test_the_names_survive_a_kill(shop, built):
    record(shop, built["gcc"], "killed", "lock", status=-9)
    shop.run("tracefold", "recover", "run")
    assert set(muted_in(shop)) == {"omp_set_lock", "omp_unset_lock"}
