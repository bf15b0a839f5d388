#include "format/tfold/run_codec.hpp"

#include <algorithm>
#include <bit>

#include "format/tfold/definitions_codec.hpp"
#include "format/tfold/names.hpp"

namespace tracefold::tfold {
namespace {

constexpr std::size_t kMostExactLocations = 8;
constexpr unsigned kBitsKept = 17;
constexpr std::size_t kClockColumns = 5;

/// Applies `code(number, column)` column by column.
template <class AnyDefinitions, class Code>
void code_clocks(AnyDefinitions& definitions, Code code) {
  for (auto& process : definitions.processes) code(process.pid, 0);
  for (auto& process : definitions.processes) code(process.first_offset.time, 1);
  for (auto& process : definitions.processes) code(process.first_offset.offset, 2);
  for (auto& process : definitions.processes) code(process.last_offset.time, 3);
  for (auto& process : definitions.processes) code(process.last_offset.offset, 4);
}

// Hints, after those of the clocks' columns.
enum : std::uint8_t {
  kLongest = kClockColumns,
  kBegin,
  kDuration,
  kSpan,
  kMpiTime,
  kPaused,
  kMuted,
  kMutedLater
};

/// The times of all locations count units of a power of two, and reach back from the longest.
struct Scale {
  Nanoseconds longest = 0;
  Nanoseconds unit = 1;

