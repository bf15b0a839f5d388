"""Records one case of a program in all modes, with the checks that hold for every correct program."""
from harness import ALL_MODES, RESULT_FILES, launcher, messages_in
from otf2_checks import checked_archive

COUNTS = ("visits", "bytes_sent", "bytes_received", "bytes_put", "bytes_get", "io_bytes_read", "io_bytes_written")


def record(shop, mpi, ranks, *command, warning=None, **settings):
    """Into the directory "run". Returns the regions, which all three files agree on."""
    result = shop.run(*launcher(mpi, ranks), *command, mode=ALL_MODES, dir="run", **settings)
    assert result.stdout == "ok\n"
    assert [warning in message for message in messages_in(result)] == ([True] if warning else [])
    profile, trace, folded = (shop.regions(f"run/{file}") for file in RESULT_FILES)
    assert profile == folded
    assert all(trace[name][key] == region[key] for name, region in profile.items() for key in COUNTS)
    return profile


def record_and_replay(shop, mpi, ranks, *command, **options):
    """Returns the checked OTF2 archive."""
    record(shop, mpi, ranks, *command, **options)
    shop.run(*launcher(mpi, ranks), "tracefold", "replay", "run")
    return checked_archive(shop, "run")


def operations(shop, kind, *fields, rank):
    return [tuple(event[field] for field in fields)
            for event in shop.events("run", "--rank", rank) if event["event"] == kind]
