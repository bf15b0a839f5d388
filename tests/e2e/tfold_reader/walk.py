"""Follows one member's branches through a part."""

from collections import namedtuple
from itertools import islice

from .event_kinds import ENTER, LEAVE
from .notation import entry
from .patterns import length

Move = namedtuple("Move", "kind node step edge")  # For an enter, the node is the callee.


def walk(part, member):
    """Yields a Move for each event."""
    moves = _moves(part.nodes, member)
    if part.event_counts is None:
        yield from moves
        return
    missing = part.event_counts[member]
    for move in islice(moves, part.reopened_calls, part.reopened_calls + missing):
        missing -= 1
        yield move
    if missing or any(not part.is_stretch or move.kind != LEAVE for move in moves):
        raise ValueError(f"location {part.locations[member]} does not have the events that its part counts")


def _moves(nodes, member):
    branches, visits = {}, {}
    stack = []
    node, step = nodes[0], nodes[0].steps[0]
    while True:
        if step not in branches:
            branches[step], visits[step] = step.branch[member].visits(), 0
        visits[step] += 1
        edge = entry(step.edges, next(branches[step]))
        step = entry(node.steps, edge.target)
        if edge.target == 0:
            if not stack:
                break
            yield Move(LEAVE, node, step, edge)
            node, step = stack.pop()
        elif step.kind == ENTER:
            stack.append((node, step))
            node = nodes[step.callee]
            yield Move(ENTER, node, step, edge)
            step = node.steps[0]
        else:
            yield Move(step.kind, node, step, edge)
    # This reader counts by walking, but others rely on these lengths.
    for step, count in visits.items():
        if length(step.branch[member].pattern) not in (0, count):
            raise ValueError("a branch's pattern does not end with the last visit")
