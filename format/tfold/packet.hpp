// Numbers and texts as bytes. Few numbers are modelled, which is small but slow; many go through zstd.
#pragma once

#include <array>
#include <optional>

#include "compression/number_model.hpp"
#include "format/tfold/numbers.hpp"

namespace tracefold::tfold {

class PacketWriter final : public NumberSink {
 public:
  /// Packets that a file has many of should not be modelled.
  explicit PacketWriter(bool may_model = true) : is_modelled_{may_model} {}

  void add(Number number) override;
  void put_text(std::string_view text) { texts_.text(text); }
  void put_texts(const std::vector<std::string>& texts) { texts_.texts(texts); }
  Bytes finish();

 private:
  void stop_modelling();

  bool is_modelled_;
  std::uint64_t count_ = 0;
  Bytes few_;  ///< The slot, hint and value of each, then unused room.
  std::size_t few_used_ = 0;
  std::array<ByteWriter, kSlots> many_;
  ByteWriter texts_;
};

class PacketReader final : public NumberSource {
 public:
  PacketReader(ByteSpan packet, Allowance& allowance);
  PacketReader(const PacketReader&) = delete;
  PacketReader& operator=(const PacketReader&) = delete;
  ~PacketReader() override = default;

  std::uint64_t take(Slot slot, std::uint64_t hint) override;
  [[nodiscard]] std::uint64_t remaining() const override { return remaining_; }
  Allowance& allowance() override { return allowance_; }
  std::string get_text() { return texts_.text(); }
  std::vector<std::string> get_texts();
  /// Throws if anything is left.
  void finish() const;

 private:
  Allowance& allowance_;
  std::uint64_t remaining_ = 0;
  Bytes unpacked_;
  ByteReader texts_;
  std::array<ByteReader, kSlots> many_;
  BitCoder coder_;
  std::optional<NumberModel> model_;
};

/// No packet unfolds to more, apart from its texts and lists, if its series have one value for each member.
double ceiling_for_numbers(ByteSpan packet, std::size_t members);

}  // namespace tracefold::tfold