  Scale(const std::vector<Location>& locations, Nanoseconds Location::*time, bool rounds) {
    for (const Location& location : locations) longest = std::max(longest, location.*time);
    if (rounds) unit = std::max<Nanoseconds>(std::bit_floor(longest) >> kBitsKept, 1);
  }
  explicit Scale(NumberSource& in)
      : longest{in.get(Slot::Time, kLongest)},
        unit{Nanoseconds{1} << in.get_index(Slot::Scale, 64, "a unit")} {}
  [[nodiscard]] Nanoseconds time_of(std::uint64_t units) const {
    return limits::add(0, units, unit, UINT64_MAX, "a time");
  }
  [[nodiscard]] Nanoseconds short_of_longest(std::uint64_t units) const {
    if (time_of(units) > longest) throw Error{"a thread's time is negative"};
    return longest - time_of(units);
  }
  void put(NumberSink& out) const {
    out.put(Slot::Time, longest, kLongest);
    out.put(Slot::Scale, static_cast<std::uint64_t>(std::countr_zero(unit)));
  }
};

void put_locations(NumberSink& out, const std::vector<Location>& locations, bool rounds) {
  const Scale wall{locations, &Location::duration, rounds};
  const Scale span{locations, &Location::mpi_span, rounds};
  wall.put(out);
  span.put(out);
  Nanoseconds begin = locations.front().begin;
  out.put(Slot::Time, begin, kLongest);
  for (const Location& location : locations) {
    const std::int64_t units =
        static_cast<std::int64_t>(location.begin - begin) / static_cast<std::int64_t>(wall.unit);
    out.put_signed(Slot::Time, units, kBegin);
    begin += static_cast<Nanoseconds>(units) * wall.unit;
    out.put(Slot::Time, (wall.longest - location.duration) / wall.unit, kDuration);
    out.put(Slot::Time, location.mpi_span == 0 ? 0 : 1 + (span.longest - location.mpi_span) / span.unit,
            kSpan);
    out.put(Slot::Time, location.mpi_time / span.unit, kMpiTime);
    out.put(Slot::Time, location.paused / span.unit, kPaused);
  }
}

void get_locations(NumberSource& in, std::vector<Location>& locations) {
  const Scale wall{in};
  const Scale span{in};
  Nanoseconds begin = in.get(Slot::Time, kLongest);
  for (Location& location : locations) {
    location.begin = begin += static_cast<Nanoseconds>(in.get_signed(Slot::Time, kBegin)) * wall.unit;
    location.duration = wall.short_of_longest(in.get(Slot::Time, kDuration));
    if (const std::uint64_t code = in.get(Slot::Time, kSpan); code != 0)
      location.mpi_span = span.short_of_longest(code - 1);
    location.mpi_time = span.time_of(in.get(Slot::Time, kMpiTime));
    location.paused = span.time_of(in.get(Slot::Time, kPaused));
    limits::add(location.begin, location.duration, 1, UINT64_MAX, "the end of a thread");
  }
}

/// What the intrusion has, as bits of one number.
constexpr std::uint32_t kHasOverhead = 1;
constexpr std::uint32_t kHasFilter = 2;
constexpr std::uint32_t kHasMuted = 4;
constexpr std::uint32_t kAllOfThem = 7;

void put_overhead(NumberSink& out, const Overhead& overhead) {
  for (const Nanoseconds part : {overhead.hooks, overhead.drains, overhead.start_up})
    out.put(Slot::Even, rough_code(part), kRoughCodes);
}

Overhead get_overhead(NumberSource& in) {
  const auto part = [&in] {
    return rough_time(in.get_index(Slot::Even, kRoughCodes, "a time", kRoughCodes));
  };
  return {part(), part(), part()};
}

void put_intrusion(PacketWriter& out, const Intrusion& intrusion, std::size_t ranks) {
  out.put(Slot::Even,
          (intrusion.knows_overhead() ? kHasOverhead : 0U) | (intrusion.filter.empty() ? 0U : kHasFilter) |
              (intrusion.muted.empty() ? 0U : kHasMuted),
          kAllOfThem + 1);
  if (intrusion.knows_overhead()) {
    out.put(Slot::Even, intrusion.worst_rank, ranks);
    put_overhead(out, intrusion.worst);
    if (ranks > 1) put_overhead(out, intrusion.mean);
  }
  if (!intrusion.filter.empty()) out.put_text(intrusion.filter);
  if (intrusion.muted.empty()) return;
  out.put(Slot::Count, intrusion.muted.size());
  RegionId before = 0;
  for (const MutedFunction& function : intrusion.muted) {
    out.put(Slot::Region, function.region - std::exchange(before, function.region));
    out.put(Slot::Count, ranks - function.ranks, 1);
    out.put(Slot::Time, function.earliest, kMuted);
    out.put(Slot::Time, function.latest - function.earliest, kMutedLater);
  }
}

Intrusion get_intrusion(PacketReader& in, std::size_t regions, std::size_t ranks) {
  Intrusion intrusion;
  const std::uint32_t has = in.get_index(Slot::Even, kAllOfThem + 1, "a set of flags", kAllOfThem + 1);
  if ((has & kHasOverhead) != 0) {
    intrusion.worst_rank = in.get_index(Slot::Even, ranks, "a rank", ranks);
    intrusion.worst = get_overhead(in);
    intrusion.mean = ranks > 1 ? get_overhead(in) : intrusion.worst;
  }
  if ((has & kHasFilter) != 0) intrusion.filter = in.get_text();
  in.resize(intrusion.muted, (has & kHasMuted) != 0 ? in.get_count() : 0);
  RegionId region = 0;
  for (MutedFunction& function : intrusion.muted) {
    function.region = region += in.get_index(Slot::Region, regions, "a region");
    function.ranks =
        static_cast<std::uint32_t>(ranks) - in.get_index(Slot::Count, ranks, "a count of ranks", 1);
    function.earliest = in.get(Slot::Time, kMuted);
    function.latest = function.earliest + in.get(Slot::Time, kMutedLater);
  }
  intrusion.check(regions, ranks);
  return intrusion;
}

}  // namespace

Bytes encode_run(const Definitions& definitions, TimingMode timing) {
  PacketWriter out;
  const RunFacts& run = definitions.run;
  out.put(Slot::Count, timing.keeps_timestamps ? 1 + timing.bound : 0);
  out.put_texts(run.command);
  out.put_text(run.mpi_library);
  out.put_texts(run.warnings);
  out.put(Slot::Time, run.started_at, kLongest);
  out.put_flag(run.complete, 0);
  out.put_flag(run.lacks_messages, 0);
  out.put(Slot::Count, run.hook_costs.event);
  out.put(Slot::Count, run.hook_costs.mpi_call);
  put_intrusion(out, run.intrusion, definitions.processes.size());
  std::vector<std::string_view> hosts;
  hosts.reserve(definitions.processes.size());
  for (const Process& process : definitions.processes) hosts.emplace_back(process.host);
  put_name_series(out, hosts);
  std::array<std::int64_t, kClockColumns> before{};
  code_clocks(definitions, [&](auto number, std::size_t column) {
    const auto value = static_cast<std::int64_t>(number);
    out.put_signed(Slot::Time, wrapping_sub(value, std::exchange(before[column], value)), column);
  });
  put_locations(out, definitions.locations,
                !timing.keeps_timestamps && definitions.locations.size() > kMostExactLocations);
  ByteWriter origin;
  if (definitions.origin) put_origin(origin, *definitions.origin);
  out.put_text(as_text(origin.bytes()));
  Bytes packet = out.finish();
  // Its one series, of hosts, takes less than each rank's clocks do.
  const double ceiling = ceiling_for(packet, definitions, 1) +
                         2 * sizeof(std::string) * static_cast<double>(origin.bytes().size());
  Allowance{packet.size()}.pad(packet, ceiling, [&](Allowance& allowance) {
    Definitions copy = definitions;
    decode_run(packet, copy, allowance);
  });
  return packet;
}

TimingMode decode_run(ByteSpan bytes, Definitions& definitions, Allowance& allowance) {
  PacketReader in{bytes, allowance};
  RunFacts& run = definitions.run;
  const std::uint64_t timing = in.get(Slot::Count);
  run.command = in.get_texts();
  run.mpi_library = in.get_text();
  run.warnings = in.get_texts();
  run.started_at = in.get(Slot::Time, kLongest);
  run.complete = in.get_flag(0);
  run.lacks_messages = in.get_flag(0);
  run.hook_costs = {in.get(Slot::Count), in.get(Slot::Count)};
  run.intrusion = get_intrusion(in, definitions.regions.size(), definitions.processes.size());
  std::vector<std::string> hosts = get_name_series(in, definitions.processes.size());
  for (std::size_t rank = 0; rank < hosts.size(); ++rank)
    definitions.processes[rank].host = std::move(hosts[rank]);
  std::array<std::int64_t, kClockColumns> before{};
  code_clocks(definitions, [&]<class Number>(Number& number, std::size_t column) {
    number =
        static_cast<Number>(before[column] = wrapping_add(before[column], in.get_signed(Slot::Time, column)));
  });
  get_locations(in, definitions.locations);
  if (const std::string origin = in.get_text(); !origin.empty()) {
    allowance.spend(origin.size(), sizeof(std::string));  // Each byte may be an empty name.
    ByteReader origin_in{as_bytes(origin)};
    definitions.origin = get_origin(origin_in, definitions);
  }
  in.finish();
  return {timing > 0, timing > 0 ? timing - 1 : 0};
}

}  // namespace tracefold::tfold
