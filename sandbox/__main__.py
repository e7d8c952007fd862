"""Runs the real bot against a simulated Telegram, and serves a page to chat with it."""

import argparse
import asyncio
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sandbox.model_settings import STAND_IN_PREFIX, ModelSettings
from sandbox.page.server import Page
from sandbox.process import BotExited, BotProcess
from sandbox.stage import Stage

DEFAULT_PORT = 8765
ALL_FEATURES = {"IMAGE_API": "openai", "VISION_MODEL": "deepseek-flash"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sandbox", description=__doc__)
    parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="default: %(default)s; 0 takes a free one")
    port = parser.parse_args().port
    if not 0 <= port <= 65535:
        parser.error("--port must be from 0 to 65535")
    try:
        with suppress(asyncio.CancelledError), TemporaryDirectory(prefix="inkbot-sandbox-") as folder:
            asyncio.run(_run(port, Path(folder)))
    except BotExited as exited:
        sys.exit(f"The bot stopped:\n\n{exited}")
    except OSError as error:
        sys.exit(f"The sandbox cannot start: {error}\nIf the port is taken, choose another with --port.")


async def _run(port: int, folder: Path) -> None:
    _cancel_on(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    models = ModelSettings.read()
    async with Stage() as stage, chatting(stage, models, port, folder) as (address, bot):
        _slow_down(stage)
        chat, images = ("your model" if kind in models.real else "a stand-in" for kind in ("CHAT", "IMAGE"))
        print(f"Chat with Inkbot at {address}")
        print(f"Telegram is simulated. Prompts: {chat}. Pictures: {images}. Ctrl-C stops it.", flush=True)
        await bot.exited(timeout=None)
        raise BotExited(bot.log)


@asynccontextmanager
async def chatting(
    stage: Stage, models: ModelSettings, port: int, folder: Path
) -> AsyncIterator[tuple[str, BotProcess]]:
    """Gives the page's address, and the bot behind it."""
    page = Page(stage.telegram, models.real)
    at_home = {"IMAGE_MODELS": "local", **stage.comfyui.settings(folder, STAND_IN_PREFIX)}
    settings = models.over(stage.environment | ALL_FEATURES | at_home) | page.access | {"SHUTDOWN_GRACE": "1"}
    async with page.running(port) as address, BotProcess(folder, settings) as bot:
        await bot.listening(stage.telegram)
        try:
            yield address, bot
        finally:
            await bot.stop()


def _cancel_on(*signals: signal.Signals) -> None:
    task = asyncio.current_task()
    assert task
    for number in signals:
        task.get_loop().add_signal_handler(number, task.cancel)


def _slow_down(stage: Stage) -> None:
    """Stand-ins answer at once, which would leave no streaming and no waiting to see."""
    stage.models.chat.first_word_seconds = 0.5
    stage.models.chat.words_per_second = 45
    stage.models.images.paint_seconds = stage.comfyui.paint_seconds = 3


if __name__ == "__main__":
    main()
