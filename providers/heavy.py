"""The one way to do work whose size somebody else chooses, so that the bot and its children stay under 400 MB.

Whatever holds a whole file in memory does so in a `turn`, and while it waits for the network or for its turn, the file
is `set_aside` on disk. Whatever could swell, as a page or a packed picture can, is `run` in a child process.
"""

import asyncio
import ctypes
import gc
import io
import json
import os
import pickle
import platform
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import IO, TypeVar
from weakref import WeakValueDictionary

from providers import child

Result = TypeVar("Result")

SMALL_BYTES = 2**18  # so little that any number may wait in memory
LIGHT_BYTES = 6 * 2**20  # an ordinary picture, which must not wait behind heavy work
LIGHT_AT_ONCE = 2
UNSWEPT_BYTES = 24 * 2**20

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
owner = ContextVar[Hashable]("owner", default=None)  # whose work the present task does
_has_the_heavy_turn = ContextVar("has_the_heavy_turn", default=False)


class _Lines:
    def __init__(self) -> None:
        self.light, self._heavy = asyncio.Semaphore(LIGHT_AT_ONCE), asyncio.Lock()
        self._by_owner = WeakValueDictionary[Hashable, asyncio.Lock]()
        self._unswept = 0

    @asynccontextmanager
    async def heavy(self) -> AsyncIterator[None]:
        """Each owner has one place in the line, however much they have sent."""
        async with self._by_owner.setdefault(owner.get(), asyncio.Lock()), self._heavy:
            yield

    def sweep_before(self, size: int | None) -> None:
        """The HTTP libraries leave each body in a cycle, and the collector goes by objects, not by bytes."""
        coming = UNSWEPT_BYTES if size is None else size
        if self._unswept + coming > UNSWEPT_BYTES:
            gc.collect()
            self._unswept = 0
        if _GLIBC and not is_light(size):
            _GLIBC.malloc_trim(0)
        self._unswept += coming


def return_freed_memory() -> None:
    """glibc would keep the room of each large file that it has freed, and once over for every thread."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 8 * 2**20)  # any lower, and fresh pages make an ordinary picture 40 ms slower
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, UNSWEPT_BYTES)


def is_light(size: int | None) -> bool:
    return size is not None and size <= LIGHT_BYTES


@asynccontextmanager
async def turn(size: int | None = None) -> AsyncIterator[None]:
    """For holding that many bytes. Heavy work, and work of unknown size, goes one at a time."""
    lines, had_it = _lines(asyncio.get_running_loop()), _has_the_heavy_turn.get()
    async with nullcontext() if had_it else lines.light if is_light(size) else lines.heavy():
        _has_the_heavy_turn.set(had_it or not is_light(size))
        lines.sweep_before(size)
        try:
            yield
        finally:
            _has_the_heavy_turn.set(had_it)


async def run(
    work: Callable[..., Result], source: IO[bytes], *arguments: str | float, seconds: float | None = None
) -> Result:
    """Calls `work(source, *arguments)` in a child process, whose time starts with its turn.

    Raises TimeoutError, MemoryError, the work's own error if Inkbot defines it, and ValueError for any other.
    """
    command = [sys.executable, "-P", child.__file__, f"{work.__module__}:{work.__name__}", json.dumps(arguments)]
    data = source.getvalue() if isinstance(source, io.BytesIO) else None
    async with turn():
        stdin = source if data is None else subprocess.PIPE
        if data is None:
            source.flush()
            os.lseek(source.fileno(), 0, os.SEEK_SET)  # `seek` may move only within its buffer
        with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            try:
                output, _errors = await asyncio.to_thread(process.communicate, data, seconds or child.SECONDS)
            except subprocess.TimeoutExpired:
                raise TimeoutError from None
            finally:
                process.kill()
    if process.returncode:
        raise MemoryError  # a library that is refused memory may simply abort
    outcome: Result | Exception = pickle.loads(output)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


async def set_aside(data: bytes | bytearray) -> IO[bytes]:
    """The caller closes the file, which has no name and so is gone even after a kill."""
    file = io.BytesIO(data) if len(data) <= SMALL_BYTES else await asyncio.to_thread(_on_disk, data)
    file.seek(0)
    return file


async def collect(
    chunks: AsyncIterator[bytes], limit: int, past_it: Exception, *, is_paid_for: bool = False
) -> IO[bytes]:
    """Like `set_aside`, for what is still arriving. If it is paid for, a full disk puts it back in memory."""
    file: IO[bytes] = io.BytesIO()
    in_memory = LIGHT_BYTES * 4 // 3 if is_paid_for else SMALL_BYTES
    try:
        async for chunk in chunks:
            if (held := file.tell()) + len(chunk) > limit:
                raise past_it
            try:
                if held + len(chunk) > in_memory and isinstance(file, io.BytesIO):
                    file = _on_disk(file.getvalue())
                file.write(chunk)
                file.flush()
            except OSError:
                if not is_paid_for:
                    raise
                file, in_memory = _in_memory(file, held), limit
                file.write(chunk)
    except BaseException:
        _discard(file)
        raise
    return file


def size_of(file: IO[bytes]) -> int:
    """Leaves it ready to be read from the start."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size


async def read(file: IO[bytes]) -> bytes:
    return file.read() if is_light(size_of(file)) else await asyncio.to_thread(file.read)


def _on_disk(data: bytes | bytearray) -> IO[bytes]:
    file = tempfile.TemporaryFile(prefix="inkbot-")  # noqa: SIM115
    try:
        file.write(data)
        file.flush()
    except OSError:
        _discard(file)
        raise
    return file


def _in_memory(file: IO[bytes], size: int) -> IO[bytes]:
    if isinstance(file, io.BytesIO):
        return file
    (kept := io.BytesIO()).write(os.pread(file.fileno(), size, 0))
    _discard(file)
    return kept


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries once more to write what did not fit
        file.close()


@lru_cache(maxsize=1)
def _lines(_loop: asyncio.AbstractEventLoop) -> _Lines:
    return _Lines()
