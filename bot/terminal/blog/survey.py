"""Finds what a post still lacks, from its text and from what the store remembers. It calls no model."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

from bot.settings import SetupError
from bot.terminal import runs
from bot.terminal.blog import posts, sites
from bot.terminal.blog.options import Options
from bot.terminal.blog.posts import Post
from bot.terminal.blog.work import COVER, OWN_NAME, Record, Report, Work
from providers import front_matter
from providers.posts import quotes
from storage.records import Draft
from storage.store import Store
from studio import attachments, sets
from studio.words import as_file_name


@dataclass(frozen=True)
class Needs:
    work: Work  # which may also have pictures left to paint or to add
    plan: bool
    cover: bool


class Survey:
    def __init__(self, store: Store, options: Options) -> None:
        self._store, self._options = store, options
        self._reading = asyncio.Lock()  # each thread that reads would load its own tables of encodings

    async def needs_of(self, path: Path, report: Report) -> Needs | None:
        """None if there is nothing to do, and the report is told why."""
        async with self._reading:
            post = await posts.read(path)
        if post.path.name.startswith("_index.") and not post.body.strip():
            report.tell("It is a list of posts, with no text of its own.", "dim")
            return None
        work = await self._work_on(post, stored := await self._record_of(post))
        if not post.is_markdown and (post.folder / "index.md").is_file() and not self._options.again:
            report.tell(f"It is finished, in {post.folder.name}.", "dim")
            return None
        needs_a_plan = not work.plan and (self._options.again or not await self._has_its_pictures(post))
        needs_a_cover = await self._needs_a_cover(work, report)
        if not needs_a_plan and not needs_a_cover and await self._is_finished(work):
            if work.plan or work.cover:
                # It may have been moved or edited. This run's flags were never checked, so they are not kept.
                await replace(work, record=stored).remember(self._store)
            report.tell("It is finished. --again would add more pictures.", "dim")
            return None
        self._find_room(work)
        if needs_a_plan or needs_a_cover:
            attachments.check_length(post.text)
            if not post.body.strip():
                raise SetupError("It is empty, but for its front matter.")
        return Needs(work, needs_a_plan, needs_a_cover)

    async def _work_on(self, post: Post, stored: Record) -> Work:
        options, record, unknown = self._options, stored.model_copy(deep=True), sites.Destination(post.folder, "")
        work = Work(post, unknown, record, await self._draft(record.plan_id), await self._draft(record.cover_id))
        if options.again and (not record.is_again or await self._is_finished(work)):
            flags = record.model_dump(include={"images", "url_prefix", "cover_key"})
            work = Work(post, unknown, record := Record(is_again=True, **flags))
        if options.images and (images := str(options.images.resolve())) != record.images:
            record.images, record.url_prefix = images, ""  # which was the address of another folder
        record.url_prefix = options.url_prefix or record.url_prefix
        record.cover_key = options.cover_key or record.cover_key
        return work

    async def _record_of(self, post: Post) -> Record:
        """Not that of a finished post whose place another has taken."""
        record = await Record.of(self._store, post)
        if not (draft := await self._draft(record.plan_id)):
            return record
        plan = sets.plan_of(draft)
        lines = {line for line in plan.text.splitlines() if len(line) > 20} or {plan.text}
        is_the_same = any(line in post.text for line in lines) or any(
            quotes(post.text, each.after) for each in plan.pages
        )
        is_finished = all(each.id in record.placed for each in plan.pages)
        return Record() if is_finished and not is_the_same and not post.pictures else record

    async def _draft(self, draft_id: int | None) -> Draft | None:
        return await self._store.drafts.get(runs.OWNER, draft_id) if draft_id else None

    async def _has_its_pictures(self, post: Post, *, of_the_cover: bool = False) -> bool:
        """Inkbot's, from a terminal or from a chat's zip. An author's own may be numbered too."""
        own = {post.name, as_file_name(post.title).lower()}
        for name in {name for name, number in post.pictures if (number == "cover") == of_the_cover}:
            if {name, name.rstrip("0123456789").removesuffix("-")} & own:
                return True
            if await self._store.facts.get(OWN_NAME.format(name=name)) is not None:
                return True
        return False

    async def _needs_a_cover(self, work: Work, report: Report) -> bool:
        """One that waits to be painted is dropped if the post has since been given one, or if it was refused."""
        if not (self._options.cover or work.cover) or await work.painted_cover(self._store):
            return False
        post, keys = work.post, work.cover_keys
        try:
            is_set = post.is_markdown and front_matter.value_at(post.text, keys) is not None
        except ValueError as error:
            raise SetupError(f"Its front matter cannot be read, so it may have a cover already: {error}") from None
        if is_set or await self._has_its_pictures(post, of_the_cover=True):
            report.tell("It has a cover, which stays.", "dim")
            work.cover = None
            return False
        return not work.cover or any(map(sets.is_refused, await work.tries_at_the_cover(self._store)))

    async def _is_finished(self, work: Work) -> bool:
        placed = work.record.placed
        wanted = [each.page.id for each in await work.pages(self._store)] + ([COVER] if work.cover else [])
        return all(each in placed for each in wanted) and not any(map(work.has_lost_the_file_of, placed))

    def _find_room(self, work: Work) -> None:
        post = work.post
        if post.is_markdown:
            images = Path(work.record.images) if work.record.images else None
            work.destination = sites.destination_for(post, images, work.record.url_prefix)
            posts.require_writable(post.path, post.path.parent, work.destination.folder)
        elif post.folder.exists():
            raise SetupError(f"Its files would go into {post.folder.name}, which is there already. Move that away.")
        else:
            posts.require_writable(post.folder)
