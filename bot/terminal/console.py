"""What a person at the terminal sees and types. All of it is on standard error, which leaves the other for scripts."""

import os
import re
import select
import signal
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial

from rich.console import Console
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from prompts.tags import Tagged
from studio.writing import Preview

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # with which a model's words could drive the terminal
_console = Console(stderr=True, highlight=False)


def is_attended() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def show(words: str, style: str = "") -> None:
    _console.print(_as_text(words, style), soft_wrap=True)


def give(result: str) -> None:
    """On standard output. If that is closed or full, the run has still succeeded, and a script must not repeat it."""
    with suppress(OSError):
        os.write(1, os.fsencode(f"{result}\n"))


def ask(question: str) -> str:
    """Holds up the whole process, so nothing may be under way. The end of input is an empty answer."""
    show(question, "bold")
    # The event loop's own handler would wait for a line before it heeded Ctrl-C.
    loops_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if sys.stdout.isatty():
            import readline  # noqa: F401 - it gives `input` the arrow keys, but writes to standard output

            return (input("> ") + _rest_of_a_paste()).strip()
        _console.print("> ", end="")
        return (input() + _rest_of_a_paste()).strip()
    except EOFError:
        show("")
        return ""
    finally:
        signal.signal(signal.SIGINT, loops_handler)


@contextmanager
def streaming() -> Iterator[Preview]:
    """Shows a reply while it is written, and takes it away at the end."""
    with Live(Text("Writing…", "dim"), console=_console, transient=True, redirect_stdout=False) as live:

        def preview(read: Callable[[], Tagged]) -> None:
            so_far = read()
            live.update(_as_text("\n\n".join(filter(None, [so_far.say, so_far.prompt]))))

        yield preview


def drop_what_was_typed_ahead() -> None:
    with suppress(termios.error):  # there is no terminal
        termios.tcflush(0, termios.TCIFLUSH)


def waiting(words: str) -> AbstractContextManager[object]:
    return _console.status(words)


def _rest_of_a_paste() -> str:
    rest, usual_mode = b"", termios.tcgetattr(0)
    tty.setcbreak(0, termios.TCSANOW)  # or a last line with no end would be held back
    try:
        while select.select([0], [], [], 0.05)[0] and (more := os.read(0, 4096)):
            rest += more
    finally:
        termios.tcsetattr(0, termios.TCSANOW, usual_mode)
    return "\n" + rest.decode(errors="replace").replace("\r", "\n")


def _as_text(words: str, style: str = "") -> Text:
    return Text(_CONTROL.sub("", words.encode(errors="replace").decode()), style)


@contextmanager
def progress(doing: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar, and the function that moves it on."""
    columns = TextColumn(doing), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=_console, transient=True, redirect_stdout=False, refresh_per_second=2) as bar:
        yield partial(bar.advance, bar.add_task(doing, total=total))
