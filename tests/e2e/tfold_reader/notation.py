"""Integers, blobs and compressed bytes: what all sections are made of."""

import zstandard

MASK = 2**64 - 1


def wrap(number):
    """Python's integers never overflow, but the format's do."""
    return ((number + 2**63) & MASK) - 2**63


def to_signed(number):
    return (number >> 1) ^ -(number & 1)


def divide(dividend, divisor):
    """Rounds towards zero, which // does not."""
    return dividend // divisor if dividend >= 0 else -(-dividend // divisor)


def entry(items, index):
    """items[index] for an index from the file, where a negative one must not count from the end."""
    if not 0 <= index < len(items):
        raise ValueError(f"index {index} is outside a list of {len(items)}")
    return items[index]


class Cursor:
    def __init__(self, data):
        self.data = data
        self.position = 0

    def at_end(self):
        return self.position == len(self.data)

    def expect_end(self):
        if not self.at_end():
            raise ValueError("bytes are left over")

    def take(self, size):
        start = self.position
        if size > len(self.data) - start:
            raise ValueError("the data is cut short")
        self.position += size
        return self.data[start:self.position]

    def unsigned(self):
        number = 0
        for shift in range(0, 64, 7):
            byte = self.take(1)[0]
            number |= (byte & 0x7F) << shift
            if byte < 0x80 and number <= MASK:
                return number
        raise ValueError("an integer has more than 64 bits")

    def blob(self):
        return self.take(self.unsigned())

    def text(self):
        return self.blob().decode(errors="replace")

    def rest(self):
        return self.take(len(self.data) - self.position)

    def list_of(self, read_item):
        return [read_item() for _ in range(self.unsigned())]

    def packed(self):
        size, stored = self.unsigned(), self.blob()
        if not size:
            return stored
        try:
            content = zstandard.ZstdDecompressor().decompressobj().decompress(stored)
        except zstandard.ZstdError as error:
            raise ValueError(f"a packet does not decompress: {error}") from error
        if len(content) != size:
            raise ValueError(f"a packet has {len(content)} bytes, not {size}")
        return content


class NameTable:
    """A packet's names, of which each is spelled out once."""

    def __init__(self, packet):
        self._packet = packet
        self._names = []

    def read(self, hint):
        reference = self._packet.number("Name", hint)
        if reference:
            return entry(self._names, reference - 1)
        self._names.append(self._packet.text())
        return self._names[-1]
