#include "model/file_ledger.hpp"

#include <algorithm>

#include "model/operations.hpp"

namespace tracefold {
namespace {

void count_transfer(FileWork& work, bool writes, std::int64_t calls, std::int64_t bytes, Nanoseconds time) {
  (writes ? work.writes : work.reads) += static_cast<std::uint64_t>(calls);
  (writes ? work.bytes_written : work.bytes_read) += static_cast<std::uint64_t>(bytes);
  (writes ? work.write_time : work.read_time) += time;
}

}  // namespace

void FileLedger::note(const Event& operation, Nanoseconds entered) {
  if (operation.kind == EventKind::IoStart) return;
  const bool is_mpi = !is_plain_io(operation.kind);
  FileWork& work = page_[{is_mpi, operation.data[operation.kind == EventKind::FileOpen ? 1 : 0]}];
  const Nanoseconds since = std::max(entered, std::exchange(charged_until_[is_mpi ? 1 : 0], operation.time));
  const Nanoseconds time = operation.time - std::min(operation.time, since);
  switch (operation.kind) {
    case EventKind::FileStart:
      (operation.as<op::FileStart>().writes != 0 ? work.write_time : work.read_time) += time;
      return;
    case EventKind::FileDone: {
      const auto done = operation.as<op::FileDone>();
      return count_transfer(work, done.writes != 0, 1, done.bytes, time);
    }
    case EventKind::IoDone: {
      const auto done = operation.as<op::IoDone>();
      if (done.transfer != op::Transfer::Flush)
        return count_transfer(work, done.transfer == op::Transfer::Write, done.calls, done.bytes, time);
      work.write_time += time;
      return;
    }
    case EventKind::FileOpen:
    case EventKind::IoOpen: ++work.opens; [[fallthrough]];
    default: work.other_time += time;
  }
}

void FileLedger::put_page(ByteWriter& out) const {
  out.number(page_.size());
  for (const auto& [file, work] : page_) {
    out.number(file.first ? 1 : 0);
    out.signed_number(file.second);
    FileWork::for_each_number([&out](std::uint64_t number) { out.number(number); }, work);
  }
}

FileLedger::Lines FileLedger::get_page(ByteReader& in) {
  Lines page;
  for (std::size_t left = in.count(); left > 0; --left) {
    const bool is_mpi = in.number() != 0;
    FileWork& work = page[{is_mpi, in.signed_number()}];
    FileWork::for_each_number([&in](std::uint64_t& number) { number = in.number(); }, work);
  }
  return page;
}

void FileLedger::file_away(const Lines& page) {
  for (const auto& [file, work] : page) earlier_[file].add(work);
  ++turned_pages_;
}

void FileLedger::turn_page(ByteWriter& out) {
  put_page(out);
  file_away(std::exchange(page_, {}));
}

void FileLedger::restore_turned_page(ByteReader& in) { file_away(get_page(in)); }

void FileLedger::save_page(ByteWriter& out) const {
  for (const std::uint64_t number : {turned_pages_, charged_until_[0], charged_until_[1]}) out.number(number);
  put_page(out);
}

void FileLedger::restore_page(ByteReader& in) {
  const bool was_turned_since = in.number() < turned_pages_;
  for (Nanoseconds& time : charged_until_) time = in.number();
  page_ = get_page(in);
  if (was_turned_since) page_.clear();
}

std::vector<FileTotals> FileLedger::totals_of(std::span<const FileLedger* const> threads,
                                              std::span<const Label> labels,
                                              std::span<const Communicator> communicators) {
  std::map<std::pair<std::string_view, IoLayer>, FileWork> sums;
  const auto add_lines = [&](const Lines& lines) {
    for (const auto& [file, work] : lines) {
      const auto number = static_cast<std::size_t>(file.second);
      if (file.first && number < communicators.size())
        sums[{communicators[number].name, IoLayer::MpiIo}].add(work);
      if (!file.first && number < labels.size())
        sums[{labels[number].name, layer_of(labels[number])}].add(work);
    }
  };
  for (const FileLedger* thread : threads) {
    add_lines(thread->earlier_);
    add_lines(thread->page_);
  }
  std::vector<FileTotals> totals;
  totals.reserve(sums.size());
  for (const auto& [file, work] : sums)
    totals.push_back({std::string{file.first}, file.second, 1, work, work.time()});
  return totals;
}

std::vector<FileTotals> FileLedger::totals_of(std::span<const FileLedger> ranks,
                                              const Definitions& definitions) {
  std::vector<std::vector<FileTotals>> parts;
  for (const FileLedger& rank : ranks) {
    std::vector<Label> labels;
    for (const LabelId id : definitions.processes[parts.size()].labels)
      labels.push_back(definitions.labels[id]);
    parts.push_back(totals_of(std::array{&rank}, labels, definitions.communicators));
  }
  for (std::size_t step = 1; step < parts.size(); step *= 2) {
    for (std::size_t low = 0; low + step < parts.size(); low += 2 * step)
      add_other_ranks(parts[low], std::move(parts[low + step]));
  }
  return parts.empty() ? std::vector<FileTotals>{} : std::move(parts.front());
}

}  // namespace tracefold
