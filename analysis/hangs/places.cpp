#include "analysis/hangs/places.hpp"

#include <algorithm>

#include "analysis/hangs/wording.hpp"
#include "analysis/text/places.hpp"
#include "model/operations.hpp"

namespace tracefold::hang {
namespace {

using Crowd = std::vector<const Stop*>;
using Key = std::vector<std::int64_t>;
using Value = HangReport::Value;

/// The threads of one call path are told apart by what they wait for, as long as that gives no more than
/// this.
constexpr std::size_t kMostVariants = 9;

/// In the order of their first threads.
std::vector<Crowd> split(const Crowd& crowd, auto key_of) {
  std::map<Key, std::size_t> positions;
  std::vector<Crowd> parts;
  for (const Stop* stop : crowd) {
    const auto [entry, is_new] = positions.try_emplace(key_of(*stop), parts.size());
    if (is_new) parts.emplace_back();
    parts[entry->second].push_back(stop);
  }
  return parts;
}

bool all_agree(const Crowd& crowd, auto value_of) {
  return std::ranges::all_of(crowd,
                             [&](const Stop* stop) { return value_of(*stop) == value_of(*crowd.front()); });
}

class PlaceFinder {
 public:
  explicit PlaceFinder(const Scene& scene) : scene_{scene} {}

  [[nodiscard]] std::vector<HangReport::Place> find() const {
    Crowd all;
    for (const Stop& stop : scene_.stops()) all.push_back(&stop);
    std::vector<Crowd> paths = split(all, [&](const Stop& stop) { return path_of(stop); });
    std::ranges::stable_sort(paths, std::greater{}, [](const Crowd& crowd) { return crowd.size(); });
    std::vector<HangReport::Place> places;
    for (const Crowd& path : paths) {
      for (const Crowd& alike : split(path, [this](const Stop& stop) { return shape_of(stop); })) {
        for (const Crowd& crowd : variants_of(alike)) places.push_back(place_of(crowd));
      }
    }
    return places;
  }

 private:
  static Key path_of(const Stop& stop) {
    Key key{stop.polls ? note::mark_of(stop.call) : 0};
    for (const Whereabouts::OpenCall& open : stop.stack) key.insert(key.end(), {open.region, open.site});
    return key;
  }

  [[nodiscard]] Key shape_of(const Stop& stop) const {
    Key key{scene_.fate(stop.rank) == Fate::Gone ? 1 : 0, stop.waits_for_more ? 1 : 0};
    for (const Wait& wait : stop.waits)
      key.insert(key.end(), {static_cast<std::int64_t>(wait.kind), note::mark_of(wait.collective)});
    return key;
  }

  /// The way from a rank to its peer, upwards and round the end.
  [[nodiscard]] std::int64_t distance(const Stop& stop, std::int64_t peer) const {
    const auto ranks = static_cast<std::int64_t>(scene_.ranks());
    return peer < 0 ? peer : (peer - stop.rank + ranks) % ranks;
  }

  /// Tries peers as they are and as distances, first with tags and communicators and then without.
  [[nodiscard]] std::vector<Crowd> variants_of(const Crowd& crowd) const {
    std::vector<bool> peers_agree(crowd.front()->waits.size());
    for (std::size_t i = 0; i < peers_agree.size(); ++i)
      peers_agree[i] = all_agree(crowd, [i](const Stop& stop) { return stop.waits[i].peer; });
    const auto split_by = [&](bool distances, bool details) {
      return split(crowd, [&](const Stop& stop) {
        Key key;
        for (std::size_t i = 0; i < stop.waits.size(); ++i) {
          const Wait& wait = stop.waits[i];
          key.push_back(distances && !peers_agree[i] ? distance(stop, wait.peer) : wait.peer);
          if (details) key.insert(key.end(), {wait.comm, wait.kind == note::Kind::Collective ? 0 : wait.tag});
        }
        return key;
      });
    };
    for (const bool details : {true, false}) {
      const std::vector<Crowd> fixed = split_by(false, details);
      const std::vector<Crowd> relative = split_by(true, details);
      if (std::min(fixed.size(), relative.size()) <= kMostVariants)
        return fixed.size() <= relative.size() || crowd.size() <= 2 ? fixed : relative;
    }
    return {crowd};
  }

