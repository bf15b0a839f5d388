"""The statistics section: adds histograms and totals to a part's graph."""

from collections import Counter

from .event_kinds import LEAVE, TRAFFIC
from .histograms import HistogramReader
from .notation import wrap
from .series import SeriesReader
from .walk import walk


def read_statistics(packet, part, counter_count):
    members = range(len(part.locations))
    groups = _read_groups(packet, part) if part.stores_histograms else {}
    taken = [] if part.stores_counts else [Counter(move.edge for move in walk(part, member)) for member in members]
    histograms = HistogramReader(packet, len(members))

    def count_of(edge, group):
        return packet.number("Count") if part.stores_counts else sum(taken[member][edge] for member in group)

    for node in part.nodes:
        if not part.stores_histograms:
            node.exclusive_time = packet.number("Time")
        for step in node.steps:
            for edge in step.edges:
                hint = 256 * step.kind + (node.steps[edge.target].kind if edge.target else LEAVE)
                for group in groups.get(edge, [members]):
                    count = count_of(edge, group)
                    if edge.target == 0:
                        node.visits += count
                    if count and part.stores_histograms:
                        edge.histograms.append(histograms.read(group, count, hint))
                        node.exclusive_time += edge.histograms[-1].sum
        node.traffic = _read_traffic(packet, node)
        node.counters = [wrap(packet.number("Total", 6 + i)) for i in range(counter_count)]
    packet.expect_end()


def _read_groups(packet, part):
    """Returns the members of each group, for the edges that have several."""
    series, groups = SeriesReader(packet), {}
    for edge in part.edges():
        count = packet.number("Groups") + 1
        if count > 1:
            choices = series.read_and_remember(len(part.locations))
            groups[edge] = [[member for member, choice in enumerate(choices) if choice == group]
                            for group in range(count)]
    return groups


def _read_traffic(packet, node):
    traffic = dict.fromkeys(TRAFFIC, 0)
    if packet.number("Flag", len(node.steps[-1].fields)):
        for hint, name in enumerate(TRAFFIC):
            total = packet.number("Total", hint)
            traffic[name] = total * node.visits if total and packet.number("Flag", 17) else total
    return traffic
