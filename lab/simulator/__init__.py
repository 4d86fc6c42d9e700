"""An OpenCL device made of NumPy, which records all that a kernel does. It knows nothing of reductions."""

from lab.program.errors import Site, SourceError
from lab.simulator.machine.recorder import TraceTooLong
from lab.simulator.machine.sieve import Selection
from lab.simulator.recording import Recording
from lab.simulator.run import execute, fits_a_recording, in_detail, record
from lab.simulator.schedule import Schedule

__all__ = [
    "Recording",
    "Schedule",
    "Selection",
    "Site",
    "SourceError",
    "TraceTooLong",
    "execute",
    "fits_a_recording",
    "in_detail",
    "record",
]
