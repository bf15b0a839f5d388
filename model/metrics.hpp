// What a run says about its counters beyond their names, and what it measured beside them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.hpp"
#include "model/support/bytes.hpp"

namespace tracefold {

// The counters of TRACEFOLD_OS. The first two count nanoseconds.
inline constexpr std::string_view kBlockedCounter = "os_blocked_ns";
inline constexpr std::string_view kPreemptedCounter = "os_preempted_ns";
inline constexpr std::string_view kFaultCounter = "os_page_faults";
inline constexpr std::string_view kMigrationCounter = "os_migrations";

/// Counters are added up as integers, so one whose values are real numbers counts so many parts of its unit.
inline constexpr double kPartsOfRealCounter = 1e6;

/// What a metric's values mean. The numbers of the enumerations are stored in files.
struct MetricForm {
  enum class Source : std::uint8_t { Other, Papi, Rusage };
  enum class Type : std::uint8_t { Signed, Unsigned, Real };
  /// In the order of Score-P's plugin interface.
  enum class Mode : std::uint8_t {
    AccumulatedStart,
    AccumulatedPoint,
    AccumulatedLast,
    AccumulatedNext,
    AbsolutePoint,
    AbsoluteLast,
    AbsoluteNext,
    RelativePoint,
    RelativeLast,
    RelativeNext,
  };
  static constexpr std::size_t kModes = static_cast<std::size_t>(Mode::RelativeNext) + 1;

  std::string name;
  std::string unit;
  std::string description;
  Source source = Source::Other;
  Type type = Type::Unsigned;
  Mode mode = Mode::AccumulatedStart;
  bool is_binary = false;  ///< Whether `exponent` is that of 2, and not of 10.
  std::int64_t exponent = 0;

  /// With the exponent, as in "10^-3 J".
  [[nodiscard]] std::string unit_text() const;
  /// The value that a gauge's 64 bits stand for.
  [[nodiscard]] double value_of(std::uint64_t bits) const;
  bool operator==(const MetricForm&) const = default;
};

/// A metric that cannot be added up by region: it is no running total, or is read at times of its own.
struct Gauge {
  struct Sample {
    Nanoseconds time = 0;  ///< On its process's clock.
    std::uint64_t bits = 0;
    bool operator==(const Sample&) const = default;
  };
  struct Series {
    std::uint32_t rank = 0;
    std::uint64_t stride = 1;  ///< One sample in so many is kept.
    std::vector<Sample> samples;
    bool operator==(const Series&) const = default;
  };

  MetricForm form;
  // Of all finite samples, kept or not.
  std::uint64_t count = 0;
  double least = 0;
  double most = 0;
  double sum = 0;
  std::vector<Series> series;  ///< One for each thread that read it, if the run keeps timestamps.

  /// To the figures alone.
  void count_in(std::uint64_t bits);
  void add(const Gauge& other, std::uint32_t first_rank);
  bool operator==(const Gauge&) const = default;
};

/// What took a node's cores from all its programs during the run. The times are summed over the cores.
struct NodeLoad {
  std::uint32_t rank = 0;  ///< The node's first.
  std::uint32_t cores = 0;
  Nanoseconds span = 0;
  std::optional<Nanoseconds> hard_interrupts;  ///< Not every kernel times them.
  Nanoseconds soft_interrupts = 0;
  Nanoseconds stolen = 0;  ///< By the hypervisor.
  bool operator==(const NodeLoad&) const = default;
};

/// How long a rank's first thread was kept from its core, from the end of MPI_Init on.
struct Preemption {
  Nanoseconds at_work = 0;
  Nanoseconds in_mpi = 0;
  bool operator==(const Preemption&) const = default;
};

struct Metrics {
  std::vector<MetricForm> counter_forms;  ///< Of those counters that are more than a plain count.
  std::vector<Gauge> gauges;
  std::vector<NodeLoad> nodes;
  std::vector<Preemption> preemptions;  ///< By rank, up to the last that had TRACEFOLD_OS.

  /// Null for a plain count.
  [[nodiscard]] const MetricForm* form_of(std::string_view counter) const;
  [[nodiscard]] bool is_real(std::string_view counter) const;
  /// Adds to the gauge of that name, with the ranks of its series counted from `first_rank`.
  void add(const Gauge& gauge, std::uint32_t first_rank = 0);
  /// Adds `higher`, of the ranks that follow this one's `ranks`.
  void append_ranks(std::size_t ranks, const Metrics& higher);
  [[nodiscard]] Metrics without_series() const;
  bool operator==(const Metrics&) const = default;
};

/// No bytes at all if there is nothing in it.
Bytes pack(const Metrics& metrics);
/// Throws if it is damaged, or names a rank that is not below `ranks`.
Metrics unpack_metrics(ByteSpan bytes, std::size_t ranks = kNone);

}  // namespace tracefold
