"""The command menus that the bot sets, and which of them a person sees."""

import re

from sandbox.loopback import Json
from sandbox.telegram.members import Member
from sandbox.telegram.messages import Room
from sandbox.telegram.refusals import Refusal


class Menus:
    def __init__(self) -> None:
        self._by_audience: dict[tuple[str, int, str], dict[str, str]] = {}

    def set(self, commands: list[Json], scope: Json, language: str) -> None:
        if not re.fullmatch(r"([a-z]{2})?", language):
            raise Refusal("invalid language code specified")
        menu = {command["command"]: command["description"] for command in commands}
        if not all(re.fullmatch(r"[a-z0-9_]{1,32}", name) for name in menu):
            raise Refusal("BOT_COMMAND_INVALID")
        if not all(1 <= len(description) <= 256 for description in menu.values()):
            raise Refusal("BOT_COMMAND_DESCRIPTION_INVALID")
        self._by_audience[scope["type"], int(scope.get("chat_id", 0)), language] = menu

    def seen_by(self, person: Member, chat: Room) -> dict[str, str]:
        """Descriptions by command. The narrowest scope wins, and within a scope the person's language."""
        scopes = [("chat", chat.id)]
        if chat.status_of(person.id) == "administrator":
            scopes = [("chat_administrators", chat.id), *scopes, ("all_chat_administrators", 0)]
        scopes += [("all_private_chats" if chat.type == "private" else "all_group_chats", 0), ("default", 0)]
        languages = [person.user["language_code"][:2], ""]
        menus = (self._by_audience.get((*scope, language)) for scope in scopes for language in languages)
        return next(filter(None, menus), {})
