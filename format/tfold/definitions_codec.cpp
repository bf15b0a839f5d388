#include "format/tfold/definitions_codec.hpp"

#include "compression/transfer.hpp"
#include "format/tfold/communicator_codec.hpp"
#include "format/tfold/names.hpp"
#include "format/tfold/series.hpp"

namespace tracefold::tfold {
namespace {

// A location's flags.
constexpr std::int64_t kHasCounters = 1;
constexpr std::int64_t kIsOpenMpWorker = 2;

// Hints.
enum : std::uint8_t { kRegionName, kCanonicalName, kRegionFile, kModule, kSiteFile, kRole };
constexpr std::uint64_t kSiteLine = 5;

void put_code(PacketWriter& out, const Definitions& definitions) {
  NameWriter names{out};
  out.put(Slot::Count, definitions.regions.size());
  for (const Region& region : definitions.regions) {
    const auto paradigm = static_cast<std::uint64_t>(region.paradigm);
    out.put(Slot::Kind, paradigm);
    out.put_choice(Slot::Kind, region.role, kRole + paradigm);
    names.put(region.name, kRegionName);
    out.put_flag(region.canonical_name != region.name, paradigm);
    if (region.canonical_name != region.name) names.put(region.canonical_name, kCanonicalName);
    names.put(region.file, kRegionFile + 8 * paradigm);
    out.put(Slot::Line, region.line, paradigm);
  }
  out.put(Slot::Count, definitions.sites.size() - 1);
  for (std::size_t id = 1; id < definitions.sites.size(); ++id) {
    const Site& site = definitions.sites[id];
    const Site& before = definitions.sites[id - 1];
    names.put(site.module, kModule);
    out.put_signed(Slot::Offset, static_cast<std::int64_t>(site.offset - before.offset));
    names.put(site.file, kSiteFile);
    out.put_signed(Slot::Line, std::int64_t{site.line} - before.line, kSiteLine);
  }
}

void get_code(PacketReader& in, Definitions& definitions) {
  NameReader names{in};
  in.resize(definitions.regions, in.get_count());
  for (Region& region : definitions.regions) {
    const std::uint64_t paradigm = in.get_index(Slot::Kind, kParadigms, "a region's paradigm");
    region.paradigm = static_cast<Paradigm>(paradigm);
    region.role =
        static_cast<RegionRole>(in.get_index(Slot::Kind, kRegionRoles, "a region's role", kRole + paradigm));
    region.name = names.get(kRegionName);
    region.canonical_name = in.get_flag(paradigm) ? names.get(kCanonicalName) : region.name;
    in.allowance().spend(region.name.size());
    region.file = names.get(kRegionFile + 8 * paradigm);
    region.line = in.get_index(Slot::Line, UINT64_MAX, "a line", paradigm);
  }
  in.resize(definitions.sites, 1 + in.get_count());
  for (std::size_t id = 1; id < definitions.sites.size(); ++id) {
    Site& site = definitions.sites[id];
    const Site& before = definitions.sites[id - 1];
    site.module = names.get(kModule);
    site.offset = before.offset + static_cast<std::uint64_t>(in.get_signed(Slot::Offset));
    site.file = names.get(kSiteFile);
    site.line = NumberSource::in_range(wrapping_add(before.line, in.get_signed(Slot::Line, kSiteLine)),
                                       UINT64_MAX, "a line");
  }
}

void put_locations(NumberSink& out, const Definitions& definitions) {
  Values threads(definitions.processes.size());
  Values flags;
  for (const Location& location : definitions.locations) {
    ++threads.at(location.rank);
    flags.push_back((location.has_counters ? kHasCounters : 0) |
                    (location.is_openmp_worker ? kIsOpenMpWorker : 0));
  }
  out.put(Slot::Count, threads.size());
  put_series(out, nullptr, threads, 0);
  put_series(out, nullptr, flags, 0);
}

void get_locations(NumberSource& in, Definitions& definitions) {
  // A reader keeps two lists for each.
  constexpr std::size_t kBytesOfLocation = 2 * sizeof(Location);
  in.resize(definitions.processes, in.get_index(Slot::Count, limits::kItems, "the count of ranks"));
  const Values thread_counts = get_series(in, nullptr, definitions.processes.size(), 0);
  std::size_t total = 0;
  for (const std::int64_t threads : thread_counts)
    total += NumberSource::in_range(threads, limits::kItems - total, "the count of threads");
  in.allowance().spend(total, kBytesOfLocation);
  definitions.locations.reserve(total);
  std::uint32_t rank = 0;
  for (const std::int64_t count : thread_counts) {
    for (std::uint32_t thread = 0; thread < count; ++thread) definitions.locations.push_back({rank, thread});
    ++rank;
  }
  if (definitions.locations.empty()) throw Error{"the file holds no thread"};
  const Values flags = get_series(in, nullptr, definitions.locations.size(), 0);
  for (std::size_t i = 0; i < flags.size(); ++i) {
    definitions.locations[i].has_counters = (flags[i] & kHasCounters) != 0;
    definitions.locations[i].is_openmp_worker = (flags[i] & kIsOpenMpWorker) != 0;
  }
}

}  // namespace

Bytes encode_definitions(const Definitions& definitions) {
  PacketWriter out;
  put_code(out, definitions);
  out.put_texts(definitions.counters);
  put_locations(out, definitions);
  put_communicators(out, definitions);
  Bytes packet = out.finish();
  Allowance{packet.size()}.pad(packet, ceiling_for(packet, definitions, definitions.processes.size()),
                               [&](Allowance& allowance) { decode_definitions(packet, allowance); });
  return packet;
}

double ceiling_for(ByteSpan packet, const Definitions& definitions, std::size_t members) {
  constexpr double kBytesPerPackedByte = 64;
  return ceiling_for_numbers(packet, members) +
         kBytesPerPackedByte * static_cast<double>(pack(definitions).size());
}

Definitions decode_definitions(ByteSpan bytes, Allowance& allowance) {
  PacketReader in{bytes, allowance};
  Definitions definitions;
  get_code(in, definitions);
  definitions.counters = in.get_texts();
  if (definitions.counters.size() > kMaxValues) throw Error{"there are too many counters"};
  get_locations(in, definitions);
  get_communicators(in, definitions);
  in.finish();
  return definitions;
}

}  // namespace tracefold::tfold
