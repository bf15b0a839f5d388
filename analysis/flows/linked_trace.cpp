#include "analysis/flows/linked_trace.hpp"

#include <fmt/format.h>

#include "analysis/export/otf2_export.hpp"
#include "analysis/text/units.hpp"

namespace tracefold {
namespace {

OpenTrace exported_if_needed(const OpenTrace& trace, const Selection& selection,
                             const std::filesystem::path& scratch, std::vector<std::string>& warnings) {
  if (trace.events->has_timestamps() && !selection.is_excerpt()) return {};
  const std::filesystem::path archive = scratch / "archive";
  std::filesystem::create_directory(archive);
  warnings = export_otf2(trace, selection, archive);
  return open_trace(archive / kOtf2Name);
}

class LinkReader final : public PassageSink {
 public:
  LinkReader(Outline& outline, std::uint32_t location, const Linking& linking, Progress& progress,
             const LinkedTrace::Visitor& visit)
      : cursor_{outline.milestones, outline.passages[location].milestones},
        linking_{linking},
        progress_{progress},
        visit_{visit} {}

  void start(const Prefix& /*prefix*/) override {}

  bool take(const Event& source) override {
    progress_.advance(1);
    std::optional<MessageLink> link;
    for (; !cursor_.at_end() && cursor_.current().event == count_; cursor_.advance()) {
      const Milestone& passed = cursor_.current();
      if (passed.kind == Milestone::Kind::Send && !linking_.unreceived.contains(cursor_.id()))
        link = {cursor_.id(), true, passed.peer, passed.tag, passed.bytes};
      if (passed.kind != Milestone::Kind::Complete || passed.start == kNoSend) continue;
      link = {passed.start, false, passed.peer, passed.tag, passed.bytes};
      shift_.raise(source.time, passed.time);
    }
    ++count_;
    Event event = source;
    event.time = shift_.applied_to(source.time);
    visit_(event, link ? &*link : nullptr);
    return true;
  }

 private:
  MilestoneCursor cursor_;
  const Linking& linking_;
  Progress& progress_;
  const LinkedTrace::Visitor& visit_;
  FadingShift shift_;
  std::uint64_t count_ = 0;
};

}  // namespace

LinkedTrace::LinkedTrace(const OpenTrace& trace, const Selection& selection,
                         const std::filesystem::path& scratch)
    : exported_{exported_if_needed(trace, selection, scratch, warnings_)},
      trace_{exported_.events ? exported_ : trace},
      outline_{naming_file(trace.file.path, [&] { return outline_of(trace_, {}, {}, scratch); })},
      linking_{link_messages(outline_, definitions())} {
  if (linking_.moved > 0) {
    warnings_.push_back(
        fmt::format("the clocks disagree: {} receives are moved after their sends, by up to {}, with the "
                    "events after them",
                    count_text(linking_.moved), duration_text(to_seconds(linking_.largest_shift))));
  }
  if (linking_.receives_without_send > 0 || !linking_.unreceived.empty()) {
    warnings_.push_back(fmt::format("{} sends and {} receives have no other end in the trace, and so no line",
                                    count_text(linking_.unreceived.size()),
                                    count_text(linking_.receives_without_send)));
  }
}

void LinkedTrace::read(std::uint32_t location, Progress& progress, const Visitor& visit) {
  LinkReader reader{outline_, location, linking_, progress, visit};
  read_passage(trace_, location, 0, reader);
}

LinkedTrace::Departure LinkedTrace::departure_of(MilestoneId message) const {
  const auto sender = std::ranges::upper_bound(
      outline_.passages, message, {}, [](const Outline::Passage& passage) { return passage.milestones.end; });
  Milestone send;
  outline_.milestones.load(message, {&send, 1});
  return {static_cast<std::uint32_t>(sender - outline_.passages.begin()), send.time};
}

}  // namespace tracefold
