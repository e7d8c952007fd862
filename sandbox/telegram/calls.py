"""One call of the Bot API, as the methods read it and the log keeps it."""

import json
from dataclasses import dataclass, field
from typing import Any

from sandbox.loopback import Json, Upload
from sandbox.telegram.refusals import Refusal
from sandbox.waiting import moment


@dataclass
class Call:
    method: str
    params: Json
    uploads: list[Upload] = field(default_factory=list, repr=False)
    at: float = field(default_factory=moment)
    refusal: Refusal | None = None

    @property
    def chat_id(self) -> int:
        return self.number("chat_id")

    def text(self, name: str) -> str:
        return str(self.params.get(name, ""))

    def number(self, name: str, default: int = 0) -> int:
        try:
            return int(self.params.get(name, default))
        except ValueError:
            raise Refusal(f"invalid {name} specified") from None

    def flag(self, name: str) -> bool:
        return self.text(name).lower() in ("true", "1")

    def json(self, name: str) -> Any:
        """A form carries objects and lists as JSON text."""
        value = self.params.get(name)
        try:
            return json.loads(value) if isinstance(value, str) else value
        except ValueError:
            raise Refusal(f"can't parse {name} JSON object") from None

    def upload(self, field_name: str) -> Upload | None:
        return next((upload for upload in self.uploads if upload.field == field_name), None)
