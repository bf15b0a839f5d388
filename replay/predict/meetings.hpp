#pragma once

#include "model/definitions.hpp"
#include "model/support/flat_map.hpp"
#include "replay/machine/collective_costs.hpp"
#include "replay/predict/agenda.hpp"
#include "replay/predict/step.hpp"

namespace tracefold::predict {

/// Collectives that some of their ranks have entered. Each rank leaves when those that it depends on have
/// come, and the collective's time has passed.
class Meetings {
 public:
  Meetings(const Definitions& definitions, const Machine& machine, Agenda& agenda);

  TicketId join(std::uint32_t rank, const Step& step, double clock);

  /// Lets go of those who wait for all only because the model is coarse, as in a scan. False if there are
  /// none.
  bool excuse_absent(std::uint32_t id);

 private:
  struct Guest {
    TicketId ticket = kNone;
    double entered = 0;
    double time = 0;  ///< Of the collective.
    double busy = 0;  ///< The part of that which cannot pass before this rank waits for it.
    bool may_go_early = false;
    bool is_set_up = false;
  };
  struct Meeting {
    std::int64_t absent = 0;
    double latest = 0;
    double root_entered = kNever;
    double roots_time = 0;  ///< It counts for all, since only the root knows the sizes of all blocks.
    double shortest_set_up = kNever;
    std::vector<Guest> for_root;
    std::vector<Guest> for_all;
  };
  struct Group {
    std::int64_t ranks = 0;
    std::int64_t nodes = 0;
  };
  struct Price {
    CollectiveShape shape{.ranks = 0};
    double time = 0;
    double without_latency = 0;  ///< As far as that was added.
    MessageCosts message;
  };

  const Group& group_of(CommId comm);
  const Price& price_of(const Step& step);
  void let_go(const Guest& guest, double ready, const Meeting& meeting);

  const Definitions& definitions_;
  const Machine& machine_;
  Machine as_measured_;
  Agenda& agenda_;
  std::vector<Group> groups_;                                               ///< By communicator.
  std::array<Price, kPatternNames.size()> prices_;                          ///< The latest of each.
  FlatMap<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> joined_;  ///< By series and rank.
  FlatMap<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> open_;    ///< By series and number.
  Pool<Meeting> meetings_;
};

}  // namespace tracefold::predict
