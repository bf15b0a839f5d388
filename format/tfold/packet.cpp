#include "format/tfold/packet.hpp"

#include <zstd.h>

namespace tracefold::tfold {
namespace {

/// About a tenth of a second, to write and to read.
constexpr std::uint64_t kMostModelled = std::uint64_t{1} << 17U;

static_assert(kSlots <= NumberModel::kSlots);

constexpr int kQuick = 3;

/// The strongest level takes about half a second a megabyte, too long to hold up a job's end.
int level_for_text(std::size_t size) {
  constexpr int kStrongest = 19;
  constexpr int kMiddling = 9;
  if (size <= std::size_t{1} << 14U) return kStrongest;
  return size <= std::size_t{1} << 18U ? kMiddling : kQuick;
}

void put_compressed(ByteWriter& out, const Bytes& plain, int level) {
  Bytes packed(ZSTD_compressBound(plain.size()));
  const std::size_t size = ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), level);
  const bool helps = ZSTD_isError(size) == 0 && size < plain.size();
  out.number(helps ? plain.size() : 0);
  out.blob(helps ? ByteSpan{packed}.first(size) : ByteSpan{plain});
}

Bytes get_compressed(ByteReader& in, Allowance& allowance) {
  const std::uint64_t plain_size = in.number();
  const ByteSpan payload = in.blob();
  if (plain_size == 0) return {payload.begin(), payload.end()};
  allowance.spend(plain_size, 2);  // Texts are copied out of it.
  Bytes plain(plain_size);
  const std::size_t size = ZSTD_decompress(plain.data(), plain.size(), payload.data(), payload.size());
  if (ZSTD_isError(size) != 0) throw Error{std::string{"zstd refuses its data: "} + ZSTD_getErrorName(size)};
  if (size != plain_size) throw Error{"compressed data has the wrong size"};
  return plain;
}

Number take_number(ByteReader& in) { return {static_cast<Slot>(in.number()), in.number(), in.number()}; }

std::uint64_t code_number(NumberModel& model, Number number) {
  return number.slot == Slot::Even
             ? model.code_below(number.hint, number.value)
             : model.code(static_cast<std::size_t>(number.slot), number.hint, number.value);
}

}  // namespace

void PacketWriter::stop_modelling() {
  is_modelled_ = false;
  const Bytes few = std::move(few_);
  for (ByteReader in{{few.data(), few_used_}}; !in.at_end();) {
    const Number earlier = take_number(in);
    many_[static_cast<std::size_t>(earlier.slot)].number(earlier.value);
  }
}

void PacketWriter::add(Number number) {
  if (++count_ > kMostModelled && is_modelled_) stop_modelling();
  if (!is_modelled_) return many_[static_cast<std::size_t>(number.slot)].number(number.value);
  if (few_used_ + 3 * kMaxVarintBytes > few_.size()) few_.resize(2 * few_.size() + 256);
  std::uint8_t* const first = &few_[few_used_];
  *first = static_cast<std::uint8_t>(number.slot);
  few_used_ += static_cast<std::size_t>(put_varint(put_varint(first + 1, number.hint), number.value) - first);
}

Bytes PacketWriter::finish() {
  ByteWriter out;
  out.number(2 * count_ + (is_modelled_ ? 1 : 0));
  if (!is_modelled_) {
    ByteWriter plain;
    for (ByteWriter& numbers : many_) plain.blob(numbers.take());
    plain.raw(texts_.bytes());
    put_compressed(out, plain.bytes(), kQuick);
    return out.take();
  }
  put_compressed(out, texts_.bytes(), level_for_text(texts_.bytes().size()));
  BitCoder coder;
  NumberModel model{coder, count_};
  for (ByteReader in{{few_.data(), few_used_}}; !in.at_end();) code_number(model, take_number(in));
  out.raw(coder.finish());
  return out.take();
}

PacketReader::PacketReader(ByteSpan packet, Allowance& allowance) : allowance_{allowance} {
  ByteReader in{packet};
  const std::uint64_t head = in.number();
  remaining_ = head / 2;
  allowance.spend(remaining_, sizeof(std::uint64_t));
  unpacked_ = get_compressed(in, allowance);
  texts_ = ByteReader{unpacked_};
  if (head % 2 == 1) {
    NumberSource::in_range(remaining_, kMostModelled + 1, "the count of numbers");
    coder_ = BitCoder{in.raw(in.remaining())};
    model_.emplace(coder_, remaining_);
    return;
  }
  NumberSource::in_range(remaining_, unpacked_.size(), "the count of numbers");
  for (ByteReader& numbers : many_) numbers = ByteReader{texts_.blob()};
}

std::uint64_t PacketReader::take(Slot slot, std::uint64_t hint) {
  if (remaining_ == 0) throw Error{"the data ends in the middle of a record"};
  --remaining_;
  return model_ ? code_number(*model_, {slot, hint, 0}) : many_[static_cast<std::size_t>(slot)].number();
}

std::vector<std::string> PacketReader::get_texts() {
  allowance_.spend(ByteReader{texts_}.count(), sizeof(std::string));
  return texts_.texts();
}

void PacketReader::finish() const {
  if (remaining_ != 0 || !texts_.at_end()) throw Error{"a section holds more than it should"};
}

double ceiling_for_numbers(ByteSpan packet, std::size_t members) {
  constexpr double kBytesPerValue = 64;
  const std::uint64_t numbers = ByteReader{packet}.number() / 2;
  return kBytesPerValue * static_cast<double>(numbers) * static_cast<double>(members);
}

}  // namespace tracefold::tfold
