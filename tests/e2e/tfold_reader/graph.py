"""The graph of a part: its nodes, their steps, and the edges between those."""

from collections import namedtuple
from dataclasses import dataclass, field
from itertools import accumulate, repeat

from .columns import BRANCH, PEERS, VALUES, ColumnReader
from .event_kinds import ENTER, EVENT_KINDS
from .notation import entry, to_signed

NONE = 2**32 - 1
PEER_FORMS = ("offset", "absolute", "xor")

Field = namedtuple("Field", "peer_form columns")


@dataclass(eq=False)
class Edge:
    target: int
    histograms: list = field(default_factory=list)


@dataclass(eq=False)
class Step:
    kind: int = ENTER
    callee: int = None
    site: int = 0
    edges: list = None
    branch: list = None
    fields: dict = field(default_factory=dict)


@dataclass(eq=False)
class Node:
    parent: int
    region: int
    site: int
    steps: list = None
    visits: int = 0
    exclusive_time: int = 0
    traffic: dict = None
    counters: list = None


def read_graph(packet, regions, member_count):
    nodes = _read_tree(packet, regions)
    columns = ColumnReader(packet, member_count)
    sites = accumulate(packet.signed("Site", 5) for _ in repeat(None))  # Read on demand, across nodes.
    for index, node in enumerate(nodes):
        node.steps = _read_steps(packet, nodes, index, sites)
        for position, step in enumerate(node.steps):
            step.edges = _read_edges(packet, node, position)
            step.branch = columns.read(BRANCH, 2 if len(step.edges) == 1 else 3)
            for number, name in enumerate(entry(EVENT_KINDS, step.kind).fields):
                form = entry(PEER_FORMS, packet.number("Form")) if name == "peer" else None
                step.fields[name] = Field(form, columns.read(PEERS if form else VALUES, 16 * step.kind + number))
                if form:
                    packet.encodings.add(("peer", form))
    packet.expect_end()
    return nodes


def _read_tree(packet, regions):
    nodes = [Node(NONE, NONE, 0)]
    highest = {"Region": 0, "Site": 0}

    def read_id(slot, hint):
        stored = packet.number(slot, hint)
        found = stored - 1 if stored else highest[slot] + 1
        highest[slot] = max(highest[slot], found)
        return found

    for previous in range(packet.number("Count")):
        distance = packet.signed("Parent")
        parent = nodes[previous].parent + distance + (distance < 0) if distance else previous
        region = read_id("Region", nodes[previous].region)
        nodes.append(Node(parent, region, read_id("Site", entry(regions, region).paradigm)))
        packet.number("Twin")
    return nodes


def _near(node, position, step):
    return (256 * (node.region + 1) if node.site else 0) + (1 + step.kind if position else 0)


def _read_steps(packet, nodes, index, sites):
    node, steps = nodes[index], [Step()]
    callee = index
    for before in range(packet.number("Steps", _near(node, 0, steps[0]))):
        step = Step(packet.number("Kind", _near(node, before, steps[before])))
        if step.kind == ENTER:
            step.callee = callee = callee + packet.signed("Callee")
            step.site = entry(nodes, callee).site or next(sites)
            packet.number("Twin")
        steps.append(step)
    return steps


def _read_edges(packet, node, position):
    count = packet.number("Edges", _near(node, position, node.steps[position])) + 1
    codes = [packet.number("Target", int(position == len(node.steps) - 1)) for _ in range(count)]
    return [Edge(position + to_signed(code - 1) if code else 0) for code in codes]
