"""An installed tree that was moved: to a path with a space, and reached through a symbolic link."""
import os
import shlex
import shutil
import sys

import pytest

from harness import ALL_MODES, BUILD, PROGRAMS, PROJECT, Workshop, launcher
from otf2_checks import checked_archive

CONSUMER = PROGRAMS / "consumer"


@pytest.fixture(scope="module")
def tree(module_shop):
    module_shop.run("env", f"DESTDIR={module_shop / 'stage'}", "cmake", "--install", BUILD, "--prefix", "/opt/nowhere")
    assert os.listdir(module_shop / "stage") == ["opt"] and not os.path.exists("/opt/nowhere")
    return (module_shop / "stage/opt/nowhere").rename(module_shop / "moved here")


@pytest.fixture(scope="module")
def link(module_shop, tree):
    (module_shop / "a link").symlink_to(tree)
    return module_shop / "a link"


@pytest.fixture
def shop(tmp_path, link):
    shop = Workshop(tmp_path)
    shop.environment["PATH"] = f"{link / 'bin'}:{os.environ['PATH']}"
    return shop


def regions_of(shop, *command):
    shop.run(*command, dir="run")
    names = set(shop.regions("run"))
    shutil.rmtree(shop / "run")
    return names


def test_nothing_in_it_points_back(shop, tree):
    for path in tree.rglob("*"):
        assert path.exists() and tree in path.resolve().parents, path
        if path.is_symlink() or path.is_dir():
            continue
        content = path.read_bytes()
        if content.startswith(b"\x7fELF"):
            content = shop.run("readelf", "-d", path).stdout.encode()
        assert not [place for place in (BUILD, PROJECT / "cli", "/opt/nowhere") if os.fsencode(place) in content], path


def test_it_records_replays_and_analyzes(shop, tree, mpi):
    shop.run(f"tracefold-mpicc.{mpi}", tree / "share/doc/tracefold/examples/heat.c", "-o", "heat")
    assert f"libtracefold.so => {tree}/" in shop.run("ldd", "heat").stdout
    shop.run(*launcher(mpi, 2), "./heat", 20, 20, mode=ALL_MODES, timing="exact", dir="run")
    checked_archive(shop, "run")
    assert shop.regions("run")["main"]["visits"] == 2
    assert "replay of 2 ranks" in shop.run(*launcher(mpi, 2), "tracefold", "replay", "run").stdout
    assert '"late_sender"' in shop.run(*launcher(mpi, 2), "tracefold", "analyze", "run", "--json").stdout


def test_run_records_an_unmodified_program_with_counters(shop, tree):
    shop.run("mpicc.mpich", CONSUMER / "main.c", CONSUMER / "work.c", "-o", "plain")
    assert "MPI_Barrier" in regions_of(shop, *launcher("mpich", 2), "tracefold", "run", "./plain")
    loaded = shop.run("env", "LD_DEBUG=files", "tracefold", "run", "./plain", metrics="PAPI_TOT_INS").stderr
    assert all(f"calling init: {tree}/lib/tracefold/{name}.so" in loaded for name in ("mpich", "papi"))


def test_a_link_to_the_program_alone(shop, link, tree):
    (shop / "tracefold-gcc").symlink_to(link / "bin/tracefold")
    (shop / "a.c").write_text("int main(void) { return 0; }")
    shop.run("./tracefold-gcc", "a.c")
    assert "main" in regions_of(shop, "./a.out")
    config = shop.run("tracefold", "config").stdout
    assert f"For PYTHONPATH: {tree}/lib/tracefold/python" in config and "Left out: nothing" in config


def test_other_software_in_the_prefix_does_not_reach_the_program(shop, tree):
    shared = shutil.copytree(tree, shop / "shared, by many", symlinks=True, copy_function=os.link)
    (shared / "include/mpi.h").write_text("#error another MPI\n")
    for name in ("libmpich.so.12", "libm.so.6"):
        (shared / "lib" / name).write_text("another library\n")
    shop.run(shared / "bin/tracefold", "mpicc.mpich", CONSUMER / "main.c", CONSUMER / "work.c")
    assert "first_half" in regions_of(shop, "./a.out")
    assert "first_half" in regions_of(shop, shared / "bin/tracefold", "run", "./a.out")


def test_python_records_and_reads(shop, link):
    (shop / "script.py").write_text("import tracefold\nwith tracefold.region('from python'):\n    pass\n")
    shop.environment["PYTHONPATH"] = str(link / "lib/tracefold/python")
    shop.run(sys.executable, "-B", "-m", "tracefold", "script.py", dir="run")
    read = "import tracefold.reader; print(tracefold.reader.Run('run').profile())"
    assert "from python" in shop.regions("run")
    assert "from python" in shop.run(sys.executable, "-B", "-c", read).stdout


