#include "compression/common_definitions.hpp"

#include <algorithm>

#include "compression/transfer.hpp"

namespace tracefold {
namespace {

std::vector<Bytes> first_locations(const Definitions& definitions) {
  std::vector<Bytes> messages(definitions.processes.size());
  for (std::size_t index = definitions.locations.size(); index-- > 0;) {
    ByteWriter out;
    out.number(index);
    messages[definitions.locations[index].rank] = out.take();
  }
  return messages;
}

Definitions code_of(const Definitions& definitions) {
  return {.regions = definitions.regions,
          .sites = definitions.sites,
          .counters = definitions.counters,
          .metrics = {.counter_forms = definitions.metrics.counter_forms}};
}

}  // namespace

IdMap append_ranks(Definitions& merged, Unifier& unifier, Definitions higher) {
  IdMap map = unifier.add_all(higher);
  merged.run.intrusion.append_ranks(merged.processes.size(), higher.run.intrusion, higher.processes.size(),
                                    map.regions);
  add_other_ranks(merged.run.files, std::move(higher.run.files));
  merged.metrics.append_ranks(merged.processes.size(), higher.metrics);
  for (Location& location : higher.locations) {
    location.rank += static_cast<std::uint32_t>(merged.processes.size());
    merged.locations.push_back(location);
  }
  for (Process& process : higher.processes) {
    for (CommId& id : process.communicators) id = map.communicators[id];
    for (LabelId& id : process.labels) id = map.labels[id];
    merged.processes.push_back(std::move(process));
  }
  std::erase_if(merged.counters, [&](const std::string& name) {
    return std::ranges::find(higher.counters, name) == higher.counters.end();
  });
  return map;
}

void settle_ranks(Definitions& merged) {
  for (Location& location : merged.locations) location.has_counters &= !merged.counters.empty();
  merged.run.intrusion.settle(merged.global_begin());
}

CommonDefinitions agree_on_definitions(Team& team, const Definitions& own, bool all_need_everything) {
  FirstFailure failure;
  CommonDefinitions common;
  Definitions& merged = common.definitions;
  std::optional<Unifier> unifier;
  failure.attempt([&] { unifier.emplace(merged = own); });
  stop_together(team, failure);

  Bytes shared;
  std::vector<Bytes> firsts;
  failure.attempt([&] {
    reduce(
        team, [&](ByteSpan higher) { append_ranks(merged, *unifier, unpack_definitions(higher)); },
        [&] { return pack(std::exchange(merged, {})); });
    unifier.reset();
    if (!team.is_root()) return;
    settle_ranks(merged);
    std::vector<Gauge> gauges = std::exchange(merged.metrics.gauges, {});  // Only the root writes them.
    shared = all_need_everything ? pack(merged) : pack(code_of(merged));
    merged.metrics.gauges = std::move(gauges);
    firsts = first_locations(merged);
  });
  stop_together(team, failure);

  shared = broadcast(team, std::move(shared));
  const Bytes first = scatter(team, std::move(firsts));
  failure.attempt([&] {
    if (!team.is_root()) merged = unpack_definitions(shared);
    common.own_ids = Unifier{merged}.add_all(merged.processes.empty() ? code_of(own) : own);
    common.first_location = first.empty() ? 0 : ByteReader{first}.index(kNone, "a location");
  });
  stop_together(team, failure);
  return common;
}

}  // namespace tracefold
