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
import time
from collections.abc import Callable, Iterator

STEP_SECONDS = 0.05
_INTERIOR = (2, 5)  # the first byte of a page that has children, in an index and in a table
_FIRST_TRUNK_AT = 32  # in the file's header

Spans = Iterator[tuple[int, int]]
Unused = Callable[[bytes], Spans]


def sweep(db: sqlite3.Connection, descriptor: int, after: int) -> int | None:
    """One step, from the page after that one. Gives the last page that it came to, or None at the end.

    The caller holds the write lock, with an empty log, so that the file is the whole database and stands still.
    """
    [(size, version)] = db.execute("SELECT page_size, user_version FROM pragma_page_size, pragma_user_version")
    roots = [root for (root,) in db.execute("SELECT rootpage FROM sqlite_master WHERE rootpage > 0")]

    def read(number: int) -> bytes:
        return os.pread(descriptor, size, (number - 1) * size)

    began = time.monotonic()
    pages: dict[int, Unused] = dict.fromkeys(_in_trees(read, roots), _beside_the_rows) | _free(read)
    due = sorted((number for number in pages if number > after), reverse=True)
    # The list is made anew for each step, since pages change hands in between. A step is worth at least that long.
    ends_at = time.monotonic() + max(STEP_SECONDS, time.monotonic() - began)
    while due:
        page = read(after := due.pop())
        for start, end in pages[after](page):
            if page.count(0, start, end) < end - start:
                os.pwrite(descriptor, bytes(end - start), (after - 1) * size + start)
        if time.monotonic() > ends_at:
            break
    os.fsync(descriptor)
    # A commit makes other connections drop the pages that they hold, or their next write would put the bytes back.
    db.execute(f"PRAGMA user_version={version}")
    return after if due else None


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
