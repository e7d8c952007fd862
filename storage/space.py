"""A SQLite file and its disk: whether there is room, and freeing some in steps that need almost none."""

import os
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from storage import sqlite

SMALLEST_STEP, LARGEST_STEP = 2**15, 4 * 2**20
FREE_PAGE_BYTES = sa.text("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size")
_LAST_PICTURES = "SELECT rowid, length(data) FROM pictures WHERE chat_id = ? AND id < ? ORDER BY rowid DESC"


def fits(file: Path, sizes: Sequence[int], free_page_bytes: int) -> bool:
    """Each thing passes through the write-ahead log, which needs the disk itself, on its way to the file's pages."""
    beside_the_log = _room(file) - max(sizes)
    return beside_the_log >= 0 and beside_the_log + free_page_bytes >= sum(sizes)


def step_bytes(file: Path) -> int:
    return min(max(_room(file) // 4, SMALLEST_STEP), LARGEST_STEP)


def wipe_pictures(file: Path, chat_id: int, up_to: int, wiped: int) -> int | None:
    """One step. Takes and returns how much of the next picture is already wiped; None when no picture is left.

    A secure delete would write all of a picture to the log at once. The last in the file go first, so that the file
    can shrink without moving the rest.
    """
    left = step_bytes(file)
    with _connected(file) as db:
        db.execute("PRAGMA secure_delete=FAST")
        if not (rows := db.execute(f"{_LAST_PICTURES} LIMIT 100", (chat_id, up_to)).fetchall()):
            return None
        db.execute("BEGIN IMMEDIATE")
        for rowid, size in rows:
            with db.blobopen("pictures", "data", rowid) as blob:
                blob.seek(wiped)
                blob.write(bytes(min(size - wiped, left)))
            if size - wiped > left:
                return wiped + left
            db.execute("DELETE FROM pictures WHERE rowid = ?", (rowid,))
            left, wiped = left - (size - wiped), 0
    return 0


def give_back(file: Path) -> bool:
    """One step of shrinking the file and emptying its log, which still holds what was deleted. True if more is due."""
    with _connected(file) as db:
        query = "SELECT auto_vacuum, page_size FROM pragma_auto_vacuum, pragma_page_size"
        [(can_shrink, page_size)] = db.execute(query).fetchall()
        if not _empty_the_log(db):
            return True
        db.executescript(f"PRAGMA incremental_vacuum({max(1, step_bytes(file) // page_size)})")
        return not _empty_the_log(db) or bool(can_shrink and db.execute("PRAGMA freelist_count").fetchall()[0][0])


def compact(file: Path) -> None:
    """Writes the file anew, so that it can shrink from now on. A kill leaves the old one as it was."""
    new = file.with_name(f".{file.name}.compacting")
    new.unlink(missing_ok=True)
    try:
        with _connected(file) as db:
            # Refused while another program has the file open, and leaves no log that could be taken for the new file's.
            db.executescript("PRAGMA journal_mode=DELETE; PRAGMA auto_vacuum=INCREMENTAL")
            new.touch(mode=0o600)
            db.execute("VACUUM INTO ?", (str(new),))
        shutil.copymode(file, new)
        shutil.chown(new, file.stat().st_uid, file.stat().st_gid)
        with new.open("rb") as written:
            os.fsync(written.fileno())
        new.replace(file)
    finally:
        new.unlink(missing_ok=True)


def _room(file: Path) -> int:
    """The log's own space is used again."""
    free = shutil.disk_usage(file.parent).free
    with suppress(FileNotFoundError):
        free += file.with_name(f"{file.name}-wal").stat().st_size
    return free


def _empty_the_log(db: sqlite3.Connection) -> bool:
    """False while a reader, such as a backup, still needs it."""
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]


@contextmanager
def _connected(file: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(file, timeout=0.1)) as db, db:
        db.executescript(sqlite.set_up_script())
        yield db
