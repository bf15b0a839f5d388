#include "adapters/sampling/x86_64/unwinder.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <sys/auxv.h>

#include <cstring>
#include <filesystem>

#include "adapters/sampling/sampler.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): registers and the loader's tables hold addresses as numbers.
namespace tracefold::sampling {
namespace {

struct ModuleTables {
  const std::uint8_t* index = nullptr;  ///< Identifies the module, too.
  const char* path = "";
};

#if __GLIBC_PREREQ(2, 35)
ModuleTables tables_at(Word address) {
  dl_find_object found;
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return {};
  return {static_cast<const std::uint8_t*>(found.dlfo_eh_frame), found.dlfo_link_map->l_name};
}
#else
/// An older C library has only this way, whose lock a thread may take again.
ModuleTables tables_at(Word address) {
  std::pair<Word, ModuleTables> search{address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* state) {
        auto& [wanted, found] = *static_cast<std::pair<Word, ModuleTables>*>(state);
        ModuleTables tables{nullptr, module->dlpi_name};
        bool has_it = false;
        for (const ElfW(Phdr) & segment : std::span{module->dlpi_phdr, module->dlpi_phnum}) {
          const Word start = module->dlpi_addr + segment.p_vaddr;
          has_it |= segment.p_type == PT_LOAD && wanted - start < segment.p_memsz;
          if (segment.p_type == PT_GNU_EH_FRAME) tables.index = reinterpret_cast<const std::uint8_t*>(start);
        }
        if (has_it) found = tables;
        return has_it ? 1 : 0;
      },
      &search);
  return search.second;
}
#endif

struct Owners {
  const std::uint8_t* c_library = nullptr;
  const std::uint8_t* loader = nullptr;
  const std::uint8_t* allocator = nullptr;
  const std::uint8_t* tracefold = nullptr;
  std::string_view adapter_folder;
  Word python_loop = 0;
};
constinit Owners owners;

Owner owner_of(const ModuleTables& module) {
  if (module.index == owners.c_library || module.index == owners.loader) return Owner::CLibrary;
  const std::string_view path = module.path;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (name.starts_with("libgomp") || name.starts_with("libomp.") || name.starts_with("libiomp"))
    return Owner::OpenMp;
  const bool is_own = module.index == owners.tracefold || path.starts_with(owners.adapter_folder);
  return is_own ? Owner::Tracefold : Owner::Program;
}

}  // namespace

void find_owners() {
  const ModuleTables own = tables_at(address_of(&owners));
  static const auto* const folder =
      new std::string{std::filesystem::path{own.path}.parent_path() / "tracefold/"};
  owners = {tables_at(reinterpret_cast<Word>(&gnu_get_libc_version)).index,
            tables_at(getauxval(AT_BASE)).index, tables_at(reinterpret_cast<Word>(&calloc)).index, own.index,
            *folder};
  with_loaded_images([](Images images) {
    constexpr std::string_view kLoop = "_PyEval_EvalFrameDefault";
    if (const ElfImage* python = first_to_define(images, kLoop))
      owners.python_loop = address_of(python->find(kLoop));
  });
}

bool may_be_allocating(Word address) noexcept {
  const ModuleTables module = tables_at(address);
  return module.index == nullptr || module.index == owners.allocator || owner_of(module) != Owner::Program;
}

inline const Unwinder::Known& Unwinder::known_at(Word address) {
  constexpr Word kSpread = 0x9e3779b97f4a7c15;
  Known& known = known_[(address * kSpread >> 40U) % known_.size()];
  if (known.address != address) [[unlikely]] {
    const ModuleTables module = tables_at(address);
    known = {address};
    if (module.index != nullptr) known = {address, rule_at(module.index, address), owner_of(module)};
  }
  return known;
}

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] inline bool Unwinder::follow(const Recipe& recipe,
                                                                                   const Registers& registers,
                                                                                   Word frame,
                                                                                   Word& value) const {
  if (recipe.base != Recipe::kFrame && (registers.known >> recipe.base & 1U) == 0) return false;
  value = (recipe.base == Recipe::kFrame ? frame : registers.values[recipe.base]) +
          static_cast<Word>(recipe.offset);
  if (!recipe.is_stored) return true;
  if (value < lowest_readable_ || value > stack_high_ - sizeof(Word) || value % sizeof(Word) != 0)
    return false;
  value = *reinterpret_cast<const Word*>(value);
  return true;
}

