"""Walks the nodes to give one location's events."""

from collections import namedtuple

from .event_kinds import COMMUNICATOR_FIELDS, ENTER, EVENT_KINDS, LEAVE
from .graph import OFFSET, XOR
from .notation import entry, wrap
from .patterns import numbers

Event = namedtuple("Event", "kind region site fields")


class Expansion:
    def __init__(self, definitions, nodes, location_id):
        self._definitions = definitions
        self._nodes = nodes
        self._location_id = location_id
        self._location = definitions.locations[location_id]
        self._newest_request = 0
        # Both are keyed by (node, step), and filled late: a step has no data for locations that skip it.
        self._branches = {}
        self._operations = {}

    def __iter__(self):
        events_left = self._location.event_count
        for event in self._walk():
            if not events_left:
                raise ValueError(f"location {self._location_id} has too many events")
            events_left -= 1
            yield event
        if events_left:
            raise ValueError(f"location {self._location_id} has too few events")

    def _walk(self):
        stack = []
        node_id = step_id = 0
        while True:
            node = self._nodes[node_id]
            step_id = self._next_target(node_id, step_id)
            step = entry(node.steps, step_id)
            if step_id == 0:
                if not stack:
                    return
                yield Event(LEAVE, node.region, 0, {})
                node_id, step_id = stack.pop()
            elif step.kind == ENTER:
                yield Event(ENTER, self._nodes[step.callee].region, step.site, {})
                stack.append((node_id, step_id))
                node_id, step_id = step.callee, 0
            else:
                if (node_id, step_id) not in self._operations:
                    self._operations[node_id, step_id] = self._field_values(step)
                yield Event(step.kind, node.region, 0, next(self._operations[node_id, step_id]))

    def _next_target(self, node_id, step_id):
        if (node_id, step_id) not in self._branches:
            self._branches[node_id, step_id] = self._targets(entry(self._nodes[node_id].steps, step_id))
        return next(self._branches[node_id, step_id])

    def _own_variant(self, variants):
        for variant in variants:
            if self._location_id in variant.locations:
                return variant
        return entry(variants, len(variants) - 1)

    def _targets(self, step):
        variant = self._own_variant(step.branch)
        for number in numbers(variant.pattern):
            yield entry(step.edges, entry(variant.table, number)).target

    def _field_values(self, step):
        names = EVENT_KINDS[step.kind].fields
        streams = {name: self._stream(name, field, step) for name, field in zip(names, step.fields)}
        while True:
            yield {name: next(stream) for name, stream in streams.items()}

    def _stream(self, name, field, step):
        variant = self._own_variant(field.variants)
        if name == "peer":
            first_communicator = next(self._stream("comm", step.fields[0], step))
            rank, size = self._definitions.rank_and_size(self._location.rank, first_communicator)
            return (_peer(entry(variant.table, k), field.form, rank, size) for k in _running_sums(0, variant))
        values = _running_sums(entry(variant.table, 0), variant)
        if name in COMMUNICATOR_FIELDS:
            return (self._definitions.communicator_id(self._location.rank, value) for value in values)
        if name == "request":
            return (self._request(age, EVENT_KINDS[step.kind].starts_request) for age in values)
        return values

    def _request(self, age, is_new):
        if age == 0:
            return 0
        request = wrap(self._newest_request - (age - 1 if age > 0 else age))
        if is_new:
            self._newest_request = request
        return request


def _running_sums(value, variant):
    for number in numbers(variant.pattern):
        yield value
        value = wrap(value + number * variant.scale)


def _peer(code, form, rank, size):
    if code >= 0 and form == XOR:
        return code ^ rank
    if 0 <= code < size and form == OFFSET:
        return (code + rank) % size
    return code
