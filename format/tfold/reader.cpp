#include "format/tfold/reader.hpp"

#include <algorithm>

#include "format/tfold/definitions_codec.hpp"
#include "format/tfold/trace_codec.hpp"

namespace tracefold::tfold {
namespace {

void check_members(const Definitions& definitions) {
  if (definitions.locations.empty() || definitions.sites.empty()) throw Error{"the file holds no thread"};
  const auto ranks = static_cast<std::int64_t>(definitions.processes.size());
  for (const Communicator& communicator : definitions.communicators) {
    for (const RankList* group : {&communicator.members, &communicator.other_members}) {
      const auto outside = [ranks](const RankList::Run& run) {
        return run.first >= ranks || run.last() >= ranks;
      };
      if (group->size() > ranks || std::ranges::any_of(group->runs(), outside)) {
        throw Error{"a communicator has a rank that the run has not"};
      }
    }
  }
}

}  // namespace

Reader::Reader(std::filesystem::path path) : path_{std::move(path)}, file_{path_} {
  naming_file(path_, [this] { load(); });
}

Bytes Reader::open_only(SectionKind kind) const {
  if (std::ranges::count(sections_, kind, &Section::kind) != 1) {
    throw Error{"the file is damaged (it needs one " + std::string{name_of(kind)} + " section)"};
  }
  return std::ranges::find(sections_, kind, &Section::kind)->open();
}

void Reader::load() {
  sections_ = list_sections(file_.bytes());
  const Bytes names = open_only(SectionKind::Definitions);
  ByteReader names_in{names};
  definitions_ = get_definitions(names_in);
  check_members(definitions_);

  const Bytes run = open_only(SectionKind::Run);
  ByteReader run_in{run};
  const std::uint64_t timing = run_in.number();
  timing_ = {timing > 0, timing > 0 ? timing - 1 : 0};
  get_run(run_in, definitions_);

  trace_ = decode_trace({open_only(SectionKind::Graph), open_only(SectionKind::Shapes),
                         open_only(SectionKind::Values), open_only(SectionKind::Histograms)},
                        definitions_);
}

void Reader::verify() const {
  naming_file(path_, [this] {
    for (const Section& section : sections_) {
      if (section.kind >= SectionKind::Timestamps) static_cast<void>(section.open());
    }
  });
}

void Reader::read(std::uint32_t location, EventSink& sink) {
  naming_file(path_, [&] {
    EventCursor cursor{*this, location};
    EventBatcher batcher{sink};
    for (Event event; cursor.next(event);) batcher.add(event);
    batcher.flush();
  });
}

EventCursor::EventCursor(const Reader& reader, std::uint32_t location)
    : reader_{reader},
      location_{location},
      unread_{reader.sections()},
      expander_{reader.trace(), reader.definitions(), location,
                reader.has_timestamps() ? Expander::Times::None : Expander::Times::Drawn} {
  if (!reader.has_timestamps()) return;
  const Location& where = reader.definitions().locations[location];
  timestamps_.emplace(static_cast<BlockSource&>(*this), reader.timing().bound, where.begin,
                      where.has_counters ? reader.definitions().counters.size() : 0);
}

Prefix EventCursor::seek(Nanoseconds time) {
  Prefix prefix;
  EventCursor scout{reader_, location_};
  for (Event event; scout.next(event) && event.time < time && next(event);) prefix.add(event);
  return prefix;
}

ByteSpan EventCursor::next_block() {
  while (!unread_.empty()) {
    const Section& section = unread_.front();
    unread_ = unread_.subspan(1);
    if (section.kind == SectionKind::Timestamps && section.location == location_)
      return block_ = section.open();
  }
  return {};
}

}  // namespace tracefold::tfold
