"""The files that Telegram keeps, and how a message describes them."""

import secrets
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from sandbox.loopback import Json, picture_header

Kind = Literal["photo", "document", "voice"]

_THUMBNAIL_EDGE = 90


@dataclass(frozen=True, repr=False)
class File:
    id: str
    kind: Kind
    data: bytes
    name: str
    mime_type: str
    seconds: int

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}, {len(self.data)} bytes>"

    @property
    def path(self) -> str:
        return f"{self.kind}s/{self.id}{PurePosixPath(self.name).suffix}"

    @property
    def identity(self) -> Json:
        return {"file_id": self.id, "file_unique_id": f"unique-{self.id}", "file_size": len(self.data)}

    def as_json(self) -> Json | list[Json]:
        if self.kind == "document":
            return self.identity | {"file_name": self.name, "mime_type": self.mime_type}
        if self.kind == "voice":
            return self.identity | {"duration": self.seconds, "mime_type": self.mime_type}
        header = picture_header(self.data)
        width, height = header.size if header else (1280, 720)
        # Sizes come smallest first. The thumbnail cannot be fetched, so a bot that picks it is found out.
        thumbnail = {"file_id": "thumbnail", "file_unique_id": "thumbnail", "file_size": 1}
        return [
            thumbnail | {"width": min(width, _THUMBNAIL_EDGE), "height": min(height, _THUMBNAIL_EDGE)},
            self.identity | {"width": width, "height": height},
        ]


class Files(dict[str, File]):
    def keep(self, kind: Kind, data: bytes, name: str, mime_type: str, seconds: int = 0) -> File:
        file = File(secrets.token_hex(12), kind, data, name, mime_type, seconds)
        self[file.id] = file
        return file
