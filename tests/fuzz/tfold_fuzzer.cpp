// Takes a .tfold file through all that reads one.
//
// An input that starts like such a file gets its checksums mended. Any other is a file taken apart, as
// tfold_seeds.py writes it, so that a mutation changes one number and not all that are coded after it.
#include <sstream>

#include "analysis/events/event_dump.hpp"
#include "analysis/explain/output.hpp"
#include "analysis/export/cube_export.hpp"
#include "analysis/export/otf2_export.hpp"
#include "analysis/files/inventory.hpp"
#include "analysis/loops/loop_dump.hpp"
#include "analysis/report/output.hpp"
#include "analysis/report/reading.hpp"
#include "analysis/score/score.hpp"
#include "format/tfold/event_cursor.hpp"
#include "format/tfold/numbers.hpp"
#include "replay/plan.hpp"

namespace {

using namespace tracefold;
namespace fs = std::filesystem;
using tfold::SectionKind;

// What is within the real limits can take seconds.
constexpr std::uint64_t kUnfoldedForFree = 1 << 20;
constexpr std::size_t kMostLocations = 32;
constexpr std::uint64_t kMostEvents = 4000;

constexpr std::string_view kEndOfSection = "\xfe\xfdS";
constexpr std::string_view kEndOfPacket = "\xfe\xfdP";
constexpr std::string_view kEndOfSlot = "\xfe\xfd,";

std::string_view take_until(std::string_view& rest, std::string_view end) {
  const std::string_view taken = rest.substr(0, rest.find(end));
  rest.remove_prefix(std::min(rest.size(), taken.size() + end.size()));
  return taken;
}

/// From the numbers of each slot, and the texts.
Bytes packet_of(std::string_view input) {
  ByteWriter content;
  std::uint64_t count = 0;
  for (std::size_t slot = 0; slot < tfold::kSlots; ++slot) {
    const ByteSpan numbers = as_bytes(take_until(input, kEndOfSlot));
    for (const std::uint8_t byte : numbers) count += byte < 0x80 ? 1 : 0;
    content.blob(numbers);
  }
  content.raw(as_bytes(input));
  ByteWriter packet;
  packet.number(2 * count);
  packet.number(0);
  packet.blob(content.bytes());
  return packet.take();
}

void put_joined(ByteWriter& file, std::string_view input) {
  const auto kind = static_cast<SectionKind>(input.front());
  input.remove_prefix(1);
  ByteWriter content;
  if (kind == SectionKind::Graph) {
    content.raw(as_bytes(take_until(input, kEndOfPacket)));
    if (const std::string_view members = take_until(input, kEndOfPacket); !members.empty())
      content.blob(packet_of(members));
  }
  content.raw(kind < SectionKind::Timestamps ? ByteSpan{packet_of(input)} : as_bytes(input));
  put_section(file, kind, content.bytes());
}

Bytes file_of(ByteSpan input) {
  ByteWriter file;
  file.raw(tfold::file_header());
  if (as_text(input).starts_with(tfold::kMagic)) {
    try {
      for (const tfold::Section& section : tfold::list_sections(input))
        put_section(file, section.kind, section.unchecked_content);
    } catch (const Error&) {
      return {input.begin(), input.end()};
    }
  } else {
    for (std::string_view rest = as_text(input); !rest.empty();) {
      if (const std::string_view section = take_until(rest, kEndOfSection); !section.empty())
        put_joined(file, section);
    }
  }
  put_section(file, SectionKind::End, {});
  return file.take();
}

class Folder {
 public:
  Folder() {
    if (mkdtemp(path_.data()) == nullptr) throw system_failure("cannot create " + path_);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  [[nodiscard]] fs::path free_name(const char* name) const {
    fs::remove_all(fs::path{path_} / name);
    return fs::path{path_} / name;
  }

 private:
  std::string path_ = fs::temp_directory_path() / "tfold-fuzzer-XXXXXX";
};

/// A refusal is no finding. Any other exception is.
void attempt(const std::function<void()>& command) {
  try {
    command();
  } catch (const Error&) {
    return;
  } catch (const std::out_of_range&) {
    return;  // The commands report it as damage, in naming_file().
  }
}

void read_folded(const tfold::Reader& reader, bool is_small) {
  std::ostringstream out;
  attempt([&] {
    // Sizes that never repeat are read for seconds.
    Report report =
        read_graph(reader, is_small ? reporting::Purpose::Everything : reporting::Purpose::Visits);
    report.gaps = longest_gaps(reader);
    write_text(out, report, reporting::View{.rows = 8});
  });
  const auto last = static_cast<std::uint32_t>(reader.definitions().locations.size() - 1);
  attempt([&] { dump_loops(out, reader, last); });
  attempt([&] {
    tfold::EventCursor cursor{reader, last};
    const Location& location = reader.definitions().locations[last];
    if (is_small) cursor.seek(location.begin + location.duration / 2);
    Event event;
    for (std::uint64_t left = kMostEvents; left > 0 && cursor.next(event);) --left;
  });
}

/// One command for each input, since they take far longer than reading does.
void run_command(std::size_t choice, const fs::path& path, const Folder& folder) {
  std::ostringstream out;
  const OpenTrace trace = open_trace(path, otf2::Detail::Records);
  const Definitions& definitions = trace.events->definitions();
  const auto export_archive = [&](const Selection& selection) {
    const fs::path directory = folder.free_name("archive");
    fs::create_directory(directory);
    export_otf2(trace, selection, directory, 20);
  };
  Progress progress{"dumping", 0};
  switch (choice % 9) {
    case 0: return write_json(out, report_on(path), reporting::View{reporting::Sheet::Layout::Tree, true});
    case 1: {
      Inventory inventory = inventory_of(path);
      if (trace.events->has_timestamps()) inventory.messages = match_messages(*trace.events).counts;
      write_text(out, inventory);
      return write_json(out, inventory);
    }
    case 2: return dump_events(out, *trace.events, 0, progress, nullptr);
    case 3: return static_cast<void>(proposed_exclusions(score_of(visits_of(path))));
    case 4: return static_cast<void>(export_cube(trace, folder.free_name("profile")));
    case 5: return export_archive({});
    case 7: {
      SoloTeam team;
      const Analysis analysis = Analyzer{path}.run(team);
      write_text(out, analysis, 8);
      return write_json(out, analysis);
    }
    case 6: {
      const Nanoseconds third = definitions.wall_time() / 3;
      return export_archive({{}, definitions.global_begin() + third, definitions.global_begin() + 2 * third});
    }
    default: {
      const tfold::Reader reader{path};
      check_replayable(definitions, static_cast<int>(definitions.processes.size()));
      plan_replay(reader, 0, has_several_threads(reader), {});
    }
  }
}

}  // namespace

/// An export that fails leaves its archive open on purpose.
extern "C" [[gnu::visibility("default")]] int __lsan_is_turned_off() { return 1; }

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Folder folder;
  const fs::path path = folder.free_name("input.tfold");
  const Bytes bytes = file_of({data, size});
  OutputFile file{path};
  file.write(bytes);
  file.commit();
  attempt([&] {
    const tfold::Reader reader{path, kUnfoldedForFree};
    const Definitions& definitions = reader.definitions();
    const bool is_small =
        definitions.locations.size() <= kMostLocations && definitions.event_count() <= kMostEvents;
    if (is_small || !reader.has_timestamps()) read_folded(reader, is_small);
    if (is_small) run_command(std::hash<std::string_view>{}(as_text(bytes)), path, folder);
  });
  return 0;
}
