#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/flat_map.hpp"
#include "runtime/record.hpp"
#include "runtime/symbols/modules.hpp"

namespace tracefold {

/// Numbers the regions and call sites that one thread meets. Addresses get their names only at the end.
class Catalog {
 public:
  static constexpr RegionId kProgram = 0;

  struct RegionSource {
    Paradigm paradigm = Paradigm::Measurement;
    CodeAddress code;          ///< Inside a function, or of a LibraryCall.
    std::string name;          ///< Of a user region.
    Nanoseconds muted_at = 0;  ///< If not 0: from this time on, throttling left the function out.

    [[nodiscard]] const LibraryCall& library_call() const {
      return *reinterpret_cast<const LibraryCall*>(code.address);  // NOLINT(performance-no-int-to-ptr)
    }
  };

  struct Call {
    RegionId region = 0;
    SiteId site = kUnknownSite;
  };

  /// `header` is that of a function's or a library call's enter record.
  Call call(Word header, Word site) {
    return calls_.find_or_add({header, site}, [&] { return Call{region_at(header), site_at(site)}; });
  }
  /// Notes that throttling left the function out, if the thread has met it.
  void note_muted(Word header, Nanoseconds time);
  Call user_region(std::string_view name, Word site);
  /// From now on, addresses in this module get new numbers.
  void retire(const Module& unloaded);

  [[nodiscard]] std::size_t call_count() const { return calls_.size(); }
  [[nodiscard]] const std::vector<RegionSource>& regions() const { return regions_; }
  /// Return addresses.
  [[nodiscard]] const std::vector<CodeAddress>& sites() const { return sites_; }

 private:
  RegionId region_at(Word header);
  SiteId site_at(Word address);

  FlatMap<std::pair<Word, Word>, Call> calls_;
  FlatMap<Word, RegionId> region_ids_;
  FlatMap<Word, SiteId> site_ids_;
  std::map<std::string, RegionId, std::less<>> user_ids_;
  std::vector<RegionSource> regions_{RegionSource{}};
  std::vector<CodeAddress> sites_{CodeAddress{}};
};

}  // namespace tracefold
