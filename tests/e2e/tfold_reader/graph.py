"""Reads the folded trace's nodes from the graph, shapes, values and histograms sections."""

from collections import namedtuple
from dataclasses import dataclass, field

from . import container
from .event_kinds import ENTER, EVENT_KINDS, LEAVE, TRAFFIC
from .histograms import read_histogram
from .notation import entry, to_signed
from .patterns import parse_pattern

OFFSET, ABSOLUTE, XOR = 1, 2, 4

Step = namedtuple("Step", "kind callee site edges branch fields")
Edge = namedtuple("Edge", "target histograms")
Field = namedtuple("Field", "form variants")
Variant = namedtuple("Variant", "locations table scale pattern")


@dataclass
class Node:
    parent: int = None
    region: int = None
    site: int = 0
    traffic: dict = None
    counters: list = field(default_factory=list)
    steps: list = field(default_factory=list)


def read_nodes(sections, counter_count):
    return _GraphReader(sections).read_nodes(counter_count)


class _GraphReader:
    def __init__(self, sections):
        self._graph = sections.section(container.GRAPH)
        self._shapes = sections.section(container.SHAPES)
        self._values = sections.section(container.VALUES)
        self._histograms = sections.section(container.HISTOGRAMS)
        self._nodes = [Node()]
        self._spelt_sets, self._spelt_shapes, self._spelt_values = [], [], []

    def read_nodes(self, counter_count):
        graph = self._graph
        self._histograms.unsigned()  # The longest duration, which the run section also gives.
        for index in range(1, graph.unsigned()):
            parent = index - 1 - graph.unsigned()
            self._nodes.append(Node(parent, graph.unsigned(), graph.delta(self._nodes[-1].site)))
            graph.unsigned()  # The twin matters only to merging.
        for index, node in enumerate(self._nodes):
            node.traffic = {name: self._values.unsigned() for name in TRAFFIC}
            node.counters = [self._histograms.unsigned() for _ in range(counter_count)]
            node.steps = list(self._read_steps(index))
        for cursor in graph, self._shapes, self._values, self._histograms:
            cursor.expect_end()
        return self._nodes

    def _read_steps(self, node_index):
        graph = self._graph
        last_callee = node_index
        for index in range(graph.unsigned()):
            kind = graph.unsigned() if index else None
            callee = site = None
            if kind == LEAVE:
                raise ValueError("a step is a leave")
            if kind == ENTER:
                callee = last_callee = graph.delta(last_callee)
                site = graph.delta(entry(self._nodes, callee).site)
                graph.unsigned()  # The twin.
            edges = [self._read_edge(index) for _ in range(graph.unsigned())]
            branch = graph.list_of(self._read_variant)
            fields = [self._read_field() for _ in entry(EVENT_KINDS, kind).fields] if index else []
            yield Step(kind, callee, site, edges, branch, fields)

    def _read_edge(self, step_index):
        code = self._graph.unsigned()
        target = step_index + to_signed(code - 1) if code else 0
        return Edge(target, self._histograms.list_of(lambda: read_histogram(self._histograms)))

    def _read_field(self):
        form = self._graph.unsigned()
        if form not in (OFFSET, ABSOLUTE, XOR):
            raise ValueError(f"a field has the forms {form}")
        return Field(form, self._graph.list_of(self._read_variant))

    def _read_variant(self):
        graph = self._graph
        code = graph.unsigned()
        locations = _recall(self._spelt_sets, code - 1, lambda: set(graph.ranks())) if code else set()
        table = graph.deltas(graph.unsigned())
        scale = graph.unsigned()
        if not scale:
            return Variant(locations, table, scale, None)
        shape = _recall(self._spelt_shapes, graph.unsigned(), self._shapes.blob)
        values = _recall(self._spelt_values, graph.unsigned(), self._values.blob)
        return Variant(locations, table, scale, parse_pattern(shape, values))


def _recall(spelt, distance, read_new):
    if distance:
        return entry(spelt, len(spelt) - distance)
    spelt.append(read_new())
    return spelt[-1]
