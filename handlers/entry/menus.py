"""What Telegram shows of the bot in each language: its command menus, from the routing table, and its description."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from telegram import (
    BotCommandScope,
    BotCommandScopeAllChatAdministrators,
    BotCommandScopeAllGroupChats,
    BotCommandScopeAllPrivateChats,
    BotCommandScopeChat,
)
from telegram.error import RetryAfter, TelegramError

from handlers.context.app import App
from handlers.context.roles import Who
from handlers.routes import COMMANDS
from handlers.ui.catalogue import LANGUAGES, N_, _, nearest, speaking
from handlers.ui.pacer import seconds_of
from studio.language import ENGLISH

log = logging.getLogger(__name__)

# Telegram takes only two letters, so both kinds of Chinese get the Simplified words.
CODES = {nearest(each[:2]): None if each == ENGLISH else each[:2] for each in LANGUAGES}
DESCRIPTION = N_(
    "I make illustrations, in ink wash or any style. Describe a picture in your own words, and we refine it together. "
    "Nothing is painted until you approve it."
)
HEAD_START_SECONDS = 0.1  # for those who wrote while the bot was down, ahead of some thirty calls
_DESCRIBED = "described"


async def keep_published(app: App) -> None:
    await asyncio.sleep(HEAD_START_SECONDS)
    while True:
        app.admins.changed.clear()
        for language, code in CODES.items():
            with speaking(language):
                await _publish_menus(app, code)
        await _patiently(partial(_describe, app))
        await app.admins.changed.wait()


async def learn_usernames(app: App) -> None:
    with suppress(TelegramError):
        own_chat = await app.messenger.bot.get_chat(app.messenger.bot.id)
        app.usernames |= {each.lower() for each in own_chat.active_usernames}


async def _publish_menus(app: App, code: str | None) -> None:
    async def publish(scope: BotCommandScope, *audiences: Who) -> None:
        menu = [(name, _(each.summary)) for name, each in COMMANDS.items() if each.summary and each.who in audiences]
        await _patiently(partial(app.messenger.bot.set_my_commands, menu, scope, code))

    await publish(BotCommandScopeAllPrivateChats(), Who.ANYONE_ALLOWED, Who.CHAT_ADMINS)
    await publish(BotCommandScopeAllGroupChats(), Who.ANYONE_ALLOWED)
    await publish(BotCommandScopeAllChatAdministrators(), Who.ANYONE_ALLOWED, Who.CHAT_ADMINS)
    for admin in sorted(app.admins.ids):
        await publish(BotCommandScopeChat(admin), *Who)


async def _describe(app: App) -> None:
    """A description that the owner gave BotFather stays, and stands for every language."""
    bot, facts = app.messenger.bot, app.store.facts
    wanted = {}
    for language, code in CODES.items():
        with speaking(language):
            wanted[code or ""] = _(DESCRIPTION)
    earlier = json.loads(await facts.get(_DESCRIBED) or "{}")
    shown = await bot.do_api_request("getMyDescription")
    if isinstance(shown, dict) and shown["description"] not in ("", wanted[""], earlier.get("")):
        wanted = dict.fromkeys(earlier.keys() - {""}, "")
    if wanted != earlier:
        for code, text in wanted.items():
            await bot.set_my_description(text, code or None)
        await facts.set(_DESCRIBED, json.dumps(wanted))


async def _patiently(call: Callable[[], Awaitable[object]]) -> None:
    while True:
        try:
            await call()
        except RetryAfter as error:
            await asyncio.sleep(seconds_of(error.retry_after))
            continue
        except TelegramError as error:  # such as an admin who has not opened the chat yet
            log.info("A menu or a description was not set: %s", error)
        return
