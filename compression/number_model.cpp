#include "compression/number_model.hpp"

#include <algorithm>
#include <bit>

#include "model/support/flat_map.hpp"

namespace tracefold {
namespace {

// Odds are handled as binary logarithms in 256ths, drawn as straight lines between the powers of two.
// Integers alone keep writer and reader in step on any machine.
constexpr std::int32_t kLongestOdds = 15 * 256;
constexpr std::int32_t kFirstWeight = 20'000;  ///< Of 65,536.

constexpr auto kLogOfCount = [] {
  std::array<std::int32_t, 256> logs{};
  for (std::uint32_t count = 0; count < logs.size(); ++count) {
    const std::uint32_t weighted = 4 * count + 1;
    const auto whole = static_cast<std::uint32_t>(std::bit_width(weighted)) - 1;
    logs[count] = static_cast<std::int32_t>(256 * whole + (weighted << 8U >> whole) - 256);
  }
  return logs;
}();

std::int32_t chance_from(std::int32_t odds) {
  const auto size = static_cast<std::uint32_t>(std::min(std::abs(odds), kLongestOdds));
  const auto unlikely = static_cast<std::int32_t>((1U << 24U) / (256 + ((256 + size % 256) << size / 256)));
  return odds > 0 ? static_cast<std::int32_t>(BitCoder::kCertain) - unlikely : unlikely;
}

}  // namespace

BitCoder::BitCoder(ByteSpan bytes) : reads_{true}, unread_{bytes} {
  for (int i = 0; i < 8; ++i) shift_in();
}

void BitCoder::shift_in() {
  window_ = window_ << 8U | (unread_.empty() ? 0 : unread_.front());
  unread_ = unread_.subspan(unread_.empty() ? 0 : 1);
}

bool BitCoder::code(std::uint32_t chance, bool bit) {
  const std::uint64_t middle = low_ + ((high_ - low_) >> 16U) * chance;
  if (reads_) bit = window_ <= middle;
  high_ = bit ? middle : high_;
  low_ = bit ? low_ : middle + 1;
  for (; ((low_ ^ high_) >> 56U) == 0; low_ <<= 8U, high_ = high_ << 8U | 0xffU) {
    if (reads_) {
      shift_in();
    } else {
      written_.push_back(static_cast<std::uint8_t>(low_ >> 56U));
    }
  }
  return bit;
}

Bytes BitCoder::finish() {
  written_.push_back(static_cast<std::uint8_t>(high_ >> 56U));
  return std::move(written_);
}

NumberModel::NumberModel(BitCoder& coder, std::uint64_t count)
    : coder_{coder}, cells_(std::bit_ceil(std::min<std::uint64_t>(64 * count, 1U << 20U))) {
  weights_.fill(kFirstWeight);
}

bool NumberModel::code_bit(std::size_t stage, bool bit) {
  std::array<Cell*, kContexts> cells{};
  std::array<std::int32_t*, kContexts> weights{};
  std::array<std::int32_t, kContexts> odds{};
  std::int64_t sum = 0;
  for (std::size_t i = 0; i < kContexts; ++i) {
    const std::uint64_t hash = mix_hash(contexts_[i], bits_so_far_);
    Cell& cell = *(cells[i] = &cells_[(hash >> 32U) & (cells_.size() - 1)]);
    if (cell.check != static_cast<std::uint16_t>(hash)) cell = {static_cast<std::uint16_t>(hash), {}};
    const auto [zeros, ones] = cell.seen;
    const std::size_t trust =
        zeros > 0 && ones > 0 ? 0 : std::clamp<std::size_t>(zeros + ones, 1, kTrustLevels - 1);
    weights[i] = &weights_[(stage * kContexts + i) * kTrustLevels + trust];
    odds[i] = kLogOfCount[ones] - kLogOfCount[zeros];
    sum += std::int64_t{*weights[i]} * odds[i];
  }
  const std::int32_t chance = chance_from(static_cast<std::int32_t>(sum / 65'536));
  bit = coder_.code(static_cast<std::uint32_t>(chance), bit);

  const std::int32_t error = (bit ? static_cast<std::int32_t>(BitCoder::kCertain) : 0) - chance;
  for (std::size_t i = 0; i < kContexts; ++i) {
    *weights[i] = std::clamp(*weights[i] + odds[i] * error / 16'384, -(1 << 20), 1 << 20);
    std::array<std::uint8_t, 2>& seen = cells[i]->seen;
    if (seen[bit ? 1 : 0] == UINT8_MAX) seen[bit ? 0 : 1] /= 2;
    seen[bit ? 1 : 0] = seen[bit ? 1 : 0] == UINT8_MAX ? 128 : seen[bit ? 1 : 0] + 1;
  }
  bits_so_far_ = mix_hash(bits_so_far_, bit ? 2 : 1);
  return bit;
}

std::uint64_t NumberModel::code(std::size_t slot, std::uint64_t hint, std::uint64_t value) {
  const std::uint64_t meaning = mix_hash(slot, 1U << 8U);
  const std::uint64_t hinted = mix_hash(meaning, hint);
  std::array<std::uint64_t, 9> after{meaning};
  for (std::size_t i = 0; i < latest_.size(); ++i) after[i + 1] = mix_hash(after[i], latest_[i]);
  contexts_ = {
      0,        meaning, hinted, mix_hash(meaning, latest_in_slot_[slot]), mix_hash(hinted, latest_[0]),
      after[3], after[8]};
  for (std::size_t i = 0; i < kContexts; ++i) contexts_[i] = mix_hash(contexts_[i], i + 1);
  bits_so_far_ = 0;

  // Whether it is 0; its length in fours, counted up, and the rest of that; its bits below the highest.
  std::uint64_t coded = 0;
  if (code_bit(0, value != 0)) {
    const auto true_length = static_cast<unsigned>(std::bit_width(value | 1U)) - 1;
    unsigned length = 0;
    while (length < 60 && code_bit(1, true_length >= length + 4)) length += 4;
    length += code_bit(1, (true_length & 2U) != 0) ? 2 : 0;
    length += code_bit(1, (true_length & 1U) != 0) ? 1 : 0;
    for (coded = 1; length-- > 0;)
      coded = 2 * coded + (code_bit(coded < 4 ? 2 : 3, ((value >> length) & 1U) != 0) ? 1 : 0);
  }
  std::shift_right(latest_.begin(), latest_.end(), 1);
  return latest_[0] = latest_in_slot_[slot] = coded;
}

std::uint64_t NumberModel::code_below(std::uint64_t limit, std::uint64_t value) {
  std::uint64_t low = 0;
  while (limit - low > 1) {
    const std::uint64_t middle = low + (limit - low) / 2;
    (coder_.code(BitCoder::kCertain / 2, value >= middle) ? low : limit) = middle;
  }
  return low;
}

}  // namespace tracefold
