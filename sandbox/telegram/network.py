"""What every chat, person and API method shares."""

import asyncio
import time
from typing import Generic, TypeVar

from sandbox.loopback import Json
from sandbox.telegram.calls import Call
from sandbox.telegram.faults import Faults
from sandbox.telegram.files import Files
from sandbox.telegram.flood import FloodControl
from sandbox.telegram.members import Member, membership
from sandbox.telegram.menus import Menus
from sandbox.telegram.messages import Room
from sandbox.telegram.presses import Press
from sandbox.telegram.updates import Updates

AnyRoom = TypeVar("AnyRoom", bound=Room)


class Network(Generic[AnyRoom]):
    def __init__(self, speed: float) -> None:
        self.bot: Json = {"id": 424242, "is_bot": True, "first_name": "Inkbot", "username": "ink_sandbox_bot"}
        self.further_usernames: list[str] = []
        self.descriptions: dict[str, str] = {}  # by language
        self.privacy_mode = self.inline_mode = True
        self.inline_queries: dict[str, asyncio.Future[Call]] = {}
        self.users: dict[int, Json] = {self.bot["id"]: self.bot}
        self.chats: dict[int, AnyRoom] = {}
        self.presses: dict[str, Press] = {}
        self.files = Files()
        self.menus = Menus()
        self.updates = Updates()
        self.faults = Faults()
        self.flood = FloodControl(speed)

    def announce_membership(self, chat: Room, by: Member, old_status: str, new_status: str) -> None:
        change = {
            "chat": chat.as_json(),
            "from": by.user,
            "date": int(time.time()),
            "old_chat_member": membership(self.bot, old_status),
            "new_chat_member": membership(self.bot, new_status),
        }
        self.updates.announce("my_chat_member", change)
