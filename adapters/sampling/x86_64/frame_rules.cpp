#include "adapters/sampling/x86_64/frame_rules.hpp"

#include <dwarf.h>

#include <algorithm>
#include <span>

#include "adapters/sampling/x86_64/table_reader.hpp"

namespace tracefold::sampling {
namespace {

/// The last description that starts at or before `address`, or null.
const std::uint8_t* description_for(const std::uint8_t* index, Word address) {
  struct Row {
    std::int32_t start, description;
  };
  constexpr std::size_t kLongestHead = 24;
  if (index[0] != 1 || index[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) return nullptr;
  TableReader head{index + 4, kLongestHead};
  head.address(index[1]);
  const Word count = head.address(index[2]);
  const std::span rows{reinterpret_cast<const Row*>(head.position()), count};
  const auto after = std::ranges::upper_bound(rows, static_cast<std::int64_t>(address - address_of(index)),
                                              {}, [](const Row& row) { return std::int64_t{row.start}; });
  return after == rows.begin() ? nullptr : index + std::prev(after)->description;
}

TableReader entry_at(const std::uint8_t* start) {
  const auto size = TableReader{start, 4}.fixed<std::uint32_t>();
  return {start + 4, size == UINT32_MAX ? 0 : size};
}

/// What the descriptions of many functions share.
struct CommonPart {
  std::uint64_t code_unit = 1;
  std::int64_t data_unit = 1;
  std::uint8_t address_encoding = DW_EH_PE_absptr;
  bool has_extras = false;
  bool is_signal_frame = false;
  TableReader instructions;

  explicit CommonPart(const std::uint8_t* start) : instructions{entry_at(start)} {
    TableReader& in = instructions;
    in.fixed<std::uint32_t>();
    const std::uint8_t version = in.byte();
    const std::uint8_t* letters = in.position();
    while (in.byte() != 0) {
    }
    code_unit = in.number();
    data_unit = in.signed_number();
    if ((version == 1 ? in.byte() : in.number()) != kRip) in.fail();
    if (in.has_failed() || *letters == 0) return;
    has_extras = *letters == 'z';
    if (!has_extras) in.fail();
    for (TableReader extras = in.part(in.number()); *++letters != 0;) {
      if (*letters == 'R') address_encoding = extras.byte();
      if (*letters == 'P') extras.address(extras.byte());
      if (*letters == 'L') extras.byte();
      if (*letters == 'S') is_signal_frame = true;
    }
  }
};

Recipe recipe_of(std::uint64_t base, std::int64_t offset, bool is_stored) {
  if (base > Recipe::kFrame || offset != static_cast<std::int32_t>(offset))
    return {.base = Recipe::kUnreadable};
  return {static_cast<std::int32_t>(offset), static_cast<std::uint8_t>(base), is_stored};
}

/// Follows a function's instructions up to one address.
class RuleFinder {
 public:
  RuleFinder(const CommonPart& common, Word function, Word address)
      : common_{common}, here_{function}, address_{address} {
    rule_.function = function;
    rule_.is_signal_frame = common.is_signal_frame;
  }

  FrameRule find(TableReader own) {
    follow(common_.instructions);
    first_ = rule_;
    follow(own);
    return rule_;
  }

 private:
  void follow(TableReader in) {
    while (in.has_more() && here_ <= address_) step(in);
    if (in.has_failed()) rule_.frame.base = Recipe::kUnreadable;
  }

  static Recipe* place_in(FrameRule& rule, std::uint64_t number) {
    const auto* found = std::ranges::find(kFollowedRegisters, number);
    return found == kFollowedRegisters.end()
               ? nullptr
               : &rule.registers[static_cast<std::size_t>(found - kFollowedRegisters.begin())];
  }
  void set(std::uint64_t number, Recipe recipe) {
    if (Recipe* const place = place_in(rule_, number)) *place = recipe;
  }
  void restore(std::uint64_t number) {
    if (const Recipe* const first = place_in(first_, number)) set(number, *first);
  }
  [[nodiscard]] std::int64_t scaled(auto units) const {
    return wrapping_mul(static_cast<std::int64_t>(units), common_.data_unit);
  }
  [[nodiscard]] Recipe in_frame(auto units, bool is_stored = true) const {
    return recipe_of(Recipe::kFrame, scaled(units), is_stored);
  }

  /// Compilers write a register plus an offset, perhaps followed by a load, where they align the stack.
  Recipe expression(TableReader& in, bool is_address) {
    TableReader code = in.part(in.number());
    const auto base = static_cast<std::uint8_t>(code.byte() - DW_OP_breg0);
    const std::int64_t offset = code.signed_number();
    if (base >= kRegisters) return {.base = Recipe::kUnreadable};
    if (!code.has_more()) return recipe_of(base, offset, is_address);
    const std::uint8_t next = code.byte();
    if (!is_address && next == DW_OP_deref && !code.has_more()) return recipe_of(base, offset, true);
    if (is_address || base != kRsp || next != DW_OP_breg0 + kRip) return {.base = Recipe::kUnreadable};
    // The linker's, for stubs of 16 bytes that push a word before a certain one.
    code.part(3);
    const auto pushed_from = static_cast<Word>(code.byte() - DW_OP_lit0);
    rule_.is_stub = true;
    return recipe_of(kRsp, offset + (address_ % 16 >= pushed_from ? 8 : 0), false);
  }

  void step(TableReader& in) {
    const std::uint8_t code = in.byte();
    const unsigned low = code & 0x3fU;
    switch (code & 0xc0U) {
      case DW_CFA_advance_loc: here_ += low * common_.code_unit; return;
      case DW_CFA_offset: return set(low, in_frame(in.number()));
      case DW_CFA_restore: return restore(low);
      default: break;
    }
    Recipe& frame = rule_.frame;
    switch (code) {
      case DW_CFA_nop: return;
      case DW_CFA_GNU_args_size: in.number(); return;
      case DW_CFA_set_loc: here_ = in.address(common_.address_encoding); return;
      case DW_CFA_advance_loc1: here_ += in.byte() * common_.code_unit; return;
      case DW_CFA_advance_loc2: here_ += in.fixed<std::uint16_t>() * common_.code_unit; return;
      case DW_CFA_advance_loc4: here_ += in.fixed<std::uint32_t>() * common_.code_unit; return;
      case DW_CFA_remember_state:
        if (remembered_ == memory_.size()) return in.fail();
        memory_[remembered_++] = rule_;
        return;
      case DW_CFA_restore_state:
        if (remembered_ == 0) return in.fail();
        rule_ = memory_[--remembered_];
        return;
      case DW_CFA_def_cfa_offset:
        frame = recipe_of(frame.base, static_cast<std::int64_t>(in.number()), false);
        return;
      case DW_CFA_def_cfa_offset_sf: frame = recipe_of(frame.base, scaled(in.signed_number()), false); return;
      case DW_CFA_def_cfa_expression: frame = expression(in, false); return;
      default: return step_with_register(code, in.number(), in);
    }
  }

  void step_with_register(std::uint8_t code, std::uint64_t number, TableReader& in) {
    Recipe& frame = rule_.frame;
    switch (code) {
      case DW_CFA_def_cfa: frame = recipe_of(number, static_cast<std::int64_t>(in.number()), false); return;
      case DW_CFA_def_cfa_sf: frame = recipe_of(number, scaled(in.signed_number()), false); return;
      case DW_CFA_def_cfa_register: frame = recipe_of(number, frame.offset, false); return;
      case DW_CFA_offset_extended: return set(number, in_frame(in.number()));
      case DW_CFA_offset_extended_sf: return set(number, in_frame(in.signed_number()));
      case DW_CFA_val_offset: return set(number, in_frame(in.number(), false));
      case DW_CFA_val_offset_sf: return set(number, in_frame(in.signed_number(), false));
      case DW_CFA_restore_extended: return restore(number);
      case DW_CFA_undefined: return set(number, {.base = Recipe::kNothing});
      case DW_CFA_same_value: return set(number, {});
      case DW_CFA_register: return set(number, recipe_of(in.number(), 0, false));
      case DW_CFA_expression: return set(number, expression(in, true));
      case DW_CFA_val_expression: return set(number, expression(in, false));
      default: return in.fail();
    }
  }

  CommonPart common_;
  Word here_;
  Word address_;
  FrameRule rule_;
  FrameRule first_;
  std::array<FrameRule, 4> memory_;
  std::size_t remembered_ = 0;
};

}  // namespace

FrameRule rule_at(const std::uint8_t* index, Word address) noexcept {
  const std::uint8_t* const description = description_for(index, address);
  if (description == nullptr) return {};
  TableReader in = entry_at(description);
  const auto back_to_common = in.fixed<std::uint32_t>();
  if (back_to_common == 0) return {};
  const CommonPart common{description + 4 - back_to_common};
  const Word function = in.address(common.address_encoding);
  const Word size = in.address(common.address_encoding & 0x0fU);
  if (common.has_extras) in.part(in.number());
  if (in.has_failed() || common.instructions.has_failed() || address - function >= size) return {};
  return RuleFinder{common, function, address}.find(in);
}

}  // namespace tracefold::sampling
