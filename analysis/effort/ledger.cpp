#include "analysis/effort/ledger.hpp"

#include <algorithm>

namespace tracefold::effort {
namespace {

constexpr std::size_t kMostAccounts = 1024;

void add_to_bin(std::vector<Nanoseconds>& bins, std::size_t bin, Nanoseconds time) {
  if (bin >= bins.size()) bins.resize(bin + 1);
  bins[bin] += time;
}

void join_pairs(std::vector<Nanoseconds>& bins) {
  for (std::size_t bin = 1; bin < bins.size(); ++bin) bins[bin / 2] += std::exchange(bins[bin], 0);
  bins.resize((bins.size() + 1) / 2);
}

void put_border(ByteWriter& out, const Border& border) {
  for (const std::uint32_t id : {border.region, border.site, border.caller}) out.number(id);
}

std::uint32_t get_id(ByteReader& in) { return in.index(UINT64_MAX, "an id"); }

Border get_border(ByteReader& in) { return {get_id(in), get_id(in), get_id(in)}; }

void put_key(ByteWriter& out, const RegionKey& key) {
  put_border(out, key.from);
  put_border(out, key.to);
  out.number(key.phase);
}

RegionKey get_key(ByteReader& in) { return {get_border(in), get_border(in), get_id(in)}; }

void put_bins(ByteWriter& out, const std::vector<Nanoseconds>& bins) {
  out.number(bins.size());
  for (const Nanoseconds time : bins) out.number(time);
}

std::vector<Nanoseconds> get_bins(ByteReader& in) {
  std::vector<Nanoseconds> bins(in.count());
  for (Nanoseconds& time : bins) time = in.number();
  return bins;
}

}  // namespace

Bytes RankEffort::pack() const {
  ByteWriter out;
  out.number(has_loop ? 1 : 0);
  put_border(out, loop.head);
  for (const std::uint64_t number : {loop.passes_around, steps, span, std::uint64_t{bin_bits}})
    out.number(number);
  out.number(phases.size());
  for (const auto& [marker, time] : phases) {
    out.number(marker);
    out.number(time);
  }
  out.number(regions.size());
  for (const Series& region : regions) {
    put_key(out, region.key);
    put_bins(out, region.bins);
  }
  put_bins(out, other);
  out.number(in_other.size());
  for (const RegionKey& key : in_other) put_key(out, key);
  out.number(has_unlisted ? 1 : 0);
  return out.take();
}

RankEffort RankEffort::unpack(ByteSpan bytes) {
  ByteReader in{bytes};
  RankEffort effort;
  effort.has_loop = in.number() != 0;
  effort.loop = {get_border(in), in.number()};
  effort.steps = in.number();
  effort.span = in.number();
  effort.bin_bits = in.index(64, "the width of a bin");
  for (std::size_t left = in.count(); left > 0; --left) {
    const RegionId marker = get_id(in);
    effort.phases[marker] = in.number();
  }
  effort.regions.resize(in.count());
  for (Series& region : effort.regions) region = {get_key(in), get_bins(in)};
  effort.other = get_bins(in);
  effort.in_other.resize(in.count());
  for (RegionKey& key : effort.in_other) key = get_key(in);
  effort.has_unlisted = in.number() != 0;
  return effort;
}

std::uint32_t Ledger::find(const RegionKey& key) {
  auto place = by_key_.find(key);
  if (place == by_key_.end()) {
    if (accounts_.size() == kMostAccounts) return kUnlisted;
    place = by_key_.emplace(key, static_cast<std::uint32_t>(accounts_.size())).first;
    accounts_.emplace_back().key = key;
  }
  return accounts_[latest_].next = place->second;
}

/// A newcomer takes the place of the region that has had the least per step, if it has more.
void Ledger::admit(std::uint32_t index, std::uint64_t step) {
  Account& account = accounts_[index];
  account.standing = Standing::Other;
  account.first_step = step;
  if (index == kUnlisted) return;
  if (own_.size() == kMostRegions) {
    const auto rate_of = [&](std::uint32_t own) {
      return (accounts_[own].total + accounts_[own].pending) / (step + 1 - accounts_[own].first_step);
    };
    const auto least = std::ranges::min_element(own_, {}, rate_of);
    if (rate_of(*least) >= account.pending) return;
    Account& ousted = accounts_[*least];
    ousted.standing = Standing::Other;
    const std::vector<Nanoseconds> bins = std::exchange(ousted.bins, {});
    for (std::size_t bin = 0; bin < bins.size(); ++bin) add_to_bin(other_, bin, bins[bin]);
    own_.erase(least);
  }
  account.standing = Standing::Own;
  own_.push_back(index);
}

void Ledger::widen_bins() {
  ++bin_bits_;
  join_pairs(other_);
  for (const std::uint32_t own : own_) join_pairs(accounts_[own].bins);
}

void Ledger::end_step(std::uint64_t step) {
  if ((step - 1) >> bin_bits_ >= most_bins_) widen_bins();
  for (const std::uint32_t index : touched_) {
    Account& account = accounts_[index];
    if (account.standing == Standing::New) admit(index, step);
    add_to_bin(account.standing == Standing::Own ? account.bins : other_, (step - 1) >> bin_bits_,
               account.pending);
    account.total += std::exchange(account.pending, 0);
    account.is_touched = false;
  }
  touched_.clear();
}

void Ledger::move_into(RankEffort& effort) {
  effort.bin_bits = bin_bits_;
  effort.other = std::move(other_);
  effort.has_unlisted = accounts_[kUnlisted].standing != Standing::New;
  for (Account& account : std::span{accounts_}.subspan(1)) {
    if (account.standing == Standing::Own) effort.regions.push_back({account.key, std::move(account.bins)});
    if (account.standing == Standing::Other) effort.in_other.push_back(account.key);
  }
}

}  // namespace tracefold::effort
