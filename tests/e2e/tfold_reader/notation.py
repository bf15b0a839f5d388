"""The encodings that all sections are made of."""

MASK = 2**64 - 1


def wrap(number):
    """Python's integers never overflow, but the format's do."""
    return ((number + 2**63) & MASK) - 2**63


def to_signed(number):
    return (number >> 1) ^ -(number & 1)


def entry(items, index):
    """items[index] for an index from the file, where a negative one must not count from the end."""
    if not 0 <= index < len(items):
        raise ValueError(f"index {index} is outside a list of {len(items)}")
    return items[index]


class Cursor:
    def __init__(self, data):
        self.data = data
        self.position = 0
        self._names = []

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

    def signed(self):
        return to_signed(self.unsigned())

    def delta(self, base):
        return wrap(base + self.signed())

    def deltas(self, count):
        numbers = []
        for _ in range(count):
            numbers.append(self.delta(numbers[-1] if numbers else 0))
        return numbers

    def blob(self):
        return self.take(self.unsigned())

    def text(self):
        return self.blob().decode(errors="replace")

    def list_of(self, read_item):
        return [read_item() for _ in range(self.unsigned())]

    def start_names(self):
        self._names = []

    def name(self):
        reference = self.unsigned()
        if reference:
            return entry(self._names, reference - 1)
        self._names.append(self.text())
        return self._names[-1]

    def ranks(self):
        ranks = []
        first = 0
        for _ in range(self.unsigned()):
            first = self.delta(first)
            count = self.unsigned()
            stride = self.signed() if count > 1 else 0
            ranks.extend(first + i * stride for i in range(count))
        return ranks
