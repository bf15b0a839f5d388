"""The .deb and the tarball, and configuring with less than everything."""
import json
import os
import re
import shutil

import pytest

from harness import BUILD, PROJECT, launcher

OPTIONAL_PARTS = ["OTF2", "PAPI", "Python", "Fortran", "OMPT", "MPI"]


def record_and_replay(shop, prefix):
    tracefold = prefix / "bin/tracefold"
    shop.run(tracefold, "mpicc.mpich", prefix / "share/doc/tracefold/examples/heat.c", "-o", "heat")
    shop.run(*launcher("mpich", 2), "./heat", 20, 20, mode="folded", dir="run")
    assert shop.regions("run")["main"]["visits"] == 2
    assert "replay of 2 ranks" in shop.run(*launcher("mpich", 2), tracefold, "replay", "run").stdout


def test_the_deb(shop):
    shop.run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB", "-B", ".")
    (deb,) = shop.folder.glob("tracefold_*.deb")
    depends, recommends, suggests = (shop.run("dpkg-deb", "--field", deb, field).stdout
                                     for field in ("Depends", "Recommends", "Suggests"))
    assert all(name in depends for name in ("libc6 (>= ", "libdw1", "libopen-trace-format2", "libzstd1"))
    assert not re.search("mpi|papi|python", depends)
    assert "libpapi" in recommends and "openmpi-bin | mpich" in recommends and "libmpich" in suggests
    listing = shop.run("dpkg-deb", "--contents", deb).stdout
    assert all(" root/root " in line and " ./usr/" in line for line in listing.splitlines())
    for path in ("man/man1/tracefold.1.gz", "doc/tracefold/copyright", "zsh/vendor-completions/_tracefold"):
        assert f"./usr/share/{path}" in listing
    shop.run("dpkg-deb", "--extract", deb, "root")
    size = int(shop.run("du", "-sk", "--apparent-size", "root").stdout.split()[0])
    assert int(shop.run("dpkg-deb", "--field", deb, "Installed-Size").stdout) == pytest.approx(size, rel=0.05)
    assert (shop / "root/usr/lib/python3/dist-packages/tracefold/reader.py").exists()
    record_and_replay(shop, shop / "root/usr")


def test_the_tarball(shop):
    shop.run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "TGZ", "-B", ".")
    (tarball,) = shop.folder.glob("tracefold-*.tar.gz")
    shop.run("tar", "-xf", tarball)
    record_and_replay(shop, shop / tarball.name.removesuffix(".tar.gz"))


@pytest.fixture
def bare(shop):
    """Options for CMake, on a machine where pkg-config knows no optional library and gfortran is not found."""
    (shop / "pc").mkdir()
    for folder in shop.run("pkg-config", "--variable=pc_path", "pkg-config").stdout.strip().split(":"):
        for name in os.listdir(folder) if os.path.isdir(folder) else []:
            if not re.match("otf2|papi|python", name) and not (shop / "pc" / name).is_symlink():
                (shop / "pc" / name).symlink_to(f"{folder}/{name}")
    shop.environment.update(PKG_CONFIG_LIBDIR=str(shop / "pc"), PKG_CONFIG_PATH="")
    return ["-S", PROJECT, "-B", "b", "-G", "Ninja", "-DBUILD_TESTING=OFF", "-DTRACEFOLD_FORTRAN=",
            "-DTRACEFOLD_MPI_COMPILERS=no-such-mpicc", "-DTRACEFOLD_WITH_OMPT=OFF"]


def test_what_is_missing_is_left_out_and_named(shop, bare):
    output = shop.run("cmake", *bare).stdout
    summary = output[output.index("is configured with no optional part"):]
    assert re.findall(r"Left out: (\w+), since (it needs|TRACEFOLD_WITH_OMPT is OFF)", summary) == [
        (part, "TRACEFOLD_WITH_OMPT is OFF" if part == "OMPT" else "it needs") for part in OPTIONAL_PARTS]
    plan = shop.run("ninja", "-C", "b", "-t", "commands", "all").stdout
    assert "lib/libtracefold.so" in plan and "TRACEFOLD_WITHOUT_OTF2" in plan
    assert not re.search(r"papi\.so|_native|tracefold\.mod|ompt\.cpp|replay-|-lopen-trace|-lotf2", plan)

    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, shop / "tree" / part, symlinks=True, ignore=shutil.ignore_patterns("*mpi*"))
    shutil.copy(shop / "b/lib/tracefold/left-out.json", shop / "tree/lib/tracefold")
    assert "Left out: papi, since it needs PAPI" in shop.run("tree/bin/tracefold", "config").stdout
    left_out = json.loads(shop.run("tree/bin/tracefold", "config", "--json").stdout)["left_out"]
    assert [part["name"] for part in left_out] == [part.lower() for part in OPTIONAL_PARTS]

    assert "but that needs PAPI" in shop.run("cmake", "b", "-DTRACEFOLD_WITH_PAPI=ON", status=1).stderr
    assert "use AUTO, ON or OFF" in shop.run("cmake", "b", "-DTRACEFOLD_WITH_PAPI=maybe", status=1).stderr


def test_the_build_script_turns_to_conda_where_it_can_install_nothing(shop):
    (shop / "bin").mkdir()
    for name in ("bash", "dirname", "head", "mkdir", "mktemp", "realpath", "rm", "tail"):
        (shop / "bin" / name).symlink_to(shutil.which(name))
    shop.environment = {"PATH": str(shop / "bin"), "BUILD_DIR": "b"}
    assert "needs micromamba" in shop.run(PROJECT / "scripts/build", status=2).stderr

    (shop / "bin/micromamba").write_text('#!/bin/sh\necho "asked for $*"\nexit 1\n')
    (shop / "bin/micromamba").chmod(0o755)
    complaint = shop.run(PROJECT / "scripts/build", status=2).stderr
    assert f"--prefix {shop / 'b/conda'} --file {PROJECT}/packaging/environment.yml" in complaint
    assert "could not be installed" in complaint


def test_the_spack_recipe_sets_every_part():
    recipe = (PROJECT / "packaging/spack/spack_repo/tracefold/packages/tracefold/package.py").read_text()
    parts = re.findall(r"^tracefold_optional_part\((\w+)", (PROJECT / "cmake/Dependencies.cmake").read_text(), re.M)
    assert parts == OPTIONAL_PARTS
    assert sorted(re.findall(r' variant\("(\w+)"', recipe)) == sorted(part.lower() for part in parts)
