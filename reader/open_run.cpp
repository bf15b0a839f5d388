#include "reader/open_run.hpp"

#include <algorithm>

#include "analysis/events/open_trace.hpp"
#include "analysis/report/reading.hpp"
#include "format/tfold/reader.hpp"

namespace tracefold::reading {
namespace {

/// The OTF2 library, and the keeping of its complaints, are for one thread at a time.
std::mutex otf2_mutex;

std::unique_lock<std::mutex> lock_for(FileKind kind) {
  return kind == FileKind::Otf2 ? std::unique_lock{otf2_mutex} : std::unique_lock<std::mutex>{};
}

/// The program may change its directory before a file is read.
std::filesystem::path anchored(const std::filesystem::path& run) {
  return run.empty() ? run : std::filesystem::absolute(run);
}

}  // namespace

class OpenRun::Otf2Batches final : public EventBatches {
 public:
  Otf2Batches(OpenRun& run, Opening& opening, std::uint32_t location)
      : run_{run}, opening_{opening}, location_{location} {
    const std::scoped_lock lock{otf2_mutex};
    batches_ = opening.events->batches_of(location);
    opening.busy.insert(location);
  }

  ~Otf2Batches() override {
    const std::scoped_lock lock{run_.mutex_, otf2_mutex};
    batches_.reset();
    opening_.busy.erase(location_);
  }

  std::span<const Event> next() override {
    const std::scoped_lock lock{otf2_mutex};
    return batches_->next();
  }

 private:
  OpenRun& run_;
  Opening& opening_;
  std::uint32_t location_;
  std::unique_ptr<EventBatches> batches_;
};

const RunFile& OpenRun::FoundFile::unchanged() const {
  if (identity_at(file.path) != identity)
    throw Error{file.path.string() + ": it was moved, replaced or removed after the run was opened"};
  return file;
}

OpenRun::OpenRun(const std::filesystem::path& run)
    : main_{find_run_file(anchored(run), {FileKind::Folded, FileKind::Otf2, FileKind::Profile})},
      profile_{find_run_file(anchored(run), {FileKind::Profile, FileKind::Folded, FileKind::Otf2})} {
  if (main_.file.path == anchored(run)) description();
}

OpenRun::~OpenRun() {
  const std::unique_lock lock = lock_for(file().kind);
  openings_.clear();
}

const OpenRun::Description& OpenRun::description() {
  const std::scoped_lock lock{mutex_};
  if (description_) return *description_;
  if (file().kind == FileKind::Profile)
    return description_.emplace(Description{&report().definitions, report().definitions.run, "totals"});
  const EventSource& events = trace();
  const auto* const folded = dynamic_cast<const tfold::Reader*>(&events);
  Description made{&events.definitions(), events.definitions().run,
                   folded != nullptr ? to_string(folded->timing()) : "exact", events.has_timestamps()};
  update_facts(main_.unchanged(), made.facts);
  if (made.has_timestamps && made.facts.warns_that(kSynthesizedWarning)) made.timing = "synthesized";
  return description_.emplace(std::move(made));
}

const Report& OpenRun::report() {
  const std::scoped_lock lock{mutex_};
  if (!report_) {
    const std::unique_lock library = lock_for(profile_.file.kind);
    report_ = reporting::read_file(profile_.unchanged(), reporting::Purpose::Everything);
  }
  return *report_;
}

OpenRun::Opening& OpenRun::open_again() {
  const std::unique_lock lock = lock_for(file().kind);
  return openings_.emplace_back(Opening{open_trace(main_.unchanged().path).events});
}

const EventSource& OpenRun::trace() {
  if (file().kind == FileKind::Profile) {
    throw Error{file().path.string() +
                ": a profile has no events; open a trace, which TRACEFOLD_MODE=folded or trace records"};
  }
  const std::scoped_lock lock{mutex_};
  return *(openings_.empty() ? open_again() : openings_.front()).events;
}

std::unique_ptr<EventBatches> OpenRun::batches_of(std::uint32_t location) {
  const std::scoped_lock lock{mutex_};
  const auto idle = std::ranges::find_if(
      openings_, [location](const Opening& opening) { return !opening.busy.contains(location); });
  Opening& opening = idle != openings_.end() ? *idle : open_again();
  // OTF2 opens a location's file by its name, only now.
  const RunFile& source = file().kind == FileKind::Otf2 ? main_.unchanged() : file();
  return naming_file(source.path, [&]() -> std::unique_ptr<EventBatches> {
    if (source.kind == FileKind::Folded) return opening.events->batches_of(location);
    return std::make_unique<Otf2Batches>(*this, opening, location);
  });
}

}  // namespace tracefold::reading
