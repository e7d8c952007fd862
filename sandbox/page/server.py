"""Serves the page, and does in the simulated Telegram what is done on it."""

import asyncio
import json
from collections.abc import Collection
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler

from sandbox.loopback import HOST, picture_header, read_body, serving
from sandbox.page.view import chat_view
from sandbox.telegram import Chat, Person, Telegram
from sandbox.telegram.messages import CAPTION_LENGTH

_FOLDER = Path(__file__).parent
_ASSET_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_LANGUAGE_CODES = {"zh": "zh-hans"} | {each: each for each in ("en", "zh-hant", "ja", "ru", "es", "pt-br", "fa")}
_REFRESH_SECONDS = 0.5  # for what changes with no signal, such as the end of "typing"


class Page:
    def __init__(self, telegram: Telegram, real_models: Collection[str]) -> None:
        self._telegram = telegram
        self._real_models = sorted(real_models)
        ann, ben = telegram.person(101, "Ann", username="ann"), telegram.person(102, "Ben", username="ben")
        self._people = {"ann": ann, "ben": ben}
        self._group = telegram.group(-1001, admins=[ann])
        self._group.add(ben)
        self._group.bot_posted_last = True  # it is the only bot here
        self.access = {"ADMIN_IDS": str(ann.id), "ALLOWED_CHATS": str(self._group.id)}

    def running(self, port: int) -> AbstractAsyncContextManager[str]:
        routes = [
            web.get("/events", self._events),
            web.post("/send", self._send),
            web.post("/edit", self._edit),
            web.post("/press", self._press),
            web.post("/vote", self._vote),
            web.post("/search", self._search),
            web.post("/share", self._share),
            web.get("/files/{id}", self._file),
            web.get(r"/{name:([a-z]+\.[a-z]+)?}", _asset),
        ]
        return serving(routes, port=port, middlewares=[_own_page_only])

    def _seat(self, request: web.Request) -> tuple[Person, Chat]:
        """Every request says who is speaking, where, and in which language their app is."""
        try:
            person = self._people[request.query["person"]]
            person.user["language_code"] = _LANGUAGE_CODES[request.query["language"]]
            return person, {"private": person.chat, "group": self._group}[request.query["chat"]]
        except KeyError:
            raise web.HTTPBadRequest from None

    async def _events(self, request: web.Request) -> web.StreamResponse:
        person, chat = self._seat(request)
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(request)
        shown = None
        with suppress(ConnectionError):
            while True:
                if (view := chat_view(chat, person) | {"realModels": self._real_models}) != shown:
                    await stream.write(f"data: {json.dumps(view)}\n\n".encode())
                    shown = view
                with suppress(TimeoutError):
                    await asyncio.wait_for(chat.changed.wait(), _REFRESH_SECONDS)
        return stream

    async def _send(self, request: web.Request) -> web.Response:
        person, chat = self._seat(request)
        fields, uploads = await read_body(request)
        text = fields.get("text", "").replace("\r\n", "\n").strip()  # a form's line ends are CRLF
        reply_to = chat.find(int(fields.get("replyTo", 0)))
        photos = [upload.data for upload in uploads if upload.field == "photo"]
        if not all(map(picture_header, photos)):
            raise web.HTTPUnsupportedMediaType
        caption = text if uploads and uploads[0].field != "voice" and len(text) <= CAPTION_LENGTH else ""

        if len(photos) > 1:
            person.send_album(photos, chat, caption, reply_to=reply_to)
        elif photos:
            person.send_photo(photos[0], chat, caption, reply_to=reply_to)
        elif uploads and uploads[0].field == "voice":
            person.send_voice(uploads[0].data, chat, int(fields["seconds"]), uploads[0].name, reply_to=reply_to)
        elif uploads:
            person.send_document(uploads[0].name, uploads[0].data, chat, caption, reply_to=reply_to)
        if text and not caption:
            person.say(text, chat, reply_to=reply_to)
        return web.json_response({})

    async def _edit(self, request: web.Request) -> web.Response:
        person, chat = self._seat(request)
        fields, _ = await read_body(request)
        if (message := chat.find(int(fields["message"]))) is None or message.sender is not person.user:
            raise web.HTTPNotFound
        person.edit(message, fields["text"])
        return web.json_response({})

    async def _press(self, request: web.Request) -> web.Response:
        person, chat = self._seat(request)
        fields, _ = await read_body(request)
        if (message := chat.find(int(fields["message"]))) is None:
            raise web.HTTPNotFound
        press = person.press_data(message, fields["data"])
        with suppress(TimeoutError):  # an app just stops the button's spinner
            await press
        return web.json_response({"toast": press.toast, "alert": press.alert})

    async def _vote(self, request: web.Request) -> web.Response:
        person, chat = self._seat(request)
        fields, _ = await read_body(request)
        if not (message := chat.find(int(fields["message"]))) or not message.now.poll:
            raise web.HTTPNotFound
        message.now.poll.votes[person.id] = int(fields["option"])
        chat.changed.notify()
        return web.json_response({})

    async def _search(self, request: web.Request) -> web.Response:
        fields, _ = await read_body(request)
        with suppress(TimeoutError):  # the bot answers only the latest of several
            answer = await self._seat(request)[0].search(fields["words"])
            return web.json_response([result["photo_file_id"] for result in answer.json("results")])
        return web.json_response(None)

    async def _share(self, request: web.Request) -> web.Response:
        person, chat = self._seat(request)
        fields, _ = await read_body(request)
        if (file := self._telegram.files.get(fields["file"])) is None:
            raise web.HTTPNotFound
        person.send_photo(file.data, chat, extra={"via_bot": self._telegram.bot})
        return web.json_response({})

    async def _file(self, request: web.Request) -> web.Response:
        if (file := self._telegram.files.get(request.match_info["id"])) is None:
            raise web.HTTPNotFound
        if file.kind == "photo" and (header := picture_header(file.data)):
            return web.Response(body=file.data, content_type=f"image/{header.format}".lower(), headers=_HEADERS)
        download = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name)}"}
        return web.Response(body=file.data, headers=_HEADERS | download)


async def _asset(request: web.Request) -> web.Response:
    path = _FOLDER / (request.match_info["name"] or "index.html")
    if path.suffix not in _ASSET_TYPES or not path.is_file():
        raise web.HTTPNotFound
    return web.Response(text=path.read_text("utf-8"), content_type=_ASSET_TYPES[path.suffix], headers=_HEADERS)


@web.middleware
async def _own_page_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """With real keys the page spends money, so no other site in the same browser may drive it."""
    _, port = request.get_extra_info("sockname", (HOST, 0))
    own_origin = f"http://{request.host}"
    if request.host not in (f"{HOST}:{port}", f"localhost:{port}"):
        raise web.HTTPForbidden(text=f"Open the sandbox at http://{HOST}:{port}")
    if request.headers.get("Origin", own_origin) != own_origin:
        raise web.HTTPForbidden(text="Only the sandbox's own page may call it")
    return await handler(request)
