// The fields of getrusage as counters.
#pragma once

#include <sys/resource.h>

#include "model/metrics.hpp"
#include "runtime/metering/counter_source.hpp"

namespace tracefold::metrics {

class RusageSource {
 public:
  struct Field {
    std::int64_t (*value)(const rusage& usage);
    bool is_of_process;
    bool starts_at_zero;
  };

  /// Whether a word of TRACEFOLD_METRICS is meant for this.
  static bool owns(std::string_view word);
  /// Adds at most `room` counters, and a problem for each that is left out.
  void add(std::string_view word, std::size_t room, std::vector<std::string>& problems);
  [[nodiscard]] const std::vector<MetricForm>& forms() const { return forms_; }
  /// The first thread reads what is the whole process's, which is 0 on the others.
  [[nodiscard]] std::unique_ptr<ThreadCounters> start_thread(bool is_first) const;

 private:
  std::vector<MetricForm> forms_;
  std::vector<Field> fields_;
};

}  // namespace tracefold::metrics
