#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "model/definitions.hpp"
#include "model/support/bytes.hpp"

namespace tracefold {

/// Adds up one thread's work on files, by its process's numbers for them.
class FileLedger {
 public:
  /// Before the operations of another thread.
  void start_thread() { charged_until_ = {}; }
  /// For an operation that is_about_file(), in a call that was `entered` then.
  void note(const Event& operation, Nanoseconds entered);

  // A journal saves the current page at every drain, and each earlier one only once.
  [[nodiscard]] bool has_full_page() const { return page_.size() >= kLinesOfPage; }
  void turn_page(ByteWriter& out);
  void restore_turned_page(ByteReader& in);
  void save_page(ByteWriter& out) const;
  /// After the turned ones.
  void restore_page(ByteReader& in);

  /// The totals of one process.
  static std::vector<FileTotals> totals_of(std::span<const FileLedger* const> threads,
                                           std::span<const Label> labels,
                                           std::span<const Communicator> communicators);
  /// The totals of a run whose events have the run's ids for communicators.
  static std::vector<FileTotals> totals_of(std::span<const FileLedger> ranks, const Definitions& definitions);

 private:
  static constexpr std::size_t kLinesOfPage = 64;
  /// By whether the file is MPI's, and its number.
  using Lines = std::map<std::pair<bool, std::int64_t>, FileWork>;

  void put_page(ByteWriter& out) const;
  static Lines get_page(ByteReader& in);
  void file_away(const Lines& page);

  Lines page_;
  Lines earlier_;
  std::uint64_t turned_pages_ = 0;
  /// For plain calls and for MPI's, either of which may have several operations.
  std::array<Nanoseconds, 2> charged_until_{};
};

}  // namespace tracefold
