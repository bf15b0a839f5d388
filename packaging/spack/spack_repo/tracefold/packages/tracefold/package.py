# flake8: noqa: F403, F405
# mypy: ignore-errors
from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import *


class Tracefold(CMakePackage):
    """Records MPI programs as profiles, traces or folded traces; explains, replays and compares them."""

    # The clone that this recipe is in.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("mpi", default=True, description="Record and replay MPI programs")
    variant("otf2", default=True, description="Read and write OTF2 traces")
    variant("papi", default=True, description="Read PAPI's counters")
    variant("python", default=True, description="Record Python programs")
    variant("fortran", default=True, description="Build the Fortran module")
    variant("ompt", default=False, description="Record the constructs of LLVM's OpenMP runtime")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.21:", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("cli11@2.1:")
    depends_on("elfutils")
    depends_on("fmt@9: +pic")
    depends_on("nlohmann-json@3.11:")
    depends_on("pugixml")
    depends_on("xxhash@0.8:")
    depends_on("zstd")
    depends_on("mpi", when="+mpi")
    depends_on("otf2@3:", when="+otf2")
    depends_on("papi", when="+papi")
    depends_on("python@3.9:", type=("build", "link", "run"), when="+python")
    depends_on("llvm-openmp", type="build", when="+ompt")

    requires("platform=linux")
    conflicts("%gcc@:11", msg="Tracefold needs GCC 12 or later")
    conflicts("%clang@:13", msg="Tracefold needs Clang 14 or later")

    sanity_check_is_file = ["bin/tracefold", "lib/libtracefold.so"]

    def cmake_args(self) -> list:
        arguments = [self.define("BUILD_TESTING", False)]
        for part in ("mpi", "otf2", "papi", "python", "fortran", "ompt"):
            arguments.append(self.define_from_variant(f"TRACEFOLD_WITH_{part.upper()}", part))
        if self.spec.satisfies("+mpi"):
            arguments.append(self.define("TRACEFOLD_MPI_COMPILERS", self.spec["mpi"].mpicc))
        if self.spec.satisfies("+fortran"):
            arguments.append(self.define("TRACEFOLD_FORTRAN", self.compiler.fc))
        if self.spec.satisfies("+ompt"):
            arguments.append(self.define("TRACEFOLD_OMPT_DIR", self.spec["llvm-openmp"].prefix.include))
        return arguments

    def setup_run_environment(self, env) -> None:
        env.prepend_path("PYTHONPATH", self.prefix.lib.tracefold.python)
