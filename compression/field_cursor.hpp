#pragma once

#include <array>
#include <functional>
#include <vector>

#include "compression/field_coding.hpp"
#include "compression/folded_trace.hpp"
#include "compression/ramps.hpp"
#include "model/definitions.hpp"

namespace tracefold {

/// Gives back the fields of one step's operations on one location, with peers as ranks and communicators as
/// the run's ids.
class FieldCursor {
 public:
  FieldCursor(const Step& step, const Definitions& definitions, std::uint32_t location);

  /// The values last until the next call.
  std::span<const std::int64_t> next(RequestSteps& requests) {
    for (Stream& stream : streams_) {
      values_[stream.field] = stream.value();
      stream.advance();
    }
    if (request_field_ != kNone)
      values_[request_field_] = requests.decode(values_[kRequestCode], request_role_);
    return {values_.data(), size_};
  }

  /// The same, copied to where there is room for kMaxValues. Returns their number.
  std::size_t copy_next(RequestSteps& requests, std::int64_t* out) {
    constexpr std::size_t kUsual = 6;
    std::memcpy(out, values_.data(), kUsual * sizeof *out);
    if (size_ > kUsual) std::memcpy(out + kUsual, &values_[kUsual], (kMaxValues - kUsual) * sizeof *out);
    std::int64_t request_code = values_[kRequestCode];
    for (Stream& stream : streams_) {
      if (stream.field == kRequestCode) {
        request_code = stream.code;
      } else {
        out[stream.field] = stream.value();
      }
      stream.advance();
    }
    if (request_field_ != kNone) out[request_field_] = requests.decode(request_code, request_role_);
    return size_;
  }

  [[nodiscard]] bool is_constant(std::size_t field) const;

  /// Passes over `visits` operations by whole loops, and says how often each kind occurred. Only
  /// communicators, peers and, if asked for, the fields that Traffic counts are right in those.
  enum class Detail : std::uint8_t { Channels, Traffic };
  void skip(std::uint64_t visits, RequestSteps& requests, Detail detail,
            const std::function<void(const Event& operation, std::uint64_t times)>& tally);

 private:
  static constexpr std::uint32_t kRequestCode = kMaxValues;

  /// A field that varies.
  struct Stream {
    std::uint32_t field;
    FieldRole role;
    std::int64_t code;
    std::int64_t scale;
    PatternCursor differences;
    LaggedDifferences lagged;
    std::span<const CommId> communicators;
    std::vector<std::int64_t> peers;

    [[nodiscard]] std::int64_t value() const {
      if (role == FieldRole::Peer) return look_up(peers, code);
      return role == FieldRole::Communicator && code >= 0 ? look_up(communicators, code) : code;
    }
    void advance() {
      std::int64_t difference = differences.next();
      if (lagged.has_lag()) [[unlikely]] {
        std::int64_t& before = lagged.next();
        before = difference = wrapping_add(before, difference);
      }
      code = wrapping_add(code, wrapping_mul(difference, scale));
    }
    void skip(std::uint64_t count);
    /// How many values from the next on are known to equal it.
    std::uint64_t steady() { return !lagged.has_lag() && differences.peek() == 0 ? differences.steady() : 1; }
    std::uint64_t repeating(std::uint64_t period) {
      return lagged.has_lag() ? 0 : differences.repeating(period);
    }
  };

  template <class Table>
  static std::int64_t look_up(const Table& table, std::int64_t index) {
    if (static_cast<std::size_t>(index) >= table.size())
      throw Error{"a peer or communicator is out of range"};
    return table[static_cast<std::size_t>(index)];
  }

  void pass_together(std::span<Stream* const> streams, std::uint64_t visits, std::uint64_t times,
                     const std::function<void(std::uint64_t)>& tally);

  std::vector<Stream> streams_;
  EventKind kind_;
  std::size_t size_;
  std::uint32_t request_field_ = kNone;
  FieldRole request_role_ = FieldRole::Request;
  std::array<std::int64_t, kMaxValues + 1> values_{};
};

}  // namespace tracefold
