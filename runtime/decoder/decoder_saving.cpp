// How a decoder's state goes into the journal, and comes back in the process that recovers it.
#include <tuple>

#include "runtime/decoder/record_decoder.hpp"

namespace tracefold {
namespace {

// The bits of a saved state's flags.
constexpr std::uint64_t kMpiEnded = 1;
constexpr std::uint64_t kSwitchedOff = 2;
constexpr std::uint64_t kInOffRegion = 4;
/// Added to the kind of an open region.
constexpr std::uint64_t kHiddenKind = 64;

std::int64_t difference(std::uint64_t value, std::uint64_t base) {
  return static_cast<std::int64_t>(value - base);
}

}  // namespace

template <class Self>
auto RecordDecoder::running_totals_of(Self& decoder) {
  return std::tie(decoder.last_time_, decoder.summary_.begin, decoder.summary_.mpi_span,
                  decoder.summary_.mpi_time, decoder.summary_.paused, decoder.region_visits_,
                  decoder.library_calls_, decoder.operations_, decoder.pause_, decoder.pause_middle_,
                  decoder.mpi_started_);
}

void RecordDecoder::save(ByteWriter& out) const {
  const auto put_counters = [&](const std::int64_t* counters) {
    for (std::size_t i = 0; i < setup_.counter_count; ++i) out.signed_number(counters[i]);
  };
  std::apply([&out](const auto&... totals) { (out.number(totals), ...); }, running_totals_of(*this));
  out.number((mpi_ended_ ? kMpiEnded : 0) | (gate_.is_off ? kSwitchedOff : 0) |
             (gate_.off_region != kNone ? kInOffRegion : 0));
  if (gate_.off_region != kNone) {
    out.number(gate_.off_region);
    out.number(gate_.off_since);
  }
  put_counters(last_counters_);
  out.number(held_.size());
  for (const HeldBegin& begin : held_) {
    for (const std::uint64_t number :
         {std::uint64_t{begin.call.region}, std::uint64_t{begin.call.site}, begin.time})
      out.number(number);
    put_counters(begin.counters.data());
  }
  out.number(stack_.size() - 1);
  for (std::size_t depth = 1; depth < stack_.size(); ++depth) {
    const OpenRegion& open = stack_[depth];
    const OpenRegion& outer = stack_[depth - 1];
    out.number(open.region);
    out.number(static_cast<std::uint64_t>(open.kind) + (open.is_hidden ? kHiddenKind : 0));
    out.number(outer.frame - open.frame);
    out.number(open.entered - outer.entered);
    out.signed_number(difference(open.header, outer.header));
    out.signed_number(difference(open.site, outer.site));
  }
  catalog_.files().save_page(out);
}

void RecordDecoder::restore_catalog(ByteSpan notes) {
  using Note = Catalog::Note;
  for (ByteReader in{notes}; !in.at_end();) {
    const auto kind =
        static_cast<Note>(in.index(static_cast<std::uint64_t>(Note::Files) + 1, "a kind of note"));
    const std::uint64_t number = in.number();
    switch (kind) {
      case Note::Region:
        catalog_.region_at(number);
        if (type_of(number) != RecordType::LibraryEnter) dropped_.meet(number);
        break;
      case Note::UserRegion: catalog_.user_region(as_text(in.raw(number)), 0); break;
      case Note::Site: catalog_.site_at(number); break;
      case Note::Retired:
        if (unloads_->next == nullptr) throw Error{"a library is gone that was never unloaded"};
        retire_next_module();
        break;
      case Note::Files: catalog_.files().restore_turned_page(in); break;
      case Note::Muted: catalog_.note_muted(number, in.number()); break;
      case Note::Dropped:
        dropped_.meet(number);
        dropped_.drop(number);
        break;
    }
  }
}

void RecordDecoder::restore_stack(ByteReader& in) {
  stack_.pop_back();
  for (std::size_t left = in.count(); left > 0; --left) {
    const OpenRegion outer = stack_.back();
    OpenRegion open;
    open.region = in.index(catalog_.regions().size(), "an open region");
    const std::uint64_t kind = in.index(2 * kHiddenKind, "a kind of region");
    if (kind % kHiddenKind > static_cast<std::uint64_t>(Kind::Sampled) || kind == kHiddenKind)
      throw Error{"a kind of region is out of range"};
    open.kind = static_cast<Kind>(kind % kHiddenKind);
    open.is_hidden = kind > kHiddenKind;
    gate_.hidden += open.is_hidden ? 1 : 0;
    open.frame = outer.frame - in.number();
    open.entered = outer.entered + in.number();
    open.header = outer.header + static_cast<Word>(in.signed_number());
    open.site = outer.site + static_cast<Word>(in.signed_number());
    const bool is_outermost = stack_.size() == 1;
    const bool is_library = catalog_.regions()[open.region].library_call != nullptr;
    if ((open.kind == Kind::Program) != is_outermost || (open.region == Catalog::kProgram) != is_outermost ||
        (is_outermost && (open.frame != outer.frame || open.header != 0 || open.entered != summary_.begin)) ||
        (open.kind == Kind::Library) != is_library || open.entered < outer.entered ||
        open.entered > last_time_)
      throw Error{"the open regions do not fit together"};
    if (is_library) ++library_depth_;
    stack_.push_back(open);
  }
  if (stack_.size() == 1) throw Error{"no region is open"};
}

void RecordDecoder::restore(ByteSpan notes, ByteSpan saved) {
  batch_size_ = 0;
  restore_catalog(notes);
  if (saved.empty()) return;
  ByteReader in{saved};
  const auto get_counters = [&](std::array<std::int64_t, kMaxValues>& counters) {
    for (std::size_t i = 0; i < setup_.counter_count; ++i) counters[i] = in.signed_number();
  };
  std::apply([&in](auto&... totals) { ((totals = in.number()), ...); }, running_totals_of(*this));
  const std::uint64_t flags = in.number();
  mpi_ended_ = (flags & kMpiEnded) != 0;
  gate_.is_off = (flags & kSwitchedOff) != 0;
  if ((flags & kInOffRegion) != 0) {
    gate_.off_region = in.index(catalog_.regions().size(), "a region");
    gate_.off_since = in.number();
    if (!gate_.is_off || gate_.off_since > last_time_) throw Error{"the open regions do not fit together"};
  }
  get_counters(kept_counters_);
  for (std::size_t left = in.count(); left > 0; --left) {
    HeldBegin& begin = held_.emplace_back();
    begin.call = {in.index(catalog_.regions().size(), "a region"),
                  in.index(catalog_.sites().size(), "a site")};
    begin.time = in.number();
    get_counters(begin.counters);
  }
  restore_stack(in);
  if (!in.at_end()) catalog_.files().restore_page(in);
}

std::vector<Event> RecordDecoder::open_regions() {
  std::vector<Event> enters;
  for (const OpenRegion& open : std::span{stack_}.subspan(1)) {
    if (!open.is_hidden)
      enters.push_back({.time = open.entered, .region = open.region, .site = catalog_.site_at(open.site)});
  }
  if (gate_.off_region != kNone) enters.push_back({.time = gate_.off_since, .region = gate_.off_region});
  return enters;
}

std::optional<Nanoseconds> RecordDecoder::open_since(const std::function<bool(RegionId)>& is_wanted) const {
  for (const OpenRegion& open : std::span{stack_}.subspan(1)) {
    if (!open.is_hidden && is_wanted(open.region)) return open.entered;
  }
  for (const HeldBegin& begin : held_) {
    if (!gate_.is_off && is_wanted(begin.call.region)) return begin.time;
  }
  return std::nullopt;
}

void RecordDecoder::close_early(Nanoseconds end) {
  close(end, {});
  if (mpi_started_ != 0 && !mpi_ended_) summary_.mpi_span = last_time_ - std::min(last_time_, mpi_started_);
}

}  // namespace tracefold
