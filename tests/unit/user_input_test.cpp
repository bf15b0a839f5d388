#include <catch2/catch.hpp>

#include "analysis/text/units.hpp"
#include "cli/compile.hpp"
#include "cli/compiler_arguments.hpp"
#include "model/support/text.hpp"
#include "runtime/settings.hpp"
#include "runtime/symbols/names.hpp"
#include "support.hpp"

using namespace tracefold;
using namespace tracefold::test;
using Catch::Contains;

namespace {

Settings settings_with(const std::string& entry) {
  return load_settings(std::array{"HOME=/", entry.c_str(), static_cast<const char*>(nullptr)}.data());
}

cli::CompilerRequest request_for(const std::string& line) {
  return cli::read_compiler_arguments(split_list(line, ' '));
}

}  // namespace

TEST_CASE("settings ignore case and spaces") {
  CHECK(settings_with("TRACEFOLD_MODE=").modes == Modes{true, false, false});
  CHECK(settings_with("TRACEFOLD_MODE= Folded , TRACE\r\n").modes == Modes{false, true, true});
  CHECK(!settings_with("TRACEFOLD_MODE=OFF ").modes.any());
  CHECK(settings_with("TRACEFOLD_DIR= My Runs ").directory == "My Runs");
  CHECK(settings_with("TRACEFOLD_FILTER= My.filter ").filter_path == "My.filter");
  CHECK(!load_filter(settings_with("TRACEFOLD_FILTER=None")));
  CHECK(settings_with("TRACEFOLD_METRICS=A, b,a").metrics == std::vector<std::string>{"A", "b"});
  CHECK(settings_with("TRACEFOLD_TIMING=Exact").timing == TimingMode{true, 0});
  CHECK(settings_with("TRACEFOLD_TIMING=100NS").timing == TimingMode{true, 100});
  CHECK(settings_with("TRACEFOLD_TIMING=0.29 ms").timing == TimingMode{true, 290'000});
}

TEST_CASE("a bad setting is refused with the good values") {
  const std::string mode = GENERATE("tracing", "off,trace", ",", "profile folded");
  CHECK_THROWS_WITH(settings_with("TRACEFOLD_MODE=" + mode),
                    Contains("'" + mode + "'") && Contains("profile, trace, folded"));
  const std::string timing = GENERATE("100", "-1us", "0ns", "nanus", "infs", "1 day", "ns");
  CHECK_THROWS_WITH(settings_with("TRACEFOLD_TIMING=" + timing), Contains("histogram, exact"));
  CHECK_THROWS_WITH(settings_with("TRACEFOLD_THROTTLE=maybe"), Contains("on or off"));
}

TEST_CASE("any text as a setting is accepted or refused, and nothing else") {
  Random random{10};
  const std::vector<std::string> pieces{"trace", "off", ",", " ",    "1", "e99",  ".",
                                        "-",     "us",  "s", "\xff", "=", "exact"};
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string entry = random.one_in(2) ? "TRACEFOLD_MODE=" : "TRACEFOLD_TIMING=";
    for (std::uint64_t left = random.below(4); left > 0; --left) entry += pieces[random.below(pieces.size())];
    try {
      const Settings settings = settings_with(entry);
      REQUIRE(settings.timing.bound < 1'000'000'000'000'000);
      ++accepted;
    } catch (const Error& error) {
      REQUIRE_THAT(error.what(), Contains("is not valid; use"));
    }
  }
  CHECK(accepted > 1000);
}

TEST_CASE("an unknown variable gets the nearest name") {
  CHECK(settings_with("TRACEFOLD_METRIC=x").warnings ==
        std::vector<std::string>{"TRACEFOLD_METRIC is not a setting; did you mean TRACEFOLD_METRICS?"});
  CHECK_THAT(settings_with("tracefold_mode=trace").warnings.at(0), Contains("did you mean TRACEFOLD_MODE?"));
}

TEST_CASE("compilers are known by name") {
  for (const char* name : {"mpicc", "mpicxx.mpich", "mpif90", "mpic++", "gcc-12", "x86_64-linux-gnu-g++-12",
                           "clang++", "CC", "mpiicx", "/opt/bin/amdclang", "ifort", "gfortran"}) {
    CAPTURE(name);
    CHECK(cli::is_compiler_name(name));
  }
  for (const char* name : {"report", "config", "repaly", "--help", "", "ccc", "/bin/true", "hpcc"}) {
    CAPTURE(name);
    CHECK(!cli::is_compiler_name(name));
  }
}

TEST_CASE("a compiler's command line is understood") {
  CHECK(request_for("-O2 a.c -o a").links);
  CHECK(!request_for("-c a.c").links);
  CHECK((request_for("-L. -lmain").has_input && request_for("-Wl,a.o").links));
  CHECK(!request_for("-x c++-header a.inc -o a.gch").links);
  CHECK(!request_for("-MM a.c").generates_code);
  CHECK(request_for("-MD -MF -c a.c").links);
  CHECK(!request_for("--version -o a").has_input);
  CHECK(request_for("-x c -").has_input);
  CHECK(request_for("conftest.c").is_build_system_probe);
  CHECK(!request_for("my_conftest.c").is_build_system_probe);
  CHECK(request_for("-ggdb a.c").has_debug_option);

  const ScratchFolder folder;
  write_file(folder / "inner", as_bytes("'-c'\r\n\"a b.c\"\r\n"));
  write_file(folder / "outer", as_bytes("-O2 @" + (folder / "inner").string()));
  const cli::CompilerRequest request = request_for("@" + (folder / "outer").string());
  CHECK((request.has_input && !request.links));
}

TEST_CASE("symbols become the names in the source") {
  const auto name_for = [](const char* symbol, const char* fortran = "") {
    return source_name(without_clone_suffix(symbol), fortran);
  };
  CHECK(name_for("_ZN4grid5relaxEi.constprop.0.isra.0") == "grid::relax(int)");
  CHECK(name_for("f") == "f");
  CHECK(name_for("_Z5solvev._omp_fn.2.lto_priv.0") == "solve()._omp_fn.2");
  CHECK(name_for("__physics_MOD_step", "step") == "physics::step");
  CHECK(name_for("MAIN__", "heat") == "heat");
}

TEST_CASE("figures are rounded to three digits") {
  CHECK(duration_text(999.7e-6) == "1.00 ms");
  CHECK(duration_text(604800) == "604800 s");
  CHECK(size_text(1023) == "1023 B");
  CHECK(size_text(UINT64_MAX) == "16.0 EiB");
  CHECK(count_text(1234567) == "1,234,567");
}
