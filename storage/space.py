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
LONGEST_LOG = 64 * 2**20
FREE_PAGE_BYTES = sa.text("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size")
_LAST_PICTURES = """
    SELECT rowid, id, length(data), length(CAST(edit_state AS BLOB)) FROM {table}
    WHERE chat_id = ? AND id < ? ORDER BY rowid DESC LIMIT 20
"""


def fits(file: Path, sizes: Sequence[int], free_page_bytes: int) -> bool:
    """Each thing passes through the write-ahead log, which needs the disk itself, on its way to the file's pages."""
    beside_the_log = _room(file) - max(sizes)
    return beside_the_log >= 0 and beside_the_log + free_page_bytes >= sum(sizes)


def step_bytes(file: Path) -> int:
    return min(max(_room(file) // 4, SMALLEST_STEP), LARGEST_STEP)


def wipe_pictures(file: Path, table: str, chat_id: int, up_to: int, wiped: dict[int, int]) -> bool:
    """One step, and False when no picture is left. `wiped` keeps how far into a picture the last step came.

    A secure delete would write all of a picture to the log at once. The last in the file go first, so that the file
    can shrink without moving the rest.
    """
    left, reached = step_bytes(file), {}
    with _connected(file) as db:
        db.execute("BEGIN IMMEDIATE")
        rows = db.execute(_LAST_PICTURES.format(table=table), (chat_id, up_to)).fetchall()
        for rowid, picture_id, size, state_size in rows:
            start = wiped.get(picture_id, 0)
            _zero(db, table, "data", rowid, start, min(size - start, left))
            if size - start > left:
                reached[picture_id] = start + left
                break
            _zero(db, table, "edit_state", rowid, 0, state_size or 0)
            db.execute("PRAGMA secure_delete=FAST")  # the pages that this frees are zeros already
            db.execute(f"UPDATE {table} SET data = x'', edit_state = NULL WHERE rowid = ?", (rowid,))
            db.execute("PRAGMA secure_delete=ON")
            db.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))
            left = max(0, left - (size - start) - (state_size or 0))
    wiped.update(reached)
    return bool(rows)


def give_back(file: Path) -> bool | None:
    """One step of shrinking the file and emptying its log, which still holds what was deleted.

    True when it is done, and None while a reader, such as a backup, needs the log.
    """
    with _connected(file) as db:
        query = "SELECT auto_vacuum, page_size FROM pragma_auto_vacuum, pragma_page_size"
        [(can_shrink, page_size)] = db.execute(query).fetchall()
        if not _empty_the_log(db):
            return None
        db.executescript(f"PRAGMA incremental_vacuum({max(1, step_bytes(file) // page_size)})")
        is_done = not can_shrink or not db.execute("PRAGMA freelist_count").fetchall()[0][0]
        return is_done if _empty_the_log(db) else None


def log_may_grow(file: Path) -> bool:
    return _log_bytes(file) < min(LONGEST_LOG, shutil.disk_usage(file.parent).free // 4)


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
        shutil.chown(new, file.stat().st_uid, file.stat().st_gid)
        with new.open("rb") as written:
            os.fsync(written.fileno())
        new.replace(file)
    finally:
        new.unlink(missing_ok=True)


def _room(file: Path) -> int:
    """The log's own space is used again."""
    return shutil.disk_usage(file.parent).free + _log_bytes(file)


def _log_bytes(file: Path) -> int:
    with suppress(FileNotFoundError):
        return file.with_name(f"{file.name}-wal").stat().st_size
    return 0


def _zero(db: sqlite3.Connection, table: str, column: str, rowid: int, start: int, length: int) -> None:
    if length:
        with db.blobopen(table, column, rowid) as blob:
            blob.seek(start)
            blob.write(bytes(length))


def _empty_the_log(db: sqlite3.Connection) -> bool:
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]


@contextmanager
def _connected(file: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(file, timeout=0.1)) as db, db:
        db.executescript(sqlite.set_up_script())
        yield db
