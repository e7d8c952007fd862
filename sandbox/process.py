"""Runs the real bot as a process of its own."""

import asyncio
import os
import re
import signal
import sys
import time
from asyncio.subprocess import Process
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from sandbox.forking import Fork
from sandbox.telegram import Telegram
from sandbox.waiting import until

CHECKOUT = Path(__file__).resolve().parent.parent
_PATIENCE = 60.0


class BotExited(Exception):
    """The bot ended when it should have been starting. The message is what it printed."""


async def _execute(folder: Path, environment: Mapping[str, str], arguments: Sequence[str]) -> Process | Fork:
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "bot", *arguments),
        cwd=folder,
        env=environment,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,  # a Ctrl-C is for the parent, which then stops the bot in good order
    )


class BotProcess:
    """Entering starts the bot. Leaving kills it, if it still runs."""

    launch = staticmethod(_execute)  # tests fork instead

    def __init__(self, folder: Path, settings: Mapping[str, str], *arguments: str) -> None:
        self._folder = folder
        self._environment = {"PATH": os.environ.get("PATH", ""), "PYTHONPATH": str(CHECKOUT), **settings}
        self._arguments = arguments
        self._output = bytearray()
        self._peak_memory = 0

    async def __aenter__(self) -> Self:
        self.started_at = time.monotonic()
        self._process = await self.launch(self._folder, self._environment, self._arguments)
        self._reader = asyncio.create_task(self._read_output())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.kill()

    @property
    def log(self) -> str:
        """All that it has printed, on both streams."""
        return self._output.decode(errors="replace")

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def exit_code(self) -> int | None:
        return self._process.returncode

    def peak_memory(self) -> int:
        """The most bytes that it has had resident, as of now or of its last signal. Only Linux tells; elsewhere 0."""
        with suppress(OSError):
            status = Path(f"/proc/{self._process.pid}/status").read_text()
            if self.exit_code is None and (peak := re.search(r"VmHWM:\s*(\d+) kB", status)):
                self._peak_memory = int(peak[1]) * 1024
        return self._peak_memory

    async def listening(self, telegram: Telegram, *, timeout: float = _PATIENCE) -> None:
        """Waits until it polls or has set its webhook. Raises BotExited."""
        await until(
            lambda: telegram.updates.listened_at > self.started_at or self._reader.done(),
            "the bot to listen",
            timeout=timeout,
        )
        if self._reader.done():
            raise BotExited(self.log)

    async def exited(self, *, timeout: float | None = _PATIENCE) -> int:
        """Waits for the end, and gives the exit code."""
        done, _ = await asyncio.wait([self._reader], timeout=timeout)
        if not done:
            raise TimeoutError(f"Waited {timeout} s for the bot to exit. Its log:\n{self.log}")
        return self._reader.result()

    def send_signal(self, number: signal.Signals) -> None:
        if self.exit_code is None:
            self.peak_memory()  # the last chance to read it
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, number)

    async def stop(self, *, timeout: float = _PATIENCE) -> int:
        self.send_signal(signal.SIGTERM)
        return await self.exited(timeout=timeout)

    async def kill(self) -> int:
        self.send_signal(signal.SIGKILL)
        return await self.exited()

    async def _read_output(self) -> int:
        assert self._process.stdout
        while chunk := await self._process.stdout.read(65536):
            self._output += chunk
        return await self._process.wait()
