#include "format/tfold/definitions_codec.hpp"

#include <map>

namespace tracefold::tfold {
namespace {

constexpr std::int64_t kMostRanks = INT32_MAX;

/// Each distinct string is spelt out once, where it first occurs.
class TextWriter {
 public:
  void put(ByteWriter& out, const std::string& text) {
    const auto [entry, added] = numbers_.try_emplace(text, numbers_.size() + 1);
    out.number(added ? 0 : entry->second);
    if (added) out.text(text);
  }

 private:
  std::map<std::string, std::size_t> numbers_;
};

class TextReader {
 public:
  std::string get(ByteReader& in) {
    const std::uint32_t number = in.index(texts_.size() + 1, "a string");
    return number == 0 ? texts_.emplace_back(in.text()) : texts_[number - 1];
  }

 private:
  std::vector<std::string> texts_;
};

template <class Number>
void put_change(ByteWriter& out, Number value, Number before) {
  out.signed_number(wrapping_sub(static_cast<std::int64_t>(value), static_cast<std::int64_t>(before)));
}

template <class Number>
Number get_change(ByteReader& in, Number before) {
  return static_cast<Number>(wrapping_add(static_cast<std::int64_t>(before), in.signed_number()));
}

std::uint32_t get_32_bits(ByteReader& in) { return in.index(UINT64_MAX, "a 32-bit number"); }

void put_code(ByteWriter& out, const Definitions& definitions) {
  TextWriter texts;
  out.number(definitions.regions.size());
  for (const Region& region : definitions.regions) {
    for (const std::string* text : {&region.name, &region.canonical_name, &region.file})
      texts.put(out, *text);
    out.number(region.line);
    out.number(static_cast<std::uint64_t>(region.paradigm));
    out.number(static_cast<std::uint64_t>(region.role));
  }
  out.number(definitions.sites.size());
  std::uint64_t offset = 0;
  for (const Site& site : definitions.sites) {
    texts.put(out, site.module);
    put_change(out, site.offset, offset);
    offset = site.offset;
    texts.put(out, site.file);
    out.number(site.line);
  }
}

void get_code(ByteReader& in, Definitions& definitions) {
  TextReader texts;
  definitions.regions.resize(in.count());
  for (Region& region : definitions.regions) {
    for (std::string* text : {&region.name, &region.canonical_name, &region.file}) *text = texts.get(in);
    region.line = get_32_bits(in);
    region.paradigm = static_cast<Paradigm>(in.index(kParadigms, "a region's paradigm"));
    region.role = static_cast<RegionRole>(in.index(kRegionRoles, "a region's role"));
  }
  definitions.sites.resize(in.count());
  std::uint64_t offset = 0;
  for (Site& site : definitions.sites) {
    site.module = texts.get(in);
    site.offset = offset = get_change(in, offset);
    site.file = texts.get(in);
    site.line = get_32_bits(in);
  }
}

void put_communicators(ByteWriter& out, const std::vector<Communicator>& communicators) {
  TextWriter names;
  out.number(communicators.size());
  std::uint32_t sequence = 0;
  for (const Communicator& communicator : communicators) {
    out.number(communicator.parent == kNone ? 0 : communicator.parent + 1);
    put_change(out, communicator.sequence, sequence);
    sequence = communicator.sequence;
    put_ranks(out, communicator.members);
    put_ranks(out, communicator.other_members);
    out.number(communicator.grid.size());
    for (const CartesianDimension& axis : communicator.grid)
      out.number(std::uint64_t{axis.size} * 2 + (axis.periodic ? 1 : 0));
    out.number(std::uint64_t{communicator.tag} * Communicator::kKinds +
               static_cast<std::uint64_t>(communicator.kind));
    if (communicator.kind == Communicator::Kind::File) names.put(out, communicator.name);
  }
}

std::vector<Communicator> get_communicators(ByteReader& in) {
  std::vector<Communicator> communicators(in.count());
  TextReader names;
  std::uint32_t sequence = 0;
  for (std::size_t id = 0; id < communicators.size(); ++id) {
    Communicator& communicator = communicators[id];
    communicator.parent = in.index(id + 1, "a communicator's parent") - 1;
    communicator.sequence = sequence = get_change(in, sequence);
    communicator.members = get_ranks(in);
    communicator.other_members = get_ranks(in);
    communicator.grid.resize(in.count());
    for (CartesianDimension& axis : communicator.grid) {
      const std::uint32_t code = get_32_bits(in);
      axis = {code / 2, code % 2 == 1};
    }
    const std::uint64_t origin = in.number();
    communicator.kind = static_cast<Communicator::Kind>(origin % Communicator::kKinds);
    communicator.tag = static_cast<std::uint32_t>(origin / Communicator::kKinds);
    if (communicator.kind == Communicator::Kind::File) communicator.name = names.get(in);
  }
  return communicators;
}

/// A communicator's id is predicted from the process before, or else from the entry before.
CommId predicted_id(const std::vector<Process>& processes, std::size_t rank, std::size_t position) {
  if (rank > 0 && position < processes[rank - 1].communicators.size())
    return processes[rank - 1].communicators[position];
  return position == 0 ? 0 : processes[rank].communicators[position - 1];
}

/// Applies `code(value, value before)` column by column, since like numbers compress well together.
template <class Record, class Code, class... Getters>
void code_columns(Record& records, Code code, Getters... getters) {
  const auto column = [&](auto getter) {
    std::remove_cvref_t<decltype(getter(records.front()))> before{};
    for (auto& record : records) {
      code(getter(record), before);
      before = getter(record);
    }
  };
  (column(getters), ...);
}

template <class AnyDefinitions, class Code>
void code_clocks(AnyDefinitions& definitions, Code code) {
  code_columns(
      definitions.processes, code, [](auto& process) -> auto& { return process.pid; },
      [](auto& process) -> auto& { return process.first_offset.time; },
      [](auto& process) -> auto& { return process.first_offset.offset; },
      [](auto& process) -> auto& { return process.last_offset.time; },
      [](auto& process) -> auto& { return process.last_offset.offset; });
  code_columns(
      definitions.locations, code, [](auto& location) -> auto& { return location.begin; },
      [](auto& location) -> auto& { return location.duration; },
      [](auto& location) -> auto& { return location.mpi_span; },
      [](auto& location) -> auto& { return location.mpi_time; },
      [](auto& location) -> auto& { return location.paused; });
}

}  // namespace

void put_ranks(ByteWriter& out, const RankList& ranks) {
  out.number(ranks.runs().size());
  std::int64_t before = 0;
  for (const RankList::Run& run : ranks.runs()) {
    put_change(out, run.first, before);
    out.number(static_cast<std::uint64_t>(run.count));
    if (run.count > 1) out.signed_number(run.stride);
    before = run.first;
  }
}

RankList get_ranks(ByteReader& in) {
  RankList ranks;
  RankList::Run run;
  for (std::size_t left = in.count(); left > 0; --left) {
    run.first = get_change(in, run.first);
    run.count = in.index(kMostRanks, "the size of a rank set");
    run.stride = run.count > 1 ? in.signed_number() : 0;
    const auto within = [](std::int64_t value, std::int64_t low) {
      return value >= low && value < kMostRanks;
    };
    if (!within(run.first, 0) || !within(run.stride, -kMostRanks) || !within(run.last(), 0))
      throw Error{"a rank is out of range"};
    ranks.append(run);
  }
  return ranks;
}

void put_definitions(ByteWriter& out, const Definitions& definitions) {
  put_code(out, definitions);
  put_communicators(out, definitions.communicators);
  out.texts(definitions.counters);
  out.number(definitions.processes.size());
  for (std::size_t rank = 0; rank < definitions.processes.size(); ++rank) {
    const std::vector<CommId>& ids = definitions.processes[rank].communicators;
    out.number(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i)
      put_change(out, ids[i], predicted_id(definitions.processes, rank, i));
  }
  out.number(definitions.locations.size());
  Location before;
  for (const Location& location : definitions.locations) {
    put_change(out, location.rank, before.rank);
    out.number(location.thread);
    out.number(location.has_counters ? 1 : 0);
    put_change(out, location.events, before.events);
    before = location;
  }
}

Definitions get_definitions(ByteReader& in) {
  Definitions definitions;
  get_code(in, definitions);
  definitions.communicators = get_communicators(in);
  definitions.counters = in.texts();
  if (definitions.counters.size() > kMaxValues) throw Error{"there are too many counters"};
  definitions.processes.resize(in.count());
  for (std::size_t rank = 0; rank < definitions.processes.size(); ++rank) {
    std::vector<CommId>& ids = definitions.processes[rank].communicators;
    ids.resize(in.count());
    for (std::size_t i = 0; i < ids.size(); ++i) {
      ids[i] = get_change(in, predicted_id(definitions.processes, rank, i));
      if (ids[i] >= definitions.communicators.size()) throw Error{"a communicator is out of range"};
    }
  }
  definitions.locations.resize(in.count());
  Location before;
  for (Location& location : definitions.locations) {
    location.rank = get_change(in, before.rank);
    if (location.rank >= definitions.processes.size()) throw Error{"a location's rank is out of range"};
    location.thread = get_32_bits(in);
    location.has_counters = in.index(2, "a flag") == 1;
    location.events = get_change(in, before.events);
    before = location;
  }
  return definitions;
}

void put_run(ByteWriter& out, const Definitions& definitions) {
  out.texts(definitions.run.command);
  out.text(definitions.run.mpi_library);
  out.number(definitions.run.started_at);
  out.number(definitions.run.complete ? 1 : 0);
  out.number(definitions.run.lacks_messages ? 1 : 0);
  out.texts(definitions.run.warnings);
  TextWriter hosts;
  for (const Process& process : definitions.processes) hosts.put(out, process.host);
  code_clocks(definitions, [&out](auto value, auto before) { put_change(out, value, before); });
  if (definitions.origin) put_origin(out, *definitions.origin);
}

void get_run(ByteReader& in, Definitions& definitions) {
  definitions.run.command = in.texts();
  definitions.run.mpi_library = in.text();
  definitions.run.started_at = in.number();
  definitions.run.complete = in.index(2, "a flag") == 1;
  definitions.run.lacks_messages = in.index(2, "a flag") == 1;
  definitions.run.warnings = in.texts();
  TextReader hosts;
  for (Process& process : definitions.processes) process.host = hosts.get(in);
  code_clocks(definitions, [&in](auto& value, auto before) { value = get_change(in, before); });
  if (!in.at_end()) definitions.origin = get_origin(in, definitions);
}

Bytes pack(const Definitions& definitions) {
  ByteWriter out;
  put_definitions(out, definitions);
  put_run(out, definitions);
  return out.take();
}

Definitions unpack_definitions(ByteSpan bytes) {
  ByteReader in{bytes};
  Definitions definitions = get_definitions(in);
  get_run(in, definitions);
  return definitions;
}

}  // namespace tracefold::tfold
