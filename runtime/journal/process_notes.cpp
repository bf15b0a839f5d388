#include "runtime/journal/process_notes.hpp"

#include <algorithm>

#include "model/metric_values.hpp"

namespace tracefold::journal {
namespace {

/// The numbers are stored in journals.
enum class Note : std::uint8_t {
  Start,
  Counters,
  Joined,
  Module,
  Unload,
  Communicator,
  Warning,
  Calls,
  Label,
  Regions,
  Metrics
};

template <class Enumeration>
void put_choice(ByteWriter& out, Enumeration value) {
  out.number(static_cast<std::uint64_t>(value));
}

template <class Enumeration>
Enumeration get_choice(ByteReader& in, Enumeration last, const char* what) {
  return static_cast<Enumeration>(in.index(static_cast<std::uint64_t>(last) + 1, what));
}

ByteWriter note_of(Note kind) {
  ByteWriter out;
  put_choice(out, kind);
  return out;
}

void put_module(ByteWriter& out, const Module& module) {
  for (const std::uint64_t number : {module.start, module.end, module.bias}) out.number(number);
  out.text(module.name);
  out.text(module.path);
}

Module get_module(ByteReader& in) {
  Module module{in.number(), in.number(), in.number(), in.text(), in.text()};
  if (module.start > module.end) throw Error{"a library ends before it starts"};
  return module;
}

void put_ranks(ByteWriter& out, const RankList& ranks) {
  out.number(ranks.runs().size());
  for (const RankList::Run& run : ranks.runs()) {
    for (const std::int64_t number : {run.first, run.stride, run.count}) out.signed_number(number);
  }
}

RankList get_ranks(ByteReader& in, std::int64_t ranks) {
  RankList list;
  std::int64_t total = 0;
  for (std::size_t left = in.count(); left > 0; --left) {
    const RankList::Run run{in.signed_number(), in.signed_number(), in.signed_number()};
    const auto is_rank = [ranks](std::int64_t rank) { return rank >= 0 && rank < ranks; };
    if (!is_rank(run.first) || run.stride <= -ranks || run.stride >= ranks || run.count < 1 ||
        run.count > ranks - total || (run.stride == 0 && run.count > 1) || !is_rank(run.last()))
      throw Error{"a communicator has members outside the job"};
    total += run.count;
    list.append(run);
  }
  return list;
}

void put_calls(ByteWriter& out, std::span<const LibraryCall* const> calls) {
  out.number(calls.size());
  Word address = 0;
  for (const LibraryCall* call : calls) {
    out.number(address_of(call) - address);
    address = address_of(call);
    out.text(call->name);
    put_choice(out, call->role);
    put_choice(out, call->milestone);
  }
}

}  // namespace

Bytes start_note(const Clock& clock, const std::vector<std::string>& command,
                 std::span<const LibraryCall* const> library_calls) {
  ByteWriter out = note_of(Note::Start);
  ProcessIdentity::own().put(out);
  for (const std::uint64_t number :
       {std::uint64_t{clock.uses_counter()}, clock.start().ticks, clock.start().time})
    out.number(number);
  out.texts(command);
  put_calls(out, library_calls);
  return out.take();
}

Bytes calls_note(std::span<const LibraryCall* const> library_calls) {
  ByteWriter out = note_of(Note::Calls);
  put_calls(out, library_calls);
  return out.take();
}

void ProcessNotes::read_start(ByteReader& in) {
  identity = ProcessIdentity::get(in);
  clock = Clock{in.number() != 0, {in.number(), in.number()}};
  command = in.texts();
  read_calls(in);
}

void ProcessNotes::read_calls(ByteReader& in) {
  Word address = 0;
  for (std::size_t left = in.count(); left > 0; --left) {
    address += in.number();
    const LibraryCall call{names_.emplace_back(in.text()).c_str(),
                           static_cast<RegionRole>(in.index(kRegionRoles, "a call's role")),
                           get_choice(in, LibraryCall::Milestone::EndsMpi, "a call's milestone")};
    if (call.role == RegionRole::Program) throw Error{"a call has the role of the program"};
    library_calls_[address] = call;
  }
}

Bytes regions_note(std::span<const DescribedRegion* const> regions) {
  ByteWriter out = note_of(Note::Regions);
  out.number(regions.size());
  for (const DescribedRegion* region : regions) {
    const RegionDescription& about = region->description;
    out.number(address_of(region));
    out.text(about.name);
    out.text(about.file);
    out.number(about.line);
    put_choice(out, about.paradigm);
    put_choice(out, about.role);
    out.number(about.code);
    for (const bool trait : {about.obeys_filter, about.is_throttled, about.is_landmark})
      put_choice(out, trait);
  }
  return out.take();
}

void ProcessNotes::read_regions(ByteReader& in) {
  for (std::size_t left = in.count(); left > 0; --left) {
    const Word address = in.number();
    const RegionDescription about{names_.emplace_back(in.text()),
                                  names_.emplace_back(in.text()),
                                  in.index(UINT64_MAX, "a region's line"),
                                  static_cast<Paradigm>(in.index(kParadigms, "a region's paradigm")),
                                  static_cast<RegionRole>(in.index(kRegionRoles, "a region's role")),
                                  in.number(),
                                  in.number() != 0,
                                  in.number() != 0,
                                  in.number() != 0};
    if (about.role == RegionRole::Program || about.paradigm == Paradigm::Mpi)
      throw Error{"a described region passes for the program or for an MPI call"};
    described_regions_[address].description = about;
  }
}

Bytes counters_note(const std::vector<std::string>& counters) {
  ByteWriter out = note_of(Note::Counters);
  out.texts(counters);
  return out.take();
}

Bytes metrics_note(const Metrics& news) {
  ByteWriter out = note_of(Note::Metrics);
  out.blob(pack(news));
  return out.take();
}

void ProcessNotes::read_metrics(ByteReader& in) { go_on_with(metrics, unpack_metrics(in.blob(), 1)); }

Bytes joined_note(ClockOffset offset, std::uint32_t mpi_thread) {
  ByteWriter out = note_of(Note::Joined);
  out.number(offset.time);
  out.signed_number(offset.offset);
  out.number(mpi_thread);
  return out.take();
}

Bytes module_note(const ModuleFile& file) {
  ByteWriter out = note_of(Note::Module);
  put_module(out, file.module);
  out.fixed64(file.version);
  return out.take();
}

Bytes unload_note(const Module& module, Ticks when) {
  ByteWriter out = note_of(Note::Unload);
  put_module(out, module);
  out.number(when);
  return out.take();
}

void ProcessNotes::read_unload(ByteReader& in) {
  Unload& before = unloads.back();
  Unload& unload = unloads.emplace_back();
  unload.module = get_module(in);
  unload.when = in.number();
  before.next = &unload;
  const auto file = std::ranges::find(loaded, unload.module.start,
                                      [](const ModuleFile& known) { return known.module.start; });
  unloaded_versions.push_back(file == loaded.end() ? 0 : file->version);
  if (file != loaded.end()) loaded.erase(file);
}

Bytes communicator_note(const Communicator& communicator) {
  ByteWriter out = note_of(Note::Communicator);
  put_choice(out, communicator.kind);
  for (const std::uint32_t number : {communicator.parent + 1, communicator.sequence, communicator.tag})
    out.number(number);
  put_ranks(out, communicator.members);
  put_ranks(out, communicator.other_members);
  out.number(communicator.grid.size());
  for (const CartesianDimension& dimension : communicator.grid)
    out.number(std::uint64_t{dimension.size} * 2 + (dimension.periodic ? 1 : 0));
  out.text(communicator.name);
  return out.take();
}

void ProcessNotes::read_communicator(ByteReader& in, std::size_t ranks) {
  Communicator communicator;
  communicator.kind =
      static_cast<Communicator::Kind>(in.index(Communicator::kKinds, "a kind of communicator"));
  communicator.parent = in.index(communicators.size() + 1, "a communicator's parent") - 1;
  communicator.sequence = in.index(UINT64_MAX, "a communicator's number");
  communicator.tag = in.index(UINT64_MAX, "a communicator's tag");
  communicator.members = get_ranks(in, static_cast<std::int64_t>(ranks));
  communicator.other_members = get_ranks(in, static_cast<std::int64_t>(ranks));
  communicator.grid.resize(in.count());
  for (CartesianDimension& dimension : communicator.grid) {
    const std::uint32_t both = in.index(2 * (ranks + 1), "a side of a grid");
    dimension = {both / 2, both % 2 == 1};
  }
  communicator.name = in.text();
  communicators.push_back(std::move(communicator));
}

Bytes label_note(const Label& label) {
  ByteWriter out = note_of(Note::Label);
  put_choice(out, label.kind);
  out.text(label.name);
  out.text(label.detail);
  out.number(label.numbers.size());
  for (const std::int64_t number : label.numbers) out.signed_number(number);
  return out.take();
}

void ProcessNotes::read_label(ByteReader& in) {
  Label label{static_cast<Label::Kind>(in.index(Label::kKinds, "a kind of label")), in.text(), in.text()};
  label.numbers.resize(in.count());
  for (std::int64_t& number : label.numbers) number = in.signed_number();
  labels.push_back(std::move(label));
}

Bytes warning_note(std::string_view text, Loss loss) {
  ByteWriter out = note_of(Note::Warning);
  out.text(text);
  put_choice(out, loss);
  return out.take();
}

ProcessNotes::ProcessNotes(BlockSource& notes, std::size_t ranks) {
  for (ByteSpan block; !(block = notes.next_block()).empty();) {
    ByteReader in{block};
    switch (get_choice(in, Note::Metrics, "a kind of note")) {
      case Note::Start: read_start(in); break;
      case Note::Calls: read_calls(in); break;
      case Note::Regions: read_regions(in); break;
      case Note::Counters: counters = in.texts(); break;
      case Note::Metrics: read_metrics(in); break;
      case Note::Joined:
        offset = {in.number(), in.signed_number()};
        mpi_thread = in.index(UINT64_MAX, "a thread");
        break;
      case Note::Module: loaded.push_back({get_module(in), in.fixed64()}); break;
      case Note::Unload: read_unload(in); break;
      case Note::Communicator: read_communicator(in, ranks); break;
      case Note::Label: read_label(in); break;
      case Note::Warning: {
        std::string text = in.text();
        warnings.emplace_back(std::move(text), get_choice(in, Loss::Events, "a kind of loss"));
        break;
      }
    }
  }
  if (command.empty()) throw Error{"its start is damaged, or it is not this rank's file of this job"};
  if (counters.size() > kMaxValues) throw Error{"it has too many counters"};
}

const LibraryCall* ProcessNotes::library_call_at(Word address) const {
  const auto found = library_calls_.find(address);
  if (found == library_calls_.end()) throw Error{"a record is of no known MPI function"};
  return &found->second;
}

const DescribedRegion* ProcessNotes::described_region_at(Word address) const {
  const auto found = described_regions_.find(address);
  if (found == described_regions_.end()) throw Error{"a record is of no known region"};
  return &found->second;
}

}  // namespace tracefold::journal