def test_the_fortran_module_and_the_names_of_score_p(shop, link, tree):
    commands = link / "lib/tracefold/scorep/bin"
    shop.run(commands / "scorep-gfortran", CONSUMER / "module.f90")
    assert "from fortran" in regions_of(shop, "./a.out")
    assert shop.run(commands / "scorep-config", "--prefix").stdout == f"{tree}\n"


def test_find_package(shop, link):
    rules = "SCOREP_REGION_NAMES_BEGIN EXCLUDE {} SCOREP_REGION_NAMES_END"
    (shop / "my filter").write_text(rules.format("second_half"))
    shop.run("cmake", "-S", CONSUMER, "-B", "b", f"-DCMAKE_PREFIX_PATH={link}", f"-DFILTER={shop / 'my filter'}",
             "-DMPI_C_COMPILER=mpicc.mpich")
    shop.run("cmake", "--build", "b")
    shop.run("cmake", "--install", "b", "--prefix", "theirs")
    of_interest = {"main", "first_half", "second_half", "marked", "MPI_Barrier"}
    assert regions_of(shop, "theirs/bin/hooked") & of_interest == {"first_half", "marked", "MPI_Barrier"}
    assert regions_of(shop, "theirs/bin/annotated") & of_interest == {"marked", "MPI_Barrier"}
    assert "from fortran" in regions_of(shop, "b/with_module")
    assert "tracefold" not in shop.run("readelf", "-d", "b/plain").stdout
    shop.run(*launcher("mpich", 2), "b/hooked", dir="two")
    assert shop.run("b/count_ranks", "two").stdout == "2\n"

    (shop / "my filter").write_text(rules.format("first_half"))
    shop.run("cmake", "--build", "b", "--target", "hooked")
    assert regions_of(shop, "b/hooked") & of_interest == {"second_half", "marked", "MPI_Barrier"}
    assert "no component cuda" in " ".join(shop.run("cmake", "b", "-DMORE_COMPONENTS=cuda", status=1).stderr.split())


def test_pkg_config(shop, link):
    shop.environment["PKG_CONFIG_PATH"] = str(link / "lib/pkgconfig")

    def options(name):
        return shlex.split(shop.run("pkg-config", "--cflags", "--libs", name).stdout)

    shop.run("mpicc.mpich", CONSUMER / "main.c", CONSUMER / "work.c", *options("tracefold"), "-o", "app")
    shop.run(*launcher("mpich", 2), "./app", dir="run")
    assert {"marked", "MPI_Barrier"} <= set(shop.regions("run"))
    shop.run("g++", CONSUMER / "count_ranks.cpp", *options("tracefold-reader"), "-o", "count")
    assert shop.run("./count", "run").stdout == "2\n"
    version = shop.run("pkg-config", "--modversion", "tracefold").stdout
    assert shop.run("tracefold", "--version").stdout == f"tracefold {version}"


def test_the_environment_module(shop, link, tree):
    # Debian cannot have both Environment Modules and Lmod.
    init = os.environ.get("MODULES_INIT", "/usr/share/modules/init/bash")
    shop.environment = {"PATH": "/usr/bin:/bin", "HOME": str(shop.folder)}
    (file,) = (link / "share/modulefiles/tracefold").iterdir()
    for folder in ("site", "copied"):
        (shop / folder / "tracefold").mkdir(parents=True)
    (shop / "site/tracefold" / file.name).symlink_to(file)
    shutil.copy(file, shop / "copied/tracefold")
    script = ('. "$0"; module use "$1"; module load tracefold || exit; command -v tracefold; '
              'man -w tracefold-replay; pkg-config --exists tracefold && python3 -Bc "import tracefold" && '
              'tracefold config >/dev/null; echo $?; module unload tracefold; echo "$PATH|$PYTHONPATH"')
    (shop / "prefix").symlink_to(tree)  # Lmod takes no space in MODULEPATH.
    for folder in (shop / "prefix/share/modulefiles", shop / "site"):
        result = shop.run("bash", "-c", script, init, folder)
        assert result.stdout.splitlines()[:2] == [f"{tree}/bin/tracefold", f"{tree}/share/man/man1/tracefold-replay.1"]
        assert result.stdout.splitlines()[-2:] == ["0", "/usr/bin:/bin|"] and "tracefold:" not in result.stderr
    refusal = shop.run("bash", "-c", script, init, shop / "copied", status=1).stderr
    assert "instead of copying" in " ".join(refusal.split())
