// The instruction that reads a hardware counter in user space, on each processor that has one.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <utility>

namespace tracefold {

#if defined(__x86_64__)

/// What an event's `config1` must hold for the kernel to allow read_counter_register().
inline std::uint64_t request_for_registers() { return 0; }

inline std::uint64_t read_counter_register(std::uint32_t number) {
  return __builtin_ia32_rdpmc(static_cast<int>(number));
}

#elif defined(__aarch64__)

/// Asks only if all cores are of one kind: a thread that moved to another kind in mid-read would trap.
inline std::uint64_t request_for_registers() {
  constexpr std::uint64_t kUserAccess = 2;
  int kinds = 0;
  std::error_code error;
  for (const auto& unit : std::filesystem::directory_iterator{"/sys/bus/event_source/devices", error})
    kinds += std::filesystem::exists(unit.path() / "format/rdpmc", error) ? 1 : 0;
  return kinds == 1 ? kUserAccess : 0;
}

template <std::size_t Number>
std::uint64_t read_numbered_register() {
  constexpr std::size_t kCycles = 31;
  constexpr std::size_t kInstructions = 32;
  std::uint64_t value = 0;
  if constexpr (Number == kCycles) {
    asm volatile("mrs %0, pmccntr_el0" : "=r"(value));
  } else if constexpr (Number == kInstructions) {
    asm volatile("mrs %0, s3_3_c9_c4_0" : "=r"(value));  // pmicntr_el0, which older assemblers do not know.
  } else {
    asm volatile("mrs %0, pmevcntr%c1_el0" : "=r"(value) : "i"(Number));
  }
  return value;
}

/// The register is part of the instruction.
inline std::uint64_t read_counter_register(std::uint32_t number) {
  static constexpr auto kReaders = []<std::size_t... Numbers>(std::index_sequence<Numbers...>) {
    return std::array{&read_numbered_register<Numbers>...};
  }
  (std::make_index_sequence<33>{});
  return kReaders[number]();
}

#else

inline std::uint64_t request_for_registers() { return 0; }

/// Never reached: KernelGroup maps no page of a hardware counter here.
inline std::uint64_t read_counter_register(std::uint32_t /*number*/) { __builtin_trap(); }

#endif

#if defined(__x86_64__) || defined(__aarch64__)
inline constexpr bool kHasCounterRegisters = true;
#else
inline constexpr bool kHasCounterRegisters = false;
#endif

}  // namespace tracefold
