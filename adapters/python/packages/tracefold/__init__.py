"""Tracefold's annotations for Python.

They record only in a process that `python -m tracefold` or `tracefold run` has started, and do nothing in any other.
To read what was recorded, import `tracefold.reader`.
"""
__all__ = ["counter", "parameter", "phase", "progress", "record_functions", "recording_off", "recording_on", "region",
           "region_begin", "region_end", "view"]

try:
    from ._annotations import counter, parameter, phase, progress, recording_off, recording_on, view
    from ._functions import record_functions
    from ._regions import region, region_begin, region_end
except ImportError as _error:
    # The reader needs no extension module, so only the use of an annotation fails.
    _reason = "it was built without Python's headers" if _error.name == __name__ + "._annotations" else str(_error)

    def __getattr__(name: str) -> object:
        if name in __all__:
            raise ImportError(f"this Tracefold has no {name}(): {_reason}")
        raise AttributeError(f"module 'tracefold' has no attribute {name!r}")
