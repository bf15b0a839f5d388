// What an OTF2 archive says beyond the model, so that exporting an imported trace gives its records back.
// Codes and flags have OTF2's numbers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/support/bytes.hpp"

namespace tracefold {

struct Origin {
  struct Region {
    std::string description;
    std::uint64_t role = 0, paradigm = 0, flags = 0, last_line = 0;
    bool operator==(const Region&) const = default;
  };

  struct Communicator {
    std::string name;
    std::uint64_t flags = 0, io_paradigm = 0;
    bool operator==(const Communicator&) const = default;
  };

  struct Counter {
    std::string description, unit;
    std::uint64_t source = 0, value_type = 0, base = 0, exponent = 0;
    bool operator==(const Counter&) const = default;
  };

  struct IoParadigm {
    std::string identification, name;
    std::uint64_t kind = 0, flags = 0;
    bool operator==(const IoParadigm&) const = default;
  };

  /// A communicator that is not MPI's, such as the threads of an OpenMP region.
  struct Team {
    std::string name;
    std::uint64_t paradigm = 0;
    std::uint64_t parent = 0;  ///< Its index plus 1, or 0.
    std::vector<std::uint64_t> locations;
    bool operator==(const Team&) const = default;
  };

  struct Location {
    std::string name;
    std::uint64_t id = 0;
    bool has_program_begin = false, has_program_end = false;
    std::uint64_t exit_status = 0;
    /// For each event, packed by FineTicks: how far its tick is past the first of its nanosecond.
    Bytes fine_ticks;
    bool operator==(const Location&) const = default;
  };

  std::string machine;
  std::uint64_t ticks_per_second = 1;
  std::uint64_t first_tick = 0, last_tick = 0;  ///< Both 0 if the times are no longer the archive's.
  bool has_cancellations = false;
  std::vector<IoParadigm> io_paradigms;
  std::vector<Team> teams;
  // These run parallel to the lists of Definitions.
  std::vector<Region> regions;
  std::vector<Communicator> communicators;
  std::vector<Counter> counters;
  std::vector<std::string> process_names;
  std::vector<Location> locations;

  /// Call when events are left out or moved.
  void forget_ticks();
  bool operator==(const Origin&) const = default;
};

struct Definitions;

void put_origin(ByteWriter& out, const Origin& origin);
/// Checks it against `definitions`.
Origin get_origin(ByteReader& in, const Definitions& definitions);

}  // namespace tracefold
