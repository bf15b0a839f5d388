// The program's own counters and parameters in a CUBE file: as metrics for Cube, and whole in a member of
// their own for `report`.
#pragma once

#include <set>

#include "format/cube/writer.hpp"
#include "model/annotation_table.hpp"

namespace tracefold::cube {

/// Its call paths are the rows of an exclusive metric.
inline constexpr std::string_view kAnnotationsName = "tracefold.annotations";

class AnnotationMetrics {
 public:
  /// One thread's part of a message to add(). `paths` gives the file's call path for each of the thread's.
  static void put(ByteWriter& out, const Annotations& thread, std::span<const PathId> paths);
  /// Takes the threads of one rank after the other, in the order of their locations.
  void add(ByteSpan message, const Definitions& definitions, std::size_t paths);

  [[nodiscard]] const AnnotationTable& table() const { return table_; }
  /// Appends one with the sums of each counter, and one with the time of each of the parameters' values that
  /// have the most. They refer to this object. Returns their values.
  std::vector<std::vector<Value>> append_to(std::vector<Metric>& metrics);

 private:
  using Columns = std::map<std::pair<std::string, std::string>, std::vector<Value>>;

  std::uint32_t next_location_ = 0;
  AnnotationTable table_;
  Columns sums_;
  Columns times_;
};

}  // namespace tracefold::cube
