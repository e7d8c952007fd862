"""Telegram as a whole: who is there, and the HTTP server that the bot calls."""

import secrets
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import PurePosixPath
from typing import Self

from aiohttp import web

from sandbox.loopback import read_body, serving
from sandbox.telegram.calls import Call
from sandbox.telegram.chats import Chat
from sandbox.telegram.groups import Group
from sandbox.telegram.methods import METHODS
from sandbox.telegram.network import Network
from sandbox.telegram.people import Person
from sandbox.telegram.refusals import Refusal


class Telegram(Network[Chat]):
    def __init__(self, *, speed: float = 1) -> None:
        super().__init__(speed)
        self.token = f"{self.bot['id']}:{secrets.token_hex(18)}"
        self.url = ""
        self.calls: list[Call] = []

    def person(
        self, user_id: int, name: str, *, language: str = "en", username: str = "", started: bool = True
    ) -> Person:
        """The bot cannot write to someone who has not `started` it, until they write first."""
        user = {"id": user_id, "is_bot": False, "first_name": name, "language_code": language}
        self.users[user_id] = user | {"username": username} if username else user
        person = Person(self, self.users[user_id])
        if not started:
            person.chat.barred = Refusal("bot can't initiate conversation with a user", 403)
        return person

    def group(
        self,
        chat_id: int,
        title: str = "Studio",
        *,
        forum: bool = False,
        basic: bool = False,
        admins: Iterable[Person] = (),
    ) -> Group:
        """A supergroup, unless it is `basic`. Whoever writes in it becomes a member."""
        group = Group(self, chat_id, title, forum=forum, basic=basic)
        for person in admins:
            group.add(person, admin=True)
        return group

    def calls_of(self, *methods: str, chat: Chat | None = None) -> list[Call]:
        return [call for call in self.calls if call.method in methods and (chat is None or call.chat_id == chat.id)]

    @property
    def refused(self) -> list[Call]:
        return [call for call in self.calls if call.refusal]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        routes = [
            web.route("*", "/bot{token}/{method}", self._answer),
            web.get("/file/bot{token}/{path:.+}", self._file),
        ]
        async with serving(routes) as self.url:
            try:
                yield self
            finally:
                await self.updates.set_webhook("")

    async def _answer(self, request: web.Request) -> web.Response:
        call = Call(request.match_info["method"], *await read_body(request))
        self.calls.append(call)
        try:
            await self.faults.strike(call)
            if request.match_info["token"] != self.token:
                raise Refusal(code=401)
            if call.method not in METHODS:
                raise Refusal(code=404)
            return web.json_response({"ok": True, "result": await METHODS[call.method](self, call)})
        except Refusal as refusal:
            call.refusal = refusal
            return web.json_response(refusal.as_json(), status=refusal.code)

    async def _file(self, request: web.Request) -> web.Response:
        if self.faults.down:
            raise web.HTTPBadGateway
        file = self.files.get(PurePosixPath(request.match_info["path"]).stem)
        if file is None or request.match_info["token"] != self.token:
            raise web.HTTPNotFound
        return web.Response(body=file.data)
