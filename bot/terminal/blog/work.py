"""The work on one post: what the store remembers of it, and what is still to be painted."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from bot.settings import SetupError, StudioSettings
from bot.terminal import console, owning, troubles
from bot.terminal.blog import posts
from bot.terminal.blog.posts import Post
from bot.terminal.blog.sites import Destination
from storage.records import Draft
from storage.renders import FRUITLESS, PAINTED, UNDER_WAY, Render
from storage.store import Store
from studio import sets
from studio.articles import Concepts
from studio.sets import PageNow

COVER = 0  # among the ids of pages
OWN_NAME = "picture:{name}"  # a fact for each name that pictures were saved under, so that a moved post is known


class Record(BaseModel):
    """It is stored at the yes, before anything is bought. Add fields only with a default."""

    plan_id: int | None = None
    cover_id: int | None = None
    placed: dict[int, tuple[str, str]] = {}  # each page that has been added, once and for all, with its file and link
    # The flags, which hold for a later run that gives no others.
    images: str = ""
    url_prefix: str = ""
    cover_key: str = "cover"
    is_again: bool = False

    @classmethod
    async def of(cls, store: Store, post: Post) -> Self:
        """Or that of the same text, if it has been moved here."""
        if found := await store.facts.get(_fact_of(str(post.path))):
            return cls.model_validate_json(found)
        if not (earlier := await store.facts.get(_fact_of_text(post))) or Path(earlier).exists():
            return cls()
        record = cls.model_validate_json(await store.facts.get(_fact_of(earlier)) or "{}")
        record._follow(Path(earlier).parent, post.path.parent)
        return record

    def _follow(self, old_folder: Path, new_folder: Path) -> None:
        """Pictures beside a post belong beside it still. A folder of the site's may or may not have moved with it."""

        def moved(path: str) -> str:
            return posts.label_of(Path(os.path.normpath(new_folder / os.path.relpath(path, old_folder))))

        if not self.images or (not Path(self.images).exists() and Path(moved(self.images)).exists()):
            self.placed = {key: (moved(file), link) for key, (file, link) in self.placed.items()}
            self.images = self.images and moved(self.images)


@dataclass
class Work:
    post: Post
    destination: Destination
    record: Record
    plan: Draft | None = None
    cover: Draft | None = None
    concepts: Concepts | None = None  # if the cover is this run's idea
    concept: int = 0

    async def remember(self, store: Store) -> None:
        self.record.plan_id, self.record.cover_id = (each.id if each else None for each in (self.plan, self.cover))
        await store.facts.set(_fact_of(str(self.post.path)), self.record.model_dump_json())
        await store.facts.set(_fact_of_text(self.post), self.post.label)

    @property
    def cover_keys(self) -> list[str]:
        return self.record.cover_key.split(".")

    def has_lost_the_file_of(self, page_id: int) -> bool:
        """While the post still links to it."""
        file, link = self.record.placed[page_id]
        return link.rpartition("/")[2] in self.post.text and not Path(file).exists()

    async def pages(self, store: Store) -> list[PageNow]:
        return list((await sets.version(store, self.plan)).pages) if self.plan else []

    async def pages_to_paint(self, store: Store) -> list[PageNow]:
        return (await sets.version(store, self.plan)).to_paint if self.plan else []

    async def tries_at_the_cover(self, store: Store) -> list[Render]:
        return await store.renders.of_draft(self.cover.id) if self.cover else []

    async def painted_cover(self, store: Store) -> Render | None:
        return next((each for each in await self.tries_at_the_cover(store) if each.state in PAINTED), None)

    async def lacks_its_cover(self, store: Store) -> bool:
        """Not one that is painted and waits behind a link."""
        return bool(self.cover) and all(each.state in FRUITLESS for each in await self.tries_at_the_cover(store))

    async def awaits_a_link(self, store: Store) -> bool:
        is_awaited = any(each.state in UNDER_WAY for each in await self.tries_at_the_cover(store))
        return is_awaited or any(each.is_on_its_way for each in await self.pages(store))

    async def count_to_paint(self, store: Store) -> int:
        return len(await self.pages_to_paint(store)) + await self.lacks_its_cover(store)


@dataclass
class Report:
    """What this run has made of one file, and what it tells of that."""

    given: Path
    settings: StudioSettings
    work: Work | None = None  # None if there is nothing to do, or if it cannot be done
    pictures: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def tell(self, words: str, style: str = "") -> None:
        console.show(f"{self.given}: {words}", style)

    def fail(self, why: str) -> None:
        self.errors.append(why)
        self.tell(why, "red")

    @contextmanager
    def failing_alone(self) -> Iterator[None]:
        """So that the other posts go on."""
        try:
            yield
        except troubles.TROUBLES as trouble:
            self.fail(troubles.in_words(trouble, self.settings))
        except SetupError as error:
            self.fail(str(error))
        except OSError as error:
            other = error.filename and Path(error.filename) != Path(os.path.realpath(self.given))
            self.fail(f"{error.strerror}{f': {error.filename}' if other else ''}.")


def _fact_of(path: str) -> str:
    return f"post:{owning.key_of(path)}"


def _fact_of_text(post: Post) -> str:
    return f"text:{owning.key_of(post.text)}"


def total_of(prices: Sequence[float | None]) -> float | None:
    """To show. None if one is unknown."""
    dollars = sum(filter(None, prices))
    return None if None in prices else round(dollars, 2 if dollars >= 0.1 else 4)
