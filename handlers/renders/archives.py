"""Packs files into zips that Telegram will take, holding one file and one zip at a time, both on disk."""

import asyncio
import shutil
import tempfile
import time
import zipfile
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import IO

from providers import heavy

Files = AsyncIterator[tuple[str, IO[bytes]]]

ARCHIVE_BYTES = 48_000_000  # Telegram takes 50 MB
ENTRY_OVERHEAD = 300  # of a file's headers in a zip


async def pack(files: Files, hand_over: Callable[[Path, int], Awaitable[None]]) -> None:
    """Closes each file. `hand_over` is given each zip in turn, with its number."""
    with tempfile.TemporaryDirectory(prefix="inkbot-") as folder:
        path, number, size = Path(folder) / "files.zip", 1, 0
        async for name, file in files:
            with file:
                if size and size + heavy.size_of(file) + ENTRY_OVERHEAD > ARCHIVE_BYTES:
                    await hand_over(path, number)
                    path.unlink()
                    number, size = number + 1, 0
                size = await asyncio.to_thread(_append, path, name, file)
        await hand_over(path, number)


def _append(path: Path, name: str, file: IO[bytes]) -> int:
    with zipfile.ZipFile(path, "a") as archive, archive.open(zipfile.ZipInfo(name, time.localtime()[:6]), "w") as entry:
        shutil.copyfileobj(file, entry)
    return path.stat().st_size
