"""The compiler wrapper, its hooks and the user API, in programs without MPI."""
import pytest

from harness import ALL_MODES, BUILD, PROGRAMS, RESULT_FILES, launcher, line_of, messages_in
from otf2_checks import checked_archive


@pytest.fixture(scope="module", params=["gcc", "clang"])
def program(module_shop, request):
    return module_shop.build(request.param, "functions.c", "-pthread", "-lm", "-Werror")


def test_call_paths_and_visits(shop, program):
    result = shop.run(program, "plain", mode=ALL_MODES, dir="run")
    assert (result.stdout, result.stderr) == ("ok\n", "")
    assert shop.call_paths("run") == {
        "main": 1, "main/plain": 1, "main/plain/twice": 1000, "main/plain/twice/leaf": 2000,
        **{"main/plain" + "/recurse" * depth: 1 for depth in range(1, 6)}}
    checked_archive(shop, "run")
    profile, trace, folded = (shop.regions(f"run/{file}") for file in RESULT_FILES)
    assert profile == trace == folded
    assert profile["recurse"]["inclusive_seconds"] == profile["recurse"]["exclusive_seconds"]
    whole = profile[program.name]["inclusive_seconds"]
    assert sum(region["exclusive_seconds"] for region in profile.values()) == pytest.approx(whole)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("options", ["-fPIE -pie", "-fno-PIE -no-pie -O0", "-O3 -g -fomit-frame-pointer"])
def test_static_functions_have_name_file_and_line(shop, compiler, options):
    shop.run(shop.build(compiler, "functions.c", "-lm", *options.split()), "plain", dir="run")
    twice = shop.regions("run")["twice"]
    assert (twice["file"], twice["line"]) == (str(PROGRAMS / "functions.c"), line_of("functions.c", "void twice"))
    assert twice["visits"] == 1000


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx_names_and_exceptions(shop, compiler):
    shop.run(shop.build(compiler, "classes.cpp"), mode="folded", dir="run")
    assert shop.call_paths("run") == {
        "main": 1, "main/shapes::Box<double>::area(double) const": 1, "main/shapes::middle()": 1000,
        "main/shapes::middle()/scoped": 1000, "main/shapes::middle()/scoped/shapes::thrower()": 1000,
        "main/shapes::after()": 1000}


def test_separate_compilation_with_a_shared_library_through_the_one_word_form(shop):
    (shop / "part one.c").write_text("__attribute__((noinline)) int part(int x) { return x + 1; }\n")
    (shop / "main.c").write_text("int part(int); int main(void) { return part(-1); }\n")
    shop.run("tracefold-gcc", "-O2", "-fPIC", "-shared", "part one.c", "-o", "libpart.so")
    shop.run("tracefold-gcc", "-O2", "-c", "main.c")
    shop.run("tracefold-gcc", "main.o", "-L.", "-lpart", "-Wl,-rpath,.", "-o", "app")
    shop.run("./app", mode="folded", dir="run")
    assert shop.call_paths("run") == {"main": 1, "main/part": 1}
    assert shop.regions("run")["part"]["file"] == str(shop / "part one.c")
    assert not (shop / "gmon.out").exists()


def test_plugins_that_share_an_address_keep_their_names(shop):
    for name in ("first", "other"):
        (shop / f"{name}.c").write_text(f"void {name}(void) {{}}\n")
        shop.run("tracefold", "gcc", "-fPIC", "-shared", f"{name}.c", "-o", f"{name}.so")
    (shop / "host.c").write_text("""#include <dlfcn.h>
        void use(const char *file, const char *name, int calls) {
          void *plugin = dlopen(file, RTLD_NOW);
          while (calls-- > 0) ((void (*)(void))dlsym(plugin, name))();
          dlclose(plugin);
        }
        int main(void) { for (int i = 0; i < 2; ++i) use("./first.so", "first", 3), use("./other.so", "other", 2000); }
        """)
    for wrapper, outer in ((["tracefold"], "main/use/"), ([], "")):
        shop.run(*wrapper, "gcc", "host.c", "-o", "host")
        shop.run("./host", mode=ALL_MODES, dir="run")
        paths = shop.call_paths("run")
        assert (paths[f"{outer}first"], paths[f"{outer}other"]) == (6, 4000)
        assert shop.regions("run/profile.cubex") == shop.regions("run/trace.tfold")


def test_mpi_is_recorded_if_only_a_library_was_built_with_the_wrapper(shop, mpi):
    (shop / "part.c").write_text("#include <mpi.h>\nvoid part(void) { MPI_Barrier(MPI_COMM_WORLD); }")
    (shop / "main.c").write_text("#include <mpi.h>\nvoid part(void);"
                                 "int main(void) { MPI_Init(0, 0); part(); return MPI_Finalize(); }")
    shop.run("tracefold", f"mpicc.{mpi}", "-fPIC", "-shared", "part.c", "-o", "libpart.so")
    shop.run(f"mpicc.{mpi}", "main.c", "-L.", "-lpart", "-Wl,-rpath,.")
    shop.run(*launcher(mpi, 2), "./a.out", mode="folded", dir="run")
    assert shop.call_paths("run") == {"MPI_Init": 2, "part": 2, "part/MPI_Barrier": 2, "MPI_Finalize": 2}


