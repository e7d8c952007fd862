"""Telegram's command menus, made from the routing table."""

import logging

from telegram import (
    BotCommandScope,
    BotCommandScopeAllChatAdministrators,
    BotCommandScopeAllGroupChats,
    BotCommandScopeAllPrivateChats,
    BotCommandScopeChat,
)
from telegram.error import TelegramError

from handlers.context.app import App
from handlers.context.roles import Who
from handlers.routes import COMMANDS
from handlers.ui.catalogue import CATALOGUES, _, speaking
from studio.language import ENGLISH

log = logging.getLogger(__name__)


async def keep_published(app: App) -> None:
    while True:
        app.admins.changed.clear()
        await _publish(app, BotCommandScopeAllPrivateChats(), Who.ANYONE_ALLOWED, Who.CHAT_ADMINS)
        await _publish(app, BotCommandScopeAllGroupChats(), Who.ANYONE_ALLOWED)
        await _publish(app, BotCommandScopeAllChatAdministrators(), Who.ANYONE_ALLOWED, Who.CHAT_ADMINS)
        for admin in sorted(app.admins.ids):
            await _publish(app, BotCommandScopeChat(admin), *Who)
        await app.admins.changed.wait()


async def _publish(app: App, scope: BotCommandScope, *audiences: Who) -> None:
    usable = {name: each.summary for name, each in COMMANDS.items() if each.summary and each.who in audiences}
    for language in (ENGLISH, *CATALOGUES):
        with speaking(language):
            menu = [(name, _(summary)) for name, summary in usable.items()]
        try:
            await app.messenger.bot.set_my_commands(menu, scope, None if language == ENGLISH else language[:2])
        except TelegramError as error:  # such as an admin who has not opened the chat yet
            log.info("A command menu was not set: %s", error)
