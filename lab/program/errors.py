"""Places in a source, and the error that stops a kernel from being run."""

from __future__ import annotations

from typing import NamedTuple

from lab.errors import LabError


class Site(NamedTuple):
    """A line of a file. In a header, `main_line` is the line of the kernel's own file that led there."""

    file: str
    line: int
    main_line: int


class CompilerWarning(NamedTuple):
    site: Site
    message: str
    advice: str
    stops_nvcc: bool = False
    """The simulator runs this, but nvcc refuses it unless it is an older one or is given a flag."""


class SourceError(LabError):
    """A source that cannot be run. `kind` is `compile-error`, `unsupported`, `invalid-launch` or `step-limit`."""

    def __init__(self, kind: str, message: str, site: Site | None = None, undeclared: str = "") -> None:
        """`undeclared` is the name that the error is about, if it may be a macro that a host gives."""
        super().__init__(kind, message, site, undeclared)
        self.kind, self.message, self.site, self.undeclared = kind, message, site, undeclared
        self.is_incomplete = kind in ("unsupported", "step-limit")

    @property
    def text(self) -> str:
        return f"{self.site.file}, line {self.site.line}: " + self.message if self.site else self.message

    def __str__(self) -> str:
        return str(self.text)


class SimulatorFault(LabError):
    """The lab's own code failed. It is never a finding, since it says nothing about the kernel."""

    is_incomplete = True

    @classmethod
    def at(cls, site: Site, cause: Exception) -> SimulatorFault:
        return cls(
            f"The simulator failed while it translated line {site.line} of {site.file}, with {cause!r}. "
            "This is a fault in the lab and not in the kernel, so please report it. "
            "Another way to write that line may get around it."
        )
