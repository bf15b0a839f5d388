#include "compression/transfer.hpp"

#include <tuple>

namespace tracefold {
namespace {

template <class Type, class... Any>
concept OneOf = (std::is_same_v<std::remove_const_t<Type>, Any> || ...);

/// A struct's members. A binding that misses one does not compile.
template <class Struct>
auto members_of(Struct& item) {
  if constexpr (OneOf<Struct, Traffic, Field>) {
    auto& [a] = item;
    return std::tie(a);
  } else if constexpr (OneOf<Struct, Pattern, Field::Form, Edge, Histogram::Bin, FoldedTrace::Member,
                             Variants<Column>, Variants<Histogram>, RunLength, CartesianDimension,
                             ClockOffset, HookCosts>) {
    auto& [a, b] = item;
    return std::tie(a, b);
  } else if constexpr (OneOf<Struct, Variants<Column>::Run, Variants<Histogram>::Run, RankList::Run, RoundKey,
                             Slowest, Overhead>) {
    auto& [a, b, c] = item;
    return std::tie(a, b, c);
  } else if constexpr (OneOf<Struct, Site, Column, MutedFunction, Label>) {
    auto& [a, b, c, d] = item;
    return std::tie(a, b, c, d);
  } else if constexpr (OneOf<Struct, FoldedTrace, FileTotals, Slowest::Row, Intrusion>) {
    auto& [a, b, c, d, e] = item;
    return std::tie(a, b, c, d, e);
  } else if constexpr (OneOf<Struct, Region, Process>) {
    auto& [a, b, c, d, e, f] = item;
    return std::tie(a, b, c, d, e, f);
  } else if constexpr (OneOf<Struct, Step, Histogram>) {
    auto& [a, b, c, d, e, f, g] = item;
    return std::tie(a, b, c, d, e, f, g);
  } else if constexpr (OneOf<Struct, Communicator, FileWork>) {
    auto& [a, b, c, d, e, f, g, h] = item;
    return std::tie(a, b, c, d, e, f, g, h);
  } else if constexpr (OneOf<Struct, FlowNode, RoundSeries, RunFacts>) {
    auto& [a, b, c, d, e, f, g, h, i] = item;
    return std::tie(a, b, c, d, e, f, g, h, i);
  } else if constexpr (OneOf<Struct, Location>) {
    auto& [a, b, c, d, e, f, g, h, i, j] = item;
    return std::tie(a, b, c, d, e, f, g, h, i, j);
  } else {
    // Only an imported trace has an origin, and that is the work of one process.
    return std::tie(item.run, item.regions, item.sites, item.communicators, item.counters, item.processes,
                    item.locations, item.labels, item.metrics);
  }
}

template <class Type>
concept Scalar = std::is_integral_v<Type> || std::is_enum_v<Type>;

template <class Item>
void put(ByteWriter& out, const Item& item) {
  if constexpr (Scalar<Item>) {
    out.signed_number(static_cast<std::int64_t>(item));
  } else if constexpr (OneOf<Item, Bytes, std::string>) {
    out.blob({reinterpret_cast<const std::uint8_t*>(item.data()), item.size()});
  } else if constexpr (OneOf<Item, Metrics>) {
    out.blob(tracefold::pack(item));
  } else if constexpr (OneOf<Item, RankList>) {
    put(out, item.runs());
  } else if constexpr (std::ranges::range<Item>) {
    out.number(item.size());
    for (const auto& element : item) put(out, element);
  } else {
    std::apply([&out](const auto&... members) { (put(out, members), ...); }, members_of(item));
  }
}

template <class Item>
void get(ByteReader& in, Item& item) {
  if constexpr (Scalar<Item>) {
    item = static_cast<Item>(in.signed_number());
  } else if constexpr (OneOf<Item, Bytes, std::string>) {
    const ByteSpan bytes = in.blob();
    item.assign(bytes.begin(), bytes.end());
  } else if constexpr (OneOf<Item, Metrics>) {
    item = unpack_metrics(in.blob());
  } else if constexpr (OneOf<Item, RankList>) {
    std::vector<RankList::Run> runs;
    get(in, runs);
    for (const RankList::Run& run : runs) item.append(run);
  } else if constexpr (std::ranges::range<Item>) {
    [[maybe_unused]] const std::size_t size = in.count();
    if constexpr (requires { item.resize(size); }) item.resize(size);
    for (auto& element : item) get(in, element);
  } else {
    std::apply([&in](auto&... members) { (get(in, members), ...); }, members_of(item));
  }
}

template <class Item>
std::size_t heap_of(const Item& item) {
  constexpr std::size_t kBlockOverhead = 24;
  if constexpr (Scalar<Item>) {
    return 0;
  } else if constexpr (std::ranges::range<Item>) {
    std::size_t size = item.empty() ? 0 : kBlockOverhead + item.size() * sizeof(item.front());
    if constexpr (!Scalar<typename Item::value_type>) {
      for (const auto& element : item) size += heap_of(element);
    }
    return size;
  } else {
    return std::apply([](const auto&... members) { return (heap_of(members) + ...); }, members_of(item));
  }
}

template <class Item>
Bytes packed(const Item& item) {
  ByteWriter out;
  put(out, item);
  return out.take();
}

template <class Item>
Item unpacked(ByteSpan bytes) {
  ByteReader in{bytes};
  Item item;
  get(in, item);
  return item;
}

}  // namespace

Bytes pack(const FoldedTrace& trace) { return packed(trace); }

FoldedTrace unpack_trace(ByteSpan bytes) { return unpacked<FoldedTrace>(bytes); }

Bytes pack(const Definitions& definitions) { return packed(definitions); }

Definitions unpack_definitions(ByteSpan bytes) { return unpacked<Definitions>(bytes); }

Bytes pack(const std::vector<RoundSeries>& series) { return packed(series); }

std::vector<RoundSeries> unpack_rounds(ByteSpan bytes) { return unpacked<std::vector<RoundSeries>>(bytes); }

std::size_t memory_of(const FoldedTrace& trace) { return heap_of(trace); }

}  // namespace tracefold
