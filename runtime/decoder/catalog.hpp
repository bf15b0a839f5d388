#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/file_ledger.hpp"
#include "model/support/bytes.hpp"
#include "model/support/flat_map.hpp"
#include "runtime/hooks/described_region.hpp"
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
    const LibraryCall* library_call = nullptr;
    const DescribedRegion* described = nullptr;
    Word described_header = 0;  ///< Of its enter records.
  };

  /// What happened to a catalog, in order. The numbers are stored in journals.
  enum class Note : std::uint8_t { Region, UserRegion, Site, Retired, Muted, Dropped, Files };

  /// Finds the LibraryCall of an address in the process that made the records.
  using LibraryCallFinder = std::function<const LibraryCall*(Word address)>;
  using DescribedRegionFinder = std::function<const DescribedRegion*(Word address)>;

  struct Call {
    RegionId region = 0;
    SiteId site = kUnknownSite;
  };

  /// Without finders, the records are this process's.
  explicit Catalog(LibraryCallFinder calls = {}, DescribedRegionFinder regions = {})
      : find_library_call_{std::move(calls)}, find_described_region_{std::move(regions)} {}

  /// `header` is that of an enter record.
  Call call(Word header, Word site) {
    return calls_.find_or_add({header, site}, [&] { return Call{region_at(header), site_at(site)}; });
  }
  /// Notes that throttling left the function out, if the thread has met it.
  void note_muted(Word header, Nanoseconds time);
  /// Notes that the thread leaves the function out.
  void note_dropped(Word header) { note(Note::Dropped, header); }
  Call user_region(std::string_view name, Word site);
  /// See FileLedger::note().
  void note_file_work(const Event& operation, Nanoseconds entered);
  FileLedger& files() { return files_; }
  [[nodiscard]] const FileLedger& files() const { return files_; }
  /// From now on, addresses in this module get new numbers.
  void retire(const Module& unloaded);

  [[nodiscard]] std::size_t call_count() const { return calls_.size(); }
  [[nodiscard]] const std::vector<RegionSource>& regions() const { return regions_; }
  /// Return addresses.
  [[nodiscard]] const std::vector<CodeAddress>& sites() const { return sites_; }
  /// All since the start, for the journal.
  [[nodiscard]] ByteSpan notes() const { return notes_.bytes(); }

  [[nodiscard]] const DescribedRegion& described_region(Word header) const;
  RegionId region_at(Word header);
  SiteId site_at(Word address);

 private:
  void note(Note kind, std::uint64_t number);

  LibraryCallFinder find_library_call_;
  DescribedRegionFinder find_described_region_;
  ByteWriter notes_;
  FileLedger files_;
  FlatMap<std::pair<Word, Word>, Call> calls_;
  FlatMap<Word, RegionId> region_ids_;
  FlatMap<Word, SiteId> site_ids_;
  std::map<std::string, RegionId, std::less<>> user_ids_;
  std::vector<RegionSource> regions_{RegionSource{}};
  std::vector<CodeAddress> sites_{CodeAddress{}};
};

}  // namespace tracefold
