"""Which functions the wrapper gives hooks, and that the stand-in assembler changes nothing else."""
import re
import shutil

import pytest

from harness import BUILD, PROJECT

SOURCE = """#include <stdio.h>
#define SEEN __attribute__((noinline))
volatile int sink;
SEEN int tiny(int x) { return x < sink ? x * 3 : sink; }
SEEN void looping(int n) { while (n-- > 0) sink += n; }
SEEN int calling(int x) { return tiny(x) + 1; }
SEEN void with_asm(void) { __asm__ volatile("nop"); }
SEEN __attribute__((no_instrument_function)) void unwanted(int n) { looping(n); }
int main(int argc, char **argv) { unwanted(argc); with_asm(); printf("%d\\n", calling(argc)); return 0; }
"""
WITHOUT_TRIVIAL = {"main": 1, "main/looping": 1, "main/with_asm": 1, "main/calling": 1}
WITH_TRIVIAL = WITHOUT_TRIVIAL | {"main/calling/tiny": 1}
COMPILERS = ["gcc", "clang"]


def build(shop, compiler, *arguments, throttle="on", wrapper="tracefold"):
    (shop / "app.c").write_text(SOURCE)
    assert shop.run(wrapper, compiler, "-O2", "-Werror", *arguments, throttle=throttle).stderr == ""


def recorded_paths(shop, output="1\n"):
    result = shop.run("./a.out", mode="folded", dir="run", throttle="off")
    assert (result.stdout, result.stderr) == (output, "")
    return shop.call_paths("run")


def left_out(shop, file="a.out"):
    listing = shop.run("readelf", "-p", ".tracefold.left_out", file).stdout
    return set(re.findall(r"^ +\[ *\w+\] +(\S+)$", listing, re.MULTILINE))


def hooks_in(shop, file):
    return set(re.findall(r"__fentry__|__return__|__cyg_profile_func_enter", shop.run("nm", file).stdout))


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("options", [
    "", "-O0", "-Os -pipe", "-save-temps", "-fPIC -fno-plt -fcf-protection", "-fno-pie -no-pie -g3 -gdwarf-4",
    "-g -gz -ffunction-sections -Wl,--gc-sections", "-fno-verbose-asm -fno-asynchronous-unwind-tables"])
def test_only_trivial_functions_are_left_out(shop, compiler, options):
    build(shop, compiler, "app.c", *options.split())
    assert recorded_paths(shop) == WITHOUT_TRIVIAL
    assert left_out(shop) == {"tiny"}
    assert hooks_in(shop, "a.out") == {"__fentry__", "__return__"}
    calling = shop.regions("run")["calling"]
    assert (calling["file"], calling["line"]) == (str(shop / "app.c"), 6)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_throttle_off_keeps_every_hook(shop, compiler):
    build(shop, compiler, "app.c", throttle=" Off ")
    assert recorded_paths(shop) == WITH_TRIVIAL
    assert hooks_in(shop, "a.out") == {"__fentry__", "__return__"} and left_out(shop) == set()


def test_only_a_bad_throttle_value_stops_a_build(shop):
    (shop / "app.c").write_text(SOURCE)
    result = shop.run("tracefold", "gcc", "app.c", throttle="no", status=2)
    assert result.stderr == "tracefold: TRACEFOLD_THROTTLE='no' is not valid; use on or off\n"
    assert not (shop / "a.out").exists()
    shop.run("tracefold", "gcc", "app.c", mode="nonsense")


def test_gcc_leaves_trivial_functions_out_at_link_time(shop):
    build(shop, "gcc", "-flto", "-c", "app.c")
    build(shop, "gcc", "-flto=2", "-flto-partition=max", "app.o")
    assert recorded_paths(shop) == WITHOUT_TRIVIAL


@pytest.mark.parametrize("compiler", COMPILERS)
def test_split_debug_information_is_whole(shop, compiler):
    build(shop, compiler, "-g", "-gsplit-dwarf", "-c", "app.c")
    assert "looping" in shop.run("readelf", "--debug-dump=info", "app.dwo").stdout
    assert left_out(shop, "app.o") == {"tiny"}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_assembler_gets_the_users_options(shop, compiler):
    (shop / "the parts").mkdir()
    (shop / "the parts/value.inc").write_text(".globl value\nvalue: .long GIVEN + 2\n")
    (shop / "main.c").write_text(r"""#include <stdio.h>
        __asm__(".pushsection .data\n.include \"value.inc\"\n.popsection");
        extern int value;
        int main(void) { printf("%d\n", value); }""")
    build(shop, compiler, "main.c", "-I", "the parts", "-Wa,-defsym,GIVEN=40")
    assert recorded_paths(shop, "42\n") == {"main": 1}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_an_assembler_error_fails_the_build(shop, compiler):
    (shop / "bad.c").write_text('void f(void) { __asm__("no_such_instruction"); }\n')
    assert "no_such_instruction" in shop.run("tracefold", compiler, "-c", "bad.c", status=1).stderr
    assert not (shop / "bad.o").exists()


