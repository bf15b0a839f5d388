#include "synthetic_run.hpp"

#include <numeric>

#include "compression/adoption.hpp"
#include "compression/rhythm/round_meter.hpp"
#include "format/tfold/writer.hpp"

namespace tracefold::test {
namespace {

using Action = std::function<void()>;
using Source = std::function<std::int64_t()>;

/// `shape_` decides what the program is, equally on all ranks; `chance_` is the rank's own luck.
class ProgramGenerator {
 public:
  ProgramGenerator(Script& script, std::uint64_t seed)
      : script_{script}, shape_{seed}, chance_{seed * 1000 + static_cast<std::uint64_t>(script.rank)} {}

  Action block(int depth) {
    std::vector<Action> statements(1 + shape_.below(4));
    for (Action& each : statements) each = statement(depth);
    return [statements] {
      for (const Action& each : statements) each();
    };
  }

 private:
  /// Values from 0 to `limit` - 1.
  Source source(std::int64_t limit) {
    const std::int64_t base = shape_.between(0, limit - 1);
    const std::int64_t period = shape_.between(2, 7);
    const auto visits = std::make_shared<std::int64_t>(0);
    switch (shape_.below(7)) {
      case 0: return [=] { return (base + (*visits)++ % period) % limit; };
      case 1: return [=] { return (base + (*visits)++ / period) % limit; };
      case 2: return [=, this] { return (base + script_.rank) % limit; };
      case 3: return [=, this] { return (script_.rank ^ (1 << ((*visits)++ % 3))) % limit; };
      case 4: return [=, this] { return chance_.between(0, limit - 1); };
      default: return [=] { return base; };
    }
  }

  Source field(FieldRole role) {
    switch (role) {
      case FieldRole::Communicator: return source(3);
      case FieldRole::Peer:
        return [peer = source(script_.ranks), special = source(5)] {
          return special() == 4 ? -1 - peer() % 2 : peer();
        };
      case FieldRole::NewRequest:
        return [this, skip = source(3)] { return skip() == 2 ? 0 : ++newest_request_; };
      case FieldRole::Request:
        return [this, age = source(4)] { return std::max<std::int64_t>(newest_request_ - age(), 0); };
      default:
        if (shape_.one_in(20)) return [this] { return chance_.any(); };
        if (shape_.one_in(10))
          return [turn = source(3), visits = std::int64_t{0}]() mutable { return turn() * ++visits; };
        return [size = source(1000), unit = shape_.between(1, 24)] { return size() * unit; };
    }
  }

  Action operation() {
    const auto kind = static_cast<EventKind>(shape_.between(2, kEventKinds - 1));
    std::vector<Source> fields;
    for (const FieldSchema& schema : schema_of(kind).fields) fields.push_back(field(schema.role));
    return [=, this] {
      std::vector<std::int64_t> values;
      values.reserve(fields.size());
      for (const Source& next : fields) values.push_back(next());
      script_.operation(kind, values);
    };
  }

  Action region(RegionId id, Action body) {
    const auto site = static_cast<SiteId>(shape_.below(shape_.one_in(2) ? 3 : kSiteCount));
    const std::uint64_t scale = std::uint64_t{1} << shape_.below(30);
    return [this, id, site, scale, body = std::move(body)] {
      script_.spend(chance_.below(scale));
      script_.enter(id, site);
      if (chance_.one_in(20)) {
        const bool is_last = chance_.one_in(2);
        script_.mark_pause(static_cast<std::uint32_t>(chance_.below(scale)), is_last);
      }
      body();
      script_.spend(chance_.below(100));
      script_.leave();
    };
  }

  Action statement(int depth) {
    const std::uint64_t kind = depth == 0 ? 0 : shape_.below(5);
    if (kind == 0) {
      // Drawn first, since compilers evaluate arguments in different orders.
      const Action inside = operation();
      return region(static_cast<RegionId>(shape_.between(kFirstMpiRegion, kRegionCount - 1)), inside);
    }
    const Action body = block(depth - 1);
    if (kind == 1) return region(static_cast<RegionId>(shape_.between(1, kFirstMpiRegion - 1)), body);
    // A branch is a loop of at most one pass.
    return [body, passes = source(kind == 2 ? 2 : 9)] {
      for (std::int64_t left = passes(); left > 0; --left) body();
    };
  }

