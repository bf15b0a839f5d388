"""Turns the journal of a killed run into an input of journal_fuzzer.cpp: journal_seeds.py DIR > SEED"""
import struct
import sys
from pathlib import Path

NEXT_RANK, SLOT, JOB_FILE, RAW_LOG, RAW_LIVE, BLOCK = range(6)
MODULE_NOTE = 3
SLOT_BYTES, BUFFERS_AT, WAIT_WORDS = 320 * 1024, 8192, 128


def number(value):
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + number(value // 128)


def numbers_in(data):
    value = shift = 0
    for byte in data:
        value, shift = value + (byte % 128 << shift), shift + 7
        if byte < 128:
            yield value
            value = shift = 0


def part(kind, content):
    return number(kind) + number(len(content)) + content


def blocks_in(log):
    expected, offset = {}, 0
    while offset < len(log):
        stream, size, _ = struct.unpack_from("3Q", log, offset)
        at, offset = offset + 24, offset + max(size, 512)
        while at + 24 <= min(offset, len(log)):
            sequence, length, check = struct.unpack_from("3Q", log, at)
            if check == 0 or sequence != expected.get(stream, sequence):
                break
            expected[stream] = sequence + 1
            yield stream, log[at + 24:at + 24 + length]
            at += 24 + length


def slots_in(live):
    for offset in range(0, len(live), SLOT_BYTES):
        commits, seal, *places = struct.unpack_from("8Q", live, offset)
        if commits == 0:
            continue
        place, size, _ = places[commits % 2 * 3:][:3]
        state = live[place:place + size]
        first_word, total = list(numbers_in(state))[11:13]
        start = end = offset + BUFFERS_AT + 8 * first_word
        while total != seal:
            total, end = (total + struct.unpack_from("Q", live, end)[0]) % 2**64, end + 8
        waits = struct.unpack_from(f"{WAIT_WORDS}q", live, offset + 80)
        yield number(size) + state + b"".join(number(word << 1 ^ word >> 63) for word in waits) + live[start:end]


def main():
    journal = Path(sys.argv[1]) / "journal"
    job = (journal / "job").read_bytes()[:-8]
    id_at = job.index(b"\n") + 2
    parts = [part(JOB_FILE, job[:id_at] + struct.pack("Q", 1) + job[id_at + 8:])]
    for log in sorted(journal.glob("*.log")):
        # The libraries' files would be read for each input.
        parts += [part(BLOCK + stream, block) for stream, block in blocks_in(log.read_bytes())
                  if block and (stream, block[0]) != (0, MODULE_NOTE)]
        parts += [part(SLOT, slot) for slot in slots_in(log.with_suffix(".live").read_bytes())]
        parts += [part(RAW_LOG, number(500) + b"\0"), part(RAW_LIVE, number(72) + b"\0"), part(NEXT_RANK, b"")]
    sys.stdout.buffer.write(b"".join(parts))


main()
