"""The buffers of a launch description: their layout, and what they hold at the start."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lab import limits
from lab.errors import LabError
from lab.files import read_data
from lab.floats import is_float
from lab.hosts.description.schema import BUFFER
from lab.hosts.description.section import Section
from lab.plan import Array, Buffer, Storage
from lab.problem import PATTERNS, Layout, sample
from lab.runs.case import Bounds
from lab.runs.kernel import in_single_precision
from lab.runs.trials import between


def read_buffer(
    name: str, fields: Any, low_padding: bool, folder: Path | None, most_bytes: float
) -> tuple[Buffer, Bounds | None]:
    """The buffer, and the range of its values if one is stated."""
    section = Section(fields, f"the buffer {name!r}", BUFFER)
    is_struct = isinstance(fields.get("dtype"), np.dtype)  # Or another type that only Python can name.
    dtype, role = np.dtype(section.get("dtype")), section.get("role")
    storage, size = _storage(section)
    if max(size, math.prod(storage.shape)) * dtype.itemsize > most_bytes:
        raise section.error(f"is larger than the limit of {limits.GLOBAL_BYTES // 1024**2} MiB")
    is_input, bounds = role in ("input", "in-place"), _bounds(section, dtype)
    if bounds and not is_input:
        raise section.error("has a range, which only an input takes")
    given = section.get("data", None if bounds else "small_integers" if is_input else "unwritten")
    data, is_plain = None, storage == Storage((size,), (1,))
    if is_plain and isinstance(given, int) and not given:
        data = np.zeros(size, dtype)
    elif is_input or not (isinstance(given, str) and given == "unwritten"):
        padding = section.get("padding", _poison(dtype, low_padding))
        data = np.zeros(size, dtype) if is_struct else np.full(size, numbers(section, "padding", padding, (), dtype))
        if bounds and given is None:
            values = between(bounds, dtype, math.prod(storage.shape), np.random.default_rng(0)).reshape(storage.shape)
        elif isinstance(given, str) and given in PATTERNS:
            values = sample(given, storage.shape, "int32" if is_struct else in_single_precision(dtype))
        else:
            values = numbers(section, "data", given, storage.shape, dtype, folder)
        with np.errstate(over="ignore"):
            data[... if is_plain else storage.cells()] = values
    return Buffer(
        name, dtype, size, data, is_input, role in ("output", "in-place"), None if is_plain else storage
    ), bounds


def _poison(dtype: np.dtype[Any], is_low: bool) -> int:
    """A value for padding that spoils a result."""
    if is_low:
        return 0 if dtype.kind == "u" else -77 if dtype.itemsize < 4 else -777_777
    return 123 if dtype.itemsize < 4 else 777_777


def _bounds(section: Section, dtype: np.dtype[Any]) -> Bounds | None:
    if (given := section.get("range", None)) is None:
        return None
    ends = numbers(section, "range", given, (len(given),), dtype)
    if len(ends) != 2 or not (np.isfinite(ends).all() and ends[0] <= ends[1]):
        raise section.error(f"has range = {given!r:.60}. Give the lowest and the highest value, such as [0, 255]")
    return ends[0].item(), ends[1].item()


def _storage(section: Section) -> tuple[Storage, int]:
    """The layout, and the cells that it takes."""
    is_flat = len(section.integers("shape")) == 1  # Only such a buffer may be empty.
    shape, layout = section.integers("shape", least=int(not is_flat)), section.get("layout", "row-major")
    (offset,), (width,) = section.integers("offset", (0,)), section.integers("width", (None,))
    if (layout == "aosoa") != (width is not None) or (layout in ("aos", "aosoa") and len(shape) < 2):
        raise section.error("needs a width with the layout aosoa and only then, and two axes for aos or aosoa")
    order = -1 if layout == "column-major" else 1
    stored = Layout(layout if layout in ("aos", "aosoa") else "soa", width)
    least = stored.row_length(shape[::order])
    stored = replace(stored, pitch=section.integers("pitch", (least,), least=least)[0] or None)
    storage, step = stored.storage(shape[::order]), stored.size(shape[::order])
    strides = storage.strides[::order]
    if given := section.integers("strides", None):
        if len(given) != len(shape) or {"pitch", "layout"} & set(section.content):
            raise section.error("takes one stride for each axis, and then neither pitch nor layout")
        strides, step = given, 1 + sum((extent - 1) * stride for extent, stride in zip(shape, given, strict=True))
    (size,) = section.integers("size", (offset + step,), least=offset + step)[:1]
    return replace(storage, shape=shape, strides=tuple(strides), offset=offset), size


def numbers(
    section: Section, key: str, given: Any, shape: tuple[int, ...], dtype: np.dtype[Any], folder: Path | None = None
) -> Array:
    """One number, a list of them, or the name of a .npy file."""
    stated, held = given, ""
    if isinstance(given, np.ndarray) and given.dtype == dtype and given.shape in (shape, ()):
        return given
    if isinstance(given, Path) or (isinstance(given, str) and given.lower().endswith(".npy")):
        given = read_data(Path(given).name, read_beside(section, given, folder))
        held = f", which holds {given.dtype} in the shape {given.shape}"
        if given.size != math.prod(shape) or (min(given.ndim, len(shape)) > 1 and given.shape != shape):
            raise section.error(f"has {key} = {stated!r:.60}{held}, where the shape {shape} is needed")
    try:
        with np.errstate(all="ignore"):
            values = np.array(given, dtype)
        if not is_float(dtype) and (values != np.array(given, object)).any():
            raise ValueError
        return values if values.ndim == 0 else values.reshape(shape)
    except (TypeError, ValueError, OverflowError):
        others = f", a .npy file, or one of {', '.join(PATTERNS)}" if key == "data" else ""
        allowed = f", {math.prod(shape)} of them{others}" if shape else ""
        shown = f"{stated!r:.60}{held}"
        raise section.error(f"has {key} = {shown}. Give one number that {dtype} holds{allowed}") from None


def path_beside(section: Section, name: str | Path, folder: Path | None) -> Path:
    """A description from a page has no folder, and so reaches no file."""
    if folder is None:
        raise section.error(f"names the file {str(name)!r:.60}, but files are read only by `lab` and by lab.check")
    return folder / name


def read_beside(section: Section, name: str | Path, folder: Path | None) -> bytes:
    path = path_beside(section, name, folder)
    try:
        with path.open("rb") as file:
            return file.read(limits.UPLOAD_BYTES + 1)
    except (OSError, ValueError) as error:
        raise LabError(f"Cannot read {str(path)!r}: {getattr(error, 'strerror', error)}. Check the path.") from None