  Script& script_;
  Random shape_;
  Random chance_;
  std::int64_t newest_request_ = 0;
};

Definitions definitions_for(int ranks) {
  Definitions definitions;
  definitions.run.command = {"./made-up", "<a & 'b'>"};
  definitions.regions.push_back(
      {"made-up", "./made-up <a & 'b'>", "", 0, Paradigm::Measurement, RegionRole::Program});
  for (RegionId id = 1; id < kRegionCount; ++id) {
    const std::string name = "region<" + std::to_string(id) + ">";
    definitions.regions.push_back({name, "_" + name, "a \"file\".c", id,
                                   id < kFirstMpiRegion ? Paradigm::Compiler : Paradigm::Mpi,
                                   RegionRole::Function});
  }
  for (SiteId id = 1; id < kSiteCount; ++id) definitions.sites.push_back({"made-up", id, "a.c", id});
  RankList reversed;
  reversed.append({ranks - 1, -1, ranks});
  definitions.communicators = {
      {kNone, 0, RankList::range(0, ranks), {}, {}}, {}, {kWorldComm, 0, reversed, {}, {}}};
  return definitions;
}

std::vector<std::uint32_t> counting(std::size_t size) {
  std::vector<std::uint32_t> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

Script::Script(int own_rank, int rank_count, std::size_t counters)
    : rank{own_rank}, ranks{rank_count}, counters_(counters) {
  enter(0);
}

std::vector<std::int64_t> Script::counters() {
  std::int64_t step = static_cast<std::int64_t>(time_ % 1000);
  for (std::int64_t& counter : counters_) counter += step /= 3;
  return counters_;
}

void Script::enter(RegionId region, SiteId site) {
  open_.push_back(region);
  events.push_back({EventKind::Enter, time_, region, site, counters()});
}

void Script::mark_pause(std::uint32_t longest, bool is_last) {
  StoredEvent& event = events.back();
  event.pause =
      static_cast<std::uint32_t>(std::min<Nanoseconds>(longest, event.time - events[events.size() - 2].time));
  event.pause_is_last = is_last && event.pause != 0;
}

void Script::leave() {
  events.push_back({EventKind::Leave, time_, open_.back(), kUnknownSite, counters()});
  open_.pop_back();
}

void Script::operation(EventKind kind, std::vector<std::int64_t> fields) {
  events.push_back({kind, time_, 0, kUnknownSite, std::move(fields)});
}

SyntheticRun::SyntheticRun(int ranks, const std::function<void(Script&)>& program, std::size_t counters)
    : definitions{definitions_for(ranks)} {
  for (std::size_t i = 0; i < counters; ++i) definitions.counters.push_back("counter::" + std::to_string(i));
  for (int rank = 0; rank < ranks; ++rank) {
    Script script{rank, ranks, counters};
    program(script);
    script.leave();
    const Events& own = events.emplace_back(std::move(script.events));
    definitions.processes.push_back(
        {"host" + std::to_string(rank / 2), 100, {0, 0}, {own.back().time + 1, 0}, {0, 1, 2}});
    definitions.locations.push_back({static_cast<std::uint32_t>(rank), 0, counters > 0, own.size(),
                                     own.front().time, own.back().time - own.front().time, 0, 0});
  }
}

std::vector<FoldedTrace> SyntheticRun::fold(std::uint32_t rank) const {
  std::vector<FoldedTrace> traces;
  BlockStore spilled;
  Folder folder{{definitions.counters.size(), [](RegionId region) { return region >= kFirstMpiRegion; },
                 folding_memory, &spilled}};
  feed(events[rank], folder);
  folder.close();
  if (!folder.has_spilled()) traces.push_back(folder.finish());
  for (PieceReader in{spilled}; !in.at_end();) traces.push_back(Folder::read(in));
  std::vector<Membership> memberships;
  for (const CommId id : definitions.processes[rank].communicators)
    memberships.push_back(membership_in(definitions.communicators[id], rank));
  const LocationIds ids{rank, counting(kRegionCount), counting(kSiteCount),
                        counting(definitions.counters.size())};
  for (FoldedTrace& trace : traces) adopt(trace, ids, memberships, definitions.counters.size());
  return traces;
}

EventFeed SyntheticRun::event_feed() const {
  return [this](std::uint32_t location, EventSink& sink) { feed(events[location], sink); };
}

void SyntheticRun::write_tfold(const std::filesystem::path& path, TimingMode timing) const {
  const auto member = [&](Team& team) {
    const auto rank = static_cast<std::uint32_t>(team.rank());
    std::vector<FoldedTrace> traces = fold(rank);
    const auto next_trace = [&traces, given = std::size_t{0}]() mutable {
      return given < traces.size() ? std::optional{std::move(traces[given++])} : std::nullopt;
    };
    const Location& location = definitions.locations[rank];
    RoundMeter meter{[this](RegionId region) {
      if (definitions.regions[region].name == "MPI_Init") return RoundMeter::Meaning::Init;
      return region >= kFirstMpiRegion ? RoundMeter::Meaning::Call : RoundMeter::Meaning::Compute;
    }};
    feed(events[rank], meter);
    std::vector<RoundSeries> rounds = meter.finish();
    adopt(rounds, rank, counting(kSiteCount));
    const std::array<tfold::Recording, 1> own{
        {{rank, location.begin, location.has_counters, traces.size() > 1, next_trace,
          std::bind_front(event_feed(), rank), std::move(rounds)}}};
    tfold::write(path, team, definitions, timing, own);
  };
  for (const std::string& failure : run_team(static_cast<int>(events.size()), member)) {
    if (!failure.empty()) throw Error{failure};
  }
}

std::unique_ptr<EventBatches> RunSource::batches_of(std::uint32_t location) {
  class OneByOne final : public EventBatches {
   public:
    explicit OneByOne(const Events& events) : rest_{events} {}

    std::span<const Event> next() override {
      if (rest_.empty()) return {};
      const StoredEvent& stored = rest_.front();
      rest_ = rest_.subspan(1);
      event_ = {stored.time,          stored.values.data(), stored.region,
                stored.site,          stored.kind,          static_cast<std::uint8_t>(stored.values.size()),
                stored.pause_is_last, stored.pause};
      return {&event_, 1};
    }

   private:
    std::span<const StoredEvent> rest_;
    Event event_;
  };
  return std::make_unique<OneByOne>(events_[location]);
}

void random_program(Script& script, std::uint64_t seed) {
  ProgramGenerator generator{script, seed};
  generator.block(4)();
}

SyntheticRun random_run(std::uint64_t seed) {
  SyntheticRun run{1 + static_cast<int>(seed % 7), [seed](Script& script) { random_program(script, seed); },
                   seed % 3};
  if (seed % 5 == 4) run.folding_memory = 140'000;
  return run;
}

}  // namespace tracefold::test
