"""Zeroes the bytes of a SQLite file that hold no row, since deleted words can outlive `secure_delete` there.

When SQLite evens out its pages, it copies rows to a neighbour and leaves their old bytes in the unused middle of the
page. Deleting a row later zeroes only its last copy. VACUUM would clear the others, but needs the whole file to itself
and disk for a second one, and no SQL reaches them in place. So this writes zeros over them, which changes nothing that
SQLite reads, and is as safe when it is cut off halfway. It covers every table and index, whatever the schema.

The layout is that of https://www.sqlite.org/fileformat2.html, which SQLite promises to keep.
"""

import os
import sqlite3
import struct
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

PAGES_AT_ONCE = 2000
_INTERIOR = (2, 5)  # the first byte of a page that has children, in an index and in a table
_FIRST_TRUNK_AT = 32  # in the file's header
_LOG_HEADER, _FRAME_HEADER = 32, 24

Spans = Iterator[tuple[int, int]]
Unused = Callable[[bytes], Spans]


class Sweep:
    """One pass, in three stages. Only the first and the last keep writers waiting, and both are short.

    In between, an open read keeps the file still, so that others write only to the log. The last stage sweeps what they
    wrote, since a page that they changed, or gave another number, has its old bytes again.
    """

    def __init__(self, file: Path, descriptor: int) -> None:
        self._log, self._descriptor = file.with_name(f"{file.name}-wal"), descriptor
        self._db = sqlite3.connect(file, timeout=0.1, isolation_level=None, check_same_thread=False)
        self._due: Iterator[tuple[int, Unused]] | None = None

    def begin(self) -> bool:
        """False if a reader, such as a backup, is in the way. So it is for `end`."""
        return self._hold("BEGIN")

    def go_on(self) -> bool:
        """False once it has been through the file."""
        self._due = self._due or iter(sorted(self._pages().items()))
        some = list(islice(self._due, PAGES_AT_ONCE))
        self._zero(some)
        return bool(some)

    def end(self) -> bool:
        with self._log.open("rb") as log:
            frames = range(_LOG_HEADER, self._log.stat().st_size, _FRAME_HEADER + self._size)
            written = {int.from_bytes(os.pread(log.fileno(), 4, at)) for at in frames}
        self._db.rollback()
        if not self._hold("BEGIN IMMEDIATE"):
            return False
        self._zero((number, unused) for number, unused in self._pages().items() if number in written)
        # A commit makes other connections drop the pages that they hold, or their next write would put the bytes back.
        [(version,)] = self._db.execute("PRAGMA user_version")
        self._db.execute(f"PRAGMA user_version={version}")
        self._db.commit()
        return True

    def close(self) -> None:
        self._db.close()

    def _hold(self, begin: str) -> bool:
        """True if the log is empty, so that the file is the whole database, and stands still."""
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        self._db.execute(begin)
        [(self._size,)] = self._db.execute("PRAGMA page_size")
        self._roots = [root for (root,) in self._db.execute("SELECT rootpage FROM sqlite_master WHERE rootpage > 0")]
        return not self._log.stat().st_size

    def _pages(self) -> dict[int, Unused]:
        return dict.fromkeys(_in_trees(self._read, self._roots), _beside_the_rows) | _free(self._read)

    def _read(self, number: int) -> bytes:
        return os.pread(self._descriptor, self._size, (number - 1) * self._size)

    def _zero(self, pages: Iterable[tuple[int, Unused]]) -> None:
        for number, unused in pages:
            for start, end in unused(page := self._read(number)):
                if page.count(0, start, end) < end - start:
                    os.pwrite(self._descriptor, bytes(end - start), (number - 1) * self._size + start)
        os.fsync(self._descriptor)


def _in_trees(read: Callable[[int], bytes], roots: list[int]) -> Iterator[int]:
    """All the leaves of a tree are equally deep, so only the first is read."""
    for root in roots:
        level = [root]
        while read(level[0])[0] in _INTERIOR:
            yield from level
            level = [child for number in level for child in _children(read(number))]
        yield from level


def _children(page: bytes) -> list[int]:
    cells, last = struct.unpack_from(">3xH3xI", page)
    return [*(int.from_bytes(page[at : at + 4]) for at in struct.unpack_from(f">{cells}H", page, 12)), last]


def _beside_the_rows(page: bytes) -> Spans:
    kind, block, cells, first_cell_at = struct.unpack_from(">BHHH", page)
    yield (12 if kind in _INTERIOR else 8) + 2 * cells, first_cell_at or 65_536
    while block:  # a hole between two rows
        following, length = struct.unpack_from(">HH", page, block)
        yield block + 4, block + length
        block = following if following > block else 0


def _free(read: Callable[[int], bytes]) -> dict[int, Unused]:
    """The pages that nothing uses. Some of them, the trunks, list the others."""
    pages: dict[int, Unused] = {}
    (trunk,) = struct.unpack_from(">I", read(1), _FIRST_TRUNK_AT)
    while trunk and trunk not in pages:
        pages[trunk] = _after_the_list
        trunk, count = struct.unpack_from(">II", page := read(trunk))
        pages |= dict.fromkeys(struct.unpack_from(f">{count}I", page, 8), _all_of_it)
    return pages


def _after_the_list(trunk: bytes) -> Spans:
    yield 8 + 4 * int.from_bytes(trunk[4:8]), len(trunk)


def _all_of_it(page: bytes) -> Spans:
    yield 0, len(page)
