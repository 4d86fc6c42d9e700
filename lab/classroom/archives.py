"""Folders on disk and in archives, read in the same way. Nothing is ever unpacked onto the disk."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from lab import limits
from lab.errors import LabError

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.gz|tar\.bz2|tar\.xz|7z|rar)$", re.IGNORECASE)
"""The last two are only recognised, so that the refusal can name them."""
NOT_PLAIN = "is not a plain file, or is a link that leaves the folder. Hand in the file itself."

_COMPRESSED: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_LITTER = re.compile(r"\.(?!\.$).*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini")
_UTF_8_NAME, _ENCRYPTED = 0x800, 0x1


@dataclass(eq=False)
class Entry:
    """A folder, or a file that can be opened. Errors continue a sentence that starts with its name."""

    name: str
    open: Callable[[], IO[bytes]] | None = None
    path: Path | None = None
    """Its place, if it is on the disk."""
    members: list[Entry] = field(default_factory=list)
    """What a folder in an archive holds. For a folder on the disk, they stand in for what it holds."""

    @property
    def is_folder(self) -> bool:
        return self.open is None

    def children(self) -> list[Entry]:
        """By name, and without what editors and archivers leave behind."""
        with reading():
            found = map(on_disk, self.path.iterdir()) if self.path and not self.members else self.members
            kept = (entry for entry in found if not _LITTER.fullmatch(entry.name))
            return sorted(kept, key=lambda entry: (entry.name.casefold(), entry.name))

    def read(self, most: int) -> bytes:
        """At most one byte more than `most`, so that the caller sees what is too long."""
        assert self.open
        with reading(), self.open() as file:
            return file.read(most + 1)


@dataclass
class Allowance:
    """What may still be read. A student's archives share one, however they are nested."""

    bytes_left: int = field(default_factory=lambda: limits.SUBMISSION_BYTES)
    files_left: int = field(default_factory=lambda: limits.ARCHIVE_FILES)

    def spend(self, size: int = 0, files: int = 0) -> None:
        self.bytes_left -= size
        self.files_left -= files
        if self.bytes_left < 0:
            raise LabError(f"goes past the limit of {limits.SUBMISSION_BYTES // 1024**2} MiB, once unpacked.")
        if files and self.files_left < 0:
            raise LabError(f"goes past the limit of {limits.ARCHIVE_FILES:,} files in archives.")


@contextmanager
def reading() -> Iterator[None]:
    try:
        yield
    except LabError:
        raise
    except Exception as error:  # Each format and each compression has errors of its own for damaged bytes.
        raise LabError(f"cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def on_disk(path: Path) -> Entry:
    return Entry(path.name, None if path.is_dir() else partial(_open_file, path), path)


def _open_file(path: Path) -> IO[bytes]:
    if not path.is_file():
        raise LabError(NOT_PLAIN)
    return path.open("rb")


def as_folder(name: str, stream: IO[bytes], allowance: Allowance) -> Entry:
    """An archive's contents. The stream must stay open while they are read."""
    root = Entry(name)
    folders: dict[tuple[str, ...], Entry] = {(): root}
    with reading():
        for path, opener in _members(stream, allowance):
            allowance.spend(files=1)
            parts = tuple(part for part in re.split(r"[/\\]", path) if part not in ("", "."))
            parts = parts[: 2 * limits.FOLDER_DEPTH]  # Deep enough to be reported, within any folders of a download.
            is_file = opener is not None and not path.endswith("\\")
            for depth in range(1, len(parts) + 1 - is_file):
                if parts[:depth] not in folders:
                    folders[parts[:depth]] = Entry(parts[depth - 1])
                    folders[parts[: depth - 1]].members.append(folders[parts[:depth]])
            if is_file and parts:
                folders[parts[:-1]].members.append(Entry(parts[-1], opener))
    return root


def _members(stream: IO[bytes], allowance: Allowance) -> Iterator[tuple[str, Callable[[], IO[bytes]] | None]]:
    start = stream.read(2)
    stream.seek(0)
    if start in _COMPRESSED:
        stream = io.BytesIO(content := _COMPRESSED[start](stream).read(max(allowance.bytes_left, 0) + 1))
        allowance.spend(len(content))
    if start == b"PK":
        archive = zipfile.ZipFile(stream)
        for info in archive.infolist():
            # Many archivers write names in UTF-8 without saying so.
            name = info.filename.encode("utf-8" if info.flag_bits & _UTF_8_NAME else "cp437")
            yield name.decode("utf-8", "surrogateescape"), None if info.is_dir() else partial(_unzip, archive, info)
    elif tarfile.is_tarfile(stream):
        tar = tarfile.TarFile(fileobj=stream)
        for member in tar:
            yield member.name, None if member.isdir() else partial(_untar, tar, member)
    else:
        raise LabError("is neither a zip nor a tar archive. Pack it again as a .zip.")


def _unzip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if stat.S_ISLNK(info.external_attr >> 16):
        raise LabError(NOT_PLAIN)
    # Only these two methods can be unpacked a limited amount at a time.
    if info.flag_bits & _ENCRYPTED or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise LabError("has a password or an unusual compression. Pack it again as a plain .zip.")
    return archive.open(info)


def _untar(tar: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    """A link is followed only to another member."""
    try:
        if file := tar.extractfile(member):
            return file
    except (KeyError, RecursionError):
        raise LabError(NOT_PLAIN) from None
    raise LabError(NOT_PLAIN)
