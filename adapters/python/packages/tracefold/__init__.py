"""Tracefold's annotations for Python.

They record only in a process that `python -m tracefold` or `tracefold run` has started, and do nothing in any other.
"""
from ._annotations import counter, parameter, phase, progress, recording_off, recording_on, view
from ._functions import record_functions
from ._regions import region, region_begin, region_end

__all__ = ["counter", "parameter", "phase", "progress", "record_functions", "recording_off", "recording_on", "region",
           "region_begin", "region_end", "view"]
