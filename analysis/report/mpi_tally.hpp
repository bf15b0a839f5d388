// Collects the call sites and messages of an MpiSummary, from whatever a file has.
#pragma once

#include <deque>
#include <map>
#include <tuple>

#include "analysis/report/mpi_summary.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold::reporting {

class MpiTally {
 public:
  explicit MpiTally(const Definitions& definitions);

  /// Null unless the region counts as MPI. `caller` may be kNone. The pointer stays valid.
  CallSite* site_of(RegionId region, SiteId site, RegionId caller) {
    if (!is_mpi_[region]) return nullptr;
    return known_.find_or_add({std::uint64_t{region} << 32U | site, caller},
                              [&] { return find_site(region, site, caller); });
  }

  /// Counts the operation's size and, for a send, its receiver; but not its traffic. `site` may be null.
  void add_operation(CallSite* site, std::uint32_t rank, const Event& operation, std::uint64_t times);
  /// For a file whose operations are not known, or not all of them.
  void forget_operations(std::string note);

  [[nodiscard]] MpiSummary finish();

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;

  CallSite* find_site(RegionId region, SiteId site, RegionId caller);
  void add_message(std::uint32_t rank, const op::Send& message, std::uint64_t times);
  /// kNone if the communicator has no such rank.
  [[nodiscard]] std::uint32_t receiver_of(const op::Send& message) const;
  void end_row();

  const Definitions& definitions_;
  std::vector<bool> is_mpi_;  ///< By region.
  std::deque<CallSite> sites_;
  FlatMap<Key, CallSite*> known_;
  std::map<std::tuple<std::string, std::string, std::string>, CallSite*> by_name_;
  MpiSummary summary_;
  std::array<SizeClass, 65> classes_{};  ///< By the number of bits in the size.
  // The latest sender's cells, and their positions by communicator and peer.
  std::uint32_t sender_ = 0;
  std::vector<MessageMatrix::Cell> row_;
  FlatMap<Key, std::size_t> in_row_;
  std::uint64_t strays_ = 0;
};

}  // namespace tracefold::reporting
