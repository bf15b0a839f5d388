#pragma once

#include <memory>
#include <utility>

#include "format/file.hpp"

namespace tracefold {

/// A descriptor that stays open inside a program, which may close it and use the number for a file of its
/// own. That file is never read or closed. `kIdentify` tells what a number stands for now.
template <auto kIdentify>
class KeptDescriptor {
 public:
  explicit KeptDescriptor(Descriptor opened) : descriptor_{std::move(opened)} {
    descriptor_.move_out_of_the_way();
    identity_ = kIdentify(descriptor_.get());
  }
  KeptDescriptor(KeptDescriptor&&) noexcept = default;
  ~KeptDescriptor() {
    if (get() < 0) std::construct_at(&descriptor_);  // Forgets the number without closing it.
  }

  /// -1 once it is lost. Takes a system call.
  [[nodiscard]] int get() const {
    return descriptor_.is_open() && kIdentify(descriptor_.get()) == identity_ ? descriptor_.get() : -1;
  }

 private:
  Descriptor descriptor_;
  decltype(kIdentify(0)) identity_{};
};

}  // namespace tracefold
