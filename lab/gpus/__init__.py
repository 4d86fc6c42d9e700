"""GPUs as data: the entries of gpus.toml, and those of the user's own file."""

from __future__ import annotations

import os
import re
import tomllib
from dataclasses import MISSING, dataclass, fields, replace
from functools import lru_cache
from importlib import resources
from pathlib import Path
from typing import Any

from lab import limits
from lab.analysis.requests import Hardware
from lab.devices import SIMULATOR, Device
from lab.errors import LabError
from lab.simulator.schedule import WARP_WIDTHS

DEFAULT_GPU = "RTX 3060"
OWN_FILE = "LAB_GPUS"
"""The environment variable that names a file of further GPUs."""
_BRANDS = r"nvidia|geforce|tesla|amd|radeon|instinct"


@dataclass(frozen=True)
class Gpu:
    """A data sheet. Latencies are in cycles, and all else that is counted is for one multiprocessor."""

    name: str
    about: str
    is_checked: bool
    """Estimates for it have been compared with published times."""
    multiprocessors: int
    megahertz: float
    gigabytes_per_second: float
    warp_width: int
    banks: int
    sector_bytes: int
    largest_group: int
    resident_items: int
    resident_groups: int
    local_kibibytes: int
    lanes: int
    """Integer operations a cycle."""
    double_lanes: int
    has_cache: bool
    has_shuffles: bool
    has_atomics: bool
    instruction_latency: float
    local_latency: float
    cache_latency: float
    memory_latency: float
    pass_cycles: float
    """For how long one pass occupies local memory."""
    pass_latency: float
    """How much longer a warp waits for each further pass."""
    multiply_instructions: float
    division_instructions: float
    compute_capability: int = 70
    gibibytes: float = 8
    """What a CUDA program is told: 86 stands for version 8.6, and the memory is that of the whole GPU."""

    @property
    def memory_bytes(self) -> int:
        return int(self.gibibytes * 1024**3)

    @property
    def hardware(self) -> Hardware:
        """What the counts need to know."""
        return Hardware(self.warp_width, self.banks, self.sector_bytes)

    @property
    def device(self) -> Device:
        """What a strategy plans for. Its kernels then run on the simulator."""
        lacking = {"float64": not self.double_lanes, "atomics64": not self.has_atomics}
        return replace(
            SIMULATOR,
            name=self.name,
            kind="gpu",
            max_group_size=self.largest_group,
            local_bytes=min(self.local_kibibytes * 1024, limits.LOCAL_BYTES),
            max_buffer_bytes=limits.ESTIMATE_BYTES,
            compute_units=self.multiprocessors,
            warp_width=self.warp_width,
            shuffles="native" if self.has_shuffles else "local",
            features=frozenset(feature for feature in SIMULATOR.features if not lacking.get(feature)),
        )

    def __str__(self) -> str:
        return self.name


def list_gpus() -> list[Gpu]:
    """The GPUs for which the lab can estimate."""
    own = os.environ.get(OWN_FILE)
    try:
        return list(_parsed(Path(own).read_text(encoding="utf-8-sig") if own else "").values())
    except (OSError, UnicodeError, tomllib.TOMLDecodeError, LabError) as error:
        raise LabError(f"The file of GPUs {own}, which {OWN_FILE} names, cannot be used: {error}") from None


def get_gpu(name: str | Gpu) -> Gpu:
    """Case, spaces and brands do not matter, and `3080` finds the RTX 3080."""
    if isinstance(name, Gpu):
        return name
    gpus, wanted = list_gpus(), _plain(str(name))
    found = [gpu for gpu in gpus if _plain(gpu.name) == wanted]
    found = found or [gpu for gpu in gpus if re.sub("^[rg]tx", "", _plain(gpu.name)) == wanted]
    if not found:
        raise LabError(f"There is no GPU called {name!r}. The GPUs are {', '.join(gpu.name for gpu in gpus)}.")
    return found[-1]


def _plain(name: str) -> str:
    return re.sub(rf"{_BRANDS}|[\W_]", "", name.lower())


@lru_cache(maxsize=4)
def _parsed(own: str) -> dict[str, Gpu]:
    gpus: dict[str, Gpu] = {}
    for text in (resources.files(__package__).joinpath("gpus.toml").read_text(encoding="utf-8"), own):
        for name, entry in tomllib.loads(text).items():
            if not isinstance(entry, dict):
                raise LabError(f'{name} stands before the first GPU. Start each GPU with a line such as ["My GPU"].')
            gpus[name] = _gpu(name, entry, gpus)
    return gpus


def _gpu(name: str, entry: dict[str, Any], earlier: dict[str, Gpu]) -> Gpu:
    like = entry.pop("like", None)
    if like is not None and str(like) not in earlier:
        raise LabError(f"{name} is like {like!r}, which is none of {', '.join(earlier)}.")
    inherited = vars(earlier[like]) if like else {}
    usual = {field.name: field.default for field in fields(Gpu) if field.default is not MISSING}
    values: dict[str, Any] = {**usual, **inherited, "about": name, "is_checked": False, **entry, "name": name}
    kinds = {field.name: str(field.type) for field in fields(Gpu)}
    if unknown := [key for key in values if key not in kinds]:
        raise LabError(f"{name} has the unknown field {unknown[0]}. The fields are {', '.join(list(kinds)[1:])}.")
    if missing := [key for key in kinds if key not in values]:
        raise LabError(f"{name} lacks {', '.join(missing)}. Give them, or say which GPU it is `like`.")
    for key, value in values.items():
        if not _fits(key, kinds[key], value):
            wanted = {"str": "text", "bool": "true or false", "int": "a whole number above 0"}
            raise LabError(f"{key} of {name} must be {wanted.get(kinds[key], 'a number above 0')}, not {value!r}.")
    if values["warp_width"] not in WARP_WIDTHS:
        raise LabError(f"warp_width of {name} must be one of {', '.join(map(str, WARP_WIDTHS))}.")
    return Gpu(**values)


def _fits(key: str, kind: str, value: Any) -> bool:
    if type(value).__name__ not in (("int", "float") if kind == "float" else (kind,)):
        return False
    return kind in ("str", "bool") or 0 < value < 1e9 or (key, value) == ("double_lanes", 0)
