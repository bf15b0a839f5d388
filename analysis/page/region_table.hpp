// The regions that the page names, numbered as they are first used.
#pragma once

#include <map>

#include "analysis/page/page_data.hpp"
#include "model/definitions.hpp"

namespace tracefold::page {

class RegionTable {
 public:
  /// Regions with the same name, place and kind are one, whichever file they come from. `is_in_mpi` is
  /// what is_mpi_time() says of the call.
  std::uint32_t index_of(const Region& region, bool is_in_mpi);
  /// One that stands for many small calls of this one's kind.
  std::uint32_t index_of_smaller(const Region& region, bool is_in_mpi);
  void write(PageData& data) const;

 private:
  using Entry = std::tuple<std::string, std::string, std::string_view>;
  std::uint32_t find_or_add(Entry entry);

  std::map<Entry, std::uint32_t> indices_;
  std::vector<const Entry*> entries_;
};

}  // namespace tracefold::page
