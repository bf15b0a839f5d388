#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "format/notes/notes.hpp"
#include "model/support/error.hpp"
#include "model/support/numbers.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

constexpr const char* kMuted = "Muted";
constexpr const char* kFilter = "Filter";
constexpr const char* kOverhead = "Overhead";

template <std::size_t Count>
std::array<std::uint64_t, Count> numbers_in(std::string_view text) {
  const std::vector<std::string> words = split_list(text, ' ');
  std::array<std::uint64_t, Count> numbers{};
  if (words.size() != Count) throw Error{"a number is missing or left over"};
  for (std::size_t i = 0; i < Count; ++i) {
    const auto number = whole_number_in<std::uint64_t>(words[i]);
    if (!number) throw Error{"a word is not a number"};
    numbers[i] = *number;
  }
  return numbers;
}

std::uint32_t narrowed(std::uint64_t number) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(number, kNone));
}

}  // namespace

Notes notes_on(const Intrusion& intrusion) {
  Notes notes;
  if (intrusion.knows_overhead()) {
    const auto text = [](const Overhead& overhead) {
      return fmt::format("{} {} {}", overhead.hooks, overhead.drains, overhead.start_up);
    };
    notes.emplace_back(kOverhead, fmt::format("{} {} {}", text(intrusion.mean), text(intrusion.worst),
                                              intrusion.worst_rank));
  }
  if (!intrusion.filter.empty()) notes.emplace_back(kFilter, valid_utf8(intrusion.filter));
  std::vector<std::string> muted;
  muted.reserve(intrusion.muted.size());
  for (const auto& [region, ranks, earliest, latest] : intrusion.muted)
    muted.push_back(fmt::format("{} {} {} {}", region, ranks, earliest, latest));
  if (!muted.empty()) notes.emplace_back(kMuted, joined(muted, ","));
  return notes;
}

void read_intrusion_notes(const NoteLookup& note, const std::function<RegionId(std::uint32_t number)>& region,
                          Definitions& definitions) {
  Intrusion intrusion;
  intrusion.filter = note(kFilter);
  try {
    if (const std::string text = note(kOverhead); !text.empty()) {
      const auto numbers = numbers_in<7>(text);
      intrusion.mean = {numbers[0], numbers[1], numbers[2]};
      intrusion.worst = {numbers[3], numbers[4], numbers[5]};
      intrusion.worst_rank = narrowed(numbers[6]);
    }
    for (const std::string& entry : split_list(note(kMuted))) {
      const auto [number, ranks, earliest, latest] = numbers_in<4>(entry);
      intrusion.muted.push_back({region(narrowed(number)), narrowed(ranks), earliest, latest});
    }
    std::ranges::sort(intrusion.muted, {}, &MutedFunction::region);
    intrusion.check(definitions.regions.size(), definitions.processes.size());
    definitions.run.intrusion = std::move(intrusion);
  } catch (const Error& error) {
    definitions.run.warnings.push_back(
        std::string{"the notes on overhead and muted functions do not fit this file, and are ignored: "} +
        error.what());
  }
}

}  // namespace tracefold
