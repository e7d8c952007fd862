"""What each subcommand of `inkbot` does. Each imports only what it needs."""

import argparse
import asyncio
import gc
import locale
import logging
import signal
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import uvloop

from bot import logs
from bot.settings import (
    PainterSettings,
    Settings,
    SetupError,
    StoreSettings,
    StudioSettings,
    fonts_dir_in,
    image_model_named,
)
from providers import heavy
from storage import copying
from storage.database import Database, StoreError
from storage.lease import with_no_bot
from storage.records import DEFAULT_MODEL

if TYPE_CHECKING:
    from bot.terminal.sitting import Flags

log = logging.getLogger(__name__)
AnySettings = TypeVar("AnySettings", bound=StoreSettings)
AnyFlags = TypeVar("AnyFlags", bound="Flags")


def run(arguments: argparse.Namespace) -> None:
    try:
        if asyncio.iscoroutine(work := _COMMANDS[arguments.command](arguments)):
            asyncio.run(work)
    except SetupError as error:
        sys.exit(str(error))
    except StoreError as error:
        log.critical("DATABASE_URL: %s", error)
        sys.exit(1)
    except EOFError:  # at a question
        raise
    except Exception:
        log.critical("Inkbot failed", exc_info=True)  # through the log, which blanks secrets
        sys.exit(1)


def _serve(_arguments: argparse.Namespace) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until the loop runs, there is nothing to wind down
    if sys.stdin and sys.stdin.isatty():
        from bot.first_run import ask_for_settings

        ask_for_settings()
    settings = _load(Settings)
    from bot.serving import serve

    gc.freeze()  # or each full collection walks every imported module, and stalls all chats meanwhile
    _until_stopped(serve(settings))


def _draw(arguments: argparse.Namespace) -> None:
    from bot.terminal.draw import Options, draw
    from studio import language

    own_language = language.of_code(locale.getlocale()[0]) or language.ENGLISH
    _at_the_terminal(arguments, Options, partial(draw, own_language=own_language))


def _illustrate(arguments: argparse.Namespace) -> None:
    from bot.terminal.blog.command import illustrate
    from bot.terminal.blog.options import Options

    gc.freeze()
    heavy.return_freed_memory()
    _at_the_terminal(arguments, Options, illustrate)


def _at_the_terminal(
    arguments: argparse.Namespace,
    kind: type[AnyFlags],
    work: Callable[[StudioSettings, AnyFlags], Coroutine[Any, Any, None]],
) -> None:
    from bot.terminal import home

    options = kind(**{each.name: getattr(arguments, each.name) for each in fields(kind)})
    options.check()
    settings = home.load_settings(arguments.env_file)
    logs.set_up(settings.log_level if settings.log_level != "INFO" else "WARNING", settings.secrets)
    try:
        asyncio.run(work(settings, options))
    except SetupError as error:
        if str(error).partition(":")[0].isupper():  # it names a setting
            raise SetupError(f"{error} The settings are in {home.settings_file(arguments.env_file)}.") from None
        raise


async def _save(arguments: argparse.Namespace) -> None:
    from bot.terminal.home import settings_file
    from bot.terminal.saving import save_again

    await save_again(arguments.number, arguments.output, fonts_dir_in(settings_file(arguments.env_file)))


def _doctor(arguments: argparse.Namespace) -> None:
    from bot import advice
    from bot.doctor import checks, trial

    settings = _load(Settings)
    model = advice.chosen_model(settings, arguments.model)
    try:
        asyncio.run(checks.doctor(settings))
    except SetupError as error:
        raise SetupError(f"{error} Nothing was painted.") if arguments.paint else error from None
    if arguments.paint and not asyncio.run(checks.passes(partial(trial.paint_one, own=model), settings)):
        sys.exit(1)


def _painter(arguments: argparse.Namespace) -> None:
    """PAINTERS is overruled, because it spares only a bot what painting needs."""
    settings, name = StoreSettings.load(), arguments.model
    if name not in ("", DEFAULT_MODEL):
        models = {name: image_model_named(name, painters="")}
    else:
        models = PainterSettings.load(painters="", **({"image_models": ""} if name else {})).all_image_models
    logs.set_up(settings.log_level, settings.secrets.union(*(each.secrets for each in models.values())))
    if Database(settings.database_url).file:
        raise SetupError("DATABASE_URL: a painter needs the address of the bot's PostgreSQL database")
    from bot.remote import work

    _until_stopped(work(settings, models))


async def _backup(arguments: argparse.Namespace) -> None:
    async with _the_database("No backup was made") as source:
        await copying.back_up(source, arguments.file)
    print(f"Saved {arguments.file}. To run from it, set DATABASE_URL={copying.url_of(arguments.file)}")


async def _copy_db(arguments: argparse.Namespace) -> None:
    async with _the_database("Nothing was copied") as old, aclosing(Database(arguments.url)) as new:
        async with with_no_bot(old):  # or the copy would miss what it does next, and buy again what was waiting
            rows = await copying.copy(old, new)
        print(f"Copied {rows} rows. Now set DATABASE_URL to the new database.")


async def _compact(_arguments: argparse.Namespace) -> None:
    async with _the_database("Nothing was compacted") as database:
        if not database.file:
            print("There is nothing to do: PostgreSQL reuses its free space by itself.")
            return
        await copying.compact(database)
        size = database.file.stat().st_size / 2**20
        print(f"{database.file.name} now takes {size:,.1f} MB, and shrinks by itself when data is erased.")


@asynccontextmanager
async def _the_database(failure: str) -> AsyncIterator[Database]:
    """Says what became of the work. With two databases, the one at fault may not be DATABASE_URL's."""
    try:
        async with aclosing(Database(_load(StoreSettings).database_url)) as database:
            yield database
    except StoreError as error:
        raise SetupError(f"{failure}: {error}") from None


def _load(kind: type[AnySettings]) -> AnySettings:
    settings = kind.load()
    logs.set_up(settings.log_level, settings.secrets)
    return settings


def _until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """A signal cancels the work, which then winds down. A second signal cuts that short."""

    async def stoppable() -> None:
        task = asyncio.create_task(work)
        for each in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(each, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    sys.setswitchinterval(0.001)  # SQLite's threads and the converter would wait 5 ms for a busy loop at each step
    heavy.return_freed_memory()
    uvloop.run(stoppable())


_COMMANDS: dict[str | None, Callable[[argparse.Namespace], object]] = {
    None: _serve,
    "draw": _draw,
    "illustrate": _illustrate,
    "save": _save,
    "doctor": _doctor,
    "painter": _painter,
    "backup": _backup,
    "copy-db": _copy_db,
    "compact": _compact,
}
