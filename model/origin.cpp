#include "model/origin.hpp"

#include <algorithm>

#include "model/definitions.hpp"

namespace tracefold {
namespace {

/// The stored members of each struct, in their order in the file.
template <class Item, class Code>
void code_members(Item& item, Code& code) {
  using Plain = std::remove_const_t<Item>;
  const auto all = [&code](auto&... members) { (code(members), ...); };
  if constexpr (std::is_same_v<Plain, Origin::Region>) {
    all(item.description, item.role, item.paradigm, item.flags, item.last_line);
  } else if constexpr (std::is_same_v<Plain, Origin::Communicator>) {
    all(item.name, item.flags, item.io_paradigm);
  } else if constexpr (std::is_same_v<Plain, Origin::Counter>) {
    all(item.description, item.unit, item.source, item.value_type, item.base, item.exponent);
  } else if constexpr (std::is_same_v<Plain, Origin::IoParadigm>) {
    all(item.identification, item.name, item.kind, item.flags);
  } else if constexpr (std::is_same_v<Plain, Origin::Team>) {
    all(item.name, item.paradigm, item.parent, item.locations);
  } else if constexpr (std::is_same_v<Plain, Origin::Location>) {
    all(item.name, item.id, item.has_program_begin, item.has_program_end, item.exit_status, item.fine_ticks);
  } else {
    all(item.machine, item.ticks_per_second, item.first_tick, item.last_tick, item.has_cancellations,
        item.io_paradigms, item.teams, item.regions, item.communicators, item.counters, item.process_names,
        item.locations);
  }
}

struct Encoder {
  ByteWriter& out;

  void operator()(const std::string& text) const { out.text(text); }
  void operator()(const Bytes& bytes) const { out.blob(bytes); }
  template <class Item>
  void operator()(const std::vector<Item>& items) const {
    out.number(items.size());
    for (const Item& item : items) (*this)(item);
  }
  template <class Item>
  void operator()(const Item& item) const {
    if constexpr (std::is_integral_v<Item>) {
      out.number(item);
    } else {
      code_members(item, *this);
    }
  }
};

struct Decoder {
  ByteReader& in;

  void operator()(std::string& text) const { text = in.text(); }
  void operator()(Bytes& bytes) const {
    const ByteSpan stored = in.blob();
    bytes.assign(stored.begin(), stored.end());
  }
  template <class Item>
  void operator()(std::vector<Item>& items) const {
    items.resize(in.count());
    for (Item& item : items) (*this)(item);
  }
  template <class Item>
  void operator()(Item& item) const {
    if constexpr (std::is_integral_v<Item>) {
      item = static_cast<Item>(in.number());
    } else {
      code_members(item, *this);
    }
  }
};

}  // namespace

void Origin::forget_ticks() {
  first_tick = last_tick = 0;
  for (Location& location : locations) location.fine_ticks = {};
}

void put_origin(ByteWriter& out, const Origin& origin) { Encoder{out}(origin); }

Origin get_origin(ByteReader& in, const Definitions& definitions) {
  Origin origin;
  Decoder{in}(origin);
  const auto has_stranger = [&](const Origin::Team& team) {
    return team.parent > origin.teams.size() || std::ranges::any_of(team.locations, [&](std::uint64_t at) {
             return at >= origin.locations.size();
           });
  };
  if (origin.ticks_per_second == 0 || origin.regions.size() != definitions.regions.size() ||
      origin.communicators.size() != definitions.communicators.size() ||
      origin.counters.size() != definitions.counters.size() ||
      origin.process_names.size() != definitions.processes.size() ||
      origin.locations.size() != definitions.locations.size() ||
      std::ranges::any_of(origin.teams, has_stranger))
    throw Error{"what it says of the imported archive does not fit its definitions"};
  return origin;
}

}  // namespace tracefold
