"""POSIX and stdio calls."""
import csv
from pathlib import Path

import pytest
from otf2 import events as records

from harness import ALL_MODES, RESULT_FILES, launcher, messages_in
from otf2_checks import checked_archive, word

FORTIFIED = ("-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")


@pytest.fixture(scope="module")
def plain(module_shop):
    return {options: module_shop.build("gcc", "plain_io.c", "-pthread", *options, wrapped=False, suffix=len(options))
            for options in [(), FORTIFIED]}


def files_in(shop, run="run", keys=("interface", "opens", "reads", "bytes_read", "writes", "bytes_written")):
    return {Path(file["path"]).name: tuple(file[key] for key in keys) for file in shop.json("report", run)["files"]}


def record(shop, *command, **settings):
    result = shop.run("tracefold", "run", *command, dir="run", **settings)
    assert messages_in(result) == []
    return result


@pytest.mark.parametrize("options", [(), FORTIFIED])
def test_descriptors(shop, plain, options):
    record(shop, plain[options], "descriptors", mode=ALL_MODES, timing="exact")
    for file in RESULT_FILES:
        assert files_in(shop, f"run/{file}") == {"posix.dat": ("posix", 2, 4, 29, 6, 1221)}
        regions = shop.regions(f"run/{file}")
        assert [regions[name]["io_bytes_written"] for name in ("write", "pwrite", "writev")] == [1000, 200, 7]
    [file] = shop.json("report", "run")["files"]
    assert file["path"] == str((shop / "posix.dat").resolve())
    calls = [region for name, region in regions.items() if name != plain[options].name]
    assert file["seconds"] == pytest.approx(sum(region["inclusive_seconds"] for region in calls))

    events = checked_archive(shop, "run").of_rank(0, object)
    begins = [event for event in events if isinstance(event, records.IoOperationBegin)]
    assert [(word(event.mode), event.bytes_request) for event in begins[4:7]] == \
        [("WRITE", 7), ("FLUSH", 0), ("READ", 10)]
    assert {(event.handle.file.name, event.handle.io_paradigm.identification) for event in begins} == \
        {(file["path"], "POSIX")}
    assert [type(event).__name__ for event in events if type(event).__name__.endswith(("Handle", "File", "Seek"))] == \
        ["IoCreateHandle", "IoSeek", "IoDuplicateHandle", "IoDestroyHandle", "IoDestroyHandle", "IoCreateHandle",
         "IoDestroyHandle", "IoDeleteFile"]
    printed = shop.run("otf2-print", "run/traces.otf2").stdout
    shop.run("tracefold", "import", "run/traces.otf2", "-o", "imported.tfold")
    for source in ("run/trace.tfold", "imported.tfold"):
        shop.run("tracefold", "export", source, "--to", "otf2", "-o", f"{source}.out")
        assert shop.run("otf2-print", f"{source}.out/traces.otf2").stdout == printed


@pytest.mark.parametrize("options", [(), FORTIFIED])
def test_copies_within_the_kernel_have_their_offsets(shop, plain, options):
    record(shop, plain[options], "copies", mode="trace")
    [copy] = shop.folder.glob("*.copy")
    assert files_in(shop, keys=["bytes_read", "bytes_written"]) == {"source": (910, 1000), copy.name: (0, 910)}
    begins = checked_archive(shop, "run").of_rank(0, records.IoOperationBegin)[1:]
    assert [(word(event.mode), event.bytes_request, *(event.attributes or {}).values()) for event in begins] == [
        ("WRITE", 200), ("READ", 200, 100), ("WRITE", 700, 5000), ("READ", 700, 300), ("WRITE", 10), ("READ", 10),
        ("WRITE", 30), ("READ", 30)]


@pytest.mark.parametrize("options", [(), FORTIFIED])
def test_streams(shop, plain, options):
    assert record(shop, plain[options], "streams").stdout == "to the terminal\n"
    name = 'odd <name> "%41" é.txt'
    assert files_in(shop) == {name: ("stdio", 1, 2002, 20301, 2003, 20306)}
    assert name in shop.run("tracefold", "report", "run").stdout
    [row] = csv.DictReader(shop.run("tracefold", "report", "run", "--csv", "--table", "files").stdout.splitlines())
    assert row["path"].endswith(name) and row["bytes_written"] == "20306"


def test_calls_that_only_touch_a_buffer_are_gathered_and_still_counted(shop, plain):
    record(shop, plain[()], "letters", throttle="on")
    assert files_in(shop, keys=["writes", "bytes_written"]) == \
        {"closed.txt": (1000001, 1000001), "open.txt": (1000001, 2000002)}
    assert 50_000 <= shop.regions("run")["fputc"]["visits"] < 51_000
    assert "only touched a buffer" in shop.run("tracefold", "report", "run").stdout


