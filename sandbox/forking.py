"""Starts a bot by forking a process that has imported it, which saves a test two seconds for each start."""

import asyncio
import importlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["sandbox.preloaded"])


class Fork:
    """As much of `asyncio.subprocess.Process` as the tests need."""

    def __init__(self, process: multiprocessing.process.BaseProcess, stdout: asyncio.StreamReader) -> None:
        assert process.pid
        self._process, self.pid, self.stdout = process, process.pid, stdout

    @classmethod
    async def start(
        cls, folder: Path, environment: Mapping[str, str], arguments: Sequence[str], terminal: Connection | None = None
    ) -> Self:
        """A terminal becomes its standard input and error. With none, errors go with its output."""
        ours, theirs = _forks.Pipe(duplex=False)
        process = _forks.Process(target=_run, args=(folder, environment, arguments, theirs, terminal))
        with theirs:
            await asyncio.to_thread(process.start)
        stdout = asyncio.StreamReader()
        await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stdout), ours)
        return cls(process, stdout)

    @property
    def returncode(self) -> int | None:
        return self._process.exitcode

    def send_signal(self, number: signal.Signals) -> None:
        if self.returncode is None:
            os.kill(self.pid, number)

    async def wait(self) -> int:
        while (code := self.returncode) is None:
            await asyncio.sleep(0.01)
        return code


def _run(
    folder: Path,
    environment: Mapping[str, str],
    arguments: Sequence[str],
    output: Connection,
    terminal: Connection | None,
) -> None:
    from bot.cli import main
    from bot.terminal import console

    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a suite in the background ignores it
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(output.fileno(), sys.stdout.fileno())
    os.dup2((terminal or output).fileno(), sys.stderr.fileno())
    if terminal:
        sys.stdin = os.fdopen(os.dup2(terminal.fileno(), 0))
        importlib.reload(console)  # which was set up where there was no terminal
    sys.argv = ["inkbot", *arguments]
    main()
