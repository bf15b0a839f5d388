"""Makes .tfold files by hand, with right checksums and any content. Follows docs/tfold-format.md."""
from collections import namedtuple

import xxhash

from tfold_reader import container
from tfold_reader.packet import SLOTS

OUT = 0  # The target that leaves a node.
SEND = 2
MPI = 3
# `edges` are (target, how often one rank takes it, nanoseconds each). Without a `pattern` it has one edge.
Step = namedtuple("Step", "edges pattern callee kind fields", defaults=[(), None, 0, ()])
Node = namedtuple("Node", "parent region steps")
Rising = namedtuple("Rising", "lag")  # A field that never repeats.


def unsigned(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + unsigned(number // 128)


def stored(signed):
    return 2 * signed if signed >= 0 else -2 * signed - 1


def blob(data):
    return unsigned(len(data)) + data


def runs(*pairs):
    """The tokens for (value, times) pairs."""
    return tuple((2 * times, value) for value, times in pairs)


def loop(passes, tokens):
    return ((2 * passes + 1, None), *tokens, (1, None))


class Packet:
    def __init__(self):
        self.slots = {slot: bytearray() for slot in SLOTS}
        self.texts = bytearray()
        self.count = 0

    def put(self, slot, *numbers):
        self.slots[slot] += b"".join(map(unsigned, numbers))
        self.count += len(numbers)

    def constant_series(self, length, value):
        if length > 2:
            self.put("Series", 0)
        self.put("Value", *[stored(value)] * (length if length <= 2 else 1))

    def pattern(self, tokens):
        self.put("Pattern", 1 if tokens else 0)
        for token, value in tokens:
            self.put("Shape", token)
            if value is not None:
                self.put("Difference", stored(value))
        if tokens:
            self.put("Shape", 0)

    def __bytes__(self):
        content = b"".join(blob(numbers) for numbers in self.slots.values()) + self.texts
        return unsigned(2 * self.count) + unsigned(0) + blob(content)


def definitions(names, ranks, communicators=1):
    """Regions with equal names refer to the first of them."""
    packet, known = Packet(), {}
    packet.put("Count", len(names))
    for name in names:
        packet.put("Kind", MPI if name.startswith("MPI_") else 1, 1)
        for text in (name, ""):
            packet.put("Name", known.get(text, 0))
            if text not in known:
                known[text] = len(known) + 1
                packet.texts += blob(text.encode())
        packet.put("Flag", 0)
        packet.put("Line", 0)
    packet.texts += unsigned(0)
    packet.put("Count", 0, ranks, communicators)
    for value in (1, 0):
        packet.constant_series(ranks, value)
    for value in (0, 0, 0, 0, 1, 0, 0, ranks, 1):
        packet.constant_series(communicators, value)
    packet.constant_series(ranks, 1)
    packet.put("Layout", 0)
    packet.put("Value", 0)
    packet.pattern(())
    return bytes(packet)


def run(ranks, duration, timing=0, shorter_by=0):
    packet = Packet()
    packet.put("Count", timing, 0, 0)
    packet.texts += unsigned(0) + blob(b"") + unsigned(0) + blob(b"host") + blob(b"")
    packet.put("Flag", 1, 0)
    packet.put("Even", 0)
    packet.constant_series(ranks, 0)
    packet.put("Scale", 0, 0)
    packet.put("Time", 0, *[0] * 5 * ranks, duration, duration, 0, *[0, shorter_by, 1, 0, 0] * ranks)
    return bytes(packet)


def _put_field(packet, field, is_peer):
    if is_peer:
        packet.put("Form", 0)
        packet.put("Table", 0)
    packet.put("Layout", 0)
    is_rising = isinstance(field, Rising)
    packet.put("Value", 0 if is_rising else stored(field))
    packet.pattern(runs((1, 1)) if is_rising else ())
    if is_rising:
        packet.put("Scale", stored(1))
        packet.put("Count", field.lag)


def graph(nodes):
    packet = Packet()
    packet.put("Count", len(nodes) - 1)
    for index, node in enumerate(nodes[1:], 1):
        step = node.parent - (nodes[index - 1].parent or 0)
        packet.put("Parent", 0 if node.parent == index - 1 else stored(step if step > 0 else step - 1))
        packet.put("Region", node.region + 1)
        packet.put("Site", 1)
        packet.put("Twin", 0)
    for callee, node in enumerate(nodes):
        packet.put("Steps", len(node.steps) - 1)
        for step in node.steps[1:]:
            packet.put("Kind", step.kind)
            if step.kind == 0:
                packet.put("Callee", stored(step.callee - callee))
                packet.put("Site", 0)
                packet.put("Twin", 0)
                callee = step.callee
        for index, step in enumerate(node.steps):
            packet.put("Edges", len(step.edges) - 1)
            packet.put("Target", *[0 if target == OUT else 1 + stored(target - index) for target, _, _ in step.edges])
            packet.put("Layout", 0)
            packet.put("Table", len(step.edges) - 1)
            if len(step.edges) > 2:
                packet.put("Series", 3)
            packet.put("Value", *map(stored, range(len(step.edges))))
            packet.pattern(step.pattern)
            for position, field in enumerate(step.fields):
                _put_field(packet, field, position == 1)
    return bytes(packet)


def statistics(nodes, ranks, stores_counts=False):
    packet = Packet()
    for node in nodes:
        for _, count, nanoseconds in (edge for step in node.steps for edge in step.edges):
            packet.put("Groups", 0)
            if stores_counts:
                packet.put("Count", count * ranks)
            for slot, number, occurs in (("Minimum", nanoseconds, True), ("Range", 0, count * ranks > 1),
                                         ("Holder", 0, ranks > 1)):
                if count > 0 and occurs:
                    packet.put(slot, number)
        sends = [step.fields[3] for step in node.steps if step.kind == SEND and isinstance(step.fields[3], int)]
        packet.put("Flag", 1 if sends else 0)
        if sends:
            packet.put("Total", sum(sends), 0, 0, 0, 0, 0)
            packet.put("Flag", 1)
    return bytes(packet)


def listed(events):
    """The start of a graph section that stores the count of events of its one member."""
    packet = Packet()
    packet.put("Count", 0, 0)
    packet.put("Value", 0, stored(events))
    return unsigned(2) + blob(bytes(packet))


def file_of(sections, version=container.VERSION):
    data = container.MAGIC + unsigned(version)
    for kind, content in (*sections, (container.END, b"")):
        framed = unsigned(kind) + blob(content)
        data += framed + (xxhash.xxh64_intdigest(framed) % 2**32).to_bytes(4, "little")
    return data


def sections_of(names, nodes, ranks=1, events=None):
    """`nodes` start with node 1. With `events`, counts are stored."""
    nodes = [Node(None, None, [Step([(1, 1, 0)]), Step([(OUT, 0, 0)], callee=1)]), *nodes]
    duration = sum(count * time for node in nodes for step in node.steps for _, count, time in step.edges)
    return {container.DEFINITIONS: definitions(names, ranks),
            container.RUN: run(ranks, min(duration, 2**63)),
            container.GRAPH: (unsigned(0) if events is None else listed(events)) + graph(nodes),
            container.STATISTICS: statistics(nodes, ranks, events is not None)}
