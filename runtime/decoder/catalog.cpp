#include "runtime/decoder/catalog.hpp"

namespace tracefold {

void Catalog::note(Note kind, std::uint64_t number) {
  notes_.number(static_cast<std::uint64_t>(kind));
  notes_.number(number);
}

const DescribedRegion& Catalog::described_region(Word header) const {
  return *(find_described_region_ ? find_described_region_(payload_of(header))
                                  : std::bit_cast<const DescribedRegion*>(payload_of(header)));
}

RegionId Catalog::region_at(Word header) {
  return region_ids_.find_or_add(header, [&] {
    RegionSource region{Paradigm::Compiler, {payload_of(header)}};
    if (type_of(header) == RecordType::LibraryEnter) {
      region.paradigm = Paradigm::Mpi;
      region.library_call = find_library_call_ ? find_library_call_(payload_of(header))
                                               : std::bit_cast<const LibraryCall*>(payload_of(header));
    } else if (type_of(header) == RecordType::Stack) {
      region.paradigm = Paradigm::Sampling;
    } else if (type_of(header) == RecordType::DescribedEnter) {
      region.described = &described_region(header);
      region.described_header = header;
      const RegionDescription& about = region.described->description;
      region.paradigm = about.paradigm;
      region.code = {about.code};
      if (about.paradigm == Paradigm::User) region.name = about.name;
    }
    regions_.push_back(std::move(region));
    note(Note::Region, header);
    return static_cast<RegionId>(regions_.size() - 1);
  });
}

SiteId Catalog::site_at(Word address) {
  if (address == 0) return kUnknownSite;
  return site_ids_.find_or_add(address, [&] {
    sites_.push_back({address});
    note(Note::Site, address);
    return static_cast<SiteId>(sites_.size() - 1);
  });
}

Catalog::Call Catalog::user_region(std::string_view name, Word site) {
  auto known = user_ids_.find(name);
  if (known == user_ids_.end()) {
    known = user_ids_.emplace(name, static_cast<RegionId>(regions_.size())).first;
    regions_.push_back({Paradigm::User, {}, known->first});
    note(Note::UserRegion, name.size());
    notes_.raw(as_bytes(name));
  }
  return {known->second, site_at(site)};
}

void Catalog::note_muted(Word header, Nanoseconds time) {
  const RegionId* region = region_ids_.find(header);
  if (region == nullptr || regions_[*region].muted_at != 0) return;
  regions_[*region].muted_at = time;
  note(Note::Muted, header);
  notes_.number(time);
}

void Catalog::note_file_work(const Event& operation, Nanoseconds entered) {
  files_.note(operation, entered);
  if (!files_.has_full_page()) return;
  note(Note::Files, 0);
  files_.turn_page(notes_);
}

void Catalog::retire(const Module& unloaded) {
  const auto pin = [&unloaded](CodeAddress& code) {
    if (code.unloaded == nullptr && unloaded.contains(code.address)) code.unloaded = &unloaded;
  };
  for (RegionSource& region : regions_) pin(region.code);
  for (CodeAddress& site : sites_) pin(site);
  const auto is_gone = [&unloaded](Word header) { return unloaded.contains(payload_of(header)); };
  calls_.erase_keys_if([&is_gone](const auto& call) { return is_gone(call.first) || is_gone(call.second); });
  region_ids_.erase_keys_if(is_gone);
  site_ids_.erase_keys_if(is_gone);
  note(Note::Retired, 0);
}

}  // namespace tracefold
