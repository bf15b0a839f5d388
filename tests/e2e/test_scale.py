"""How a folded trace grows with steps and ranks."""
import pytest

from harness import ALL_MODES, PROJECT, launcher


@pytest.fixture(scope="module")
def heat(module_shop):
    return module_shop.build("mpicc.openmpi", PROJECT / "examples/heat.c")


def test_a_hundred_times_the_steps_leave_the_structure_as_it_is(shop, heat):
    sizes = []
    for steps in (200, 20000):
        shop.run(*launcher("openmpi", 2), heat, steps, 8, mode="folded", dir=steps)
        sizes.append(shop.json("info", steps)["bytes"]["structure"])
    assert sizes[1] <= sizes[0] * 1.05


def test_64_ranks_merge_into_little_more_than_16_and_replay(shop, heat):
    sizes = []
    for ranks in (16, 64):
        _, counts = shop.run_counted("openmpi", ranks, "tracefold", "run", heat, 40, 8, mode=ALL_MODES, dir=ranks)
        sizes.append(shop.json("info", ranks)["bytes"]["structure"])
    assert sizes[1] <= sizes[0] * 1.25
    shop.run("otf2-print", "--silent", "-Werror", "64/traces.otf2")
    assert shop.regions("64/profile.cubex") == shop.regions("64/trace.tfold") == shop.regions("64/traces.otf2")
    assert shop.run_counted("openmpi", 64, "tracefold", "replay", 64)[1] == counts
