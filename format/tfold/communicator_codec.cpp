#include "format/tfold/communicator_codec.hpp"

#include <algorithm>

#include "compression/value_folder.hpp"
#include "format/tfold/column_codec.hpp"
#include "format/tfold/names.hpp"

namespace tracefold::tfold {
namespace {

/// One series for each, in this order. The first six have an entry for each communicator.
enum Attribute : std::uint8_t {
  kParent,
  kSequence,
  kOrigin,
  kAxes,
  kRuns,
  kOtherRuns,
  kAxis,
  kFirst,
  kCount,
  kStride,
  kAttributes
};

constexpr ColumnKind kIds{ColumnKind::kValues, kAttributes};

std::array<Values, kAttributes> attributes_of(const std::vector<Communicator>& communicators) {
  std::array<Values, kAttributes> series;
  for (const Communicator& communicator : communicators) {
    series[kParent].push_back(communicator.parent == kNone ? 0 : communicator.parent + 1);
    series[kSequence].push_back(communicator.sequence);
    series[kOrigin].push_back(static_cast<std::int64_t>(communicator.tag * Communicator::kKinds) +
                              static_cast<int>(communicator.kind));
    series[kAxes].push_back(std::ssize(communicator.grid));
    series[kRuns].push_back(std::ssize(communicator.members.runs()));
    series[kOtherRuns].push_back(std::ssize(communicator.other_members.runs()));
    for (const CartesianDimension& axis : communicator.grid)
      series[kAxis].push_back(2 * std::int64_t{axis.size} + (axis.periodic ? 1 : 0));
    for (const RankList* group : {&communicator.members, &communicator.other_members}) {
      for (const RankList::Run& run : group->runs()) {
        series[kFirst].push_back(run.first);
        series[kCount].push_back(run.count);
        series[kStride].push_back(run.stride);
      }
    }
  }
  return series;
}

std::size_t sum_of(const Values& lengths) {
  std::size_t sum = 0;
  for (const std::int64_t length : lengths)
    sum += NumberSource::in_range(length, limits::kItems - sum, "the length of a list");
  return sum;
}

class ListBuilder {
 public:
  ListBuilder(const std::array<Values, kAttributes>& series, std::size_t ranks)
      : series_{series}, ranks_{ranks} {}

  Communicator next(std::size_t id) {
    Communicator communicator{NumberSource::in_range(take(kParent), id + 1, "a communicator's parent") - 1,
                              take_32_bits(kSequence)};
    const auto origin = static_cast<std::uint64_t>(take(kOrigin));
    communicator.kind = static_cast<Communicator::Kind>(origin % Communicator::kKinds);
    communicator.tag = static_cast<std::uint32_t>(origin / Communicator::kKinds);
    for (std::int64_t axes = take(kAxes); axes > 0; --axes) {
      const std::uint32_t code = take_32_bits(kAxis);
      communicator.grid.push_back({code / 2, code % 2 == 1});
    }
    communicator.members = take_group(kRuns);
    communicator.other_members = take_group(kOtherRuns);
    return communicator;
  }

 private:
  std::int64_t take(Attribute attribute) { return series_[attribute][taken_[attribute]++]; }
  std::uint32_t take_32_bits(Attribute attribute) {
    return NumberSource::in_range(take(attribute), UINT64_MAX, "a number");
  }

  RankList take_group(Attribute runs) {
    constexpr const char* kWhat = "a communicator's rank";
    RankList group;
    std::size_t size = 0;
    for (std::int64_t left = take(runs); left > 0; --left) {
      const RankList::Run run{take(kFirst), take(kStride), take(kCount)};
      size += 1 + NumberSource::in_range(wrapping_sub(run.count, 1), ranks_ - size, kWhat);
      NumberSource::in_range(run.first, ranks_, kWhat);
      NumberSource::in_range(wrapping_add(run.first, run.count > 1 ? run.stride : 0), ranks_, kWhat);
      NumberSource::in_range(run.last(), ranks_, kWhat);
      if (run.count > 1 && run.stride == 0) throw Error{"a communicator has a rank twice"};
      group.append(run.count > 1 ? run : RankList::Run{run.first, 0, 1});
    }
    return group;
  }

