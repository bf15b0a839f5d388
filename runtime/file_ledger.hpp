#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "model/bytes.hpp"
#include "model/definitions.hpp"

namespace tracefold {

/// Adds up one thread's work on files, by its process's numbers for them.
class FileLedger {
 public:
  /// For an operation that is_about_file(), in a call that was `entered` then.
  void note(const Event& operation, Nanoseconds entered);

  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

  /// The totals of one process.
  static std::vector<FileTotals> totals_of(std::span<const FileLedger* const> threads,
                                           std::span<const Label> labels,
                                           std::span<const Communicator> communicators);

 private:
  struct Book {
    std::map<std::int64_t, FileWork> files;
    Nanoseconds charged_until = 0;  ///< A call may have several operations.
  };

  Book plain_;
  Book mpi_;
};

}  // namespace tracefold
