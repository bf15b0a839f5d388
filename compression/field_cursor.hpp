#pragma once

#include <vector>

#include "compression/folded_trace.hpp"
#include "model/definitions.hpp"

namespace tracefold {

/// Gives back the values of one field of one step, with peers as ranks and communicators as the run's
/// ids. Requests come as ages, for RequestAges to decode.
class FieldCursor {
 public:
  FieldCursor(FieldRole role, const Column& column, std::int64_t first, std::span<const CommId> communicators,
              std::vector<std::int64_t> peers)
      : role_{role},
        is_constant_{column.pattern.empty()},
        differences_{column.pattern},
        scale_{column.scale},
        next_{first},
        communicators_{communicators},
        peers_{std::move(peers)} {}

  [[nodiscard]] FieldRole role() const { return role_; }
  [[nodiscard]] bool is_constant() const { return is_constant_; }

  std::int64_t next() {
    const std::int64_t value = next_;
    next_ = wrapping_add(value, wrapping_mul(differences_.next(), scale_));
    if (role_ == FieldRole::Peer) return look_up(peers_, value);
    return role_ == FieldRole::Communicator && value >= 0 ? look_up(communicators_, value) : value;
  }

 private:
  template <class Table>
  static std::int64_t look_up(const Table& table, std::int64_t index) {
    if (static_cast<std::size_t>(index) >= table.size())
      throw Error{"a peer or communicator is out of range"};
    return table[static_cast<std::size_t>(index)];
  }

  FieldRole role_;
  bool is_constant_;
  PatternCursor differences_;
  std::int64_t scale_;
  std::int64_t next_;
  std::span<const CommId> communicators_;
  std::vector<std::int64_t> peers_;
};

std::vector<FieldCursor> open_fields(const Step& step, const Definitions& definitions,
                                     std::uint32_t location);

}  // namespace tracefold
