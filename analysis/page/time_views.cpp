#include <fmt/format.h>

#include <optional>

#include "analysis/events/mpi_time.hpp"
#include "analysis/flows/linked_trace.hpp"
#include "analysis/page/dominant_regions.hpp"
#include "analysis/page/heat_map.hpp"
#include "analysis/page/views.hpp"
#include "analysis/text/units.hpp"
#include "model/support/flat_map.hpp"
#include "model/support/text.hpp"

namespace tracefold::page {
namespace {

constexpr std::uint64_t kMostExactEvents = 300'000;
// Beyond that:
constexpr std::size_t kMostThreads = 2048;
constexpr std::size_t kMostBins = 600'000;  ///< Of all threads together.
constexpr std::size_t kMostBinsOfThread = 100'000;
constexpr std::uint64_t kMessagesInSample = 30'000;

/// The threads that have events, and when. Times are since the start of the run.
struct Extent {
  std::vector<std::uint32_t> locations;
  std::vector<std::uint32_t> ranks;
  std::uint64_t events = 0;
  Nanoseconds from = UINT64_MAX;
  Nanoseconds to = 0;
};

Extent extent_of(const LinkedTrace& trace, Nanoseconds origin) {
  const Definitions& definitions = trace.definitions();
  Extent extent;
  for (std::uint32_t index = 0; index < definitions.locations.size(); ++index) {
    const Location& location = definitions.locations[index];
    if (!trace.has_content(index)) continue;
    const auto since_start = [&](Nanoseconds local) {
      return std::max(definitions.processes[location.rank].global_time(local), origin) - origin;
    };
    extent.locations.push_back(index);
    if (extent.ranks.empty() || extent.ranks.back() != location.rank) extent.ranks.push_back(location.rank);
    extent.events += location.events;
    extent.from = std::min(extent.from, since_start(location.begin));
    extent.to = std::max({extent.to, extent.from + 1, since_start(location.begin + location.duration)});
  }
  extent.to += trace.linking().largest_shift;
  return extent;
}

std::string as_note(const std::string& warning) {
  return upper_case(warning.substr(0, 1)) + warning.substr(1) + ".";
}

/// Reads each thread once, for both views.
class TimeViews {
 public:
  TimeViews(PageData& data, LinkedTrace& trace, Nanoseconds origin, Extent extent, RegionTable& regions)
      : data_{data},
        trace_{trace},
        definitions_{trace.definitions()},
        origin_{origin},
        extent_{std::move(extent)},
        regions_{regions},
        indices_(definitions_.regions.size(), {kNone, kNone}),
        rows_(definitions_.locations.size(), kNone),
        heat_{extent_.ranks, extent_.from, extent_.to} {
    const std::size_t threads = extent_.locations.size();
    if (extent_.events > kMostExactEvents) {
      thread_stride_ = (threads + kMostThreads - 1) / kMostThreads;
      message_stride_ = 1 + (trace.linking().linked / kMessagesInSample);
      bins_ = TimeBins::over(extent_.from, extent_.to,
                             std::min(kMostBinsOfThread, kMostBins * thread_stride_ / threads));
    }
    for (std::size_t index = 0; index < threads; index += thread_stride_)
      rows_[extent_.locations[index]] = static_cast<std::uint32_t>(index / thread_stride_);
  }

  void write() && {
    data_.object("timeline");
    data_.array("threads");
    Progress progress{"drawing the timeline", extent_.events};
    for (const std::uint32_t location : extent_.locations) add_thread(location, progress);
    data_.close();
    data_.number("from", extent_.from);
    data_.number("to", extent_.to);
    data_.number("bin", bins_ ? bins_->width : 0);
    data_.flag("is_sample", message_stride_ > 1 || thread_stride_ > 1);
    data_.flag("is_excerpt", definitions_.run.warns_that(kExcerptWarning));
    data_.array("messages");
    for (const auto& [sender, sent, receiver, received, bytes] : messages_)
      data_.tuple(sender, sent, receiver, received, bytes);
    data_.close();
    data_.texts("notes", notes());
    data_.close();
    heat_.write(data_, excerpt_notes());
  }

 private:
  struct Open {
    std::uint32_t region;
    bool is_mpi;
  };
  struct Line {
    std::uint32_t sender;
    Nanoseconds sent;
    std::uint32_t receiver;
    Nanoseconds received;
    std::int64_t bytes;
  };

