// What blocks an unfinished job, and where its threads are.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "format/json_output.hpp"
#include "model/wait_notes.hpp"
#include "model/whereabouts.hpp"

namespace tracefold {

/// All ranks are those of MPI_COMM_WORLD.
struct HangReport {
  struct Frame {
    std::string name;
    std::string site;  ///< Where it was called; empty if unknown.
    bool operator==(const Frame&) const = default;
  };

  /// A peer, root or tag, for all threads of a place.
  struct Value {
    /// An Offset is added to each thread's own rank; a WrappedOffset also modulo the number of ranks.
    enum class Form : std::uint8_t { None, Any, Fixed, Offset, WrappedOffset, Various };
    Form form = Form::None;
    std::int64_t number = 0;
    bool operator==(const Value&) const = default;
  };

  struct Wait {
    note::Kind kind = note::Kind::Other;
    Value peer;  ///< Or root.
    Value tag;
    std::string communicator;  ///< Or window, or file. Empty if unknown.
    std::string collective;    ///< The call that started it.
  };

  struct Place {
    RankList ranks;
    RankList threads;
    std::vector<Frame> callpath;  ///< Outermost first. It leaves out a call that polls.
    std::string call;             ///< Empty outside MPI.
    bool polls = false;
    bool has_died = false;  ///< Before the rest of the job.
    std::vector<Wait> waits;
    bool waits_for_more = false;
    std::size_t requests = 0;  ///< With those that are not listed, if that is known.
    Nanoseconds shortest = 0;
    Nanoseconds longest = 0;
  };

  struct Cycle {
    struct Step {
      std::uint32_t rank = 0;
      std::uint32_t thread = 0;
      std::string call;
    };
    std::vector<Step> steps;  ///< Each waits for the next, and the last for the first.
    bool is_deadlock = false;
  };

  struct Absence {
    std::string call;
    std::string communicator;
    RankList waiting;
    RankList missing;
  };

  struct Finding {
    std::string kind;
    RankList ranks;  ///< Those that wait.
    std::string text;
  };

  std::size_t ranks = 0;
  std::vector<Finding> findings;  ///< The most telling kind first. Never empty.
  std::vector<Cycle> wait_cycles;
  std::vector<Absence> missing_from_collectives;
  std::vector<Place> places;  ///< Those with one call path are neighbours; the most crowded path is first.
  RankList ended;             ///< Ranks that have no thread left.
  RankList unknown;
};

HangReport explain_whereabouts(const Whereabouts& whereabouts);

void write_text(std::ostream& out, const HangReport& report);
/// An object, whose keys join those of the report.
Json json_of(const HangReport& report);

}  // namespace tracefold
