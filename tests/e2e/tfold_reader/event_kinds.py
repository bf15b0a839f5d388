"""The kinds of events, and their fields in stored order."""

from collections import namedtuple

EventKind = namedtuple("EventKind", "name fields starts_request", defaults=[False])

ENTER, LEAVE = 0, 1
UNKNOWN = -2**63  # A field that an imported archive does not have.

_MESSAGE = ("comm", "peer", "tag", "bytes")
_COLLECTIVE = ("comm", "root", "operation", "sent", "received")
_BLOCKS = ("send_block", "receive_block", "element_size", "in_place")

EVENT_KINDS = [
    EventKind("enter", ()),
    EventKind("leave", ()),
    EventKind("send", _MESSAGE),
    EventKind("receive", (*_MESSAGE, "capacity", "wildcards")),
    EventKind("send_start", (*_MESSAGE, "request"), starts_request=True),
    EventKind("send_done", ("request",)),
    EventKind("receive_start", ("comm", "peer", "tag", "capacity", "request"), starts_request=True),
    EventKind("receive_done", (*_MESSAGE, "request")),
    EventKind("cancel", ("request",)),
    EventKind("cancelled", ("request",)),
    EventKind("request_free", ("request",)),
    EventKind("probe", (*_MESSAGE, "wildcards")),
    EventKind("collective", (*_COLLECTIVE, *_BLOCKS)),
    EventKind("argument", ("value",)),
    EventKind("comm_create", ("comm", "created")),
    EventKind("comm_free", ("comm",)),
    EventKind("collective_start", (*_COLLECTIVE, *_BLOCKS, "request"), starts_request=True),
    EventKind("collective_done", (*_COLLECTIVE, "request")),
    EventKind("persist", (*_MESSAGE, "handle")),
    EventKind("restart", ("handle",)),
    EventKind("release", ("handle",)),
    EventKind("partitions", ("first", "count", "request")),
    EventKind("window_create", ("comm", "window", "bytes", "allocated")),
    EventKind("window_free", ("window", "allocated")),
    EventKind("window_sync", ("window", "peer", "sync", "group")),
    EventKind("remote_access", ("window", "peer", "access", "sent", "received", "request"), starts_request=True),
    EventKind("remote_done", ("window", "request")),
    EventKind("file_open", ("comm", "file", "mode")),
    EventKind("file_close", ("file",)),
    EventKind("file_delete", ("file",)),
    EventKind("file_seek", ("file", "offset", "origin")),
    EventKind("file_start", ("file", "writes", "collective", "blocking", "offset", "bytes", "request"),
              starts_request=True),
    EventKind("file_done", ("file", "writes", "bytes", "request")),
    EventKind("foreign", ("comm", "other", "record", "a", "b", "c", "d", "e")),
    EventKind("layout", ("receives", "block", "stride")),
    EventKind("turn", ("comm", "lane", "before")),
    EventKind("parameter", ("name", "type", "value")),
    EventKind("reading", ("name", "type", "value")),
    EventKind("switch", ("on",)),
    EventKind("team_fork", ("requested",)),
    EventKind("team_join", ("team",)),
    EventKind("team_begin", ("team", "missed", "index", "size")),
    EventKind("team_end", ("team",)),
    EventKind("task_create", ("generation",)),
    EventKind("task_begin", ("creator", "generation")),
    EventKind("task_end", ("complete",)),
    EventKind("lock_acquire", ("lock_kind", "lock")),
    EventKind("lock_release", ("lock_kind", "lock")),
    EventKind("thread_create", ("sequence",)),
    EventKind("thread_begin", ("sequence",)),
    EventKind("thread_wait", ("sequence",)),
    EventKind("thread_end", ("sequence",)),
    EventKind("io_open", ("handle", "mode")),
    EventKind("io_close", ("handle",)),
    EventKind("io_duplicate", ("handle", "original")),
    EventKind("io_delete", ("handle",)),
    EventKind("io_seek", ("handle", "offset", "origin", "result")),
    EventKind("io_start", ("handle", "transfer", "offset", "bytes")),
    EventKind("io_done", ("handle", "transfer", "bytes", "calls", "nested")),
    EventKind("io_other", ("handle",)),
]

COMMUNICATOR_FIELDS = ("comm", "other", "created", "window", "group", "file")
TRAFFIC = ("bytes_sent", "bytes_received", "bytes_put", "bytes_get", "io_bytes_read", "io_bytes_written")

WORDS = {
    "operation": "barrier bcast gather gatherv scatter scatterv allgather allgatherv alltoall alltoallv alltoallw "
                 "allreduce reduce reduce_scatter scan exscan reduce_scatter_block".split(),
    "sync": "fence post start complete wait lock_shared lock_exclusive unlock flush flush_local".split(),
    "access": "put get accumulate get_accumulate compare_and_swap".split(),
    "type": "signed unsigned real text".split(),
    "lock_kind": "openmp pthread".split(),
    "transfer": "read write flush".split(),
    "origin": "start current end".split(),
    "record": "unrecorded_leave leave buffer_flush measurement_on_off mpi_request_test mpi_collective_begin "
              "mpi_collective_end non_blocking_collective_complete comm_create comm_destroy rma_win_create "
              "rma_win_destroy rma_collective_begin rma_collective_end rma_group_sync rma_request_lock "
              "rma_acquire_lock rma_try_lock rma_release_lock rma_sync rma_wait_change rma_put rma_get "
              "rma_atomic rma_op_complete_blocking rma_op_complete_non_blocking rma_op_test "
              "rma_op_complete_remote thread_fork thread_join thread_team_begin thread_team_end "
              "thread_acquire_lock thread_release_lock thread_task_create thread_task_switch "
              "thread_task_complete thread_create thread_begin thread_wait thread_end io_create_handle "
              "io_destroy_handle io_duplicate_handle io_seek io_change_status_flags io_delete_file "
              "io_operation_begin io_operation_test io_operation_issued io_operation_complete "
              "io_operation_cancelled io_acquire_lock io_release_lock io_try_lock".split(),
}
