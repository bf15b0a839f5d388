"""Reads an archive with OTF2's own Python reader, and checks what viewers and analysers rely on."""
from collections import Counter, defaultdict

import otf2
from otf2 import events as records

SENDS = (records.MpiSend, records.MpiIsend)
RECEIVES = (records.MpiRecv, records.MpiIrecv)
STARTS = (records.MpiIsend, records.MpiIrecvRequest, records.NonBlockingCollectiveRequest)
ENDS = (records.MpiIsendComplete, records.MpiIrecv, records.MpiRequestCancelled,
        records.NonBlockingCollectiveComplete)
COLLECTIVES = (records.MpiCollectiveEnd, records.NonBlockingCollectiveComplete)


def rank_of(location):
    return int(location.group.name.split()[-1]) if location.group.name != "Process" else 0


class Archive:
    def __init__(self, anchor):
        self.events = defaultdict(list)
        with otf2.reader.open(str(anchor)) as trace:
            self.definitions = trace.definitions
            for location, event in trace.events:
                self.events[location].append(event)

    def of_rank(self, rank, kinds):
        return [event for location, events in self.events.items() if rank_of(location) == rank
                for event in events if isinstance(event, kinds)]

    def messages(self, kinds):
        """Lengths by (communicator, sending world rank, receiving world rank, tag)."""
        lengths = defaultdict(list)
        for rank in range(len(self.definitions.location_groups)):
            for event in self.of_rank(rank, kinds):
                peers = members(event.communicator, rank)
                ends = (rank, peers[event.receiver]) if kinds is SENDS else (peers[event.sender], rank)
                lengths[(event.communicator, *ends, event.msg_tag)].append(event.msg_length)
        return {key: sorted(value) for key, value in lengths.items()}

    def open_requests(self, rank):
        started = Counter(event.request_id for event in self.of_rank(rank, STARTS))
        ended = Counter(event.request_id for event in self.of_rank(rank, ENDS))
        assert set(started.values()) <= {1} and not ended - started
        return set(started - ended)

    def check(self):
        clock = self.definitions.clock_properties
        for location, events in self.events.items():
            assert location.number_of_events == len(events)
            times = [event.time for event in events]
            assert times == sorted(times)
            assert clock.global_offset <= times[0] and times[-1] <= clock.global_offset + clock.trace_length
            check_nesting(events)
            if location.name == "Master thread":
                assert isinstance(events[0], records.ProgramBegin) and isinstance(events[-1], records.ProgramEnd)
        assert self.messages(SENDS) == self.messages(RECEIVES)
        self.check_collectives()

    def check_collectives(self):
        operations = defaultdict(lambda: defaultdict(Counter))
        balance = Counter()
        for rank in range(len(self.definitions.location_groups)):
            for event in self.of_rank(rank, COLLECTIVES):
                operations[event.communicator][rank][str(event.collective_op)] += 1
                balance[event.communicator, str(event.collective_op)] += event.size_sent - event.size_received
        assert not any(balance.values())
        for communicator, by_rank in operations.items():
            for rank, done in by_rank.items():
                assert all(by_rank.get(peer) == done for peer in members(communicator, rank))


def members(communicator, rank):
    """The world ranks that peers in `communicator` stand for, seen from `rank`."""
    return [rank_of(member) for member in communicator.group.members] or [rank]


def check_nesting(events):
    stack = []
    for event in events:
        if isinstance(event, records.Enter):
            stack.append(event.region)
        elif isinstance(event, records.Leave):
            assert stack.pop() is event.region
        elif isinstance(event, SENDS + RECEIVES + STARTS + ENDS + COLLECTIVES):
            assert stack[-1].source_file == "MPI"
    assert not stack


def checked_archive(shop, run):
    result = shop.run("otf2-print", "--silent", "-Werror", f"{run}/traces.otf2")
    assert result.stderr == ""
    archive = Archive(shop / run / "traces.otf2")
    archive.check()
    return archive
