"""Reads a document's text, within limits of time and memory that no file can talk its way past."""

import asyncio
from typing import IO

from providers import extracting, heavy
from providers.extracting import Unreadable

SHORT_TEXT_BYTES = 2**16  # plain text that is decoded at once, with no child process


class TooSlow(Unreadable):
    pass


class TooComplex(Unreadable):
    """It is within the limits on size, but takes too much memory to read."""


async def read(file: IO[bytes], suffix: str) -> str:
    """A suffix that has no reader of its own means plain text."""
    try:
        if suffix in extracting.READERS or heavy.size_of(file) > SHORT_TEXT_BYTES:
            return await heavy.run(extracting.text_of, file, suffix)
        return await asyncio.to_thread(extracting.text_of, file, suffix)
    except TimeoutError:
        raise TooSlow from None
    except MemoryError:
        raise TooComplex from None
    except ValueError:
        raise Unreadable from None
