"""Throttling at run time. The programs are built with it off, so that even their leaf functions have hooks."""
import platform

import pytest

from harness import ALL_MODES, RESULT_FILES, launcher
from otf2_checks import checked_archive

BUILDS = ["gcc", "gcc -fno-PIE -no-pie", "gcc -fno-plt -fcf-protection", "gcc -O0", "clang", "clang -flto"]


@pytest.fixture(scope="module", params=BUILDS)
def program(module_shop, request):
    compiler, *options = request.param.split()
    return module_shop.build(compiler, "hot_calls.c", "-pthread", *options, suffix=str(request.param_index))


def test_tiny_functions_are_muted_after_10000_calls(shop, program):
    result = shop.run(program, "loop", mode=ALL_MODES, dir="run", throttle="on")
    assert (result.stdout, result.stderr) == (shop.run(program, "loop", mode="off").stdout, "")
    assert shop.call_paths("run") == {"main": 1, "main/work": 1, "main/work/scaled": 10000,
                                      "main/work/scaled/tiny": 10000}
    checked_archive(shop, "run")
    profile, trace, folded = (shop.regions(f"run/{file}") for file in RESULT_FILES)
    assert profile == trace == folded
    assert profile["work"]["exclusive_seconds"] > profile["scaled"]["inclusive_seconds"]


def count_drains(shop, program, *variables, throttle):
    counter = shop.build("gcc", "drain_counter.c", "-shared", "-fPIC", wrapped=False)
    command = ["env", f"LD_PRELOAD={counter}", *variables, program, "loop"]
    return int(shop.run(*command, dir=f"run-{throttle}", throttle=throttle).stderr)


def test_muted_hooks_stop_firing(shop, program):
    assert count_drains(shop, program, throttle="on") < 50
    assert count_drains(shop, program, throttle="off") > 1000
    assert shop.regions("run-off")["tiny"]["visits"] == 5_000_000


@pytest.mark.skipif(platform.machine() != "x86_64", reason="no code is patched on other processors")
@pytest.mark.parametrize("refused, is_patched", [("pwrite", True), ("all", False)])
def test_a_system_that_protects_code_gives_the_same_visits(shop, refused, is_patched):
    program = shop.build("gcc", "hot_calls.c", "-pthread")
    assert (count_drains(shop, program, f"REFUSE={refused}", throttle="on") < 50) == is_patched
    assert shop.regions("run-on")["tiny"]["visits"] == 10000


def test_a_muted_recursion_gathers_no_later_time(shop, program):
    assert shop.run(program, "recursion", dir="run", throttle="on").stdout == "832040\n"
    regions = shop.regions("run")
    assert 10000 <= regions["fibonacci"]["visits"] <= 10030
    assert regions["main"]["exclusive_seconds"] >= 0.2
    assert regions["rest"]["exclusive_seconds"] >= 0.2


def test_threads_run_on_while_their_code_is_patched(shop, program):
    result = shop.run(program, "threads", mode=ALL_MODES, dir="run", throttle="on")
    assert (result.stdout, result.stderr) == (shop.run(program, "threads", mode="off").stdout, "")
    checked_archive(shop, "run")
    regions = shop.regions("run")
    assert regions["work"]["visits"] == 8
    assert 10000 <= regions["tiny"]["visits"] <= 4 * 10000


@pytest.mark.parametrize("compiler", ["gcc", "clang -flto"])
def test_a_plugin_is_not_muted_for_the_one_that_had_its_address(shop, compiler):
    (shop / "host.c").write_text("""#include <dlfcn.h>
        static void use(const char *file, const char *name, long calls) {
          void *plugin = dlopen(file, RTLD_NOW);
          void (*function)(void) = dlsym(plugin, name);
          while (calls-- > 0) function();
          dlclose(plugin);
        }
        int main(void) {
          for (long calls = 10100; calls < 90000; calls += 9000) use("./a.so", "a", calls), use("./b.so", "b", 9000);
        }""")
    for name in "ab":
        (shop / f"{name}.c").write_text(f"void {name}(void) {{}}")
        shop.run("tracefold", *compiler.split(), "-shared", "-fPIC", f"{name}.c", "-o", f"{name}.so")
    shop.run("tracefold", "gcc", "host.c", "-o", "host")
    shop.run("./host", dir="run", throttle="on")
    regions = shop.regions("run")
    assert (regions["a"]["visits"], regions["b"]["visits"]) == (9 * 10000, 9 * 9000)


def test_ranks_that_mute_at_different_moments_still_merge(shop):
    program = shop.build("mpicc.openmpi", "hot_calls.c", "-pthread", "-DWITH_MPI")

    def structure(ranks, steps, uneven):
        shop.run(*launcher("openmpi", ranks), program, "steps", steps, uneven, mode="folded", dir="run", throttle="on")
        regions = shop.regions("run")
        assert (regions["tiny"]["visits"], regions["exchange"]["visits"]) == (ranks * 10000, ranks * steps)
        return shop.json("info", "run")["bytes"]["structure"]

    assert structure(16, 40, 0) <= 1.1 * structure(4, 40, 0)
    uneven = structure(16, 40, 1)
    assert uneven <= structure(4, 40, 1) + 12 * 16
    assert structure(16, 400, 1) <= uneven + 16


@pytest.mark.parametrize("settings", [{"mode": "profile"}, {"mode": "folded"}, {"mode": "trace"},
                                      {"mode": "folded", "timing": "exact", "throttle": "on"}])
def test_no_drain_calls_the_programs_allocator(shop, settings):
    (shop / "heap.c").write_text("""#include <stdint.h>
        #include <stdlib.h>
        #include <string.h>
        static char pool[1 << 28];
        static size_t used;
        static volatile int is_locked, two = 2;
        __attribute__((noinline)) static void account(void) { for (int i = 0; i < two; ++i) {} }
        void *aligned_alloc(size_t step, size_t size) {
          if (is_locked++) abort();
          for (int i = 0; i < 20; ++i) account();
          char *block = (char *)(((uintptr_t)pool + used + 15 + step) & -step);
          ((size_t *)block)[-1] = size;
          used = block + size - pool;
          is_locked = 0;
          return block;
        }
        void *malloc(size_t size) { return aligned_alloc(16, size); }
        void *calloc(size_t count, size_t size) { return aligned_alloc(16, count * size); }
        int posix_memalign(void **block, size_t step, size_t size) { return !(*block = aligned_alloc(step, size)); }
        void free(void *block) {}
        void *realloc(void *old, size_t size) {
          void *block = malloc(size);
          if (old) memcpy(block, old, ((size_t *)old)[-1] < size ? ((size_t *)old)[-1] : size);
          return block;
        }
        int main(void) { for (int i = 0; i < 2000; ++i) malloc(8); }""")
    shop.run("tracefold", "gcc", "-O2", "-fno-builtin", "heap.c")
    shop.run("./a.out", dir="run", **settings)
    assert shop.regions("run")["account"]["visits"] >= 10000
