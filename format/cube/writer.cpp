#include "format/cube/writer.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "format/cube/anchor_writer.hpp"
#include "format/cube/annotation_metrics.hpp"
#include "format/cube/layout.hpp"
#include "format/cube/tar.hpp"

namespace tracefold::cube {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{4} << 20U;

Bytes pack(const CallTree& tree) {
  ByteWriter out;
  for (PathId path = 1; path < tree.size(); ++path) {
    out.number(tree[path].parent);
    out.number(tree[path].region);
  }
  return out.take();
}

CallTree unpack_tree(ByteSpan bytes) {
  CallTree tree;
  for (ByteReader in{bytes}; !in.at_end();) {
    const PathId parent = in.index(tree.size(), "a call path");
    tree.child(parent, in.index(kNone, "a region"));
  }
  return tree;
}

CallTree united_tree(Team& team, std::span<const Profile> profiles, FirstFailure& failure) {
  CallTree tree;
  for (const Profile& profile : profiles) tree.add_all(profile.tree());
  failure.attempt([&] {
    reduce(
        team, [&](ByteSpan theirs) { tree.add_all(unpack_tree(theirs)); }, [&] { return pack(tree); });
  });
  return unpack_tree(broadcast(team, team.is_root() ? pack(tree) : Bytes{}));
}

std::uint64_t value_of(const Profile& profile, PathId path, std::size_t metric) {
  if (path == kNone) return 0;
  const PathTotals& totals = profile.totals(path);
  const auto seconds = [](Nanoseconds time) { return std::bit_cast<std::uint64_t>(to_seconds(time)); };
  switch (metric) {
    case kVisits: return totals.visits;
    case kTime: return seconds(totals.inclusive);
    case kMinTime: return seconds(std::min(totals.shortest, totals.longest));
    case kMaxTime: return seconds(totals.longest);
    default:
      if (metric < kFixedMetrics) return totals.traffic.bytes[metric - kFirstTraffic];
      return metric - kFixedMetrics < profile.counter_count() ? profile.counters(path)[metric - kFixedMetrics]
                                                              : 0;
  }
}

/// The sparse form is the only one that pyCubexR reads, so it is used even for all rows.
Bytes index_for(std::span<const std::uint32_t> rows) {
  ByteWriter out;
  const auto put32 = [&out](std::size_t value) {
    for (unsigned shift = 0; shift < 32; shift += 8)
      out.raw(Bytes{static_cast<std::uint8_t>(value >> shift)});
  };
  out.raw(as_bytes(kIndexMagic));
  put32(1);
  out.raw(Bytes{0, 0, kSparseIndex});
  put32(rows.size());
  for (const std::uint32_t row : rows) put32(row);
  return out.take();
}

/// Each part holds one rank's columns of all `rows`.
Bytes interleaved(const std::vector<Bytes>& parts, std::size_t rows) {
  ByteWriter out;
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Bytes& part : parts)
      out.raw(ByteSpan{part}.subspan(row * (part.size() / rows), part.size() / rows));
  }
  return out.take();
}

void write_sparse_metric(TarWriter& file, std::size_t id, const Metric& metric,
                         const std::vector<std::vector<PathId>>& children, std::size_t locations,
                         std::vector<Value>& own) {
  std::vector<std::uint32_t> row_of(children.size());
  std::uint32_t next_row = 0;
  for (const PathId each : row_order(children, metric.inclusive)) row_of[each] = next_row++;
  std::ranges::stable_sort(own, {}, [&](const Value& value) { return row_of[value.path]; });
  std::vector<std::uint32_t> rows(next_row == 0 ? 0 : 1);
  for (const Value& value : own) {
    if (rows.back() != row_of[value.path]) rows.push_back(row_of[value.path]);
  }
  file.begin_member(std::to_string(id) + ".index");
  file.write(index_for(rows));
  file.begin_member(std::to_string(id) + ".data");
  file.write(as_bytes(kDataMagic));
  const bool is_whole = std::string_view{metric.type} == "UINT64";
  auto next = own.begin();
  for (const std::uint32_t row : rows) {
    std::vector<double> sums(locations);
    for (; next != own.end() && row_of[next->path] == row; ++next) sums[next->location] += next->value;
    ByteWriter out;
    for (const double sum : sums)
      out.fixed64(is_whole ? static_cast<std::uint64_t>(sum) : std::bit_cast<std::uint64_t>(sum));
    file.write(out.bytes());
  }
}

