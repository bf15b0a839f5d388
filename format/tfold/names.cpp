#include "format/tfold/names.hpp"

#include "format/tfold/series.hpp"

namespace tracefold::tfold {

void put_name_series(PacketWriter& out, const std::vector<std::string_view>& names) {
  std::map<std::string_view, std::int64_t> numbers;
  Values picks;
  for (const std::string_view name : names) {
    const auto [entry, added] = numbers.try_emplace(name, numbers.size());
    if (added) out.put_text(name);
    picks.push_back(entry->second);
  }
  put_series(out, nullptr, picks, 0);
}

std::vector<std::string> get_name_series(PacketReader& in, std::size_t length) {
  std::vector<std::string> distinct;
  std::vector<std::string> names;
  for (const std::int64_t pick : get_series(in, nullptr, length, 0)) {
    const std::size_t index = NumberSource::in_range(pick, distinct.size() + 1, "a string");
    const std::string& name =
        index == distinct.size() ? distinct.emplace_back(in.get_text()) : distinct[index];
    in.allowance().spend(sizeof(std::string) + name.size());
    names.push_back(name);
  }
  return names;
}

}  // namespace tracefold::tfold