inline void Unwinder::add(Frame frame) {
  if (frame.owner == Owner::OpenMp) {
    frame.function = kOpenMpRuntime;
    while (depth_ > 0 && frames_[depth_ - 1].owner == Owner::CLibrary) --depth_;
  }
  if (frame.function == owners.python_loop) frame.function = kPythonInterpreter;
  if (depth_ > 0 && frames_[depth_ - 1].function == frame.function) return;
  if (depth_ == frames_.size()) [[unlikely]] {
    // The middle of a very deep stack says least.
    constexpr std::size_t kInnermost = 16;
    constexpr std::size_t kDropped = 64;
    std::copy(frames_.begin() + kInnermost + kDropped, frames_.end(), frames_.begin() + kInnermost);
    depth_ -= kDropped;
    frames_[kInnermost] = {kUnknownCallers, frames_[kInnermost].frame, Owner::Program};
  }
  frames_[depth_++] = frame;
}

bool Unwinder::walk(Registers& registers, Word above) {
  constexpr int kMostSteps = 10'000;
  constexpr Word kRedZone = 128;
  const Word innermost = registers.values[kRsp];
  // On another stack, as a coroutine's, nothing is known to be readable.
  lowest_readable_ =
      innermost >= stack_low_ + kRedZone && innermost < stack_high_ ? innermost - kRedZone : UINT64_MAX;
  Word address = registers.values[kRip];
  for (int step = 0; step < kMostSteps; ++step) {
    const Known& known = known_at(address);
    const FrameRule& rule = known.rule;
    if (rule.registers[0].base == Recipe::kNothing) return true;
    Word frame = 0;
    const bool has_frame = follow(rule.frame, registers, 0, frame) && frame > registers.values[kRsp];
    if (!has_frame) frame = registers.values[kRsp];
    if (rule.function != 0 && frame > above && known.owner != Owner::Tracefold && !rule.is_stub &&
        !rule.is_signal_frame)
      add({rule.function, frame, known.owner});
    if (!has_frame || rule.registers[0].base == Recipe::kUnchanged) return false;

    std::array<Word, kFollowedRegisters.size()> values{};
    std::uint32_t found = 1U << kRsp;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Recipe unchanged{.base = kFollowedRegisters[i]};
      const Recipe& recipe = rule.registers[i].base == Recipe::kUnchanged ? unchanged : rule.registers[i];
      if (follow(recipe, registers, frame, values[i])) found |= 1U << kFollowedRegisters[i];
    }
    for (std::size_t i = 0; i < values.size(); ++i) registers.values[kFollowedRegisters[i]] = values[i];
    registers.values[kRsp] = frame;
    registers.known = found;
    if ((found >> kRip & 1U) == 0) return false;
    // A return address may already belong to the next function.
    address = values[0] - (rule.is_signal_frame ? 0 : 1);
  }
  return false;
}

std::span<const Word> Unwinder::unwind(Registers registers, Word above, Nanoseconds weight) noexcept {
  if (const unsigned closed = closed_libraries.load(std::memory_order_relaxed);
      std::exchange(closed_libraries_, closed) != closed)
    known_.fill({});
  depth_ = 0;
  Word* out = words_.data();
  *out++ = weight;
  if (walk(registers, above)) {
    // What starts a thread, and calls main().
    while (depth_ > 0 && frames_[depth_ - 1].owner == Owner::CLibrary) --depth_;
  } else {
    *out++ = kUnknownCallers;
    *out++ = depth_ == 0 ? registers.values[kRsp] : frames_[depth_ - 1].frame;
  }
  while (depth_-- > 0) {
    *out++ = frames_[depth_].function;
    *out++ = frames_[depth_].frame;
  }
  return {words_.data(), out};
}

}  // namespace tracefold::sampling
// NOLINTEND(performance-no-int-to-ptr)
