#pragma once

#include <array>
#include <memory>

namespace tracefold::mpi {

/// Room for `count` values, on the stack unless there are many.
template <class Value>
class Scratch {
 public:
  explicit Scratch(int count) {
    if (count > static_cast<int>(few_.size())) [[unlikely]] {
      many_.reset(new Value[static_cast<std::size_t>(count)]);
    }
  }
  Value* data() { return many_ ? many_.get() : few_.data(); }

 private:
  std::array<Value, 64> few_;
  std::unique_ptr<Value[]> many_;  // NOLINT(modernize-avoid-c-arrays)
};

}  // namespace tracefold::mpi
