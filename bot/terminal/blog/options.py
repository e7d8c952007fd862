"""The flags of `inkbot illustrate`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.settings import SetupError
from bot.terminal.sitting import Flags
from prompts.structures import FEWEST_PAGES, MOST_PAGES


@dataclass(frozen=True)
class Options(Flags):
    files: Sequence[Path]
    pages: int | None
    look: Path | None
    images: Path | None
    url_prefix: str
    cover: bool
    cover_key: str
    title: bool
    again: bool

    def check(self) -> None:
        super().check()
        if self.pages is not None and not FEWEST_PAGES <= self.pages <= MOST_PAGES:
            raise SetupError(f"--pages {self.pages}: it must be from {FEWEST_PAGES} to {MOST_PAGES}.")
        if (self.title or self.cover_key) and not self.cover:
            raise SetupError(f"{'--title' if self.title else '--cover-key'}: it is about the cover, so add --cover.")
        if self.cover_key and not re.fullmatch(r"[\w-]+(\.[\w-]+){0,4}", self.cover_key, re.ASCII):
            raise SetupError(f"--cover-key {self.cover_key}: it must be a name, such as cover or cover.image.")
        if self.look and self.style:
            raise SetupError("--look: it takes the place of --style, so give only one of them.")
        if self.look and not self.look.is_file():
            raise SetupError(f"--look {self.look}: it is not a plain file.")