def test_user_regions_keep_any_name(shop, program):
    assert shop.run(program, "regions", mode=ALL_MODES, dir="run").stderr == ""
    outer = "outer <&\"'> \u00fc \ufffd\n"
    assert shop.call_paths("run")[f"main/regions/{outer}/pass 1/leaf"] == 3
    for file in RESULT_FILES:
        assert shop.regions(f"run/{file}")[outer]["visits"] == 1
    checked_archive(shop, "run")


def test_a_mismatched_region_gets_one_warning(shop, program):
    result = shop.run(program, "mismatched", dir="run")
    assert result.stdout == "ok\n" and len(messages_in(result)) == 1
    assert "'never begun'" in shop.json("report", "run")["warnings"][0]


@pytest.mark.parametrize("metrics", ["", "perf::TASK-CLOCK"])
def test_hooks_keep_registers_errno_and_floating_point_flags(shop, program, metrics):
    assert shop.run(program, "state", mode="profile,folded", metrics=metrics, dir="run").stdout == "ok\n"
    assert shop.regions("run")["extended"]["visits"] == 100000


def test_longjmp_closes_the_frames_that_it_skips(shop, program):
    shop.run(program, "jumps", mode="folded", dir="run")
    assert shop.call_paths("run") == {"main": 1, "main/jumps": 1, "main/jumps/leaf": 100,
                                      **{"main/jumps" + "/dive" * depth: 100 for depth in (1, 2, 3)}}


def test_each_thread_is_a_location(shop, program):
    shop.run(program, "threads", mode=ALL_MODES, dir="run")
    shop.run("otf2-print", "--silent", "-Werror", "run/traces.otf2")
    profile, folded = shop.regions("run/profile.cubex"), shop.regions("run/trace.tfold")
    assert profile == folded
    # The busy thread may not have started, and may be cut off inside a call.
    assert shop.json("report", "run")["threads"] == 1 + profile["work"]["visits"] >= 3
    assert 15000 - 2 <= profile["leaf"]["visits"] - 2 * profile.get("twice", {"visits": 0})["visits"] <= 15000


def test_signal_handlers_tear_no_record(shop, program):
    shop.run(program, "signals", mode="profile,folded", dir="run")
    regions = shop.regions("run")
    assert (regions["twice"]["visits"], regions["leaf"]["visits"]) == (1000000, 2000000)
    assert regions == shop.regions("run/trace.tfold")


def test_children_and_a_change_of_directory_leave_the_results_alone(shop, program):
    assert shop.run("tracefold", "run", program, "children", mode="folded", dir="run").stderr == ""
    assert shop.call_paths("run") == {"main": 1, "main/children": 1, "main/children/leaf": 1}
    assert [path.name for path in shop.folder.iterdir()] == ["run"]


def test_exit_keeps_its_status_and_the_results(shop, program):
    shop.run(program, "exit", mode="folded", dir="run", status=3)
    assert shop.call_paths("run") == {"main": 1, "main/leave_early": 1}


@pytest.mark.parametrize("options", ["-O0", "-O0 -fPIC", "-O0 -masm=intel"])
def test_nested_functions_in_a_thread_that_outlives_main(shop, options):
    (shop / "nested.c").write_text("""#include <pthread.h>
        void *work(void *main_thread) {
          int calls = 0;
          void inner(void) { ++calls; }
          pthread_join((pthread_t)main_thread, 0);
          while (calls < 2000) inner();
          return 0;
        }
        int main(void) { pthread_t other; pthread_create(&other, 0, work, (void *)pthread_self()); pthread_exit(0); }
        """)
    shop.run("tracefold", "gcc", *options.split(), "nested.c")
    shop.run("./a.out", mode="folded", dir="run")
    assert shop.call_paths("run") == {"main": 1, "work": 1, "work/inner": 2000}
    assert {event.get("site") for event in shop.events("run")
            if (event["event"], event["region"]) == ("enter", "inner")} == {f"{shop / 'nested.c'}:6"}


def test_hooks_never_call_the_programs_allocator(shop):
    (shop / "alloc.c").write_text(r"""
        #include <stddef.h>
        #include <unistd.h>
        void *__libc_malloc(size_t);
        static volatile int forbidden;
        void *malloc(size_t size) { if (forbidden) _exit(7); return __libc_malloc(size); }
        __attribute__((noinline)) void tree(int depth) { for (int i = 0; i < 2 * depth; ++i) tree(depth - 1); }
        int main(void) { forbidden = 1; tree(7); forbidden = 0; }""")
    shop.run("tracefold", "gcc", "alloc.c", "-o", "alloc")
    shop.run("./alloc", mode=ALL_MODES, dir="run")
    assert shop.regions("run/traces.otf2")["tree"]["visits"] == 1063623


def test_the_libraries_export_only_their_hooks(shop):
    def exports(library):
        lines = shop.run("nm", "-D", "--defined-only", library).stdout.splitlines()
        return {line.split()[-1].split("@")[0] for line in lines} - {"TRACEFOLD_1"}

    core = exports(BUILD / "lib/libtracefold.so")
    assert {"MPI_Send", "MPI_Win_fence"} <= core
    assert {name for name in core if not name.startswith(("MPI", "ompt_start_tool"))} == \
        exports(BUILD / "lib/tracefold/stub/libtracefold.so") | {"dlclose", "dlsym", "__gmon_start__", "_Fork", "clone"}
    assert exports(BUILD / "lib/tracefold/mpich.so") == {"tracefold_mpi_adapter"}
