// What one process numbers on its own, so that an operation can refer to it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace tracefold {

using LabelId = std::uint32_t;

inline constexpr std::int64_t kNoLabel = -1;
/// The detail of a file that the MPI library opened for an MPI-IO call.
inline constexpr std::string_view kOpenedByMpi = "MPI-IO";

/// Events keep the process's own number for it, so ranks that do the same with different ones fold together.
struct Label {
  /// The numbers are stored in files: append, never reorder.
  enum class Kind : std::uint8_t {
    Text,
    Parameter,
    Counter,
    Team,
    Lock,
    // An open file, named by its path. Its one number tells apart those that are open at once.
    PosixFile,
    StdioFile,
  };
  static constexpr std::size_t kKinds = static_cast<std::size_t>(Kind::StdioFile) + 1;

  Kind kind = Kind::Text;
  std::string name;
  std::string detail;
  std::vector<std::int64_t> numbers;

  [[nodiscard]] bool is_file() const { return kind == Kind::PosixFile || kind == Kind::StdioFile; }
  bool operator==(const Label&) const = default;
  bool operator<(const Label& other) const {
    return std::tie(kind, name, detail, numbers) <
           std::tie(other.kind, other.name, other.detail, other.numbers);
  }
};

}  // namespace tracefold
