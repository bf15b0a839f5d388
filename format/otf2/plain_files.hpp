// POSIX and stdio calls as OTF2's I/O definitions and records.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "format/otf2/references.hpp"

namespace tracefold::otf2 {

// As Score-P identifies them.
inline constexpr std::string_view kPosixIdentification = "POSIX";
inline constexpr std::string_view kStdioIdentification = "ISOC";

/// Each process has a handle for each of its labels that is a file. Their numbers follow those of MPI-IO.
class PlainFiles {
 public:
  struct Handle {
    OTF2_IoHandleRef own = OTF2_UNDEFINED_IO_HANDLE;
    OTF2_IoFileRef path = 0;
    OTF2_IoParadigmRef paradigm = 0;
    const Label* label = nullptr;
  };

  /// Empty for an imported archive, which has its own records.
  PlainFiles(const Definitions& definitions, const References& references);

  [[nodiscard]] OTF2_IoParadigmRef posix() const { return posix_; }
  [[nodiscard]] OTF2_IoParadigmRef stdio() const { return posix_ + 1; }
  /// The number of the first path that no MPI-IO file has. The others first occur in rising order.
  [[nodiscard]] OTF2_IoFileRef first_path() const { return first_path_; }
  [[nodiscard]] const std::vector<Handle>& handles() const { return handles_; }

  /// For an operation of `rank` that is_plain_io().
  OTF2_ErrorCode write(OTF2_EvtWriter* writer, std::uint32_t rank, const Event& event) const;

 private:
  [[nodiscard]] const Handle* find(std::uint32_t rank, std::int64_t number) const;

  OTF2_IoParadigmRef posix_ = 0;
  OTF2_IoFileRef first_path_ = 0;
  std::vector<Handle> handles_;
  std::vector<std::vector<std::uint32_t>> positions_;  ///< By rank and number; kNone for another label.
};

}  // namespace tracefold::otf2
