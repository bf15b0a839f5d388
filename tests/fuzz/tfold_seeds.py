"""tfold_seeds.py FILE: prints a .tfold file taken apart, as tfold_fuzzer.cpp puts it together again."""
import sys

from tfold_maker import unsigned
from tfold_reader import container, packet, part, read, trace
from tfold_reader.notation import Cursor

END_OF_SECTION, END_OF_PACKET, END_OF_SLOT = b"\xfe\xfdS", b"\xfe\xfdP", b"\xfe\xfd,"
taken_apart = {}


class WatchedPacket(packet.Packet):
    """Only reading a packet shows which slot each of its numbers has."""

    def __init__(self, cursor, encodings):
        stored = bytes(cursor.data[cursor.position:])
        super().__init__(cursor, encodings)
        self.slots = dict.fromkeys(packet.SLOTS, b"")
        self.all_texts = bytes(self._texts.data[self._texts.position:])
        taken_apart[stored] = self

    def number(self, slot, hint=0):
        return self._note(slot, super().number(slot, hint))

    def even(self, limit):
        return self._note("Even", super().even(limit))

    def _note(self, slot, number):
        self.slots[slot] += unsigned(number)
        return number


def pieces_of(stored):
    watched = taken_apart[bytes(stored)]
    return END_OF_SLOT.join([*watched.slots.values(), watched.all_texts])


def main(path):
    trace.Packet = part.Packet = WatchedPacket
    read(path)
    with open(path, "rb") as file:
        sections = Cursor(file.read())
    sections.take(len(container.MAGIC) + 1)
    while (kind := sections.unsigned()) != container.END:
        content, head = Cursor(sections.blob()), bytes([kind])
        sections.take(4)
        if kind == container.GRAPH:
            form = content.unsigned()
            head += END_OF_PACKET.join([bytes([form]), pieces_of(content.blob()) if form >= 2 else b"", b""])
        rest = pieces_of(content.rest()) if kind < container.TIMESTAMPS else bytes(content.rest())
        sys.stdout.buffer.write(head + rest + END_OF_SECTION)


if __name__ == "__main__":
    main(sys.argv[1])
