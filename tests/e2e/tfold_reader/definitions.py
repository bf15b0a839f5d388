"""The definitions section: what the ids in a trace stand for."""

from collections import namedtuple

from .notation import MASK, entry

FILE = 2

Region = namedtuple("Region", "name canonical_name file line paradigm role")
Site = namedtuple("Site", "module offset file line")
Communicator = namedtuple("Communicator", "parent sequence members other_members grid name")
Location = namedtuple("Location", "rank thread has_counters event_count")


class Definitions:
    def __init__(self, cursor):
        self.regions = cursor.list_of(lambda: _read_region(cursor))
        self.sites = _read_chain(cursor, _read_site, Site("", 0, "", 0))
        cursor.start_names()
        self.communicators = _read_chain(cursor, _read_communicator, Communicator(-1, 0, [], [], [], ""))
        self.counter_names = cursor.list_of(cursor.text)
        self.processes = _read_chain(cursor, _read_process, [])
        self.locations = _read_chain(cursor, _read_location, Location(0, 0, False, 0))
        cursor.expect_end()

    def communicator_id(self, rank, own_number):
        return -1 if own_number == -1 else entry(entry(self.processes, rank), own_number)

    def rank_and_size(self, rank, communicator_id):
        """The r and n that peer codes are relative to."""
        if communicator_id != -1:
            communicator = entry(self.communicators, communicator_id)
            members, others = communicator.members, communicator.other_members
            if rank in members:
                return members.index(rank), len(others or members)
            if rank in others:
                return others.index(rank), len(members)
        return 0, 1


def _read_chain(cursor, read_item, before):
    """A list whose items take their bases from the item before."""
    items = []
    for _ in range(cursor.unsigned()):
        before = read_item(cursor, before)
        items.append(before)
    return items


def _read_region(cursor):
    return Region(cursor.name(), cursor.name(), cursor.name(),
                  cursor.unsigned(), cursor.unsigned(), cursor.unsigned())


def _read_site(cursor, before):
    return Site(cursor.name(), cursor.delta(before.offset) & MASK, cursor.name(), cursor.unsigned())


def _read_communicator(cursor, before):
    return Communicator(cursor.unsigned() - 1, cursor.delta(before.sequence),
                        cursor.ranks(), cursor.ranks(), cursor.list_of(cursor.unsigned),
                        cursor.name() if cursor.unsigned() % 4 == FILE else "")


def _read_process(cursor, before):
    ids = []
    for position in range(cursor.unsigned()):
        if position < len(before):
            ids.append(cursor.delta(before[position]))
        else:
            ids.append(cursor.delta(ids[-1] if ids else 0))
    return ids


def _read_location(cursor, before):
    return Location(cursor.delta(before.rank), cursor.unsigned(), cursor.unsigned() == 1,
                    cursor.delta(before.event_count))
