"""What an imported archive says beyond the definitions."""

from collections import namedtuple

from .notation import Cursor

Origin = namedtuple("Origin", "machine ticks_per_second first_tick last_tick has_cancellations "
                              "io_paradigms teams regions communicators counters process_names locations")


def read_origin(data):
    """The lists hold tuples, in the specification's order."""
    cursor = Cursor(data)
    text, number = cursor.text, cursor.unsigned

    def records(*fields):
        return cursor.list_of(lambda: tuple(read() for read in fields))

    origin = Origin(text(), number(), number(), number(), number() == 1,
                    io_paradigms=records(text, text, number, number),
                    teams=records(text, number, number, lambda: cursor.list_of(number)),
                    regions=records(text, number, number, number, number),
                    communicators=records(text, number, number),
                    counters=records(text, text, number, number, number, number),
                    process_names=cursor.list_of(text),
                    locations=records(text, number, number, number, number, cursor.blob))
    cursor.expect_end()
    return origin
