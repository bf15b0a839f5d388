// What anchor.xml says: the run's definitions, its call tree, and which metrics have values.
#pragma once

#include "format/cube/reader.hpp"
#include "format/cube/tar.hpp"

namespace tracefold::cube {

struct Anchor {
  struct StoredMetric {
    unsigned id = 0;
    std::string name;
    bool is_inclusive = false;
    std::size_t slot = 0;  ///< Its position in metrics_for().
  };

  Contents contents{Definitions{}, Profile{}, {}};  ///< Without values and annotations.
  std::vector<StoredMetric> metrics;                ///< Those that the model can hold.
  // By node of the file's call tree, which may name one call path twice.
  std::vector<std::vector<std::uint32_t>> children;
  std::vector<PathId> paths{CallTree::kTop};
  bool is_by_tracefold = false;
};

Anchor read_anchor(const Members& members);

}  // namespace tracefold::cube
