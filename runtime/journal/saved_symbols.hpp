// Keeps the names of a program's functions for the case that it is rebuilt or removed before a recovery.
#pragma once

#include <filesystem>

#include "runtime/journal/process_notes.hpp"

namespace tracefold::journal {

/// Changes when the file is rebuilt, and is the same on all nodes. 0 if there is no such file.
std::uint64_t version_of(const std::string& path);

inline constexpr std::string_view kSymbolsEnding = ".symbols";
std::string symbols_name(const ModuleFile& file);

/// Copies the symbol table to `target`, as an ELF file with nothing else in it. Does nothing, and returns
/// false, if another rank has begun to. Throws if it cannot be written.
bool save_symbols(const ModuleFile& file, const std::filesystem::path& target);
bool holds_whole_symbols(const std::filesystem::path& path);

}  // namespace tracefold::journal
