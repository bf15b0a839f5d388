// How files grow with steps and ranks. The times are made up, so the sizes are the same in every run.
#include <catch2/catch.hpp>

#include "analysis/files/inventory.hpp"
#include "format/tfold/reader.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

struct Sizes {
  double structure = 0;
  double total = 0;
};

Sizes sizes_of(const SyntheticRun& run) {
  const ScratchFolder folder;
  run.write_tfold(folder / "a.tfold");
  tfold::Reader reader{folder / "a.tfold"};
  for (std::uint32_t rank = 0; rank < run.events.size(); ++rank)
    REQUIRE((untimed(events_of(reader, rank)) == untimed(run.events[rank])));
  Sizes sizes;
  for (const Inventory::Part& part : inventory_of(folder / "a.tfold").parts) {
    sizes.total += static_cast<double>(part.bytes);
    sizes.structure += part.is_timing ? 0 : static_cast<double>(part.bytes);
  }
  return sizes;
}

/// A rank's place on a square grid.
struct Place {
  std::int64_t x, y, side;
  [[nodiscard]] std::int64_t wrapped(std::int64_t coordinate) const {
    return (coordinate % side + side) % side;
  }
  [[nodiscard]] std::int64_t rank_at(std::int64_t column, std::int64_t row) const {
    return wrapped(row) * side + wrapped(column);
  }
};

using Sends = std::function<std::vector<op::Send>(Place)>;

std::vector<op::Send> halo_that_skips_walls(Place own) {
  std::vector<op::Send> sends;
  for (std::int64_t way = 0; way < 9; ++way) {
    const std::int64_t x = own.x + way % 3 - 1;
    const std::int64_t y = own.y + way / 3 - 1;
    if (way != 4 && x == own.wrapped(x) && y == own.wrapped(y))
      sends.push_back({0, own.rank_at(x, y), way, way % 2 == 1 ? 800 : 8});
  }
  return sends;
}

/// Tags and sizes travel across a torus with the lines that are being solved.
std::vector<op::Send> line_solver(Place own) {
  std::vector<op::Send> sends;
  for (std::int64_t stage = 0; stage + 1 < own.side; ++stage) {
    const std::int64_t line = own.wrapped(own.x + own.y - stage);
    const std::int64_t plane = own.wrapped(stage - own.x);
    sends.push_back({0, own.rank_at(own.x + 1, own.y), 3000 + line + plane * own.side,
                     (line == 0 ? 3L : 4L) * (plane == 0 ? 24 : 32)});
  }
  return sends;
}

std::vector<op::Send> butterfly(Place own) {
  std::vector<op::Send> sends;
  for (std::int64_t bit = 1; bit < own.side * own.side; bit *= 2)
    sends.push_back({0, own.rank_at(own.x, own.y) ^ bit, 0, 8});
  return sends;
}

std::vector<op::Send> to_all_others(Place own) {
  std::vector<op::Send> sends;
  for (std::int64_t peer = 0; peer < own.side * own.side; ++peer) {
    if (peer != own.rank_at(own.x, own.y)) sends.push_back({0, peer, 0, 8});
  }
  return sends;
}

}  // namespace

TEST_CASE("a hundred times the steps hardly grow the file, even if tags rise and sizes cycle") {
  const auto size_for = [](int steps) {
    return sizes_of({2,
                     [steps](Script& script) {
                       Random random{1};
                       for (int step = 0; step < steps; ++step) {
                         script.spend(1000 + random.below(500));
                         script.call(1, op::SendStart{0, 1 - script.rank, step, 8L << (step % 5), step + 1});
                         script.call(2, op::SendDone{step + 1});
                         if (step % 20 == 19) script.call(3, op::Argument{0});
                       }
                     }})
        .total;
  };
  CHECK(size_for(20000) <= size_for(200) + 16);
}

TEST_CASE("sizes that rise in turns or as squares do not grow the file either") {
  using Size = std::function<std::int64_t(std::int64_t step, int rank)>;
  const Size size =
      GENERATE(Size{[](auto step, int rank) { return step % 3 == rank ? 3 * (1 + step) : 0; }},
               Size{[](auto step, int rank) { return step / 4 % 3 == rank ? 50'000 - step : 0; }},
               Size{[](auto step, int) { return 8 + step % 2 * step; }},
               Size{[](auto step, int) { return 8 * (30'000 - step) * (30'000 - step); }});
  const auto size_for = [&size](int steps) {
    return sizes_of({3,
                     [&](Script& script) {
                       for (int step = 0; step < steps; ++step)
                         script.call(1, op::Send{0, 0, 0, size(step, script.rank)});
                     }})
        .structure;
  };
  CHECK(size_for(10'000) <= size_for(100) + 8);
}

TEST_CASE("sixteen times the ranks hardly grow the structure, and noise costs a few bytes a rank") {
  const auto [name, sends, slack] = GENERATE(table<std::string, Sends, double>({
      {"halo", halo_that_skips_walls, 32},
      {"line solver", line_solver, 32},
      {"butterfly", butterfly, 12},
      {"all others", to_all_others, 40},
      {"transpose",
       [](Place own) {
         return std::vector{op::Send{0, own.rank_at(own.y, own.x), 0, 8 * own.x}};
       },
       16},
  }));
  CAPTURE(name);
  const auto sizes_for = [&pattern = sends](int side) {
    return sizes_of(
        {side * side, [&](Script& script) {
           Random random{static_cast<std::uint64_t>(script.rank)};
           const std::vector<op::Send> own = pattern({script.rank % side, script.rank / side, side});
           for (int step = 0; step < 5; ++step) {
             for (const op::Send& send : own) script.call(1, send);
             for (SiteId site = 2; site < 20; ++site) {
               script.spend(random.below(1'000'000));
               script.call(site, op::Argument{0});
             }
           }
         }});
  };
  const Sizes few = sizes_for(4);
  const Sizes many = sizes_for(16);
  CHECK(many.structure <= few.structure + slack);
  CHECK(many.total <= 1.25 * few.total + 16 * 240);
}
