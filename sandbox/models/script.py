"""What a test can have one call answered with."""

import asyncio
from dataclasses import dataclass, field
from typing import Self

from prompts.messages import Role
from sandbox.loopback import Json


@dataclass(frozen=True, eq=False)
class Reply:
    """Whatever is left unset is the stand-in's to fill."""

    text: str | None = None  # of a chat reply or a transcription
    role: Role | None = None  # only a chat call in this role takes the reply
    finish: str | None = "stop"  # None: the stream just closes
    picture: bytes | None = None
    revised_prompt: str | None = None
    status: int = 200
    body: Json | str | None = None  # sent as it is, in place of the usual answer
    headers: dict[str, str] = field(default_factory=dict)
    hold: asyncio.Event | None = None  # the answer waits until this is set
    drop: bool = False  # the connection is cut
    after_words: int = 0  # how much a stream says before it holds or drops

    @classmethod
    def error(
        cls,
        status: int,
        message: str = "The call failed.",
        *,
        code: str | None = None,
        type: str = "invalid_request_error",
        role: Role | None = None,
        headers: dict[str, str] | None = None,
    ) -> Self:
        body = {"error": {"message": message, "type": type, "param": None, "code": code}}
        return cls(role=role, status=status, body=body, headers=headers or {})


class Rejected(Exception):
    """A request that the real host would not take."""

    def __init__(self, message: str, code: str = "invalid_value", status: int = 400) -> None:
        super().__init__(message)
        self.reply = Reply.error(status, message, code=code)