  [[nodiscard]] Value peer_of(const Crowd& crowd, std::size_t i) const {
    const Wait& first = crowd.front()->waits[i];
    if (all_agree(crowd, [i](const Stop& stop) { return stop.waits[i].peer; })) {
      if (first.peer >= 0) return {Value::Form::Fixed, first.peer};
      const bool takes_any = first.kind == note::Kind::Receive || first.kind == note::Kind::Exchange;
      return {takes_any && first.peer == op::kAnyPeer ? Value::Form::Any : Value::Form::None};
    }
    if (!all_agree(crowd, [&](const Stop& stop) { return distance(stop, stop.waits[i].peer); }))
      return {Value::Form::Various};
    if (all_agree(crowd, [i](const Stop& stop) { return stop.waits[i].peer - stop.rank; }))
      return {Value::Form::Offset, first.peer - crowd.front()->rank};
    const std::int64_t upwards = distance(*crowd.front(), first.peer);
    const auto ranks = static_cast<std::int64_t>(scene_.ranks());
    return {Value::Form::WrappedOffset, 2 * upwards > ranks ? upwards - ranks : upwards};
  }

  [[nodiscard]] HangReport::Wait wait_of(const Crowd& crowd, std::size_t i) const {
    const Wait& first = crowd.front()->waits[i];
    HangReport::Wait wait{
        .kind = first.kind, .peer = peer_of(crowd, i), .collective = std::string{first.collective}};
    if (first.kind >= note::Kind::Send && first.kind <= note::Kind::Exchange) {
      if (!all_agree(crowd, [i](const Stop& stop) { return stop.waits[i].tag; })) {
        wait.tag = {Value::Form::Various};
      } else {
        wait.tag = first.tag == op::kAnyTag ? Value{Value::Form::Any} : Value{Value::Form::Fixed, first.tag};
      }
    }
    if (!all_agree(crowd, [i](const Stop& stop) { return stop.waits[i].comm; })) {
      wait.communicator = "various communicators";
    } else if (first.comm != kNone) {
      wait.communicator = communicator_text(scene_.definitions(), first.comm);
    }
    return wait;
  }

  [[nodiscard]] HangReport::Place place_of(const Crowd& crowd) const {
    const Stop& first = *crowd.front();
    HangReport::Place place{.call = std::string{first.call},
                            .polls = first.polls,
                            .has_died = scene_.fate(first.rank) == Fate::Gone,
                            .waits_for_more = first.waits_for_more,
                            .shortest = first.length};
    if (all_agree(crowd, [](const Stop& stop) { return stop.requests; })) place.requests = first.requests;
    std::vector<int> ranks;
    std::vector<int> threads;
    for (const Stop* stop : crowd) {
      ranks.push_back(static_cast<int>(stop->rank));
      threads.push_back(static_cast<int>(stop->thread));
      place.shortest = std::min(place.shortest, stop->length);
      place.longest = std::max(place.longest, stop->length);
    }
    place.ranks = list_of(std::move(ranks));
    place.threads = list_of(std::move(threads));
    const Definitions& definitions = scene_.definitions();
    for (const Whereabouts::OpenCall& open : first.stack)
      place.callpath.push_back({definitions.regions.at(open.region).name, site_text(definitions, open.site)});
    for (std::size_t i = 0; i < first.waits.size(); ++i) place.waits.push_back(wait_of(crowd, i));
    return place;
  }

  const Scene& scene_;
};

}  // namespace

std::vector<HangReport::Place> places_in(const Scene& scene) { return PlaceFinder{scene}.find(); }

}  // namespace tracefold::hang