/// Appends their metrics.
void write_annotations(TarWriter& file, AnnotationMetrics& annotations, std::vector<Metric>& metrics,
                       const std::vector<std::vector<PathId>>& children, std::size_t locations) {
  if (annotations.table().empty()) return;
  std::size_t id = metrics.size();
  for (std::vector<Value>& values : annotations.append_to(metrics)) {
    write_sparse_metric(file, id, metrics[id], children, locations, values);
    ++id;
  }
  std::vector<PathId> row_of(children.size());
  PathId next_row = 0;
  for (const PathId path : row_order(children, false)) row_of[path] = next_row++;
  AnnotationTable by_row;
  by_row.add(annotations.table(), row_of);
  file.begin_member(std::string{kAnnotationsName});
  file.write(by_row.pack());
}

}  // namespace

void write(const std::filesystem::path& path, Team& team, const Definitions& definitions,
           std::span<const Profile> profiles) {
  FirstFailure failure;
  CallTree tree = united_tree(team, profiles, failure);
  if (!all_agree(team, !failure)) return failure.rethrow();
  std::vector<std::vector<PathId>> own_paths;
  ByteWriter own_annotations;
  for (const Profile& profile : profiles) {
    const std::vector<PathId> united = tree.add_all(profile.tree());
    std::vector<PathId>& own = own_paths.emplace_back(tree.size(), kNone);
    for (PathId id = 0; id < united.size(); ++id) own[united[id]] = id;
    AnnotationMetrics::put(own_annotations, profile.annotations(), united);
  }

  std::optional<TarWriter> file;
  const auto on_root = [&](const auto& step) {
    if (team.is_root()) failure.attempt(step);
  };
  const auto add_member = [&](const std::string& name, ByteSpan start) {
    file->begin_member(name);
    file->write(start);
  };
  on_root([&] { file.emplace(path); });

  const std::size_t row_bytes = definitions.locations.size() * kValueBytes;
  // Only rank 0 is sure to know all locations.
  ByteWriter rows_at_once;
  if (team.is_root()) rows_at_once.number(kBatchBytes / row_bytes + 1);
  const std::size_t batch_rows = ByteReader{broadcast(team, rows_at_once.take())}.number();
  std::vector<Metric> metrics = metrics_for(definitions.counters);
  const auto children = tree.children();
  for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
    const std::vector<PathId> rows = row_order(children, metrics[metric].inclusive);
    on_root([&] {
      std::vector<std::uint32_t> all(rows.size());
      std::iota(all.begin(), all.end(), 0);
      add_member(std::to_string(metric) + ".index", index_for(all));
      add_member(std::to_string(metric) + ".data", as_bytes(kDataMagic));
    });
    for (std::size_t first = 0; first < rows.size(); first += batch_rows) {
      const auto batch = std::span{rows}.subspan(first, std::min(batch_rows, rows.size() - first));
      ByteWriter mine;
      for (const PathId row : batch) {
        for (std::size_t i = 0; i < profiles.size(); ++i)
          mine.fixed64(value_of(profiles[i], own_paths[i][row], metric));
      }
      const std::vector<Bytes> parts = gather(team, mine.bytes());
      on_root([&] { file->write(interleaved(parts, batch.size())); });
    }
  }
  const std::vector<Bytes> annotated = gather(team, own_annotations.bytes());
  on_root([&] {
    AnnotationMetrics annotations;
    for (const Bytes& message : annotated) annotations.add(message, definitions, tree.size());
    write_annotations(*file, annotations, metrics, children, definitions.locations.size());
    add_member(std::string{kAnchorName}, as_bytes(anchor_for(definitions, tree, metrics)));
    file->commit();
  });
  failure.rethrow();
}

void write_sparse(const std::filesystem::path& path, const Definitions& definitions, const CallTree& tree,
                  std::span<const Metric> metrics, std::vector<std::vector<Value>> values) {
  const auto children = tree.children();
  TarWriter file{path};
  for (std::size_t id = 0; id < metrics.size(); ++id)
    write_sparse_metric(file, id, metrics[id], children, definitions.locations.size(), values[id]);
  file.begin_member(std::string{kAnchorName});
  file.write(as_bytes(anchor_for(definitions, tree, metrics)));
  file.commit();
}

}  // namespace tracefold::cube
