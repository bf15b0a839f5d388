#include <catch2/catch.hpp>

#include "model/support/error.hpp"
#include "replay/machine/collective_costs.hpp"
#include "replay/machine/machine_file.hpp"
#include "replay/machine/quantity.hpp"
#include "support.hpp"

namespace tracefold::test {
namespace {

using predict::Quantity;

/// Eager up to 4096 bytes with 1000 ns + 0.5 ns a byte; above, the receiver fetches at 4000 ns + 0.1 ns a
/// byte.
predict::Calibration made_up_calibration(double noise) {
  Random random{1};
  predict::Calibration calibration{.library = "a \"library\"", .ranks = 4, .network = {.eager_limit = 4096}};
  for (const std::int64_t bytes :
       {0, 64, 512, 2048, 4096, 4097, 16 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20}) {
    const auto size = static_cast<double>(bytes);
    const double time = (bytes > 4096 ? 4000 + 0.1 * size : 1000 + 0.5 * size) *
                        (1 + noise * static_cast<double>(random.between(-1, 1)));
    calibration.network.sizes.push_back(
        {bytes, time, time, bytes > 4096 ? 0.1 * size : 400 + 0.25 * size, 200, bytes > 4096 ? time : 300});
  }
  calibration.collectives[static_cast<std::size_t>(predict::Pattern::Alltoall)].points = {{8, 5000},
                                                                                          {1 << 20, 900'000}};
  calibration.connect_delay = 9e6;
  calibration.copy.points = {{1024, 100}};
  return calibration;
}

TEST_CASE("quantities are read as people type them", "[machine]") {
  const auto [text, kind, value] =
      GENERATE(table<std::string, Quantity, double>({{"1.5us", Quantity::Time, 1500},
                                                     {" 1.5 \xc2\xb5s ", Quantity::Time, 1500},
                                                     {"2 MS", Quantity::Time, 2e6},
                                                     {"3 usec", Quantity::Time, 3000},
                                                     {"5e-6", Quantity::Time, 5000},
                                                     {"-20 ps", Quantity::Time, -0.02},
                                                     {"0", Quantity::Time, 0},
                                                     {"0.1 ns/B", Quantity::TimePerByte, 0.1},
                                                     {"8e-11", Quantity::TimePerByte, 0.08},
                                                     {"64 KiB", Quantity::Size, 65536},
                                                     {"4kb", Quantity::Size, 4000},
                                                     {"17", Quantity::Size, 17},
                                                     {"12.5GB/s", Quantity::Rate, 12.5},
                                                     {"100Gb/s", Quantity::Rate, 12.5},
                                                     {"100 gbit/s", Quantity::Rate, 12.5},
                                                     {"100gbps", Quantity::Rate, 12.5},
                                                     {"100Gbit", Quantity::Rate, 12.5},
                                                     {"500 MBps", Quantity::Rate, 0.5},
                                                     {"1 gib/s", Quantity::Rate, 1.073741824},
                                                     {"1e9", Quantity::Rate, 1},
                                                     {"85 %", Quantity::Share, 0.85}}));
  CHECK(predict::quantity_in(text, kind).value() == Approx(value));
  CHECK(predict::quantity_in(predict::text_of(value, kind), kind).value() == Approx(value).epsilon(1e-3));
}

TEST_CASE("a quantity that is in doubt is not guessed", "[machine]") {
  for (const char* text : {"5", "1,5 us", "us", "", "nan us", "inf s", "5 GB/s", "1e400 s"})
    CHECK_FALSE(predict::quantity_in(text, Quantity::Time));
  CHECK_FALSE(predict::quantity_in("0.04", Quantity::TimePerByte));
  for (const char* text : {"10 gb/s", "10", "10 GB", "10 G/s"})
    CHECK_FALSE(predict::quantity_in(text, Quantity::Rate));
}

TEST_CASE("the fit finds the lines of each protocol, and its own error", "[machine]") {
  const predict::Calibration calibration = made_up_calibration(0);
  const predict::Machine machine = predict::fit_machine(calibration);
  const predict::Link& link = machine.network;
  REQUIRE(link.ranges.size() == 2);
  CHECK(link.ranges[1].from == 4097);
  CHECK(link.latency() == Approx(1000));
  CHECK(link.ranges[0].time.per_byte == Approx(0.5));
  CHECK(link.ranges[1].time.fixed == Approx(4000));
  CHECK(link.bandwidth() == Approx(10));
  CHECK(link.sender_overlap > 0.99);
  CHECK(link.receiver_overlap == 0);
  const predict::LogGp classic = predict::log_gp_of(link);
  CHECK(classic.latency == Approx(500));
  CHECK(classic.overhead == Approx(250));
  CHECK(classic.gap == Approx(400));
  CHECK(classic.gap_per_byte == Approx(0.1));
  CHECK(predict::one_way_error(link, calibration.network).worst < 1e-9);
  CHECK(predict::collective_time(machine, {predict::Pattern::Alltoall, 4, 1, 3, 1 << 20}) ==
        Approx(900'000 - 102'400));

  const predict::LinkTimes noisy = made_up_calibration(0.04).network;
  CHECK(predict::one_way_error(predict::fit_link(noisy), noisy).typical == Approx(0.025).margin(0.015));
}

TEST_CASE("collectives that waited for cores are no part of a machine", "[machine]") {
  predict::Calibration calibration = made_up_calibration(0);
  calibration.collectives.front().points[0] = 9000;
  CHECK_FALSE(predict::drop_disturbed_collectives(calibration));
  calibration.collectives.front().points[0] = 4e6;
  CHECK(predict::drop_disturbed_collectives(calibration));
  CHECK(predict::collective_time(predict::fit_machine(calibration), {predict::Pattern::Barrier, 4}) ==
        Approx(2000));
}

TEST_CASE("a machine file gives back its machine, however it was saved", "[machine]") {
  predict::Calibration calibration = made_up_calibration(0.03);
  calibration.within_node = made_up_calibration(0).network;
  const predict::Machine machine = predict::fit_machine(calibration);
  std::string saved = "\xef\xbb\xbf// By hand\r\n\r\n";
  for (const char letter : predict::machine_file_text(machine, calibration))
    saved += letter == '\n' ? " /* so */\r\n" : std::string(1, static_cast<char>(std::toupper(letter)));
  const predict::Machine read = predict::machine_from(saved);
  CHECK(read.ranks_per_node == 2);
  CHECK(read.connect_delay == 9e6);
  CHECK(read.warnings.empty());
  for (const double bytes : {0.0, 4096.0, 4097.0, 1e6}) {
    CHECK(read.network.exchange_time(bytes) == Approx(machine.network.exchange_time(bytes)).epsilon(1e-3));
    CHECK(read.within_node->costs(bytes).gap == Approx(machine.within_node->costs(bytes).gap).epsilon(1e-3));
    const predict::CollectiveShape shape{predict::Pattern::Alltoall, 64, 32, 63, bytes};
    CHECK(predict::collective_time(read, shape) ==
          Approx(predict::collective_time(machine, shape)).epsilon(2e-3));
  }
}

TEST_CASE("an edited bandwidth is not undone in silence by the gap beside it", "[machine]") {
  const auto with = [](const std::string& bandwidth) {
    return predict::machine_from(R"({"network": {"latency": 0, "gap_per_byte": "1 ns", "bandwidth": ")" +
                                 bandwidth + "\"}}");
  };
  CHECK(with("10 GB/s").network.costs(1000).gap == Approx(100));
  CHECK(with("1 GB/s").warnings.empty());
  CHECK_THAT(with("100 MB/s").warnings.at(0), Catch::Contains("remove gap_per_byte"));
}

TEST_CASE("a fault in a machine file is named", "[machine]") {
  const auto [text, complaint] = GENERATE(table<std::string, std::string>(
      {{R"({"network": {"latency": "-1 us", "bandwidth": "1 GB/s"}})", R"(network.latency is "-1 us")"},
       {R"({"network": {"latency": 2, "bandwidth": "1 GB/s"}})",
        "network.latency is 2; use a time with its unit"},
       {R"({"network": {"ranges": [{"latency": "1 us", "bandwidth": 0}]}})",
        "network.ranges[0].bandwidth is 0"},
       {R"({"network": {"latancy": "1 us", "bandwidth": "1 GB/s"}})", "did you mean 'latency'"},
       {R"({"network": {"latency": "1 us"}})", "network.bandwidth is missing"},
       {R"({"network": {"latency": "1 us", "Latency": "2 us"}})", "given twice"},
       {R"({"network": {"latency": "1 us", "ranges": []}})", "network.latency stands beside ranges"},
       {R"({"network": {"from": "1 kB", "latency": "1 us", "bandwidth": "1 GB/s"}})", "no range from 0 B"},
       {R"({"network": {"sender_overlap": "120%"}})", "network.sender_overlap"},
       {R"({"network": {"latency": 0, "bandwidth": "unlimited"}, "copy": {"big": "1 s"}})",
        R"(a key of copy is "big")"},
       {R"({"machine_file_version": 2})", "newer Tracefold"},
       {"{\n\"network\": {,}}", "line 2"},
       {"[]", "the file is a list"},
       {"{}", "network is missing"}}));
  CHECK_THROWS_WITH(predict::machine_from(text), Catch::Contains(complaint));
}

TEST_CASE("a damaged machine file is refused, or gives times that make sense", "[machine]") {
  const predict::Calibration calibration = made_up_calibration(0);
  const std::string whole = predict::machine_file_text(predict::fit_machine(calibration), calibration);
  constexpr std::string_view kLetters = "0123456789-.e\"{}[],: x\xff";
  Random random{5};
  int read = 0;
  for (int attempt = 0; attempt < 500; ++attempt) {
    std::string text = whole;
    text[random.below(text.find("\"measured\""))] = kLetters[random.below(kLetters.size())];
    try {
      const predict::MessageCosts costs = predict::machine_from(text).network.costs(5000);
      CHECK((std::isfinite(costs.time) && costs.send >= 0 && costs.receive <= costs.transfer()));
      ++read;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  CHECK((read > 0 && read < 500));
}

}  // namespace
}  // namespace tracefold::test