def test_the_users_own_assembler_is_the_one_that_runs(shop):
    (shop / "tools").mkdir()
    (shop / "tools/as").write_text('#!/bin/sh\ntouch used\nexec as "$@"\n')
    (shop / "tools/as").chmod(0o755)
    build(shop, "gcc", "-B", "tools", "app.c")
    assert (shop / "used").exists() and recorded_paths(shop) == WITHOUT_TRIVIAL


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("source", ["own.s", "own.S", "-xassembler own.txt"])
def test_assembly_sources_pass_untouched(shop, compiler, source):
    (shop / source.split()[-1]).write_text(
        "\t.type own,@function\nown:\n\tcall __fentry__\n\tret\n\t.size own,.-own\n")
    build(shop, compiler, "-c", *source.split(), "-o", "wrapped.o")
    shop.run(compiler, "-c", *source.split(), "-o", "plain.o")
    wrapped, plain = (shop.run("objdump", "-dr", file).stdout.split("section")[1] for file in ("wrapped.o", "plain.o"))
    assert wrapped == plain and "__fentry__" in plain


@pytest.mark.parametrize("compiler", COMPILERS)
def test_assembly_output_can_be_assembled_later(shop, compiler):
    build(shop, compiler, "-S", "app.c")
    build(shop, compiler, "app.s")
    assert recorded_paths(shop) == WITH_TRIVIAL


@pytest.mark.parametrize("compiler", COMPILERS)
def test_one_wrapper_inside_another(shop, compiler):
    shop.environment["OMPI_CC"] = f"tracefold-{compiler}"
    build(shop, "mpicc.openmpi", "app.c")
    assert recorded_paths(shop) == WITHOUT_TRIVIAL


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_moved_installation(shop, compiler):
    moved = shop / "moved, here"
    for part in ("bin", "lib", "include"):
        shutil.copytree(BUILD / part, moved / part, symlinks=True)
    build(shop, compiler, "app.c", wrapper=moved / "bin/tracefold")
    assert recorded_paths(shop) == WITHOUT_TRIVIAL
    (moved / "lib/tracefold/assembler/as").unlink()
    assert "assembler/as is missing" in shop.run(moved / "bin/tracefold", compiler, "app.c", status=2).stderr


@pytest.mark.parametrize("options", ["-flto", "-masm=intel", "-fno-integrated-as", "-fsplit-machine-functions"])
def test_clangs_two_kinds_of_hooks_mix(shop, options):
    (shop / "outer.c").write_text("""int inner(int);
        __attribute__((noinline)) int outer(int n) { return n > 0 ? inner(n) + 1 : 0; }""")
    (shop / "main.c").write_text("""int outer(int);
        __attribute__((noinline)) int inner(int n) { return outer(n - 1) + 1; }
        int main(void) { return outer(1) + outer(0) - 2; }""")
    build(shop, "clang", "-c", "outer.c", options)
    build(shop, "clang", "-c", "main.c")
    build(shop, "clang", "main.o", "outer.o", options)
    assert hooks_in(shop, "a.out") == {"__fentry__", "__return__", "__cyg_profile_func_enter"}
    assert recorded_paths(shop, "") == {"main": 1, "main/outer": 2, "main/outer/inner": 1, "main/outer/inner/outer": 1}


def test_hooks_follow_the_compilers_target(shop):
    (shop / "part.c").write_text("int part(int x) { return x + 1; }\n")
    build(shop, "clang", "--target=aarch64-linux-gnu", "-c", "part.c")
    assert hooks_in(shop, "part.o") == {"__cyg_profile_func_enter"}


def test_clangs_unusual_functions_have_both_hooks_or_neither(shop):
    (shop / "odd.c").write_text(r"""#include <stdio.h>
        #define SEEN __attribute__((noinline))
        volatile int sink;
        SEEN long sum(long a, long b, long c, long d, long e, long f) { return a + 2*b + 3*c + 4*d + 5*e + 6*f; }
        SEEN long jumping(long a, long b, long c, long d, long e, long f) {
          __attribute__((musttail)) return sum(f, e, d, c, b, a + sink);
        }
        __attribute__((naked)) int bare(void) { __asm__("movl $7, %eax\n\tret"); }
        SEEN __attribute__((preserve_all)) void keeping(void) { ++sink; }
        SEEN __attribute__((no_caller_saved_registers)) void keeping_r11(void) { __asm__ volatile("" ::: "r11"); }
        __attribute__((interrupt)) void handler(void *frame) { ++sink; }
        SEEN void intel(void) { __asm__ volatile(".intel_syntax noprefix\n\tmov rax, rax"); ++sink; }
        int main(int argc, char **argv) {
          long total = jumping(argc, argc + 1, argc + 2, argc + 3, argc + 4, argc + 5);
          keeping(), keeping_r11(), intel();
          printf("%ld %d %d\n", total, bare(), sink);
        }""")
    build(shop, "clang", "odd.c", throttle="off")
    assert recorded_paths(shop, "56 7 2\n") == dict.fromkeys(
        ["main", "main/jumping", "main/sum", "main/keeping", "main/keeping_r11", "main/intel"], 1)
    assert "handler" in left_out(shop)


