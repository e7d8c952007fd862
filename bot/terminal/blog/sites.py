"""Where a post's pictures go, and the address that its site will serve them at."""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote, urlsplit

from bot.settings import SetupError

_HUGOS = [f"{name}.{kind}" for name in ("hugo", "config") for kind in ("toml", "yaml", "yml", "json")]
_JEKYLLS = ["_config.yml", "_config.yaml", "_config.toml"]
_BASE = re.compile(r"""(?im)^\s*"?baseurl"?\s*[:=] *["']?([^\s"'#,]*)""")
_NOT_IN_A_LINK = re.compile(r"""[\s()<>\\"'`{}\udc80-\udcff]""")


@dataclass(frozen=True)
class Shelf:
    folder: Path
    prefix: str

    def link_to(self, name: str) -> str:
        return _NOT_IN_A_LINK.sub(lambda sign: quote(os.fsencode(sign[0])), self.prefix + name)


@dataclass(frozen=True)
class _Site:
    kind: str
    served: Path  # the folder whose files it publishes as they are
    usual: Path  # where its pictures belong
    base: str  # the path that it is published under

    @classmethod
    def that_would_lose_the_pictures_of(cls, post: Path) -> Self | None:
        for root in post.parents:
            parts = post.relative_to(root).parts
            hugos = [file for each in _HUGOS for file in (root / each, root / "config/_default" / each)]
            if parts[0] == "content" and (config := _first_of(hugos)):
                is_a_bundle = post.name.partition(".")[0] in ("index", "_index")
                return None if is_a_bundle else cls("Hugo", root / "static", root / "static/images", _base_in(config))
            if any(each.startswith("_") for each in parts[:-1]) and (
                config := _first_of([root / each for each in _JEKYLLS])
            ):
                return cls("Jekyll", root, root / "assets/images", _base_in(config))
        return None

    def prefix_of(self, folder: Path) -> str | None:
        if not folder.is_relative_to(self.served):
            return None
        parts = folder.relative_to(self.served).parts
        is_left_out = self.kind == "Jekyll" and any(each.startswith(("_", ".")) for each in parts)
        return None if is_left_out else "/".join([self.base, *parts, ""])


def shelf_for(post: Path, images: Path | None, url_prefix: str) -> Shelf:
    """Raises SetupError, which names the flags to use, if its site would not show the pictures."""
    folder = images.resolve() if images else post.parent / "images"
    prefix = url_prefix and url_prefix.removesuffix("/") + "/"
    if not (site := _Site.that_would_lose_the_pictures_of(post)):
        return Shelf(folder, prefix or re.sub(r"^\./", "", f"{_as_a_link(os.path.relpath(folder, post.parent))}/"))
    if images and (prefix := prefix or _as_a_link(site.prefix_of(folder) or "")):
        return Shelf(folder, prefix)
    flags = shlex.join(["--images", os.path.relpath(site.usual), "--url-prefix", site.prefix_of(site.usual) or ""])
    raise SetupError(f"{site.kind} would not serve its pictures from {os.path.relpath(folder)}. Add: {flags}")


def _as_a_link(path: str) -> str:
    return re.sub("[%#?]", lambda sign: quote(sign[0]), path)


def _first_of(files: list[Path]) -> Path | None:
    return next((each for each in files if each.is_file()), None)


def _base_in(config: Path) -> str:
    with suppress(OSError, ValueError):
        if found := _BASE.search(config.read_text("utf-8-sig")):
            path = urlsplit(found[1]).path.strip("/")
            return path and f"/{path}"
    return ""
