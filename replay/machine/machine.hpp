// What communication costs on one machine. Times are nanoseconds.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracefold::predict {

inline constexpr std::int64_t kNoLimit = INT64_MAX;

inline constexpr double kCoolingTime = 100e3;

struct Linear {
  double fixed = 0;
  double per_byte = 0;

  [[nodiscard]] double at(double bytes) const { return fixed + per_byte * bytes; }
};

/// Times by size, with straight lines between them. Beyond the last, time goes with size.
struct Curve {
  std::map<std::int64_t, double> points;

  [[nodiscard]] double at(double bytes) const;
};

enum class Protocol : std::uint8_t {
  Eager,
  Acknowledged,  ///< Eager, but the send ends only when the receiver's library has taken the message.
  Rendezvous,
};

/// Of one message.
struct MessageCosts {
  Protocol protocol = Protocol::Eager;
  double time = 0;       ///< From the start of its send to the end of a receive that waits for it.
  double handshake = 0;  ///< The part of that for the request to send, and again for the answer.
  // Processor time for its data.
  double send = 0;
  double receive = 0;
  double gap = 0;   ///< From its start to that of the sender's next.
  double wire = 0;  ///< The part of that for its bytes, for which it also takes the receiver's link.

  [[nodiscard]] double transfer() const { return time - 2 * handshake; }
};

/// The way from one rank to another.
struct Link {
  struct Range {
    std::int64_t from = 0;
    Linear time;  ///< Alpha and beta.
    Linear send;
    Linear receive;
    Linear gap;
    double fit_error = 0;
  };

  std::vector<Range> ranges;  ///< In rising order, from 0.
  std::int64_t eager_limit = kNoLimit;
  std::int64_t acknowledged_above = kNoLimit;
  // The share of a rendezvous that can be hidden behind that side's computing.
  double sender_overlap = 0;
  double receiver_overlap = 0;
  /// What a message takes in addition after computing has emptied the core's caches, which takes
  /// kCoolingTime.
  Curve cold_extra;
  double added_latency = 0;  ///< For each crossing; a rendezvous has three.

  [[nodiscard]] Protocol protocol_of(double bytes) const;
  [[nodiscard]] MessageCosts costs(double bytes) const;
  /// Of the request to send.
  [[nodiscard]] MessageCosts request_costs(const MessageCosts& rendezvous) const;
  /// For two ranks that send each other that much at once.
  [[nodiscard]] double exchange_time(double bytes) const;
  // Whether a rendezvous goes on while that side is outside MPI.
  [[nodiscard]] bool sends_in_background() const { return sender_overlap >= 0.5; }
  [[nodiscard]] bool receives_in_background() const { return receiver_overlap >= 0.5; }

  /// The time of an empty message.
  [[nodiscard]] double latency() const { return ranges.front().time.fixed + added_latency; }
  /// Of the largest messages, in bytes a nanosecond. It may be infinite.
  [[nodiscard]] double bandwidth() const { return 1 / ranges.back().time.per_byte; }
  void set_latency(double latency) { added_latency = latency - ranges.front().time.fixed; }
  void set_bandwidth(double bandwidth);
};

/// The collectives that have costs of their own.
enum class Pattern : std::uint8_t {
  Barrier,
  Bcast,
  Reduce,
  Allreduce,
  Scan,
  Gather,
  Scatter,
  Allgather,
  Alltoall,
  Alltoallv,
  ReduceScatter,
};
inline constexpr auto kPatternNames =
    std::to_array<std::string_view>({"barrier", "bcast", "reduce", "allreduce", "scan", "gather", "scatter",
                                     "allgather", "alltoall", "alltoallv", "reduce_scatter"});

struct Machine {
  Link network;
  std::optional<Link> within_node;
  std::uint32_t ranks_per_node = 1;
  Curve copy;        ///< A message from a rank to itself.
  double poll = 0;   ///< A test or probe that finds nothing.
  double piece = 0;  ///< Packing or unpacking one piece of a buffer with gaps.
  /// How long a rank that has not yet sent anything takes to notice its first message.
  double connect_delay = 0;
  /// What a collective takes beyond its messages, by the bytes that its busiest rank moves.
  std::array<Curve, kPatternNames.size()> collective_extras;
  std::vector<std::string> warnings;  ///< Of its calibration, and of its file.

  [[nodiscard]] const Link& link_between(std::uint32_t one, std::uint32_t other) const {
    return within_node && one / ranks_per_node == other / ranks_per_node ? *within_node : network;
  }
};

}  // namespace tracefold::predict
