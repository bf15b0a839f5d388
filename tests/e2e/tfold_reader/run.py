"""The run section: what differs between two runs of one program, clocks above all."""

from collections import namedtuple
from fractions import Fraction


class Clock(namedtuple("Clock", "first_time first_offset last_time last_offset")):
    def to_rank_0(self, time):
        if self.last_time <= self.first_time or self.last_offset == self.first_offset:
            return time + self.first_offset
        drift = Fraction((self.last_offset - self.first_offset) * (time - self.first_time),
                         self.last_time - self.first_time)
        return time + self.first_offset + round(drift)


class Run:
    def __init__(self, cursor, process_count, location_count):
        timing = cursor.unsigned()
        self.has_timestamps = timing > 0
        self.time_step = 2 * (timing - 1) if timing > 1 else 1
        self.command = cursor.list_of(cursor.text)
        self.mpi_library = cursor.text()
        self.start_time = cursor.unsigned()
        self.complete = cursor.unsigned() == 1
        self.lacks_messages = cursor.unsigned() == 1
        self.warnings = cursor.list_of(cursor.text)
        self.hosts = [cursor.name() for _ in range(process_count)]
        self.pids = cursor.deltas(process_count)
        clock_columns = [cursor.deltas(process_count) for _ in Clock._fields]
        self.clocks = [Clock(*row) for row in zip(*clock_columns)]
        self.begins = cursor.deltas(location_count)
        self.durations = cursor.deltas(location_count)
        self.mpi_spans = cursor.deltas(location_count)
        self.mpi_times = cursor.deltas(location_count)
        self.paused_times = cursor.deltas(location_count)
        cursor.expect_end()
