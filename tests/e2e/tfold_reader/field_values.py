"""Gives the fields of one member's operations in one part."""

from .event_kinds import COMMUNICATOR_FIELDS, EVENT_KINDS, UNKNOWN
from .notation import wrap


class FieldValues:
    def __init__(self, definitions, rank, member):
        self._definitions = definitions
        self._rank = rank
        self._member = member
        self._latest_request = {True: 0, False: 0}  # By whether the field starts requests.
        self._streams = {}

    def next(self, step):
        """The values of this visit to the step, by field name."""
        if step not in self._streams:
            self._streams[step] = {name: self._stream(step, name) for name in step.fields}
        return {name: next(stream) for name, stream in self._streams[step].items()}

    def _stream(self, step, name):
        field = step.fields[name]
        stored = field.columns[self._member].visits()
        if name == "peer":
            first_communicator = next(self._stream(step, EVENT_KINDS[step.kind].fields[0]))
            rank, size = self._definitions.rank_and_size(self._rank, first_communicator)
            return (_peer(code, field.peer_form, rank, size) for code in stored)
        if name in COMMUNICATOR_FIELDS:
            return (self._definitions.communicator_id(self._rank, number) for number in stored)
        if name == "request":
            return (self._request(code, EVENT_KINDS[step.kind].starts_request) for code in stored)
        return stored

    def _request(self, code, is_new):
        if code in (0, UNKNOWN):
            return code
        self._latest_request[is_new] = wrap(self._latest_request[is_new] + (code if code > 0 else code + 1))
        return self._latest_request[is_new]


def _peer(code, form, rank, size):
    if code >= 0 and form == "xor":
        return code ^ rank
    if 0 <= code < size and form == "offset":
        return (code + rank) % size
    return code
