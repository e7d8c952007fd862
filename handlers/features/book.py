"""PDF and Files: a set as a book, or as a post with its originals."""

import json
import re
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from handlers.context.job import Job, running_jobs
from handlers.context.notice import AlreadyDone, Gone, Notice, sending_a_file
from handlers.context.purpose import Purpose
from handlers.context.visit import PressVisit
from handlers.conversation import turns
from handlers.renders import archives, originals
from handlers.renders.originals import Photos
from handlers.ui.buttons import Action
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from handlers.ui.plans import StoredPlan, plan_of
from handlers.ui.text import clip, lines
from providers import books, heavy, posts
from providers.image_apis.base import Reference, proportion
from storage.records import Draft

COVER = 0  # its number among the pages


class ForBook(Purpose):
    kind = "book"
    is_aside = True
    plan: int
    as_pdf: bool = False


@dataclass(frozen=True)
class Contents:
    draft: Draft
    plan: StoredPlan
    picture_ids: dict[int, int]  # by number, of those that are kept

    @property
    def name(self) -> str:
        """For its files."""
        return "-".join(re.findall(r"[^\W_]+", self.plan.title))[:50] or "inkbot"

    def figure(self, number: int, kind: str) -> posts.Figure:
        if page := self.plan.by_number.get(number):
            return posts.Figure(f"page-{number:02}.{kind}", page.caption, page.after)
        return posts.Figure(f"cover.{kind}", self.plan.title)

    @property
    def remark(self) -> str | None:
        absent = ", ".join(str(number) for number in self.plan.by_number if number not in self.picture_ids)
        return _("There is no picture for page {numbers}.").format(numbers=absent) if absent else None


async def ask_for_it(visit: PressVisit) -> None:
    draft = await visit.plan()
    opening = ForBook(plan=draft.id, as_pdf=visit.press.action == Action.PDF).opening()
    if any(job.opening == opening for job in running_jobs(visit.app)):
        raise AlreadyDone
    await turns.begin(visit, opening, language=draft.language)


async def send(job: Job) -> None:
    purpose = ForBook.of(job.opening)
    contents = await _contents_of(job, purpose.plan)
    with sending_a_file():
        await (_send_pdf if purpose.as_pdf else _send_files)(job, contents)
    await job.message.remove()


async def _contents_of(job: Job, plan_id: int) -> Contents:
    if not (draft := await job.store.drafts.get(job.seat.chat_id, plan_id)) or not draft.plan:
        raise Gone
    painted = {number: each.id for number, each in (await job.store.pages.painted(draft.id)).items()}
    wanted = painted | ({COVER: draft.anchor_id} if draft.anchor_id else {})
    kept = {number: each for number, each in sorted(wanted.items()) if await job.store.pictures.are_kept([each])}
    if not kept:
        raise Notice(_("The originals of these pictures are no longer kept."))
    return Contents(draft, plan_of(draft), kept)


async def _send_pdf(job: Job, contents: Contents) -> None:
    """Its pictures are small copies, so that ten of them are far from Telegram's limit."""

    async def parts() -> archives.Files:
        words = {"title": contents.plan.title, "captions": [page.caption for page in contents.plan.pages]}
        manner = {"language": contents.draft.language, "proportion": proportion(contents.draft.ratio)}
        yield books.CONTENTS, await heavy.set_aside(json.dumps(words | manner).encode())
        for number, picture_id in contents.picture_ids.items():
            if copy := await job.app.state(Photos).of(job.store, picture_id, books.PICTURE_EDGE):
                yield str(number), await heavy.set_aside(copy)

    async def bind(path: Path, _number: int) -> None:
        try:
            with path.open("rb") as source:
                pdf, lacking = await heavy.run(books.book_of, source, seconds=books.SECONDS)
        except (TimeoutError, MemoryError):
            raise Notice(_("I am too busy to make the book just now. Press PDF again in a minute.")) from None
        warning = _("⚠️ The book's font lacks these letters, which show as □: {letters}")
        remarks = lines(contents.remark, warning.format(letters=clip(lacking, 200)) if lacking else None)
        with await heavy.set_aside(pdf) as file:
            del pdf
            await job.app.messenger.send_document(job.address, f"{contents.name}.pdf", file, Content(remarks))

    await archives.pack(parts(), bind)


async def _send_files(job: Job, contents: Contents) -> None:
    async def files() -> archives.Files:
        with ExitStack() as stack:
            figures, copies = {}, {}
            for number, picture_id in contents.picture_ids.items():
                if copy := await _original_that_fits(job, picture_id):
                    figures[number] = figure = contents.figure(number, copy.format)
                    copies[figure.file_name] = stack.enter_context(copy.file)
            cover = figures.pop(COVER, None)
            index = posts.illustrated(contents.plan.text, list(figures.values()), cover)
            yield "index.md", await heavy.set_aside(index.encode(errors="replace"))
            for name, file in copies.items():
                yield name, file

    async def hand_over(path: Path, number: int) -> None:
        name, remark = f"{contents.name}.zip", contents.remark or ""
        if number > 1:
            name = f"{contents.name}-{number}.zip"
            remark = _("This is part {number}. Unpack all the parts into one folder.").format(number=number)
        await job.app.messenger.send_document(job.address, name, path, Content(remark))

    await archives.pack(files(), hand_over)


async def _original_that_fits(job: Job, picture_id: int) -> Reference | None:
    is_too_large = await job.store.pictures.size_of(picture_id) >= archives.ARCHIVE_BYTES
    if is_too_large and (smaller := await job.app.state(Photos).of(job.store, picture_id)):
        return Reference(await heavy.set_aside(smaller), "jpeg")
    return await originals.copy_of(job.store, picture_id)
