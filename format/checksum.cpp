#include "format/checksum.hpp"

#include <xxhash.h>

#include <new>

// Some builds of the library for x86 have this, which uses the widest vectors that the processor has.
extern "C" [[gnu::weak, gnu::visibility("default")]] XXH_errorcode XXH3_64bits_update_dispatch(  // NOLINT
    XXH3_state_t* state, const void* input, std::size_t size);

namespace tracefold {

Checksum::Checksum() : state_{XXH3_createState(), [](XXH3_state_t* state) { XXH3_freeState(state); }} {
  if (!state_) throw std::bad_alloc{};
  XXH3_64bits_reset(state_.get());
}

void Checksum::add(ByteSpan bytes) {
  const auto update =
      XXH3_64bits_update_dispatch != nullptr ? XXH3_64bits_update_dispatch : XXH3_64bits_update;
  if (!bytes.empty()) update(state_.get(), bytes.data(), bytes.size());
}

std::uint64_t Checksum::value() const { return XXH3_64bits_digest(state_.get()); }

std::uint64_t checksum_of(ByteSpan bytes) {
  Checksum checksum;
  checksum.add(bytes);
  return checksum.value();
}

}  // namespace tracefold