def test_clangs_coroutines_and_thunks_keep_the_stack_straight(shop):
    (shop / "steps.cpp").write_text("""#include <coroutine>
        #include <cstdio>
        volatile int sink;
        [[gnu::noinline]] void work() { sink = sink + 1; }
        struct Task {
          struct promise_type {
            Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
            std::suspend_always initial_suspend() { return {}; }
            std::suspend_always final_suspend() noexcept { return {}; }
            void return_void() {}
            void unhandled_exception() {}
          };
          std::coroutine_handle<> handle;
          bool await_ready() { return false; }
          std::coroutine_handle<> await_suspend(std::coroutine_handle<>) { return handle; }
          void await_resume() {}
        };
        [[gnu::noinline]] Task inner() { for (;;) { work(); co_await std::suspend_always{}; } }
        [[gnu::noinline]] Task outer(Task other) { for (;;) co_await other; }
        struct Left { virtual void left() {} };
        struct Right { virtual void right(int, ...) {} };
        struct Both : Left, Right { [[gnu::noinline]] void right(int, ...) override { work(); } };
        int main() {
          Task task = outer(inner());
          for (int i = 0; i < 100; ++i) task.handle.resume();
          Right *volatile object = new Both;
          object->right(1, 2);
          work();
          std::printf("%d\\n", sink);
        }""")
    build(shop, "clang++", "-std=c++20", "steps.cpp", throttle="off")
    paths = recorded_paths(shop, "102\n")
    assert max(path.count("/") for path in paths) == 2
    assert sorted(visits for path, visits in paths.items() if path.endswith("/work()")) == [1, 1, 100]
    assert paths["main/work()"] == paths["main/Both::right(int, ...)/work()"] == 1


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_stl_code_computes_what_it_does_without_hooks(shop, compiler):
    source = PROJECT / "benchmarks/stl/expressions.cpp"
    shop.run(compiler, "-O2", source, "-o", "plain")
    build(shop, compiler, source)
    assert shop.run("./a.out", 3, dir="run").stdout == shop.run("./plain", 3).stdout
    assert "_ZNK8Constant2atERKSt6vectorImSaImEE" in left_out(shop)
    names = {name.split("(")[0] for name in shop.regions("run")}
    assert "Sum::at" in names and "Constant::at" not in names


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("linker", ["bfd", "gold"])
def test_objects_share_their_jumps_to_the_hooks_and_export_none(shop, compiler, linker):
    for name in ("one", "two"):
        (shop / f"{name}.c").write_text(f"volatile int {name}_n; void {name}(void) {{ while ({name}_n) {{}} }}\n")
    (shop / "main.c").write_text("void one(void), two(void); int main(void) { one(); two(); }\n")
    build(shop, compiler, f"-fuse-ld={linker}", "-fPIC", "-shared", "one.c", "two.c", "-o", "libparts.so")
    build(shop, compiler, f"-fuse-ld={linker}", "main.c", "./libparts.so")
    assert recorded_paths(shop, "") == {"main": 1, "main/one": 1, "main/two": 1}
    assert shop.run("nm", "libparts.so").stdout.count("__return__.jump") == 1
    assert ".jump" not in shop.run("nm", "-D", "libparts.so").stdout


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_stand_in_works_behind_an_mpi_compiler(shop, mpi, compiler):
    shop.environment |= {"OMPI_CC": compiler, "MPICH_CC": compiler}
    build(shop, f"mpicc.{mpi}", "-c", "app.c")
    assert left_out(shop, "app.o") == {"tiny"} and hooks_in(shop, "app.o") == {"__fentry__", "__return__"}


@pytest.mark.parametrize("options", ["gcc -finstrument-functions", "gcc -fno-pie -no-pie -mnop-mcount",
                                     "gcc -pg", "clang -finstrument-functions", "clang -pg"])
def test_the_users_own_hook_options_leave_each_call_counted_once(shop, options):
    build(shop, *options.split(), "app.c", throttle="off")
    assert recorded_paths(shop) == WITH_TRIVIAL


@pytest.mark.parametrize("compiler", COMPILERS)
def test_assembly_at_file_scope_may_end_in_another_section(shop, compiler):
    (shop / "blob.c").write_text(r"""#include <stdio.h>
        __asm__(".section .rodata\n.globl blob\nblob: .asciz \"hello\"");
        extern const char blob[];
        int main(void) { return puts(blob) < 0; }""")
    build(shop, compiler, "blob.c")
    assert recorded_paths(shop, "hello\n") == {"main": 1}
