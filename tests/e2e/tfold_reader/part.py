"""A part: the folded trace of some locations, from a graph section."""

from .graph import read_graph
from .notation import Cursor, entry
from .packet import Packet
from .series import SeriesReader

PART_FORMS = ("whole", "whole without histograms", "listed", "stretch")


class Part:
    def __init__(self, section, definitions, encodings):
        form = entry(PART_FORMS, section.unsigned())
        encodings.add(("part", form))
        self.is_stretch = form == "stretch"
        self.stores_counts = form in ("listed", "stretch")
        self.stores_histograms = form != "whole without histograms"
        self.locations = list(range(len(definitions.locations)))
        self.reopened_calls = 0
        self.event_counts = None
        if self.stores_counts:
            self._read_members(Packet(Cursor(section.blob()), encodings))
        self.nodes = read_graph(Packet(section, encodings), definitions.regions, len(self.locations))

    def edges(self):
        return (edge for node in self.nodes for step in node.steps for edge in step.edges)

    def _read_members(self, packet):
        count = packet.number("Count") + 1
        self.reopened_calls = packet.number("Count")
        series = SeriesReader(packet)
        self.locations = series.read_and_remember(count, 0)
        self.event_counts = series.read_and_remember(count, 1)
        packet.expect_end()
