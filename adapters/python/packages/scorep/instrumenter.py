"""Turns the recording of Python functions on and off."""
from __future__ import annotations

import contextlib

from tracefold import record_functions, region

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

is_dummy = False


def has_c_instrumenter() -> bool:
    return True


def register() -> None:
    record_functions(not is_dummy)


def unregister() -> None:
    record_functions(False)


@contextlib.contextmanager
def _switched(on: bool, region_name: str) -> Iterator[None]:
    before = record_functions(on and not is_dummy)
    try:
        with region(f"user_instrumenter:{region_name}") if region_name else contextlib.nullcontext():
            yield
    finally:
        record_functions(before)


def enable(region_name: str = "") -> contextlib._GeneratorContextManager[None]:
    """For a block, or as a decorator. With a name, that is also a user region."""
    return _switched(True, region_name)


def disable(region_name: str = "") -> contextlib._GeneratorContextManager[None]:
    """For a block, or as a decorator. With a name, that is also a user region."""
    return _switched(False, region_name)
