// What the OTF2 writer and reader share: error checking, and OTF2's names for the model's values.
#pragma once

#include <otf2/otf2.h>

#include <array>
#include <memory>
#include <string>

#include "model/definitions.hpp"
#include "model/operations.hpp"

namespace tracefold::otf2 {

/// While any lives, the library's complaints are kept for check() instead of being printed. They may end in
/// any order. The library has one callback for the process, so there is one complaint for all.
class ErrorCapture {
 public:
  ErrorCapture();
  ErrorCapture(const ErrorCapture&) = delete;
  ErrorCapture& operator=(const ErrorCapture&) = delete;
  ~ErrorCapture();

  /// Some failures, such as those of a file's last write, reach the callback but no return code.
  static void check_quiet_failures(const char* doing);
  static void forget();
};

[[noreturn]] void fail(OTF2_ErrorCode code, const char* doing);

inline void check(OTF2_ErrorCode code, const char* doing) {
  if (code != OTF2_SUCCESS) [[unlikely]] {
    fail(code, doing);
  }
}

template <class Handle>
Handle* checked(Handle* handle, const char* doing) {
  if (handle == nullptr) fail(OTF2_ERROR_INVALID, doing);
  return handle;
}

// Indexed by the model's enumerations.
inline constexpr std::array<OTF2_Paradigm, kParadigms> kParadigmCodes{OTF2_PARADIGM_MEASUREMENT_SYSTEM,
                                                                      OTF2_PARADIGM_COMPILER,
                                                                      OTF2_PARADIGM_USER,
                                                                      OTF2_PARADIGM_MPI,
                                                                      OTF2_PARADIGM_UNKNOWN,
                                                                      OTF2_PARADIGM_OPENMP,
                                                                      OTF2_PARADIGM_PTHREAD,
                                                                      OTF2_PARADIGM_NONE,
                                                                      OTF2_PARADIGM_SAMPLING};

inline constexpr std::array<OTF2_RegionRole, kRegionRoles> kRoleCodes{OTF2_REGION_ROLE_ARTIFICIAL,
                                                                      OTF2_REGION_ROLE_FUNCTION,
                                                                      OTF2_REGION_ROLE_CODE,
                                                                      OTF2_REGION_ROLE_POINT2POINT,
                                                                      OTF2_REGION_ROLE_BARRIER,
                                                                      OTF2_REGION_ROLE_COLL_ONE2ALL,
                                                                      OTF2_REGION_ROLE_COLL_ALL2ONE,
                                                                      OTF2_REGION_ROLE_COLL_ALL2ALL,
                                                                      OTF2_REGION_ROLE_COLL_OTHER,
                                                                      OTF2_REGION_ROLE_RMA,
                                                                      OTF2_REGION_ROLE_ATOMIC,
                                                                      OTF2_REGION_ROLE_FILE_IO,
                                                                      OTF2_REGION_ROLE_FILE_IO_METADATA,
                                                                      OTF2_REGION_ROLE_LOOP,
                                                                      OTF2_REGION_ROLE_WRAPPER,
                                                                      OTF2_REGION_ROLE_PARALLEL,
                                                                      OTF2_REGION_ROLE_SECTIONS,
                                                                      OTF2_REGION_ROLE_WORKSHARE,
                                                                      OTF2_REGION_ROLE_SINGLE,
                                                                      OTF2_REGION_ROLE_MASTER,
                                                                      OTF2_REGION_ROLE_IMPLICIT_BARRIER,
                                                                      OTF2_REGION_ROLE_CRITICAL,
                                                                      OTF2_REGION_ROLE_CRITICAL_SBLOCK,
                                                                      OTF2_REGION_ROLE_ORDERED,
                                                                      OTF2_REGION_ROLE_ORDERED_SBLOCK,
                                                                      OTF2_REGION_ROLE_TASK,
                                                                      OTF2_REGION_ROLE_TASK_UNTIED,
                                                                      OTF2_REGION_ROLE_TASK_CREATE,
                                                                      OTF2_REGION_ROLE_TASK_WAIT,
                                                                      OTF2_REGION_ROLE_THREAD_CREATE,
                                                                      OTF2_REGION_ROLE_THREAD_WAIT};

inline constexpr std::array<OTF2_CollectiveOp, op::kCollectiveKinds> kCollectiveCodes{
    OTF2_COLLECTIVE_OP_BARRIER,
    OTF2_COLLECTIVE_OP_BCAST,
    OTF2_COLLECTIVE_OP_GATHER,
    OTF2_COLLECTIVE_OP_GATHERV,
    OTF2_COLLECTIVE_OP_SCATTER,
    OTF2_COLLECTIVE_OP_SCATTERV,
    OTF2_COLLECTIVE_OP_ALLGATHER,
    OTF2_COLLECTIVE_OP_ALLGATHERV,
    OTF2_COLLECTIVE_OP_ALLTOALL,
    OTF2_COLLECTIVE_OP_ALLTOALLV,
    OTF2_COLLECTIVE_OP_ALLTOALLW,
    OTF2_COLLECTIVE_OP_ALLREDUCE,
    OTF2_COLLECTIVE_OP_REDUCE,
    OTF2_COLLECTIVE_OP_REDUCE_SCATTER,
    OTF2_COLLECTIVE_OP_SCAN,
    OTF2_COLLECTIVE_OP_EXSCAN,
    OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK};

std::uint32_t root_code(std::int64_t root);
std::int64_t root_from_code(std::uint32_t code);

inline OTF2_LocationRef location_ref(const Definitions& definitions, std::size_t index) {
  if (definitions.origin) return definitions.origin->locations[index].id;
  const Location& location = definitions.locations[index];
  return std::uint64_t{location.thread} << 32U | location.rank;
}

// Events refer to these before rank 0 has written any definition, so their ids are fixed.
inline constexpr OTF2_StringRef kFirstCommandString = 1;
inline constexpr OTF2_AttributeRef kProcessIdAttribute = 0;
inline constexpr OTF2_AttributeRef kOffsetAttribute = 1;
inline constexpr OTF2_MetricRef kCounterClass = 0;
inline constexpr OTF2_IoParadigmRef kMpiIo = 0;

/// Added to an Origin::Team's paradigm, if the archive has a definition of that.
inline constexpr std::uint64_t kIsDefinedParadigm = 256;

/// The name of the groups that stand for a Communicator of the kind Group.
inline constexpr const char* kWindowGroupName = "Window partners";

constexpr std::uint32_t u32(std::int64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint64_t u64(std::int64_t value) { return static_cast<std::uint64_t>(value); }

using AttributeList = std::unique_ptr<OTF2_AttributeList, decltype(&OTF2_AttributeList_Delete)>;
AttributeList attribute_list(OTF2_AttributeRef attribute, std::uint64_t value);

}  // namespace tracefold::otf2
