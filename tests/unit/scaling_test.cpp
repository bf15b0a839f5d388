#include <catch2/catch.hpp>
#include <cmath>

#include "analysis/compare/spellings.hpp"
#include "analysis/scaling/chart.hpp"
#include "analysis/scaling/study.hpp"
#include "support.hpp"

using namespace tracefold;

TEST_CASE("scaling: repeats have a median and the deviation of a sample", "[scaling]") {
  const scaling::Spread spread = scaling::spread_of({9, 2, 5, 4});
  CHECK((spread.median == 4.5 && spread.min == 2 && spread.max == 9 && spread.mean == 5));
  CHECK(*spread.deviation == Approx(std::sqrt(26.0 / 3)));
  CHECK_FALSE(scaling::spread_of({3}).deviation);
}

TEST_CASE("scaling: a fit has the fraction and error that least squares give", "[scaling]") {
  using namespace scaling;
  // Amdahl's terms are x = (0.8, 1.5) and y = (0.2, 0.5), so xx = 2.89, xy = 0.91 and yy = 0.29.
  const std::array<Sample, 3> samples{{{1, 1}, {2, 1.6}, {4, 2}}};
  const Fit amdahl = *fit_of(Law::Amdahl, samples);
  CHECK(amdahl.serial_fraction == Approx(0.91 / 2.89));
  CHECK(*amdahl.error == Approx(0.1 / 2.89));
  CHECK(amdahl.worst_miss == Approx(1 - 2 * 2.89 / 3.8 / 1.6));
  CHECK(*amdahl.limit() == Approx(2.89 / 0.91));
  // Gustafson's are x = (0.625, 1.5) and y = (0.25, 1).
  const Fit gustafson = *fit_of(Law::Gustafson, samples);
  CHECK(gustafson.serial_fraction == Approx(1.65625 / 2.640625));
  CHECK(*gustafson.error == Approx(0.25 / 2.640625));
  CHECK_FALSE(gustafson.holds());
  CHECK_FALSE(fit_of(Law::Amdahl, std::span{samples}.first(1)));
  CHECK_FALSE(fit_of(Law::Amdahl, std::span{samples}.first(2))->error);
}

TEST_CASE("scaling: a law is found again from any baseline", "[scaling]") {
  using namespace scaling;
  test::Random random{7};
  for (int round = 0; round < 200; ++round) {
    const Fit truth{round % 2 == 0 ? Law::Amdahl : Law::Gustafson,
                    static_cast<double>(random.below(1000)) / 1000};
    const auto baseline = static_cast<double>(random.between(1, 64));
    std::vector<Sample> samples;
    for (const double scale : {1.5, 4.0, 100.0})
      samples.push_back({scale, truth.speedup_at(scale * baseline) / truth.speedup_at(baseline)});
    const Fit fit = *fit_of(truth.law, samples);
    REQUIRE(fit.serial_fraction_on_one(baseline) == Approx(truth.serial_fraction).margin(1e-9));
    REQUIRE(fit.worst_miss < 1e-9);
  }
}

TEST_CASE("scaling: the POP factors multiply up", "[scaling]") {
  using namespace scaling;
  const Usage baseline{{.span = 10, .useful = {10}}, false, 200, 100};
  const Usage run{{.span = 10, .useful = {8, 4.5}, .ideal = 9}, false, 250, 200};
  const Factors strong = factors_of(run, baseline, 1);
  CHECK(*strong.load_balance == Approx(6.25 / 8));
  CHECK(*strong.serialisation == Approx(8.0 / 9));
  CHECK(*strong.transfer == Approx(0.9));
  CHECK(*strong.computation == Approx(0.8));
  CHECK(*strong.global == Approx(0.5));
  CHECK(*strong.instructions == Approx(0.8));
  CHECK(*strong.ipc == Approx(0.625));
  CHECK(*strong.frequency == Approx(1.6));
  const Factors weak = factors_of(run, baseline, 2);
  CHECK((*weak.global == Approx(1) && *weak.instructions == Approx(1.6) && *weak.ipc == Approx(0.625)));
}

TEST_CASE("scaling: a few round ticks cover any values", "[scaling]") {
  using scaling::ticks_for;
  CHECK(ticks_for(0, 100, false) == std::vector<double>{0, 20, 40, 60, 80, 100});
  CHECK(ticks_for(3, 30, true) == std::vector<double>{2, 5, 10, 20, 50});
  test::Random random{11};
  for (int round = 0; round < 1000; ++round) {
    const double least = std::pow(10, static_cast<double>(random.between(-90, 50)) / 10);
    const double most = least * std::pow(10, static_cast<double>(random.below(60)) / 10);
    const std::vector<double> ticks = ticks_for(least, most, round % 2 == 0);
    REQUIRE((ticks.size() >= 2 && ticks.size() <= 12));
    REQUIRE((ticks.front() <= least * 1.000001 && ticks.back() >= most / 1.000001));
  }
}

TEST_CASE("scaling: only a build's decoration is taken off a name", "[compare]") {
  using namespace comparing;
  CHECK(without_clone_marks("relax.part.0.isra.0") == "relax");
  CHECK(without_clone_marks("relax.cold") == "relax");
  CHECK(without_clone_marks("mesh.part.split") == "mesh.part.split");
  CHECK(without_clone_marks("main._omp_fn.1") == "main._omp_fn.1");
  CHECK(bare_name("int main(int, char**)") == bare_name("MAIN__"));
  CHECK(bare_name("std::pair<int, int> (anonymous namespace)::f<int>(void (*)(int)) const") ==
        "(anonymous namespace).f<int>");
  CHECK(bare_name("A::operator int()") != bare_name("B::operator int()"));
  CHECK(placed_name("lib.so+0x1f")->place == 31);
  CHECK_FALSE(placed_name("phase:12"));
  test::Random random{3};
  for (int round = 0; round < 2000; ++round) {
    std::string name;
    while (!random.one_in(8)) name += "()<> _.:a"[random.below(9)];
    REQUIRE(bare_name(name).size() <= name.size());
  }
}
