"""Where a post's pictures go, and the address that its site will serve them at."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote

from bot.settings import SetupError
from bot.terminal.blog.posts import Post

_HUGOS = [f"{name}.{kind}" for name in ("hugo", "config") for kind in ("toml", "yaml", "yml", "json")]
_JEKYLLS = ["_config.yml", "_config.yaml", "_config.toml"]
_BASE = re.compile(r"""(?im)^\s*"?baseurl"?\s*[:=] *["']?([^\s"'#,]*)""")
_NOT_IN_A_LINK = re.compile(r"""[\s()<>\\"'`{}\udc80-\udcff]""")


@dataclass(frozen=True)
class Destination:
    folder: Path
    prefix: str
    base: str = ""  # as much of the prefix as the site's templates put before a cover's link themselves
    doubt: str = ""  # about a prefix that was given, which the site may still be set up for

    def link_to(self, name: str) -> str:
        return _NOT_IN_A_LINK.sub(lambda sign: quote(os.fsencode(sign[0])), self.prefix + name)


@dataclass(frozen=True)
class _Site:
    kind: str
    root: Path
    config: str

    @classmethod
    def around(cls, path: Path) -> Self | None:
        for root in path.parents:
            hugos = [file for each in _HUGOS for file in (root / each, root / "config/_default" / each)]
            for kind, files in (
                ("Hugo", hugos if (root / "content").is_dir() else []),
                ("Jekyll", map(root.joinpath, _JEKYLLS)),
            ):
                if config := next((each for each in files if each.is_file()), None):
                    return cls(kind, root, config.read_text("utf-8-sig", "replace"))
        return None

    @property
    def usual(self) -> Path:
        """Where its pictures belong."""
        return self.root / ("static/images" if self.kind == "Hugo" else "assets/images")

    @property
    def base(self) -> str:
        """The path that it is published under."""
        found = _BASE.search(self.config)
        path = re.sub(r"^(\w+:)?//[^/]*", "", found[1]).strip("/") if found else ""
        return path and f"/{path}"

    def serves_from_beside(self, post: Post) -> bool:
        if not post.path.is_relative_to(self.root):
            return False
        folders, is_an_index = (
            post.path.relative_to(self.root).parts[:-1],
            post.path.name.startswith(("index.", "_index.")),
        )
        if self.kind == "Hugo":
            return is_an_index or folders[:1] != ("content",)
        is_moved = re.search(r"(?m)^permalink:", post.text if is_an_index else f"{post.text}\n{self.config}")
        return not is_moved and not any(each.startswith("_") for each in folders)

    def prefix_of(self, folder: Path) -> str:
        """Empty unless it publishes that folder's files as they are."""
        if not folder.is_relative_to(served := self.root / "static" if self.kind == "Hugo" else self.root):
            return ""
        parts = folder.relative_to(served).parts
        is_left_out = self.kind == "Jekyll" and any(each.startswith(("_", ".")) for each in parts)
        return "" if is_left_out else "/".join([self.base, *map(_as_a_link, parts), ""])


def destination_for(post: Post, images: Path | None, url_prefix: str) -> Destination:
    """Raises SetupError, which names the flags to use, if its site would not show the pictures."""
    folder = images.resolve() if images else post.path.parent / "images"
    prefix = url_prefix and url_prefix.removesuffix("/") + "/"
    beside = re.sub(r"^\./", "", f"{_as_a_link(os.path.relpath(folder, post.path.parent))}/")
    if not (site := _Site.around(post.path) or _Site.around(folder)):
        return Destination(folder, prefix or beside)
    if images and (served_at := prefix or site.prefix_of(folder)):
        base = site.base if site.kind == "Jekyll" and served_at.startswith(f"{site.base}/") else ""
        is_as_usual = (usual := site.prefix_of(folder)) in ("", served_at) or "//" in served_at
        return Destination(
            folder, served_at, base, "" if is_as_usual else f"{site.kind} usually serves that folder at {usual}."
        )
    if site.serves_from_beside(post) and folder.is_relative_to(post.path.parent):
        return Destination(folder, prefix or beside)
    flags = shlex.join(["--images", os.path.relpath(site.usual), "--url-prefix", site.prefix_of(site.usual)])
    raise SetupError(f"{site.kind} would not serve its pictures from {os.path.relpath(folder)}. Add: {flags}")


def _as_a_link(path: str) -> str:
    return re.sub("[%#?]", lambda sign: quote(sign[0]), path)
