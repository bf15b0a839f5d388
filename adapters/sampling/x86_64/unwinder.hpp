#pragma once

#include <span>

#include "adapters/sampling/x86_64/frame_rules.hpp"

namespace tracefold::sampling {

struct Registers {
  std::array<Word, kRegisters> values;
  std::uint32_t known = 0;  ///< A bit for each.

  void set(std::uint8_t number, Word value) {
    values[number] = value;
    known |= 1U << number;
  }
};

/// Whose code an address is in.
enum class Owner : std::uint8_t { Program, CLibrary, OpenMp, Tracefold };

/// Before any other call here.
void find_owners();
/// Whether the code may be inside malloc.
bool may_be_allocating(Word address) noexcept;

/// For one thread. It takes no lock, and reads nothing but that thread's stack and the modules' tables.
class Unwinder {
 public:
  Unwinder(Word stack_low, Word stack_high) : stack_low_{stack_low}, stack_high_{stack_high} {}

  /// The words of a Stack record after its ticks, with the functions whose frames are above `above`. A
  /// function that calls itself is there once.
  std::span<const Word> unwind(Registers registers, Word above, Nanoseconds weight) noexcept;

 private:
  struct Known {
    Word address = 0;
    FrameRule rule;
    Owner owner = Owner::Program;
  };
  struct Frame {
    Word function;
    Word frame;
    Owner owner;
  };

  const Known& known_at(Word address);
  bool follow(const Recipe& recipe, const Registers& registers, Word frame, Word& value) const;
  /// True if it got to the thread's start.
  bool walk(Registers& registers, Word above);
  void add(Frame frame);

  Word stack_low_;
  Word stack_high_;
  Word lowest_readable_ = 0;
  unsigned closed_libraries_ = 0;
  std::array<Known, 1024> known_{};
  /// The innermost first. One place in a record stays free for kUnknownCallers.
  std::array<Frame, kMostStackFrames - 1> frames_{};
  std::size_t depth_ = 0;
  std::array<Word, 1 + 2 * kMostStackFrames> words_{};
};

}  // namespace tracefold::sampling
