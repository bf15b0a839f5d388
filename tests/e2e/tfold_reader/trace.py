"""A whole file, in the terms of `tracefold dump` and `tracefold report`."""

from collections import Counter, defaultdict, namedtuple

from . import container
from .definitions import Definitions
from .event_kinds import ENTER, EVENT_KINDS, LEAVE, TRAFFIC, UNKNOWN, WORDS
from .field_values import FieldValues
from .labels import Labels
from .notation import entry
from .packet import Packet
from .part import Part
from .rhythms import read_rhythms
from .run import Run
from .statistics import read_statistics
from .timestamp_block import TimestampDecoder
from .walk import walk

Event = namedtuple("Event", "member move fields stamp")


class Trace:
    """`encodings` holds the format's alternatives that the file uses, such as ("series", "product")."""

    def __init__(self, data):
        sections = container.Container(data)
        self.encodings = set()
        self.definitions = definitions = Definitions(Packet(sections.only(container.DEFINITIONS), self.encodings))
        self.run = Run(Packet(sections.only(container.RUN), self.encodings),
                       definitions.process_count, len(definitions.locations))
        labels = [Packet(section, self.encodings) for section in sections.all(container.LABELS)]
        self.labels = Labels(labels[0] if labels else None, definitions.process_count)
        self.parts = [Part(section, definitions, self.encodings) for section in sections.all(container.GRAPH)]
        for part, section in zip(self.parts, sections.all(container.STATISTICS)):
            read_statistics(Packet(section, self.encodings), part, len(definitions.counter_names))
        self.rhythms = [rhythm for section in sections.all(container.RHYTHMS) for rhythm in read_rhythms(section)]
        self._blocks = defaultdict(dict)
        for section in sections.all(container.TIMESTAMPS):
            location, first_event = section.unsigned(), section.unsigned()
            self._blocks[location][first_event] = section.unsigned(), section.rest()

    def events(self):
        """Yields the lines of `tracefold dump` as dicts, location by location."""
        locations, clocks = self.definitions.locations, self.run.clocks
        start = min((clocks[location.rank].to_rank_0(times.begin)
                     for location, times in zip(locations, self.run.times)), default=0)
        for location_id, location in enumerate(locations):
            for event in self.expand(location_id):
                line = self._describe(location, event)
                if stamp := event.stamp:
                    line["time"] = (clocks[location.rank].to_rank_0(stamp.time) - start) / 1e9
                    if stamp.pause:
                        line["paused"] = stamp.pause / 1e9
                    if stamp.counters:
                        line["counters"] = dict(zip(self.definitions.counter_names, stamp.counters))
                yield line

    def region_totals(self):
        """Totals over all locations by region name, from the statistics."""
        totals = defaultdict(Counter)
        for part in self.parts:
            for node in part.nodes[1:]:
                totals[self._region_name(node)].update(node.traffic, visits=node.visits,
                                                       exclusive_ns=node.exclusive_time)
        return {name: {key: total[key] for key in ("visits", "exclusive_ns", *TRAFFIC)}
                for name, total in totals.items()}

    def counter_totals(self):
        """Totals by region name and counter name. They include callees, so a recursion counts once."""
        totals = defaultdict(Counter)
        for part in self.parts:
            regions_above = [set()]
            for node in part.nodes[1:]:
                above = entry(regions_above, node.parent)
                regions_above.append(above | {node.region})
                if node.region not in above:
                    totals[self._region_name(node)].update(dict(zip(self.definitions.counter_names, node.counters)))
        return totals

    def expand(self, location_id):
        """Yields a location's Events. Their stamps are on its own clock, or None if the file has only histograms."""
        location = self.definitions.locations[location_id]
        counter_count = len(self.definitions.counter_names) if location.has_counters else 0
        blocks, index = self._blocks[location_id], 0
        for part in self.parts:
            if location_id not in part.locations:
                continue
            member = part.locations.index(location_id)
            values = FieldValues(self.definitions, location.rank, member)
            block = None
            for move in walk(part, member):
                if index in blocks:
                    elapsed, data = blocks[index]
                    block = TimestampDecoder(data, self.run.bound, self.run.times[location_id].begin + elapsed,
                                             counter_count)
                if (block is None) != (self.run.bound is None):
                    raise ValueError(f"the timestamps of location {location_id} do not fit the run's timing")
                yield Event(member, move, {} if move.kind in (ENTER, LEAVE) else values.next(move.step),
                            block and block.stamp(move.edge, move.kind))
                index += 1

    def _describe(self, location, event):
        move = event.move
        line = {"rank": location.rank, "thread": location.thread, "event": EVENT_KINDS[move.kind].name,
                "region": self._region_name(move.node)}
        line.update((name, value) for name, value in event.fields.items() if value != UNKNOWN)
        site = entry(self.definitions.sites, move.step.site)
        if site.module:
            line["site"] = f"{site.file}:{site.line}" if site.line else f"{site.module}+{site.offset:#x}"
        for name in WORDS.keys() & line.keys():
            line[name] = entry(WORDS[name], line[name])
        self.labels.put_names_into(line)
        if "file" in line:
            line["path"] = self.definitions.paths.get(line["file"], "")
        return line

    def _region_name(self, node):
        return entry(self.definitions.regions, node.region).name
