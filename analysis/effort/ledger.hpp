// One rank's effort by region and step, in bounded memory.
#pragma once

#include <map>
#include <vector>

#include "analysis/effort/region_key.hpp"
#include "model/support/bytes.hpp"

namespace tracefold::effort {

inline constexpr std::size_t kMostRegions = 64;

/// What a meter hands over.
struct RankEffort {
  struct Series {
    RegionKey key;
    std::vector<Nanoseconds> bins;  ///< Step s is in bin (s - 1) >> bin_bits. May end early.
  };

  bool has_loop = false;
  LoopName loop;
  std::uint64_t steps = 0;
  Nanoseconds span = 0;
  std::map<RegionId, Nanoseconds> phases;  ///< They add up to all its effort.
  unsigned bin_bits = 0;
  std::vector<Series> regions;
  std::vector<Nanoseconds> other;
  std::vector<RegionKey> in_other;
  bool has_unlisted = false;  ///< Whether `other` holds more than those.

  [[nodiscard]] Bytes pack() const;
  static RankEffort unpack(ByteSpan bytes);
};

class Ledger {
 public:
  explicit Ledger(std::size_t most_bins) : most_bins_{most_bins}, accounts_(1) {}

  /// Counts once the step ends.
  void add(const RegionKey& key, Nanoseconds time) {
    const std::uint32_t guess = accounts_[latest_].next;
    latest_ = guess != kUnlisted && accounts_[guess].key == key ? guess : find(key);
    Account& account = accounts_[latest_];
    if (!std::exchange(account.is_touched, true)) touched_.push_back(latest_);
    account.pending += time;
  }
  /// `step` counts from 1.
  void end_step(std::uint64_t step);
  void move_into(RankEffort& effort);

 private:
  static constexpr std::uint32_t kUnlisted = 0;  ///< The account of all keys that found no room.

  /// A region has either all its time in bins of its own, or all in `other_`.
  enum class Standing : std::uint8_t { New, Own, Other };
  struct Account {
    RegionKey key;
    std::uint32_t next = kUnlisted;  ///< The one that last came after it.
    Standing standing = Standing::New;
    bool is_touched = false;
    Nanoseconds pending = 0;
    Nanoseconds total = 0;
    std::uint64_t first_step = 0;
    std::vector<Nanoseconds> bins;
  };

  std::uint32_t find(const RegionKey& key);
  void admit(std::uint32_t index, std::uint64_t step);
  void widen_bins();

  std::size_t most_bins_;
  unsigned bin_bits_ = 0;
  std::vector<Account> accounts_;
  std::map<RegionKey, std::uint32_t> by_key_;
  std::uint32_t latest_ = kUnlisted;
  std::vector<std::uint32_t> touched_;
  std::vector<std::uint32_t> own_;
  std::vector<Nanoseconds> other_;
};

}  // namespace tracefold::effort
