"""A built program while it runs. messenger.c is the other end of its channel."""

from __future__ import annotations

import os
import socket
import struct
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lab.hosts.cuda.host import BadAddress, Statement
from lab.hosts.watch.calls import Place
from lab.plan import Array

_CALL, _ORDER, _WORD = struct.Struct("=32s14q"), struct.Struct("=qQQq"), struct.Struct("=q")


class _Verb(IntEnum):
    RETURN, READ, WRITE, PROVIDE, PROTECT, PRINT, STOP, MEASURE = range(8)


class Call(NamedTuple):
    name: str
    statement: Statement
    words: Sequence[int]


class Block(NamedTuple):
    """Memory that a statement has from `malloc`."""

    start: int
    size: int
    place: Place


class Process:
    """If the program is ended in the middle of a call, these methods raise `ConnectionError`."""

    def __init__(
        self, executable: Path, statements: Sequence[Statement], arguments: Sequence[str], **options: Any
    ) -> None:
        """`options` are those of `subprocess.Popen`."""
        self._statements = statements
        self._channel, theirs = socket.socketpair()
        with theirs:
            environment = os.environ | {"REDUCTION_LAB_CHANNEL": str(theirs.fileno())}
            self._child = subprocess.Popen(
                [f"./{executable.name}", *arguments],
                executable=executable,
                env=environment,
                pass_fds=[theirs.fileno()],
                **options,
            )

    def calls(self) -> Iterator[Call]:
        """Each must get `answer` or `stop`. They end when the program does."""
        while True:
            try:
                name, statement, count, *words = _CALL.unpack(self._receive(_CALL.size).data)
            except ConnectionError:
                return
            yield Call(name.rstrip(b"\0").decode(), self._statements[statement], words[:count])

    def answer(self, word: int) -> None:
        self._order(_Verb.RETURN, word=word)

    def stop(self, signal: int = 0) -> None:
        """What the program has printed so far is still shown."""
        with suppress(ConnectionError):
            self._order(_Verb.STOP, word=signal)

    def kill(self) -> None:
        self._child.kill()

    def wait(self) -> int:
        """Its exit status, which is negative if a signal ended it."""
        with self._channel:
            return self._child.wait()

    def read(self, address: int, size: int) -> Array:
        self._reach(_Verb.READ, address, size)
        return self._receive(size)

    def write(self, address: int, data: Array) -> None:
        self._reach(_Verb.WRITE, address, len(data))
        self._channel.sendall(np.ascontiguousarray(data).data)

    def provide(self, size: int) -> int:
        """The host cannot use it before `protect`. No other memory follows at once, so an overrun soon crashes."""
        self._order(_Verb.PROVIDE, size=size + (1 << 16))
        return self._word()

    def protect(self, address: int, size: int, protection: int) -> None:
        self._order(_Verb.PROTECT, address, size, protection)

    def block_at(self, address: int) -> Block | None:
        self._order(_Verb.MEASURE, address)
        block = Block(self._word(), self._word(), self._statements[self._word()].place)
        return block if block.size else None

    def print(self, text: str) -> None:
        self._order(_Verb.PRINT, size=len(encoded := text.encode()))
        self._channel.sendall(encoded)

    def _reach(self, verb: _Verb, address: int, size: int) -> None:
        self._order(verb, address, size)
        if not self._word():
            raise BadAddress

    def _order(self, verb: _Verb, address: int = 0, size: int = 0, word: int = 0) -> None:
        self._channel.sendall(_ORDER.pack(verb, address % 2**64, size, word))

    def _word(self) -> int:
        return int(_WORD.unpack(self._receive(_WORD.size).data)[0])

    def _receive(self, size: int) -> Array:
        data, done = np.empty(size, np.uint8), 0
        while done < size:
            if not (count := self._channel.recv_into(data[done:].data, 0, socket.MSG_WAITALL)):
                raise ConnectionResetError
            done += count
        return data
