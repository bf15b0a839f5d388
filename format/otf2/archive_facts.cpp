#include "format/otf2/archive_facts.hpp"

#include <cstdlib>
#include <optional>

#include "format/notes/notes.hpp"
#include "model/support/text.hpp"
#include "model/version.hpp"

namespace tracefold::otf2 {
namespace {

constexpr const char* kHasAllMessages = "OTF2::MPI_COMMUNICATION_COMPLETE";
constexpr const char* kIsIncomplete = "TRACEFOLD::INCOMPLETE";
constexpr const char* kIsSynthesized = "TRACEFOLD::SYNTHESIZED_TIMES";
// The anchor file must fit in one chunk.
constexpr std::size_t kMostWarningBytes = 64 << 10;
constexpr std::size_t kMostMetricsLetters = 40 << 10;
constexpr std::size_t kMostMuted = 3000;

std::string note_property(const std::string& name) { return "TRACEFOLD::" + upper_case(name); }

std::string warning_property(std::size_t index) { return "TRACEFOLD::WARNING_" + std::to_string(index + 1); }

std::optional<std::string> property(OTF2_Reader* reader, const std::string& name) {
  char* text = nullptr;
  const OTF2_ErrorCode code = OTF2_Reader_GetProperty(reader, name.c_str(), &text);
  const std::unique_ptr<char, decltype(&std::free)> owner{text, std::free};
  ErrorCapture::forget();
  if (code != OTF2_SUCCESS || text == nullptr) return std::nullopt;
  return text;
}

void write_notes(OTF2_Archive* archive, const Notes& notes) {
  for (const auto& [name, text] : notes)
    check(OTF2_Archive_SetProperty(archive, note_property(name).c_str(), text.c_str(), true),
          "describing the archive");
}

}  // namespace

void write_facts(OTF2_Archive* archive, const RunFacts& run) {
  constexpr const char* kDoing = "describing the archive";
  const auto set = [&](const char* name, bool value) {
    check(OTF2_Archive_SetBoolProperty(archive, name, value, true), kDoing);
  };
  check(OTF2_Archive_SetCreator(archive, ("Tracefold " + std::string{kTracefoldVersion}).c_str()), kDoing);
  set(kHasAllMessages, run.complete && !run.lacks_messages);
  const bool has_all_events = run.complete && !run.warns_that(kExcerptWarning);
  set("OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE", has_all_events);
  set("OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE", has_all_events);
  set("OTF2::THREAD_LOCK_EVENT_COMPLETE", has_all_events);
  set("OTF2::PTHREAD_LOCATION_REUSED", false);
  if (!run.complete) set(kIsIncomplete, true);
  std::vector<std::string> warnings = run.warnings;
  Intrusion intrusion = run.intrusion;
  if (intrusion.muted.size() > kMostMuted) {
    warnings.insert(warnings.begin(), std::to_string(intrusion.muted.size() - kMostMuted) +
                                          " more functions were muted than an OTF2 archive has room to name");
    intrusion.muted.resize(kMostMuted);
  }
  write_notes(archive, notes_on(intrusion));
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (const std::string& warning : warnings) {
    const bool marks = warning.starts_with(kSynthesizedWarning);
    if (marks) {
      set(kIsSynthesized, true);
      check(OTF2_Archive_SetDescription(archive, warning.c_str()), kDoing);
    }
    bytes += warning.size();
    if (!warning.empty() && (marks || bytes <= kMostWarningBytes))
      check(OTF2_Archive_SetProperty(archive, warning_property(count++).c_str(), valid_utf8(warning).c_str(),
                                     true),
            kDoing);
  }
}

void write_metrics_note(OTF2_Archive* archive, const Metrics& metrics) {
  write_notes(archive, notes_on(metrics, kMostMetricsLetters));
}

void read_facts(OTF2_Reader* reader, ArchiveDefinitions& archive) {
  RunFacts& run = archive.definitions.run;
  run.complete = !property(reader, kIsIncomplete);
  run.lacks_messages = lower_case(property(reader, kHasAllMessages).value_or("")) == "false";
  while (const auto warning = property(reader, warning_property(run.warnings.size())))
    run.warnings.push_back(*warning);
  const auto note = [reader](const std::string& name) {
    return property(reader, note_property(name)).value_or("");
  };
  read_metrics_notes(note, archive.definitions);
  read_intrusion_notes(
      note,
      [&archive](std::uint32_t number) {
        const auto found = archive.regions.find(number);
        return found == archive.regions.end() ? kNone : found->second;
      },
      archive.definitions);
}

}  // namespace tracefold::otf2
