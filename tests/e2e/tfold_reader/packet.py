"""Packets: the numbers and texts of a section."""

from .notation import Cursor, to_signed
from .number_model import ModelledNumbers

SLOTS = {name: slot for slot, name in enumerate(
    "Even Count Flag Name Line Offset Kind Time Series Value Ago Grid Shape Difference Layout Table Pattern Scale "
    "Parent Region Site Twin Steps Callee Edges Target Form Groups Minimum Range Mean Bin Holder Total".split())}
MOST_MODELLED = 2**17


class _NumbersBySlot:
    def __init__(self, content):
        self._slots = [Cursor(content.blob()) for _ in SLOTS]

    def even(self, limit):
        return self.number(SLOTS["Even"], 0)

    def number(self, slot, hint):
        return self._slots[slot].unsigned()


class Packet:
    """`encodings` is a set that collects which of the format's alternatives were met, such as ("layout", "gaps")."""

    def __init__(self, cursor, encodings):
        self.encodings = encodings
        self._left, is_modelled = divmod(cursor.unsigned(), 2)
        if is_modelled and self._left > MOST_MODELLED:
            raise ValueError(f"a packet has {self._left} modelled numbers")
        self._texts = Cursor(cursor.packed())
        if is_modelled:
            self._numbers = ModelledNumbers(cursor.rest(), self._left)
        else:
            if any(cursor.rest()):
                raise ValueError("a packet is followed by something other than zeros")
            self._numbers = _NumbersBySlot(self._texts)
        encodings.add(("packet", "modelled" if is_modelled else "compressed"))

    def number(self, slot, hint=0):
        self._count_one()
        return self._numbers.number(SLOTS[slot], hint)

    def signed(self, slot, hint=0):
        return to_signed(self.number(slot, hint))

    def even(self, limit):
        self._count_one()
        return self._numbers.even(limit)

    def blob(self):
        return self._texts.blob()

    def text(self):
        return self._texts.text()

    def texts(self):
        return self._texts.list_of(self.text)

    def expect_end(self):
        if self._left:
            raise ValueError(f"{self._left} numbers are left over")
        self._texts.expect_end()

    def _count_one(self):
        if not self._left:
            raise ValueError("a packet has too few numbers")
        self._left -= 1
