// Functions that take the place of the C library's in the references of the program and its libraries. Unlike
// exported ones, they cost nothing while they are not wanted, and never get Tracefold's own calls.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "adapters/linking/elf_image.hpp"

namespace tracefold {

/// A name as a template argument.
template <std::size_t Size>
struct Symbol {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays,google-explicit-constructor)
  constexpr Symbol(const char (&literal)[Size]) { std::copy_n(literal, Size, letters.begin()); }
  [[nodiscard]] constexpr std::string_view view() const { return {letters.data(), Size - 1}; }

  std::array<char, Size> letters{};
};

template <Symbol kName>
inline constinit std::atomic<void*> real_address = nullptr;

/// What a reference to this name would have led to.
template <Symbol kName, class Function>
[[gnu::always_inline]] inline Function* real_function() {
  return reinterpret_cast<Function*>(real_address<kName>.load(std::memory_order_relaxed));
}

struct StandIn {
  std::string_view name;
  std::string_view real_name;  ///< Of the function that it calls: fprintf's stand-in calls vfprintf.
  std::atomic<void*>* real;
  void* for_program;
  void* for_mpi_library;  ///< Null to leave its references alone.
};

template <Symbol kName, Symbol kRealName = kName, class Function>
StandIn stand_in(Function* for_program, std::type_identity_t<Function>* for_mpi_library) {
  return {kName.view(), kRealName.view(), &real_address<kRealName>, reinterpret_cast<void*>(for_program),
          reinterpret_cast<void*>(for_mpi_library)};
}

template <Symbol kName, class Function>
StandIn for_all(Function* function) {
  return stand_in<kName>(function, function);
}

template <Symbol kName, class Function>
StandIn for_program(Function* function) {
  return stand_in<kName>(function, nullptr);
}

/// Before start_redirecting().
void offer_stand_ins(std::span<const StandIn> offered);

bool has_stand_in(const char* name);
/// For a reference of `image`.
std::optional<void*> stand_in_for(const ElfImage::Reference& reference, const ElfImage& image, Images images);
/// Those in the image's variables, as in a table of system calls. They have to equal what its code takes for
/// them.
void redirect_stored_addresses(const ElfImage& image, Images images);

}  // namespace tracefold
