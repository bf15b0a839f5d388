"""A whole file, in the terms of `tracefold dump` and `tracefold report`."""

from . import container
from .definitions import Definitions
from .event_kinds import EVENT_KINDS, TRAFFIC, WORDS
from .expansion import Expansion
from .graph import read_nodes
from .notation import entry
from .run import Run
from .timestamps import TimestampDecoder


class Trace:
    def __init__(self, data):
        self._sections = container.Container(data)
        self.definitions = Definitions(self._sections.section(container.DEFINITIONS))
        self.run = Run(self._sections.section(container.RUN),
                       len(self.definitions.processes), len(self.definitions.locations))
        self.nodes = read_nodes(self._sections, len(self.definitions.counter_names))

    def events(self, rank=None):
        """Yields the lines of `tracefold dump` as dicts, location by location."""
        locations = self.definitions.locations
        origin = min((entry(self.run.clocks, location.rank).to_rank_0(begin)
                      for location, begin in zip(locations, self.run.begins)), default=0)
        for location_id, location in enumerate(locations):
            if rank is None or location.rank == rank:
                yield from self._location_events(location_id, origin)

    def region_totals(self):
        """Totals over all locations by region name, found without expansion."""
        totals = {}
        for node in self.nodes[1:]:
            total = totals.setdefault(self._region_name(node.region),
                                      dict.fromkeys(("visits", "exclusive_ns", *TRAFFIC), 0))
            for name, size in node.traffic.items():
                total[name] += size
            for target, histogram in _edge_histograms(node):
                total["exclusive_ns"] += histogram.sum
                if target == 0:
                    total["visits"] += histogram.count
        return totals

    def histograms(self):
        """Yields every edge's Histograms: count, sum, min, max, and bins of (count, mean)."""
        for node in self.nodes:
            for _, histogram in _edge_histograms(node):
                yield histogram

    def _location_events(self, location_id, origin):
        location = self.definitions.locations[location_id]
        clock = self.run.clocks[location.rank]
        counter_names = self.definitions.counter_names if location.has_counters else []
        timestamps = None
        if self.run.has_timestamps:
            stream, begin = self._sections.timestamps(location_id), self.run.begins[location_id]
            timestamps = TimestampDecoder(stream, begin, self.run.time_step, len(counter_names))
        for event in Expansion(self.definitions, self.nodes, location_id):
            line = self._describe(location, event)
            if timestamps:
                time, pause, counters = timestamps.read(event)
                line["time"] = (clock.to_rank_0(time) - origin) / 1e9
                if pause:
                    line["paused"] = pause / 1e9
                if counters:
                    line["counters"] = dict(zip(counter_names, counters))
            yield line

    def _describe(self, location, event):
        line = {"rank": location.rank, "thread": location.thread, "event": EVENT_KINDS[event.kind].name,
                "region": self._region_name(event.region), **event.fields}
        site = entry(self.definitions.sites, event.site) if event.site else None
        if site and site.module:
            line["site"] = f"{site.file}:{site.line}" if site.line else f"{site.module}+{site.offset:#x}"
        for name in WORDS.keys() & line.keys():
            line[name] = entry(WORDS[name], line[name])
        if "file" in line:
            line["path"] = entry(self.definitions.communicators, line["file"]).name
        return line

    def _region_name(self, region):
        return entry(self.definitions.regions, region).name


def _edge_histograms(node):
    for step in node.steps:
        for edge in step.edges:
            for histogram in edge.histograms:
                yield edge.target, histogram
