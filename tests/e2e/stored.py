"""What earlier builds wrote, in tests/stored. It and its expected values are never made again."""
import hashlib
import json

from harness import PROJECT

STORED = PROJECT / "tests/stored"
STORED_TRACES = sorted(STORED.glob("v*/*.tfold"))


def digest(events, keys):
    """Only of the stated keys, since dump may come to print more."""
    return hashlib.sha256(json.dumps([[event.get(key) for key in keys] for event in events]).encode()).hexdigest()


def unpack(shop, archive):
    shop.run("tar", "-xf", archive)


def part_of(found, expected):
    """`found` without the keys that came after `expected` was stored."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: part_of(found[key], expected[key]) for key in expected if key in found}
    if isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        return list(map(part_of, found, expected))
    return found