def test_children_and_threads(shop, plain):
    shop.run(shop.build("gcc", "plain_io.c", "-pthread"), "children", dir="run")
    assert files_in(shop) == {"shared.dat": ("posix", 1, 0, 0, 1, 100)}
    shop.run("tracefold", "run", plain[()], "threads", mode="trace", dir="threads")
    assert files_in(shop, "threads", ["opens", "bytes_written"]) == {"one": (100, 1000), "two": (200, 2000)}


def test_streams_of_cxx_and_fortran(shop):
    (shop / "a.cpp").write_text('#include <fstream>\nint main() { std::ofstream("c.txt") << std::string(20000, 1); '
                                'std::string all; std::ifstream("c.txt") >> all; }\n')
    (shop / "a.f90").write_text("real(8) :: a(1000) = 1\nopen(10, file='f.bin', access='stream')\nwrite(10) a\n"
                                "close(10)\nopen(10, file='f.bin', access='stream')\nread(10) a\nend\n")
    for compiler, source, expected in [("g++", "a.cpp", {"c.txt": (20000, 20000)}),
                                       ("gfortran", "a.f90", {"f.bin": (8000, 8000)})]:
        shop.run(compiler, source)
        shop.run("tracefold", "run", "./a.out", dir=compiler)
        assert files_in(shop, compiler, ["bytes_written", "bytes_read"]) == expected


def test_functions_of_the_program_with_the_same_names_are_left_alone(shop):
    (shop / "own.c").write_text("double truncate(double x) { return (int)x; }\n")
    (shop / "main.c").write_text("double truncate(double); int main(void) { return truncate(7.5) != 7; }\n")
    shop.run("gcc", "-shared", "-fPIC", "own.c", "-o", shop / "libown.so")
    shop.run("gcc", "main.c", shop / "libown.so")
    shop.run("tracefold", "run", "./a.out", dir="run")
    assert files_in(shop) == {}


@pytest.mark.parametrize("options", ["-pie", "-no-pie -fno-pic", "-no-pie -fPIC -fno-plt"])
def test_a_function_keeps_one_address(shop, options):
    record(shop, shop.build("gcc", "plain_io.c", "-pthread", *options.split(), wrapped=False), "addresses")
    assert shop.regions("run")["close"]["visits"] == 1


@pytest.mark.parametrize("variable", ["TRACEFOLD_IO=off", "SCOREP_IO_POSIX=false"])
def test_it_can_be_turned_off(shop, plain, variable):
    shop.run("env", variable, "tracefold", "run", plain[()], "streams", dir="run")
    assert files_in(shop) == {} and len(shop.regions("run")) == 1


def test_the_tools_of_a_script_leave_nothing(shop):
    (shop / "job.sh").write_text("echo text > a\ncp a b\ncat b > c\nexit 0\n")
    assert messages_in(shop.run("tracefold", "run", "sh", "job.sh")) == []
    assert sorted(path.name for path in shop.folder.iterdir()) == ["a", "b", "c", "job.sh"]


@pytest.mark.parametrize("mode", ["profile", "trace", "folded"])
def test_totals_survive_a_kill(shop, mode):
    shop.run(shop.build("gcc", "plain_io.c", "-pthread"), "killed", dir="run", mode=mode, throttle="on", status=-9)
    shop.run("tracefold", "recover", "run")
    assert files_in(shop) == {f"step.{number}": ("posix", 30, 0, 0, 30, 300) for number in range(100)}


def test_with_mpi(shop, mpi):
    program = shop.build(f"mpicc.{mpi}", "plain_io.c", "-DWITH_MPI", wrapped=False)
    shop.run(*launcher(mpi, 2), "tracefold", "run", program, "with_mpi", dir="run", mode=ALL_MODES)
    for file in RESULT_FILES:
        keys = ["interface", "ranks", "bytes_written", "bytes_read", "library_written_bytes"]
        assert files_in(shop, f"run/{file}", keys) == {
            "early.txt": ("stdio", 2, 14, 0, None), "rank.0": ("stdio", 1, 10000, 0, None),
            "rank.1": ("stdio", 1, 10000, 0, None), "shared.dat": ("mpi-io", 2, 40000, 600, 40000)}
        assert sum(region["io_bytes_written"] for region in shop.regions(f"run/{file}").values()) == 60014
    assert shop.call_paths("run")["MPI_File_write_at/pwrite"] == 40
    transfers = checked_archive(shop, "run").of_rank(1, (records.IoOperationBegin, records.IoOperationComplete))
    assert [(event.handle.io_paradigm.identification, type(event).__name__[11:]) for event in transfers[4:8]] == \
        [("MPI-IO", "Begin"), ("POSIX", "Begin"), ("POSIX", "Complete"), ("MPI-IO", "Complete")]

    def state():
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in shop.folder.iterdir()}

    (shop / "scratch").mkdir()
    before = state()
    shop.run(*launcher(mpi, 2), "tracefold", "replay", "run")
    assert state() == before
    shop.run(*launcher(mpi, 2), "tracefold", "replay", "run", "--io-dir", "scratch")
    shop.run("tracefold", "analyze", "run")
