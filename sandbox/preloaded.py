"""Imported by the process that bots are forked from: all that each would otherwise load for itself."""

import gc
from importlib import import_module

from handlers.ui.catalogue import load_catalogues

for name in (
    "sandbox.forking",
    "bot.commands",
    "bot.terminal.draw",
    "bot.serving",
    "bot.doctor.checks",
    "bot.remote",
    "bot.web",
    "httpcore",
    "httpcore2",
    "anyio._backends._asyncio",
    "openai.resources.chat",
    "openai.resources.images",
    "sqlalchemy.dialects.sqlite.aiosqlite",
):
    import_module(name)
load_catalogues()
gc.freeze()  # or a collection in a fork would copy every page
