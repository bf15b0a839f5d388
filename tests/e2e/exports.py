"""What the tests of export and import share."""
import re
from collections import defaultdict

from otf2 import events as records

from otf2_checks import SENDS, members, rank_of, word

FROM_ROOT = {"BCAST", "SCATTER", "SCATTERV"}
TO_ROOT = {"REDUCE", "GATHER", "GATHERV"}


def export(shop, run, out, *options, to="otf2"):
    return shop.run("tracefold", "export", run, "--to", to, "-o", out, *options)


def printed_records(shop, anchor):
    """The lines of otf2-print by location, without the ids of definitions."""
    by_location = defaultdict(list)
    for line in shop.run("otf2-print", anchor).stdout.splitlines()[5:]:
        if not line.startswith(" "):
            location = line.split()[1]
        by_location[location].append(re.sub(r" <\d+>", "", " ".join(line.split())))
    return by_location


def paired_messages(archive):
    """(channel, bytes, time of the send, time of the receive's end), paired as a viewer pairs them."""
    sends, receives = defaultdict(list), defaultdict(list)
    for location, events in archive.events.items():
        rank, posted = rank_of(location), {}
        for position, event in enumerate(events):
            if isinstance(event, records.MpiIrecvRequest):
                posted[event.request_id] = event.time, position
            elif isinstance(event, SENDS):
                peer = members(event.communicator, rank)[event.receiver]
                sends[event.communicator._ref, rank, peer, event.msg_tag].append(((event.time, position), event))
            elif isinstance(event, (records.MpiRecv, records.MpiIrecv)):
                peer = members(event.communicator, rank)[event.sender]
                turn = posted.pop(getattr(event, "request_id", None), (event.time, position))
                receives[event.communicator._ref, peer, rank, event.msg_tag].append((turn, event))
    pairs = []
    for channel, own in sends.items():
        in_turn = ([event for _, event in sorted(side, key=lambda end: end[0])] for side in (own, receives[channel]))
        for send, receive in zip(*in_turn, strict=True):
            assert send.msg_length == receive.msg_length
            pairs.append((channel, send.msg_length, send.time, receive.time))
    return pairs


def check_causality(archive):
    """Of messages and blocking collectives. Returns how many of each there are."""
    messages = paired_messages(archive)
    assert all(sent <= received for _, _, sent, received in messages)
    series = defaultdict(lambda: defaultdict(list))
    for location, events in archive.events.items():
        for begin, end in zip(events, events[1:]):
            if isinstance(end, records.MpiCollectiveEnd) and end.communicator.group.members:
                place = members(end.communicator, None).index(rank_of(location))
                series[end.communicator][place].append((place, begin.time, end))
    meetings = [meeting for by_place in series.values() for meeting in zip(*by_place.values(), strict=True)]
    for meeting in meetings:
        entered = {place: time for place, time, _ in meeting}
        for place, _, end in meeting:
            if word(end.collective_op) in FROM_ROOT:
                assert end.time >= entered[end.root]
            elif word(end.collective_op) not in TO_ROOT or place == end.root:
                assert end.time >= max(entered.values())
    return len(messages), len(meetings)
