"""Reads an archive with OTF2's own Python reader, and checks what viewers and analysers rely on."""
from collections import Counter, defaultdict
from os.path import basename

import otf2
from otf2 import events as records

SENDS = (records.MpiSend, records.MpiIsend)
RECEIVES = (records.MpiRecv, records.MpiIrecv)
STARTS = (records.MpiIsend, records.MpiIrecvRequest, records.NonBlockingCollectiveRequest)
ENDS = (records.MpiIsendComplete, records.MpiIrecv, records.MpiRequestCancelled,
        records.NonBlockingCollectiveComplete)
COLLECTIVES = (records.MpiCollectiveEnd, records.NonBlockingCollectiveComplete)
ACCESSES = (records.RmaPut, records.RmaGet, records.RmaAtomic)
NO_ROOT = 0xFFFFFFFF


def rank_of(location):
    return int(location.group.name.split()[-1]) if location.group.name != "Process" else 0


def word(enumerator):
    return str(enumerator).split(".")[-1]


class Archive:
    def __init__(self, anchor):
        self.events = defaultdict(list)
        with otf2.reader.open(str(anchor)) as trace:
            self.definitions = trace.definitions
            for location, event in trace.events:
                self.events[location].append(event)
        self.ranks = range(len(self.definitions.location_groups))

    def of_rank(self, rank, kinds):
        return [event for location, events in self.events.items() if rank_of(location) == rank
                for event in events if isinstance(event, kinds)]

    def messages(self, kinds):
        """Lengths by (communicator, sending world rank, receiving world rank, tag)."""
        lengths = defaultdict(list)
        for rank in self.ranks:
            for event in self.of_rank(rank, kinds):
                peers = members(event.communicator, rank)
                ends = (rank, peers[event.receiver]) if kinds is SENDS else (peers[event.sender], rank)
                lengths[(event.communicator, *ends, event.msg_tag)].append(event.msg_length)
        return {key: sorted(value) for key, value in lengths.items()}

    def sent(self):
        """Lengths by (sending world rank, receiving world rank, tag), over all communicators."""
        lengths = defaultdict(list)
        for (_, *key), values in self.messages(SENDS).items():
            lengths[tuple(key)] += values
        return lengths

    def collectives(self, rank):
        return [(word(event.collective_op), event.size_sent, event.size_received)
                for event in self.of_rank(rank, COLLECTIVES)]

    def open_requests(self, rank):
        started = Counter(event.request_id for event in self.of_rank(rank, STARTS))
        ended = Counter(event.request_id for event in self.of_rank(rank, ENDS))
        assert set(started.values()) <= {1} and not ended - started
        return set(started - ended)

    def check(self):
        clock = self.definitions.clock_properties
        for location, events in self.events.items():
            assert location.number_of_events == len(events)
            times = [time for event in events for time in (event.time, getattr(event, "stop_time", event.time))]
            assert times == sorted(times)
            assert clock.global_offset <= times[0] and times[-1] <= clock.global_offset + clock.trace_length
            check_nesting(events)
            if location.name == "Master thread":
                assert isinstance(events[0], records.ProgramBegin) and isinstance(events[-1], records.ProgramEnd)
        assert self.messages(SENDS) == self.messages(RECEIVES)
        self.check_collectives()
        for rank in self.ranks:
            self.open_requests(rank)
            self.check_windows_and_files(rank)

    def check_collectives(self):
        operations = defaultdict(lambda: defaultdict(Counter))
        balance = Counter()
        for rank in self.ranks:
            for event in self.of_rank(rank, COLLECTIVES):
                operations[event.communicator][rank][word(event.collective_op), event.root] += 1
                balance[event.communicator, word(event.collective_op)] += event.size_sent - event.size_received
        assert not any(balance.values())
        for communicator, by_rank in operations.items():
            for rank, done in by_rank.items():
                assert all(by_rank.get(peer) == done for peer in members(communicator, rank))

    def check_windows_and_files(self, rank):
        def count(kinds, *fields):
            return Counter(tuple(getattr(event, field) for field in fields) for event in self.of_rank(rank, kinds))

        assert count(ACCESSES, "win", "matching_id").keys() == \
            count(records.RmaOpCompleteNonBlocking, "win", "matching_id").keys()
        assert count(records.RmaRequestLock, "win", "remote") == count(records.RmaReleaseLock, "win", "remote")
        assert count(records.RmaWinCreate, "win") == count(records.RmaWinDestroy, "win")
        opened = count(records.IoCreateHandle, "handle") + count(records.IoDuplicateHandle, "new_handle")
        closed = count(records.IoDestroyHandle, "handle")
        assert not closed - opened  # A program need not close what it has opened without MPI.
        assert all(handle.io_paradigm.identification != "MPI-IO" for handle, in opened - closed)
        assert count(records.IoOperationBegin, "handle", "matching_id") == \
            count(records.IoOperationComplete, "handle", "matching_id")

    def check_for_scalasca(self):
        """What Scalasca 2.6 demands of a trace, beyond check()."""
        definitions = self.definitions
        assert {word(location.type) for location in definitions.locations} == {"CPU_THREAD"}
        assert [rank_of(location) for location in definitions.locations if location.name == "Master thread"] == \
            [group._ref for group in definitions.location_groups]
        assert all(type(comm).__name__ == "Comm" and (comm.parent is None or comm.parent._ref < comm._ref)
                   for comm in definitions.comms)
        assert Counter(word(group.paradigm) for group in definitions.groups
                       if word(group.group_type) == "COMM_LOCATIONS") == \
            Counter({word(comm.group.paradigm) for comm in definitions.comms})
        assert all((region.source_file == "MPI") == (word(region.paradigm) == "MPI") for region in definitions.regions)
        programs = [(region.name, region.canonical_name) for region in definitions.regions
                    if (word(region.region_role), word(region.paradigm)) == ("ARTIFICIAL", "MEASUREMENT_SYSTEM")]
        order = defaultdict(dict)
        for location, events in self.events.items():
            calls = {event.region.name for event in events
                     if isinstance(event, records.Enter) and event.region.source_file == "MPI"}
            if location.name != "Master thread":
                assert not calls
                continue
            assert "MPI_Finalize" in calls and calls & {"MPI_Init", "MPI_Init_thread"}
            begin = events[0]
            assert programs == \
                [(basename(begin.program_name), " ".join([begin.program_name, *begin.program_arguments]))]
            for event in events:
                if isinstance(event, records.MpiCollectiveEnd):
                    peers = members(event.communicator, rank_of(location))
                    assert "HANDLE" not in word(event.collective_op)
                    assert event.root == NO_ROOT or event.root < len(peers)
                    order[event.communicator, peers[0]].setdefault(location, []).append(word(event.collective_op))
        assert all(len(set(map(tuple, by_location.values()))) == 1 for by_location in order.values())


