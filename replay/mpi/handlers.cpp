#include "replay/mpi/handlers.hpp"

namespace tracefold::replay {

std::vector<Handler> handlers_by_region(const Definitions& definitions, const Options& /*options*/) {
  Handlers handlers;
  for (const auto add : {add_point_to_point, add_persistent, add_completion, add_collectives,
                         add_communicators, add_local_calls})
    add(handlers);
  std::vector<Handler> by_region;
  for (const Region& region : definitions.regions) {
    std::string_view name = region.name;
    if (name.ends_with("_c")) name.remove_suffix(2);  // The large-count form of a call.
    const auto handler = handlers.find(name);
    by_region.push_back(handler == handlers.end() ? Handler{} : handler->second);
  }
  return by_region;
}

}  // namespace tracefold::replay