  /// Its steps are those of DominantRegions, or else pairs: the time since the last, and the region that is
  /// entered or -1 for a leave.
  void add_thread(std::uint32_t location, Progress& progress) {
    const bool is_shown = rows_[location] != kNone;
    heat_.choose(definitions_.locations[location].rank);
    if (is_shown) {
      data_.object();
      data_.number("rank", definitions_.locations[location].rank);
      data_.number("thread", definitions_.locations[location].thread);
      data_.array("steps");
    }
    std::optional<DominantRegions> dominant;
    if (is_shown && bins_) dominant.emplace(data_, *bins_);
    std::vector<Open> stack;
    Nanoseconds last = extent_.from;
    trace_.read(location, progress, [&](const Event& event, const MessageLink* link) {
      const Nanoseconds time = std::max(event.time, origin_ + last) - origin_;
      if (is_operation(event.kind)) return add_operation(event, time, link, rows_[location]);
      if (!stack.empty()) heat_.add_time(last, time, stack.back().is_mpi);
      if (!stack.empty() && dominant) dominant->add(last, time, stack.back().region);
      const bool enters = event.kind == EventKind::Enter;
      if (enters) {
        stack.push_back(opening(event.region, !stack.empty() && stack.back().is_mpi));
        heat_.add_call(time);
      } else {
        stack.pop_back();
      }
      if (!bins_) {
        data_.number("", time - last);
        data_.number("", enters ? std::int64_t{stack.back().region} : -1);
      }
      last = time;
    });
    extent_.to = std::max(extent_.to, last);
    if (dominant) dominant->finish();
    if (!is_shown) return;
    data_.close();
    data_.close();
  }

  Open opening(RegionId region, bool caller_is_mpi) {
    const bool is_mpi = is_mpi_time(definitions_.regions[region], caller_is_mpi);
    std::uint32_t& index = indices_[region][is_mpi ? 1 : 0];
    if (index == kNone) index = regions_.index_of(definitions_.regions[region], is_mpi);
    return {index, is_mpi};
  }

  void add_operation(const Event& event, Nanoseconds time, const MessageLink* link, std::uint32_t row) {
    Traffic traffic;
    traffic.add(event);
    heat_.add_sent(time, traffic.bytes[Traffic::kSent]);
    if (link == nullptr || link->is_send || row == kNone) return;
    // By a hash, since a fixed stride could fall in step with the program's pattern.
    if ((mix_hash(0, mix_hash(0, link->id)) >> 16U) % message_stride_ != 0) return;
    const auto [sender, sent] = trace_.departure_of(link->id);
    if (rows_[sender] != kNone)
      messages_.push_back({rows_[sender], std::max(sent, origin_) - origin_, row, time, link->bytes});
  }

  [[nodiscard]] std::vector<std::string> notes() const {
    std::vector<std::string> notes;
    if (bins_) {
      notes.push_back(fmt::format(
          "Aggregated: these are {} events, and a page holds {} one by one. Each {} of a thread shows the "
          "region that has most of it. --from, --to-time and --ranks choose a part to show exactly.",
          count_text(extent_.events), count_text(kMostExactEvents), duration_text(to_seconds(bins_->width))));
    }
    if (thread_stride_ > 1) notes.push_back(fmt::format("One thread in {} is shown.", thread_stride_));
    if (message_stride_ > 1 || thread_stride_ > 1) {
      notes.push_back(fmt::format("The lines are a sample: {} of {} messages.", count_text(messages_.size()),
                                  count_text(trace_.linking().linked)));
    }
    for (const std::string& warning : trace_.warnings()) notes.push_back(as_note(warning));
    return notes;
  }

  [[nodiscard]] std::vector<std::string> excerpt_notes() const {
    for (const std::string& warning : trace_.warnings()) {
      if (warning.starts_with(kExcerptWarning))
        return {as_note(warning) + " All views but this and the timeline show the whole run."};
    }
    return {};
  }

  PageData& data_;
  LinkedTrace& trace_;
  const Definitions& definitions_;
  Nanoseconds origin_;
  Extent extent_;
  RegionTable& regions_;
  /// By region: its place in the page's table outside MPI, and inside.
  std::vector<std::array<std::uint32_t, 2>> indices_;
  std::vector<std::uint32_t> rows_;  ///< By location; kNone if it is not shown.
  HeatMap heat_;
  std::optional<TimeBins> bins_;  ///< Nothing if each call is shown.
  std::size_t thread_stride_ = 1;
  std::uint64_t message_stride_ = 1;
  std::vector<Line> messages_;
};

}  // namespace

void add_time_views(PageData& data, const OpenTrace& trace, const Selection& selection,
                    const std::filesystem::path& scratch, RegionTable& regions) {
  const Nanoseconds origin = trace.events->definitions().global_begin();
  LinkedTrace linked{trace, selection, scratch};
  Extent extent = extent_of(linked, origin);
  if (extent.locations.empty()) {
    for (const char* view : {"timeline", "heat"})
      data.needs(view, "The chosen part of the run has no events.");
    return;
  }
  TimeViews{data, linked, origin, std::move(extent), regions}.write();
}

}  // namespace tracefold::page
