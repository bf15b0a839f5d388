// The machine file: JSON for people to read and edit.
#pragma once

#include <filesystem>
#include <string>

#include "replay/machine/fit.hpp"

namespace tracefold::predict {

inline constexpr int kMachineFileVersion = 1;
inline constexpr std::string_view kUnlimited = "unlimited";

/// A range's lines but for its time. The key of each one's part per byte ends in "_per_byte".
inline constexpr std::array<std::pair<std::string_view, Linear Link::Range::*>, 3> kRangeLines{
    {{"send_overhead", &Link::Range::send},
     {"receive_overhead", &Link::Range::receive},
     {"gap", &Link::Range::gap}}};

/// Throws an Error that names the key of a wrong value, or the line of a fault in the syntax.
Machine machine_from(std::string_view text);
Machine read_machine(const std::filesystem::path& path);

std::string machine_file_text(const Machine& machine, const Calibration& calibration);
/// Its main figures, for the terminal.
std::string machine_summary(const Machine& machine, const Calibration& calibration);

}  // namespace tracefold::predict
