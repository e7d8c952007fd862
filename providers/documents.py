"""Reads a document's text, within limits of time and memory that no file can talk its way past."""

import asyncio
import subprocess
import sys

from providers import extracting

PARSE_SECONDS = 10


class Unreadable(Exception):
    pass


class TooLarge(Unreadable):
    pass


class TooSlow(Unreadable):
    pass


class Locked(Unreadable):
    """It needs a password."""


async def read(data: bytes, suffix: str) -> str:
    """A suffix that has no reader of its own means plain text."""
    try:
        text = await asyncio.to_thread(_text_of, data, suffix)
    except ValueError:
        raise Unreadable from None
    return "\n".join(text.splitlines()).strip()


def _text_of(data: bytes, suffix: str) -> str:
    if suffix not in extracting.READERS:
        return extracting.decoded(data)
    command = [sys.executable, "-P", extracting.__file__, suffix]
    try:
        done = subprocess.run(
            command, input=data, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, timeout=PARSE_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise TooSlow from None
    if done.returncode:
        raise {extracting.TOO_LARGE: TooLarge, extracting.LOCKED: Locked}.get(done.returncode, Unreadable)
    return done.stdout.decode()