def members(communicator, rank):
    """The world ranks that peers in `communicator` stand for, seen from `rank`."""
    return [rank_of(member) for member in communicator.group.members] or [rank]


def check_nesting(events):
    stack = []
    for event, following in zip(events, events[1:] + [None]):
        if isinstance(event, records.Enter):
            stack.append(event.region)
        elif isinstance(event, records.Leave):
            assert stack.pop() is event.region
        elif type(event).__name__.startswith(("Mpi", "NonBlocking", "Rma")):
            assert stack[-1].source_file == "MPI"
        elif type(event).__name__.startswith("Io"):
            assert stack[-1].source_file in ("MPI", "POSIX", "ISOC")
        assert isinstance(event, records.MpiCollectiveBegin) == isinstance(following, records.MpiCollectiveEnd)
    assert not stack


def checked_archive(shop, run, for_scalasca=True):
    """Scalasca takes only programs with MPI_Init that call MPI from one thread."""
    result = shop.run("otf2-print", "--silent", "-Werror", f"{run}/traces.otf2")
    assert result.stderr == ""
    archive = Archive(shop / run / "traces.otf2")
    archive.check()
    if for_scalasca and any(comm.name == "MPI_COMM_WORLD" for comm in archive.definitions.comms):
        archive.check_for_scalasca()
    return archive
