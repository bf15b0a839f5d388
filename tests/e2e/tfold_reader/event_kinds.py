"""The kinds of events, and their fields in stored order."""

from collections import namedtuple

EventKind = namedtuple("EventKind", "name fields starts_request", defaults=[False])

ENTER, LEAVE = 0, 1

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
]

COMMUNICATOR_FIELDS = ("comm", "created", "window", "group", "file")
TRAFFIC = ("bytes_sent", "bytes_received", "bytes_put", "bytes_get", "io_bytes_read", "io_bytes_written")

WORDS = {
    "operation": "barrier bcast gather gatherv scatter scatterv allgather allgatherv alltoall alltoallv alltoallw "
                 "allreduce reduce reduce_scatter scan exscan reduce_scatter_block".split(),
    "sync": "fence post start complete wait lock_shared lock_exclusive unlock flush flush_local".split(),
    "access": "put get accumulate get_accumulate compare_and_swap".split(),
    "origin": "start current end".split(),
}
