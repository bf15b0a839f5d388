"""The program's own threads, mutexes and conditions."""
import pytest

from harness import ALL_MODES, messages_in
from thread_checks import Threads, printed_records


@pytest.fixture(scope="module")
def plain(module_shop):
    return module_shop.build("g++", "pthreads.cpp", "-pthread", "-g", wrapped=False)


@pytest.fixture(scope="module", params=["unmodified", "wrapped"])
def command(module_shop, plain, request):
    if request.param == "unmodified":
        return ["tracefold", "run", plain]
    return [module_shop.build("g++", "pthreads.cpp", "-pthread", "-no-pie", "-fno-pie")]


def record(shop, *command):
    assert messages_in(shop.run(*command, mode=ALL_MODES, dir="run")) == []
    return Threads(shop, "run").check_times()


def test_a_contended_mutex(shop, command):
    threads = record(shop, *command, "contended", 1500)
    assert threads.acquisitions() == [4500] and shop.regions("run")["pthread_mutex_lock"]["visits"] == 4500
    assert [len(steps) for steps in threads.steps.values()] == [4] * 3
    assert threads.names() == ["Master thread", "Pthread thread 1", "Pthread thread 2", "Pthread thread 3"]


def test_threads_that_are_cancelled_exit_or_stay(shop, command):
    threads = record(shop, *command, "endings")
    assert ["ThreadWait" in threads.steps[0, sequence] for sequence in range(3)] == [True, True, False]
    assert threads.counts["ThreadEnd"] == 3


def test_conditions_survive_import(shop, plain):
    threads = record(shop, "tracefold", "run", plain, "conditions", 20)
    regions = shop.regions("run")
    waits = regions["pthread_cond_wait"]["visits"] + regions["pthread_cond_clockwait"]["visits"]
    assert threads.acquisitions() == [41 + waits] and regions["pthread_cond_signal"]["visits"] == 40
    assert shop.run("tracefold", "import", "run/traces.otf2", "-o", "imported.tfold").stderr == ""
    shop.run("tracefold", "export", "imported.tfold", "--to", "otf2", "-o", "again")
    assert printed_records(shop, "again/traces.otf2") == printed_records(shop, "run/traces.otf2")


def test_only_real_changes_of_holder_are_records(shop, plain):
    threads = record(shop, "tracefold", "run", plain, "kinds")
    assert threads.acquisitions() == [1] * 22 and threads.counts["ThreadReleaseLock"] == 22


def test_a_handle_that_is_used_again(shop, plain):
    assert [len(steps) for steps in record(shop, "tracefold", "run", plain, "one_by_one", 30).steps.values()] == [4] * 30


def test_a_longer_loop_gives_no_more_structure(shop, plain):
    def structure(rounds):
        shop.run("tracefold", "run", plain, "contended", rounds, mode="folded", dir=rounds)
        return shop.json("info", rounds)["bytes"]["structure"]

    assert structure(200_000) <= structure(200) + 16


def test_the_tools_that_a_program_starts_record_nothing(shop, plain):
    shop.run("tracefold", "run", plain, "command", f"{plain} contended", dir="run")
    assert not (shop / "run").exists()
