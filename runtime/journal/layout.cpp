#include "runtime/journal/layout.hpp"

#include <fmt/format.h>

namespace tracefold::journal {

std::filesystem::path RankFiles::live_in_memory() const {
  return fmt::format("/dev/shm/tracefold-{:016x}-{}", job, live_name());
}

std::filesystem::path scratch_folder(const std::filesystem::path& scratch, std::uint64_t job) {
  return scratch / fmt::format("tracefold-{:016x}", job);
}

std::filesystem::path recovery_folder(const std::filesystem::path& directory) {
  return directory / kJournalName / "recovery";
}

void mark_replaceable(const std::filesystem::path& directory, std::string_view name) {
  std::filesystem::create_directory(recovery_folder(directory));
  if (!is_replaceable(directory, name))
    OutputFile{recovery_folder(directory) / fmt::format("{}.replaceable", name)}.commit();
}

void mark_finished(const std::filesystem::path& directory) {
  OutputFile{directory / kJournalName / "finished"}.commit();
}

bool has_finished(const std::filesystem::path& directory) {
  std::error_code ignored;
  return std::filesystem::exists(directory / kJournalName / "finished", ignored);
}

bool is_replaceable(const std::filesystem::path& directory, std::string_view name) {
  return std::filesystem::exists(recovery_folder(directory) / fmt::format("{}.replaceable", name));
}

}  // namespace tracefold::journal
