#pragma once

#include "format/tfold/reader.hpp"

namespace tracefold {

/// Sizes of messages in bytes; -1 for none.
struct SendSizes {
  std::int64_t to_others = -1;
  std::int64_t to_itself = -1;
};

/// The largest standard sends that had to return before their receives were posted, or the program would have
/// hung. It goes through the first million calls of a job with one replayed thread for each rank.
SendSizes sends_that_need_buffering(const tfold::Reader& file);

/// Whether this call's send is of the standard mode, and not persistent.
inline bool is_standard_send(std::string_view name) {
  if (name.ends_with("_c")) name.remove_suffix(2);
  return name == "MPI_Send" || name == "MPI_Isend" || name.starts_with("MPI_Sendrecv");
}

}  // namespace tracefold
