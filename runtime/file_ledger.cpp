#include "runtime/file_ledger.hpp"

#include <algorithm>

#include "model/operations.hpp"

namespace tracefold {
namespace {

void count_transfer(FileWork& work, bool writes, std::int64_t bytes, Nanoseconds time) {
  ++(writes ? work.writes : work.reads);
  (writes ? work.bytes_written : work.bytes_read) += static_cast<std::uint64_t>(bytes);
  (writes ? work.write_time : work.read_time) += time;
}

}  // namespace

void FileLedger::note(const Event& operation, Nanoseconds entered) {
  if (operation.kind == EventKind::IoStart) return;
  Book& book = is_plain_io(operation.kind) ? plain_ : mpi_;
  FileWork& work = book.files[operation.data[operation.kind == EventKind::FileOpen ? 1 : 0]];
  const Nanoseconds time = operation.time - std::min(operation.time, std::max(entered, book.charged_until));
  book.charged_until = operation.time;
  switch (operation.kind) {
    case EventKind::FileStart:
      (operation.as<op::FileStart>().writes != 0 ? work.write_time : work.read_time) += time;
      return;
    case EventKind::FileDone: {
      const auto done = operation.as<op::FileDone>();
      return count_transfer(work, done.writes != 0, done.bytes, time);
    }
    case EventKind::IoDone: {
      const auto done = operation.as<op::IoDone>();
      if (done.transfer != op::Transfer::Flush)
        return count_transfer(work, done.transfer == op::Transfer::Write, done.bytes, time);
      work.write_time += time;
      return;
    }
    case EventKind::FileOpen:
    case EventKind::IoOpen: ++work.opens; [[fallthrough]];
    default: work.other_time += time;
  }
}

void FileLedger::save(ByteWriter& out) const {
  for (const Book* book : {&plain_, &mpi_}) {
    out.number(book->charged_until);
    out.number(book->files.size());
    for (const auto& [file, work] : book->files) {
      out.signed_number(file);
      FileWork::for_each_number([&out](std::uint64_t number) { out.number(number); }, work);
    }
  }
}

void FileLedger::restore(ByteReader& in) {
  for (Book* book : {&plain_, &mpi_}) {
    book->charged_until = in.number();
    for (std::size_t left = in.count(); left > 0; --left) {
      FileWork& work = book->files[in.signed_number()];
      FileWork::for_each_number([&in](std::uint64_t& number) { number = in.number(); }, work);
    }
  }
}

std::vector<FileTotals> FileLedger::totals_of(std::span<const FileLedger* const> threads,
                                              std::span<const Label> labels,
                                              std::span<const Communicator> communicators) {
  std::map<std::pair<std::string_view, IoLayer>, FileWork> sums;
  for (const FileLedger* thread : threads) {
    for (const auto& [number, work] : thread->plain_.files) {
      if (number < 0 || number >= std::ssize(labels)) continue;
      const Label& label = labels[static_cast<std::size_t>(number)];
      sums[{label.name, layer_of(label)}].add(work);
    }
    for (const auto& [number, work] : thread->mpi_.files) {
      if (number >= 0 && number < std::ssize(communicators))
        sums[{communicators[static_cast<std::size_t>(number)].name, IoLayer::MpiIo}].add(work);
    }
  }
  std::vector<FileTotals> totals;
  totals.reserve(sums.size());
  for (const auto& [file, work] : sums)
    totals.push_back({std::string{file.first}, file.second, 1, work, work.time()});
  return totals;
}

}  // namespace tracefold
