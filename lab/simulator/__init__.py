"""An OpenCL device made of NumPy, which records all that a kernel does. It knows nothing of reductions."""

from lab.program.errors import Site, SourceError
from lab.simulator.recording import Recording
from lab.simulator.run import execute, record
from lab.simulator.schedule import Schedule

__all__ = ["Recording", "Schedule", "Site", "SourceError", "execute", "record"]
