#include "model/operations.hpp"

#include <algorithm>
#include <array>

#include "model/foreign_records.hpp"
#include "model/thread_operations.hpp"

namespace tracefold {
namespace {

constexpr FieldSchema kComm{"comm", FieldRole::Communicator};
constexpr FieldSchema kPeer{"peer", FieldRole::Peer};
constexpr FieldSchema kTag{"tag"};
constexpr FieldSchema kBytes{"bytes"};
constexpr FieldSchema kCapacity{"capacity"};
constexpr FieldSchema kWildcards{"wildcards"};
constexpr FieldSchema kNewRequest{"request", FieldRole::NewRequest};
constexpr FieldSchema kRequest{"request", FieldRole::Request};
constexpr FieldSchema kWindow{"window", FieldRole::Communicator};
constexpr FieldSchema kFile{"file", FieldRole::Communicator};

template <std::size_t Size>
using Words = std::array<std::string_view, Size>;
constexpr Words<op::kCollectiveKinds> kCollectiveWords{"barrier",
                                                       "bcast",
                                                       "gather",
                                                       "gatherv",
                                                       "scatter",
                                                       "scatterv",
                                                       "allgather",
                                                       "allgatherv",
                                                       "alltoall",
                                                       "alltoallv",
                                                       "alltoallw",
                                                       "allreduce",
                                                       "reduce",
                                                       "reduce_scatter",
                                                       "scan",
                                                       "exscan",
                                                       "reduce_scatter_block"};
constexpr Words<10> kSyncWords{"fence",       "post",           "start",  "complete", "wait",
                               "lock_shared", "lock_exclusive", "unlock", "flush",    "flush_local"};
constexpr Words<5> kAccessWords{"put", "get", "accumulate", "get_accumulate", "compare_and_swap"};
constexpr Words<3> kOriginWords{"start", "current", "end"};
constexpr FieldSchema kOperation{"operation", FieldRole::Plain, kCollectiveWords};

/// The array's size follows from the struct, so that a field without a name is caught by a test and a
/// name without a field by the compiler.
template <class Operation>
using FieldsOf = std::array<FieldSchema, sizeof(Operation) / sizeof(std::int64_t)>;

constexpr FieldsOf<op::Send> kSend{kComm, kPeer, kTag, kBytes};
constexpr FieldsOf<op::Receive> kReceive{kComm, kPeer, kTag, kBytes, kCapacity, kWildcards};
constexpr FieldsOf<op::SendStart> kSendStart{kComm, kPeer, kTag, kBytes, kNewRequest};
constexpr FieldsOf<op::SendDone> kRequestOnly{kRequest};
constexpr FieldsOf<op::ReceiveStart> kReceiveStart{kComm, kPeer, kTag, kCapacity, kNewRequest};
constexpr FieldsOf<op::ReceiveDone> kReceiveDone{kComm, kPeer, kTag, kBytes, kRequest};
constexpr FieldsOf<op::Probe> kProbe{kComm, kPeer, kTag, kBytes, kWildcards};
constexpr FieldsOf<op::Collective> kCollective{{kComm,
                                                {"root"},
                                                kOperation,
                                                {"sent"},
                                                {"received"},
                                                {"send_block"},
                                                {"receive_block"},
                                                {"element_size"},
                                                {"in_place"}}};
constexpr auto kCollectiveStart = [] {
  FieldsOf<op::CollectiveStart> fields{};
  *std::ranges::copy(kCollective, fields.begin()).out = kNewRequest;
  return fields;
}();
constexpr FieldsOf<op::CollectiveDone> kCollectiveDone{
    {kComm, {"root"}, kOperation, {"sent"}, {"received"}, kRequest}};
constexpr FieldsOf<op::Persist> kPersist{{kComm, kPeer, kTag, kBytes, {"handle"}}};
constexpr FieldsOf<op::Restart> kHandleOnly{{{"handle"}}};
constexpr FieldsOf<op::Argument> kArgument{{{"value"}}};
constexpr FieldsOf<op::CommCreate> kCommCreate{{kComm, {"created", FieldRole::Communicator}}};
constexpr FieldsOf<op::CommFree> kCommFree{kComm};
constexpr FieldsOf<op::Partitions> kPartitions{{{"first"}, {"count"}, kRequest}};
constexpr FieldsOf<op::WindowCreate> kWindowCreate{{kComm, kWindow, kBytes, {"allocated"}}};
constexpr FieldsOf<op::WindowFree> kWindowFree{{kWindow, {"allocated"}}};
constexpr FieldsOf<op::WindowSync> kWindowSync{
    {kWindow, kPeer, {"sync", FieldRole::Plain, kSyncWords}, {"group", FieldRole::Communicator}}};
constexpr FieldsOf<op::RemoteAccess> kRemoteAccess{
    {kWindow, kPeer, {"access", FieldRole::Plain, kAccessWords}, {"sent"}, {"received"}, kNewRequest}};
constexpr FieldsOf<op::RemoteDone> kRemoteDone{kWindow, kRequest};
constexpr FieldsOf<op::FileOpen> kFileOpen{{kComm, kFile, {"mode"}}};
constexpr FieldsOf<op::FileClose> kFileOnly{kFile};
constexpr FieldsOf<op::FileSeek> kFileSeek{{kFile, {"offset"}, {"origin", FieldRole::Plain, kOriginWords}}};
constexpr FieldsOf<op::FileStart> kFileStart{
    {kFile, {"writes"}, {"collective"}, {"blocking"}, {"offset"}, kBytes, kNewRequest}};
constexpr FieldsOf<op::FileDone> kFileDone{{kFile, {"writes"}, kBytes, kRequest}};
constexpr FieldsOf<op::Foreign> kForeign{{kComm,
                                          {"other", FieldRole::Communicator},
                                          {"record", FieldRole::Plain, op::kForeignWords},
                                          {"a"},
                                          {"b"},
                                          {"c"},
                                          {"d"},
                                          {"e"}}};
constexpr FieldsOf<op::TeamFork> kTeamFork{{{"requested"}}};
constexpr FieldsOf<op::TeamEnd> kTeamOnly{{{"team"}}};
constexpr FieldsOf<op::TeamBegin> kTeamBegin{{{"team"}, {"missed"}, {"index"}, {"size"}}};
constexpr FieldsOf<op::TaskCreate> kTaskCreate{{{"generation"}}};
constexpr FieldsOf<op::TaskBegin> kTaskBegin{{{"creator"}, {"generation"}}};
constexpr FieldsOf<op::TaskEnd> kTaskEnd{{{"complete"}}};
constexpr Words<2> kLockWords{"openmp", "pthread"};
constexpr FieldsOf<op::LockAcquire> kLock{{{"lock_kind", FieldRole::Plain, kLockWords}, {"lock"}}};
constexpr FieldsOf<op::ThreadCreate> kThreadStep{{{"sequence"}}};
constexpr FieldsOf<op::Layout> kLayout{{{"receives"}, {"block"}, {"stride"}}};
constexpr FieldsOf<op::Turn> kTurn{{kComm, {"lane"}, {"before"}}};
constexpr Words<op::kValueTypes> kValueTypeWords{"signed", "unsigned", "real", "text"};
constexpr FieldsOf<op::Parameter> kAnnotation{
    {{"name", FieldRole::Label}, {"type", FieldRole::Plain, kValueTypeWords}, {"value"}}};
constexpr FieldsOf<op::Switch> kSwitch{{{"on"}}};

constexpr Words<3> kTransferWords{"read", "write", "flush"};
constexpr FieldSchema kIoHandle{"handle", FieldRole::Label};
constexpr FieldSchema kTransfer{"transfer", FieldRole::Plain, kTransferWords};
constexpr FieldsOf<op::IoOpen> kIoOpen{{kIoHandle, {"mode"}}};
constexpr FieldsOf<op::IoClose> kIoHandleOnly{kIoHandle};
constexpr FieldsOf<op::IoDuplicate> kIoDuplicate{{kIoHandle, {"original", FieldRole::Label}}};
constexpr FieldsOf<op::IoSeek> kIoSeek{
    {kIoHandle, {"offset"}, {"origin", FieldRole::Plain, kOriginWords}, {"result"}}};
constexpr FieldsOf<op::IoStart> kIoStart{{kIoHandle, kTransfer, {"offset"}, kBytes}};
constexpr FieldsOf<op::IoDone> kIoDone{{kIoHandle, kTransfer, kBytes, {"calls"}, {"nested"}}};

constexpr std::array<EventSchema, kEventKinds> kSchemas{{
    {"enter", {}},
    {"leave", {}},
    {"send", kSend},
    {"receive", kReceive},
    {"send_start", kSendStart},
    {"send_done", kRequestOnly},
    {"receive_start", kReceiveStart},
    {"receive_done", kReceiveDone},
    {"cancel", kRequestOnly},
    {"cancelled", kRequestOnly},
    {"request_free", kRequestOnly},
    {"probe", kProbe},
    {"collective", kCollective},
    {"argument", kArgument},
    {"comm_create", kCommCreate},
    {"comm_free", kCommFree},
    {"collective_start", kCollectiveStart},
    {"collective_done", kCollectiveDone},
    {"persist", kPersist},
    {"restart", kHandleOnly},
    {"release", kHandleOnly},
    {"partitions", kPartitions},
    {"window_create", kWindowCreate},
    {"window_free", kWindowFree},
    {"window_sync", kWindowSync},
    {"remote_access", kRemoteAccess},
    {"remote_done", kRemoteDone},
    {"file_open", kFileOpen},
    {"file_close", kFileOnly},
    {"file_delete", kFileOnly},
    {"file_seek", kFileSeek},
    {"file_start", kFileStart},
    {"file_done", kFileDone},
    {"foreign", kForeign},
    {"layout", kLayout},
    {"turn", kTurn},
    {"parameter", kAnnotation},
    {"reading", kAnnotation},
    {"switch", kSwitch},
    {"team_fork", kTeamFork},
    {"team_join", kTeamOnly},
    {"team_begin", kTeamBegin},
    {"team_end", kTeamOnly},
    {"task_create", kTaskCreate},
    {"task_begin", kTaskBegin},
    {"task_end", kTaskEnd},
    {"lock_acquire", kLock},
    {"lock_release", kLock},
    {"thread_create", kThreadStep},
    {"thread_begin", kThreadStep},
    {"thread_wait", kThreadStep},
    {"thread_end", kThreadStep},
    {"io_open", kIoOpen},
    {"io_close", kIoHandleOnly},
    {"io_duplicate", kIoDuplicate},
    {"io_delete", kIoHandleOnly},
    {"io_seek", kIoSeek},
    {"io_start", kIoStart},
    {"io_done", kIoDone},
    {"io_other", kIoHandleOnly},
}};

}  // namespace

const EventSchema& schema_of(EventKind kind) { return kSchemas[static_cast<std::size_t>(kind)]; }

}  // namespace tracefold
