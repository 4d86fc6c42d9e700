"""A set of files that a command writes anew on each run, and that people edit in between."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from lab.files.writing import write_file


@dataclass(frozen=True)
class Outputs:
    record: Path
    """Gets the digest of each file that is written. Without it, every old file is taken to have been edited."""
    earlier: Path
    """Gets a numbered folder for each run that replaces edited files."""

    def replace(self, files: Mapping[Path, str], outdated: Iterable[Path]) -> dict[Path, Path]:
        """Writes the files, and removes the last run's others and the `outdated`. Returns where edits were kept."""
        new = {_whole(path): text.encode("utf-8", "replace") for path, text in files.items()}
        digests = self._digests()
        old = [path for path in dict.fromkeys([*new, *digests, *map(_whole, outdated)]) if path.is_file()]
        folder = next(path for number in count(1) if not (path := self.earlier / str(number)).exists())
        kept = {}
        for path in old:
            if (content := path.read_bytes()) != new.get(path) and _digest(content) != digests.get(path):
                is_at_home = path.parent == _whole(self.record.parent)
                kept[path] = folder / ("" if is_at_home else path.parent.name) / path.name
                write_file(kept[path], content)
        for path in old:
            if path not in new:
                path.unlink(missing_ok=True)
        for path, content in new.items():
            write_file(path, content)
        written = {os.path.relpath(path, self.record.parent): _digest(new[path]) for path in new if path.is_file()}
        write_file(self.record, json.dumps(written, indent=0))
        return kept

    def _digests(self) -> dict[Path, str]:
        with suppress(OSError, ValueError, AttributeError):
            written = json.loads(self.record.read_bytes())
            return {_whole(self.record.parent / name): digest for name, digest in written.items()}
        return {}


def _whole(path: Path) -> Path:
    return Path(os.path.abspath(path))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
