// The rows of calls.tbl, for the code that knows no MPI library.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/record.hpp"

namespace tracefold::mpi {

enum class Level : std::uint8_t { Optional, Timed, Full };

struct CallRow {
  LibraryCall call;
  Level level;
};

const CallRow& row_at(std::size_t index);
std::vector<const LibraryCall*> all_calls();
std::optional<std::size_t> index_of_call(std::string_view name);
/// For any compiler's symbol of any Fortran binding, such as mpi_send_ or mpi_send_f08ts_large_.
std::optional<std::size_t> index_of_fortran_call(std::string_view symbol);

}  // namespace tracefold::mpi
