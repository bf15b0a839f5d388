"""The run section: what differs between two runs of one program, clocks above all."""

from collections import namedtuple
from fractions import Fraction
from itertools import accumulate

from .notation import wrap
from .origin import read_origin
from .series import read_names

Times = namedtuple("Times", "begin duration mpi_span mpi_time paused_time")
Overhead = namedtuple("Overhead", "hook drain start_up")
Muted = namedtuple("Muted", "region ranks earliest latest")


class Clock(namedtuple("Clock", "first_time first_offset last_time last_offset")):
    def to_rank_0(self, time):
        if self.last_time <= self.first_time or self.last_offset == self.first_offset:
            return time + self.first_offset
        drift = Fraction((self.last_offset - self.first_offset) * (time - self.first_time),
                         self.last_time - self.first_time)
        return time + self.first_offset + round(drift)


class Intrusion:
    def __init__(self, packet, process_count):
        has = packet.even(8)
        self.worst_rank = self.worst = self.mean = None
        if has & 1:
            self.worst_rank = packet.even(process_count)
            self.worst = _read_overhead(packet)
            self.mean = _read_overhead(packet) if process_count > 1 else self.worst
        self.filter = packet.text() if has & 2 else None
        self.muted, region = [], 0
        for _ in range(packet.number("Count") if has & 4 else 0):
            region += packet.number("Region")
            ranks = process_count - packet.number("Count", 1)
            earliest = packet.number("Time", 11)
            self.muted.append(Muted(region, ranks, earliest, earliest + packet.number("Time", 12)))


def _read_overhead(packet):
    codes = [packet.even(1856) for _ in Overhead._fields]
    return Overhead(*(code if code < 32 else (32 + code % 32) * 2**(code // 32 - 1) for code in codes))


class Run:
    def __init__(self, packet, process_count, location_count):
        timing = packet.number("Count")
        self.bound = timing - 1 if timing else None
        self.command = packet.texts()
        self.mpi_library = packet.text()
        self.warnings = packet.texts()
        self.start_time = packet.number("Time", 5)
        self.complete = packet.number("Flag") == 1
        self.lacks_messages = packet.number("Flag") == 1
        self.event_cost, self.call_cost = packet.number("Count"), packet.number("Count")
        self.intrusion = Intrusion(packet, process_count)
        self.hosts = read_names(packet, process_count)
        self.pids, *clock_columns = (
            [wrap(total) for total in accumulate(packet.signed("Time", column) for _ in range(process_count))]
            for column in range(5))
        self.clocks = [Clock(*row) for row in zip(*clock_columns)]
        self.times = list(_read_times(packet, location_count))
        origin = packet.blob()
        self.origin = read_origin(origin) if origin else None
        packet.expect_end()


def _read_times(packet, location_count):
    longest, unit = packet.number("Time", 5), 2**packet.number("Scale")
    longest_span, mpi_unit = packet.number("Time", 5), 2**packet.number("Scale")
    begin = packet.number("Time", 5)
    for _ in range(location_count):
        begin = wrap(begin + packet.signed("Time", 6) * unit)
        duration = longest - packet.number("Time", 7) * unit
        span_code = packet.number("Time", 8)
        yield Times(begin, duration, longest_span - (span_code - 1) * mpi_unit if span_code else 0,
                    packet.number("Time", 9) * mpi_unit, packet.number("Time", 10) * mpi_unit)
