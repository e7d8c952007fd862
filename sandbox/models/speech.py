"""Transcriptions."""

from pathlib import PurePosixPath

from aiohttp import web

from sandbox.models.endpoint import Call, Endpoint, interrupt
from sandbox.models.script import Rejected, Reply

HEARD = "a heron in the reeds at dawn (stand-in words: nothing listened)"
_FORMATS = {".flac", ".m4a", ".mp3", ".mp4", ".mpeg", ".mpga", ".oga", ".ogg", ".wav", ".webm"}


class Speech(Endpoint[Call]):
    call_type = Call

    def _check(self, call: Call) -> None:
        # The real host too goes by the file's name.
        if not call.uploads or PurePosixPath(call.uploads[0].name).suffix.lower() not in _FORMATS:
            raise Rejected("Invalid file format.")

    async def _answer(self, request: web.Request, call: Call, reply: Reply) -> web.Response:
        await interrupt(request, reply)
        text = HEARD if reply.text is None else reply.text
        if call.body.get("response_format") == "text":
            return web.Response(text=text)
        usage = {"type": "tokens", "input_tokens": 40, "output_tokens": 10, "total_tokens": 50}
        return web.json_response({"text": text, "usage": usage})