  const std::array<Values, kAttributes>& series_;
  std::size_t ranks_;
  std::array<std::size_t, kAttributes> taken_{};
};

void put_own_numbers(NumberSink& out, const std::vector<Process>& processes) {
  Values lengths;
  std::vector<Column> columns;
  std::vector<std::uint32_t> chosen;
  std::map<std::vector<CommId>, std::uint32_t> known;
  for (const Process& process : processes) {
    const std::vector<CommId>& ids = process.communicators;
    lengths.push_back(std::ssize(ids));
    const auto [entry, added] = known.try_emplace(ids, static_cast<std::uint32_t>(columns.size()));
    chosen.push_back(entry->second);
    if (!added) continue;
    Values differences;
    for (std::size_t i = 1; i < ids.size(); ++i) differences.push_back(std::int64_t{ids[i]} - ids[i - 1]);
    columns.push_back({{ids.empty() ? 0 : ids.front()}, 1, fold_values(differences, Ending::Endless)});
  }
  put_series(out, nullptr, lengths, 0);
  ColumnWriter{out}.put({columns, chosen}, kIds);
}

void get_own_numbers(NumberSource& in, Definitions& definitions) {
  std::vector<FoldedTrace::Member> ranks(definitions.processes.size());
  for (std::uint32_t rank = 0; rank < ranks.size(); ++rank) ranks[rank].location = rank;
  const Values lengths = get_series(in, nullptr, ranks.size(), 0);
  const Variants<Column> columns = ColumnReader{in, ranks}.get(kIds);
  for (std::uint32_t rank = 0; rank < ranks.size(); ++rank) {
    std::vector<CommId>& ids = definitions.processes[rank].communicators;
    in.resize(ids, NumberSource::in_range(lengths[rank], definitions.communicators.size() + 1,
                                          "a count of communicators"));
    const Column& column = columns.at(rank);
    if (column.lag != 0) throw Error{"a list of communicators is malformed"};
    PatternCursor differences{column.pattern};
    std::int64_t id = column.table.front();
    for (CommId& own : ids) {
      own = NumberSource::in_range(id, definitions.communicators.size(), "a communicator");
      id = wrapping_add(id, wrapping_mul(differences.next(), column.scale));
    }
  }
}

}  // namespace

void put_communicators(PacketWriter& out, const Definitions& definitions) {
  out.put(Slot::Count, definitions.communicators.size());
  SeriesHistory history;
  std::uint64_t attribute = 0;
  for (const Values& series : attributes_of(definitions.communicators))
    put_series(out, &history, series, attribute++);
  std::vector<std::string_view> paths;
  for (const Communicator& communicator : definitions.communicators) {
    if (communicator.kind == Communicator::Kind::File) paths.emplace_back(communicator.name);
  }
  put_name_series(out, paths);
  put_own_numbers(out, definitions.processes);
}

void get_communicators(PacketReader& in, Definitions& definitions) {
  std::size_t length = in.get_index(Slot::Count, limits::kItems, "the count of communicators");
  in.allowance().spend(length, sizeof(Communicator));
  SeriesHistory history;
  std::array<Values, kAttributes> series;
  for (std::size_t attribute = 0; attribute < kAttributes; ++attribute) {
    if (attribute == kAxis) length = sum_of(series[kAxes]);
    if (attribute == kFirst) length = sum_of(series[kRuns]) + sum_of(series[kOtherRuns]);
    if (attribute == kFirst) in.allowance().spend(length, sizeof(RankList::Run));
    series[attribute] = get_series(in, &history, length, attribute);
  }
  std::vector<Communicator>& communicators = definitions.communicators;
  communicators.reserve(series[kParent].size());
  ListBuilder builder{series, definitions.processes.size()};
  for (std::size_t id = 0; id < series[kParent].size(); ++id) communicators.push_back(builder.next(id));
  const auto files = std::ranges::count(communicators, Communicator::Kind::File, &Communicator::kind);
  std::vector<std::string> paths = get_name_series(in, static_cast<std::size_t>(files));
  auto path = paths.begin();
  for (Communicator& communicator : communicators) {
    if (communicator.kind == Communicator::Kind::File) communicator.name = std::move(*path++);
  }
  get_own_numbers(in, definitions);
}

}  // namespace tracefold::tfold
