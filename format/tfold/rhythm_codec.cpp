#include "format/tfold/rhythm_codec.hpp"

namespace tracefold::tfold {
namespace {

constexpr const char* kMalformed = "a rhythm is malformed";

/// The lengths of three lists share a number.
constexpr std::size_t kBinCounts = Rhythm::kMostBins;
constexpr std::size_t kLastingCounts = RoundSeries::kScales;
constexpr std::size_t kOutlierCounts = Rhythm::kMostOutliers + 1;

void put(ByteWriter& out, const Rhythm::Height& height) {
  out.signed_number(height.slowest.steps);
  out.number(height.others.parts);
}

void put(ByteWriter& out, const Rhythm& rhythm) {
  out.number(rhythm.keys.size());
  for (const RoundKey& key : rhythm.keys) {
    for (const SiteId site : {key.before, key.first, key.last}) out.number(site);
  }
  out.signed_number(rhythm.excess.steps);
  out.number(rhythm.slow_ranks.parts);
  out.number((rhythm.outliers.size() * kLastingCounts + rhythm.lasting.size()) * kBinCounts +
             rhythm.bins.size() - 1);
  for (const Share share : rhythm.lasting) out.number(share.parts);
  for (const Rhythm::Bin& bin : rhythm.bins) {
    out.number(bin.rounds);
    put(out, bin.height);
  }
  for (const Rhythm::Outlier& outlier : rhythm.outliers) {
    out.number(outlier.round);
    out.number(outlier.holder);
    put(out, outlier.height);
  }
}

Ratio get_ratio(ByteReader& in) {
  const std::int64_t steps = in.signed_number();
  if (steps < -Ratio::kMostSteps || steps > Ratio::kMostSteps) throw Error{kMalformed};
  return {steps};
}

Share get_share(ByteReader& in) {
  return {static_cast<std::uint8_t>(in.index(Share::kWhole + 1, "a share"))};
}

Rhythm::Height get_height(ByteReader& in) { return {get_ratio(in), get_share(in)}; }

Rhythm get_rhythm(ByteReader& in, const Definitions& definitions) {
  constexpr std::uint64_t kMostRounds = std::uint64_t{1} << 52U;
  const auto site = [&] { return in.index(definitions.sites.size(), "a call site"); };
  Rhythm rhythm;
  rhythm.keys.resize(in.count());
  for (RoundKey& key : rhythm.keys) key = {site(), site(), site()};
  rhythm.excess = get_ratio(in);
  rhythm.slow_ranks = get_share(in);
  const std::size_t lengths = in.index(kBinCounts * kLastingCounts * kOutlierCounts, "the length of a list");
  rhythm.bins.resize(lengths % kBinCounts + 1);
  rhythm.lasting.resize(lengths / kBinCounts % kLastingCounts);
  rhythm.outliers.resize(lengths / kBinCounts / kLastingCounts);
  for (Share& share : rhythm.lasting) share = get_share(in);
  for (Rhythm::Bin& bin : rhythm.bins) {
    bin = {in.number(), get_height(in)};
    if (bin.rounds == 0 || bin.rounds > kMostRounds) throw Error{kMalformed};
  }
  std::uint64_t earliest = 0;
  for (Rhythm::Outlier& outlier : rhythm.outliers) {
    outlier = {in.number(), in.index(definitions.locations.size(), "a location"), get_height(in)};
    if (outlier.round < earliest || outlier.round >= rhythm.rounds()) throw Error{kMalformed};
    earliest = outlier.round + 1;
  }
  return rhythm;
}

}  // namespace

Bytes encode_rhythms(std::span<const Rhythm> rhythms, std::size_t most_bytes) {
  ByteWriter out;
  for (const Rhythm& rhythm : rhythms) {
    ByteWriter one;
    put(one, rhythm);
    if (out.bytes().empty() || out.bytes().size() + one.bytes().size() <= most_bytes) out.raw(one.bytes());
  }
  return out.take();
}

std::vector<Rhythm> decode_rhythms(ByteSpan bytes, const Definitions& definitions) {
  std::vector<Rhythm> rhythms;
  for (ByteReader in{bytes}; !in.at_end();) rhythms.push_back(get_rhythm(in, definitions));
  return rhythms;
}

}  // namespace tracefold::tfold
