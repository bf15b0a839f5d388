#include "runtime/recorder/sinks.hpp"

#include "runtime/decoder/plain_records.hpp"

namespace tracefold {
namespace {

/// For a sink to which MPI calls are regions like any other.
template <class Sink>
struct RegionLane : Sink::Lane {
  using Sink::Lane::Lane;
  void enter_library(RegionId region, SiteId site, Nanoseconds time) { this->enter(region, site, time); }
  void leave_library(RegionId region, Nanoseconds time) { this->leave(region, time); }
};

class RoundLane {
 public:
  explicit RoundLane(RoundMeter& meter) : meter_{meter} {}

  void enter(RegionId /*region*/, SiteId /*site*/, Nanoseconds /*time*/) {}
  void leave(RegionId /*region*/, Nanoseconds /*time*/) {}
  void enter_library(RegionId /*region*/, SiteId site, Nanoseconds time) { meter_.enter_call(site, time); }
  void leave_library(RegionId /*region*/, Nanoseconds time) {
    meter_.leave_call(RoundMeter::Meaning::Call, time);
  }
  void operation(const Event& event) { meter_.operation(event.kind); }

 private:
  RoundMeter& meter_;
};

template <class First, class Second>
class LanePair {
 public:
  LanePair(auto& first, auto& second) : first_{first}, second_{second} {}

  void enter(RegionId region, SiteId site, Nanoseconds time) {
    first_.enter(region, site, time);
    second_.enter(region, site, time);
  }
  void leave(RegionId region, Nanoseconds time) {
    first_.leave(region, time);
    second_.leave(region, time);
  }
  void enter_library(RegionId region, SiteId site, Nanoseconds time) {
    first_.enter_library(region, site, time);
    second_.enter_library(region, site, time);
  }
  void leave_library(RegionId region, Nanoseconds time) {
    first_.leave_library(region, time);
    second_.leave_library(region, time);
  }
  void operation(const Event& event) {
    first_.operation(event);
    second_.operation(event);
  }

 private:
  First first_;
  Second second_;
};

template <class Lane, class... Sink>
[[gnu::flatten]] const Word* decode_into(RecordDecoder& decoder, const Word* record, const Word* end,
                                         Sink&... sinks) {
  Lane lane{sinks...};
  return decoder.decode_plain(record, end, lane);
}

template <class Lane, class... Sink>
auto shortcut_into(std::optional<RecordDecoder>& decoder, Sink&... sinks) {
  return
      [&](const Word* record, const Word* end) { return decode_into<Lane>(*decoder, record, end, sinks...); };
}

}  // namespace

void Sinks::consume(std::span<const Event> events) {
  if (profile) profile->consume(events);
  if (folder) folder->consume(events);
  if (rounds) rounds->consume(events);
  if (log) log->consume(events);
}

decltype(RecordDecoder::Setup::shortcut) Sinks::shortcut_for(std::optional<RecordDecoder>& decoder) {
  using Folding = RegionLane<Folder>;
  using Logging = RegionLane<EventLogWriter>;
  if (profile && !folder && !log) return shortcut_into<RegionLane<ProfileBuilder>>(decoder, *profile);
  if (profile && !folder)
    return shortcut_into<LanePair<RegionLane<ProfileBuilder>, Logging>>(decoder, *profile, *log);
  if (profile) return {};
  if (!folder && log) return shortcut_into<Logging>(decoder, *log);
  if (rounds && !log) return shortcut_into<LanePair<Folding, RoundLane>>(decoder, folder->live(), *rounds);
  if (!rounds && log) return shortcut_into<LanePair<Folding, Logging>>(decoder, folder->live(), *log);
  return {};
}

void Sinks::reset() {
  profile.reset();
  folder.reset();
  rounds.reset();
  log.reset();
}

}  // namespace tracefold
