"""A replay stays within the memory, communicators and tags that it has."""
import sys

import pytest

from harness import launcher, messages_in

PEAK_MEMORY = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@pytest.fixture(scope="module")
def program(module_shop):
    return module_shop.build("mpicc.openmpi", "replay_limits.c")


def kibibytes(shop, *command):
    shop.run(*launcher("openmpi", 1), *command, mode="folded", dir="run")
    result = shop.run(*launcher("openmpi", 1), sys.executable, "-c", PEAK_MEMORY, "tracefold", "replay", "run")
    return int(result.stdout.split()[-1])


def test_memory_does_not_grow_with_the_length_of_the_run(shop):
    halo = [shop.build("mpicc.openmpi", "imbalance.c"), "independent", "halo"]
    assert kibibytes(shop, *halo, 500_000, 0.2) < kibibytes(shop, *halo, 5000, 0.2) + 1024


def test_memory_does_not_grow_with_wildcards_that_end_out_of_order(shop, program):
    assert kibibytes(shop, program, "many_wildcards", 100) < kibibytes(shop, program, "many_wildcards", 20) + 2048


def test_a_communicator_goes_with_its_last_persistent_receive(shop, program):
    shop.run(*launcher("openmpi", 1), program, "freed_before_its_request", 2500, mode="folded", dir="run")
    _, counts = shop.run_counted("mpich", 1, "tracefold", "replay", "run")  # It has 2,048.
    assert counts[0, "MPI_Comm_dup"]["calls"] == 2500


def test_a_tag_beyond_the_librarys_range_is_replaced(shop, program):
    shop.run(*launcher("openmpi", 1), program, "highest_tag", 1, mode="folded", dir="run")
    [message] = messages_in(shop.run(*launcher("mpich", 1), "tracefold", "replay", "run"))
    assert "tags above" in message
