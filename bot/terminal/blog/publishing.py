"""Saves a post's pictures and adds their lines to it, as it is by then. Another document gets a folder beside it."""

import asyncio
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from bot.settings import SetupError
from bot.terminal import runs, troubles
from bot.terminal.blog import posts
from bot.terminal.blog.posts import Post
from bot.terminal.blog.work import COVER, OWN_NAME, Report, Work
from bot.terminal.sitting import Sitting
from providers import front_matter
from providers.posts import Figure
from storage.records import Page
from storage.renders import Render, RenderState
from studio import files, manuscripts, sets
from studio.refusals import Refused

_CURE = "Run this again, or get it free with: inkbot save {id}"


@dataclass(frozen=True)
class _Picture:
    page: Page
    number: str
    render: Render


async def publish(sitting: Sitting, report: Report, work: Work) -> None:
    store, pages = sitting.run.store, await work.pages(sitting.run.store)
    painted = [_Picture(each.page, f"{each.number:02}", each.picture) for each in pages if each.picture]
    if cover := await work.painted_cover(store):
        title = work.post.title or (sets.plan_of(work.plan).name if work.plan else work.post.name)
        painted.insert(0, _Picture(Page(title, "", id=COVER), "cover", cover))
    if work.post.is_markdown:
        await _add_to_the_post(sitting, report, work, painted)
    elif pages and all(each.picture for each in pages):
        await _fill_a_folder(sitting, report, work)
    else:
        return
    for each in (each for each in painted if each.render.state == RenderState.STORED):
        await sitting.run.settle(each.render)


async def _add_to_the_post(sitting: Sitting, report: Report, work: Work, painted: Sequence[_Picture]) -> None:
    """A step that a kill repeats finds what it had done: the same file, and then its link in the post."""
    store, placed, saved = sitting.run.store, work.record.placed, dict[int, tuple[Path, Figure]]()
    wanted = [each for each in painted if each.page.id not in placed or work.has_lost_the_file_of(each.page.id)]
    copies = await asyncio.gather(*(_web_copy_of(sitting, report, each) for each in wanted))
    for each, data in zip(wanted, copies, strict=True):
        file, _link = placed.get(each.page.id, ("", ""))
        if not data:
            continue
        if file:  # which was lost
            name = Path(file).stem.rpartition("-")
            report.pictures.append(
                await asyncio.to_thread(posts.save_picture, Path(file).parent, name[0], name[2], data)
            )
        else:
            path = await asyncio.to_thread(
                posts.save_picture, work.destination.folder, work.post.name, each.number, data
            )
            await store.facts.establish(OWN_NAME.format(name=path.stem.rpartition("-")[0]))
            saved[each.page.id] = path, Figure(work.destination.link_to(path.name), each.page.caption, each.page.after)
    while saved:
        post = await posts.read(work.post.path)
        figures = {
            key: figure
            for key, (_path, figure) in saved.items()
            if figure.link.removeprefix(work.destination.base) not in post.text
        }
        data = await asyncio.to_thread(_with_them, report, work, post, figures)
        if data == post.data or await asyncio.to_thread(posts.replace_unless_changed, post, data):
            break
    placed |= {key: (posts.label_of(path), figure.link) for key, (path, figure) in saved.items()}
    if saved:
        work.post = await posts.read(work.post.path)  # by which it is known if it is moved
    await work.remember(store)
    report.pictures += [path for path, _figure in saved.values()]


async def _web_copy_of(sitting: Sitting, report: Report, picture: _Picture) -> bytes | None:
    """None if it cannot be made, and the report says why."""
    render_id, why = picture.render.id, "it could not be shrunk"
    try:
        if not (whole := await sitting.studio.letterer.file_of(render_id, runs.OWNER)):
            report.fail(f"Picture {picture.number} is no longer kept. --again would buy new ones.")
            return None
        if copy := await files.smaller(whole):
            return copy
    except Refused as refused:
        why = troubles.why_it_is_refused(refused)
    report.fail(f"Picture {picture.number}: {why}. {_CURE.format(id=render_id)}")
    return None


def _with_them(report: Report, work: Work, post: Post, figures: dict[int, Figure]) -> bytes:
    given, cover, cover_keys = post.manuscript, figures.pop(COVER, None), work.cover_keys
    try:
        if cover and front_matter.value_at(given.text, cover_keys) is not None:
            report.tell("It has been given a cover meanwhile, which stays. The painted one is only saved.")
            cover = None
        link = cover and (cover.link if given.encoding.startswith("utf") else quote(cover.link, safe="/:%"))
        if link and (text := front_matter.with_value(given.text, cover_keys, link.removeprefix(work.destination.base))):
            given, cover = replace(given, text=text), None
    except ValueError as error:
        raise SetupError(f"Its front matter cannot be read. Mend it, and run this again: {error}") from None
    return manuscripts.with_pictures(given, list(figures.values()), cover)


async def _fill_a_folder(sitting: Sitting, report: Report, work: Work) -> None:
    """It appears whole, or not at all."""
    assert work.plan
    folder, painted, names = work.post.folder, await files.painted_set(sitting.studio, work.plan), []
    shutil.rmtree(filling := folder.with_name(f".{folder.name}.inkbot"), ignore_errors=True)
    async for name, file in files.files_of_post(sitting.studio, painted):
        with file:
            (filling / name).parent.mkdir(parents=True, exist_ok=True)
            await asyncio.to_thread((filling / name).write_bytes, file.read())
        names.append(name)
    if lacking := sorted(painted.unread | painted.troubles.keys()):
        for number in lacking:
            cure = _CURE.format(id=painted.picture_ids[number])
            report.fail(f"Picture {number or 'cover'} could not be shrunk or lettered. {cure}")
        report.tell(f"The rest is in {os.path.relpath(filling)} until the next run. To keep it, name it {folder.name}.")
        return
    filling.rename(folder)
    report.pictures += [folder / name for name in names if name.startswith("images/")]
    report.tell(f"Its text and pictures are in {os.path.relpath(folder)}.", "dim")
