#include <catch2/catch.hpp>

#include "cli/compiler_arguments.hpp"
#include "cli/instrumenting/function_shape.hpp"
#include "cli/instrumenting/hook_rewriter.hpp"
#include "model/support/text.hpp"
#include "support.hpp"

using namespace tracefold;
using namespace tracefold::cli;
using Catch::Contains;

namespace {

constexpr HookRewriting kForGcc{};
constexpr HookRewriting kForClang{.adds_return_hooks = true, .leaves_trivial_out = false};

std::string function(const std::string& name, const std::string& body) {
  return "\t.type\t" + name + ", @function\n" + name +
         ":\n\t.cfi_startproc\n1:\tcall\t*__fentry__@GOTPCREL(%rip)\n" + body + "\t.cfi_endproc\n\t.size\t" +
         name + ", .-" + name + "\n";
}

std::string gcc_function(const std::string& name, const std::string& body) {
  return function(name, body + "\tcall\t__return__\n\tret\n");
}

std::string repeated(const std::string& text, int times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

CompilerRequest request_for(const std::string& line) {
  return read_compiler_arguments(split_list(line, ' '));
}

}  // namespace

TEST_CASE("a trivial function loses its hooks and is named") {
  const std::string body =
      GENERATE(as<std::string>{}, "", "\tje\t.L2 # call\n\tnegl\t%eax\n.L2:\n", "\trep bsfl\t%edi, %eax\n",
               "\t.loc 1 2 3\r\n\r\n", repeated("\tincl\t%eax\n", kMostTrivialInstructions - 1));
  const std::string name = GENERATE(as<std::string>{}, "f", "\"a:b,#c\"");
  const std::string result = rewrite_hooks(gcc_function(name, body), kForGcc);
  CHECK_THAT(result,
             !Contains("__fentry__") && !Contains("__return__") && Contains("\n1:\n" + body + "\n\tret\n"));
  CHECK_THAT(result, Catch::EndsWith(name == "f" ? ".string\t\"f\"\n" : ".string\t" + name + "\n"));
}

TEST_CASE("a function that may take long keeps its hooks") {
  const std::string body =
      GENERATE(as<std::string>{}, "\tcall\tg@PLT\n", "\tcall\t__return__x\n", ".L1:\n\tjne\t.L1\n",
               ".L1:\tjmp\t.L1\n", "\tjmp\t*%rax\n", "\tnotrack jmp\t*%rax\n", "\tjmp\tg\n", "\trep stosq\n",
               "\trep;movsb\n", "\tsyscall\n", "\t.byte 0xeb, 0xfe\n", "#APP\n\tnop\n#NO_APP\n",
               "\tjs\t.L5\n\t.section\t.text.unlikely\n\t.type\tf.cold, @function\nf.cold:\n.L5:\n",
               repeated("\tincl\t%eax\n", kMostTrivialInstructions));
  CHECK_THAT(rewrite_hooks(gcc_function("f", body), kForGcc),
             Contains("1:\tcall\t__fentry__.jump\n" + body + "\tcall\t__return__.jump\n\tret\n"));
}

TEST_CASE("main keeps its hooks") {
  const std::string name = GENERATE(as<std::string>{}, "main", "MAIN__");
  CHECK(occurrences(rewrite_hooks(gcc_function(name, ""), kForGcc), "\tcall\t") == 2);
}

TEST_CASE("the user's own assembly stays as it is") {
  const std::string text = "#APP\n" + gcc_function("f", "") + "#NO_APP\n";
  CHECK(rewrite_hooks(text, kForGcc) == text);
  CHECK(rewrite_hooks(text, kForClang) == text);
}

TEST_CASE("each way out of Clang's functions gets a hook") {
  const std::string way_out = GENERATE(as<std::string>{}, "\tretq\n", "\tretq\t$8\n",
                                       "\tjmpq\t*%rax  # TAILCALL\n", "\tjmp\t__x86_return_thunk\n");
  const std::string others = "\tjmpq\t*%rcx\n\t#APP\n\tret\n\t#NO_APP\n";
  const std::string hook = "\tcall\t__return__.jump\n";
  CHECK_THAT(rewrite_hooks(function("f", way_out + others + way_out), kForClang),
             Contains("__fentry__.jump\n" + hook + way_out + others + hook + way_out));
}

TEST_CASE("a function that cannot have both hooks gets neither") {
  const std::string body = GENERATE(as<std::string>{}, "\tjne\tg # TAILCALL\n\tretq\n", "\tiretq\n",
                                    "\t#APP\n\tret\n\t#NO_APP\n\tud2\n");
  CHECK_THAT(rewrite_hooks(function("f", body), kForClang),
             Contains(body) && !Contains("__fentry__") && !Contains("__return__"));
}

TEST_CASE("any text passes the rewriter with nothing changed but hooks") {
  test::Random random{6};
  const std::vector<std::string> pieces{"\t.type f,@function\nf:\n",
                                        "\t.size f,1\n",
                                        "\tcall __fentry__\n",
                                        "\tretq\n",
                                        "#APP\n",
                                        "#NO_APP\n",
                                        "\tjmp",
                                        "\tcall",

                                        "\tkept\n",
                                        "\"",
                                        "\\",
                                        "#",
                                        ":",
                                        "*",
                                        "@",
                                        " ",
                                        "\n",
                                        "\r\n",
                                        "\xff"};
  int changed = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text;
    for (std::uint64_t left = random.below(16); left > 0; --left)
      text += pieces[random.below(random.one_in(2) ? 4 : pieces.size())];
    const std::string result = rewrite_hooks(text, {random.one_in(2), random.one_in(2)});
    REQUIRE(occurrences(result, "retq") == occurrences(text, "retq"));
    REQUIRE(occurrences(result, "kept") == occurrences(text, "kept"));
    if (occurrences(text, "__fentry__") == 0) REQUIRE(result == text);
    changed += result != text ? 1 : 0;
  }
  CHECK(changed > 1000);
}

TEST_CASE("a command line says what the stand-in assembler may do") {
  CHECK(request_for("-c a.cpp").has_c_source);
  CHECK(!request_for("a.o -o b.c").has_c_source);
  CHECK(request_for("-x assembler-with-cpp a.c").has_assembly_source);
  CHECK(!request_for("-x c a.s -x none b.o").has_assembly_source);
  CHECK(request_for("-xcuda a.cpp").has_other_source);
  CHECK(request_for("a.c -fopenmp-targets=nvptx64").offloads);
  CHECK(request_for("a.c -flto=thin").rules_out_added_return_hooks);
  CHECK(!request_for("a.c -flto -fno-lto").rules_out_added_return_hooks);
  CHECK(request_for("-B x -O2 -target y a.c -Bz").toolchain_options == split_list("-B x -target y -Bz", ' '));
  CHECK(request_for("-Xassembler -x -gdwarf-4 a.c -DN -Ii").assembler_options ==
        split_list("-Xassembler -x -fdebug-default-version=4 -Ii", ' '));
}
