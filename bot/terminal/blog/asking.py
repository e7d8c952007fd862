"""Shows the plans and their one price, and takes wishes until the person says yes or leaves."""

import asyncio
import os
import re
from collections.abc import Sequence

from bot import advice
from bot.settings import SetupError
from bot.terminal import approval, console, troubles
from bot.terminal.blog.planner import Planner
from bot.terminal.blog.work import Report, Work, total_of
from bot.terminal.sitting import Sitting
from providers import front_matter
from providers.markdown_blocks import end_of_front_matter
from storage.renders import Render, RenderState
from studio import buying, looks, sets
from studio.words import plain, with_plain_digits

_FOR_ONE = re.compile(r"(\d{1,6}) *(?::|(?=cover|skip)) *(.+)", re.DOTALL)
_OF_THE_COVER = re.compile(r"(?is)(?:cover)? *([1-9])|cover *: *(.+)")


async def is_approved(planner: Planner, reports: Sequence[Report]) -> bool:
    """Also if there is nothing to buy."""
    sitting, changed = planner.sitting, reports
    while True:
        for report in changed:
            await _show(sitting, report, f"{reports.index(report) + 1}: " if len(reports) > 1 else "")
        works, store = [each.work for each in reports if each.work], sitting.run.store
        if not (price := await _price_of(sitting, works)):
            refused = [page for work in works for page in await work.pages(store) if page.refusal]
            if not refused or planner.options.yes or not console.is_attended():
                return True
            price = "A refused picture needs other words."
        if planner.options.yes:
            console.show(f"\n{price}", "bold")
            return True
        if not console.is_attended():
            raise SetupError(f"\n{price} None was bought, since there is no terminal to ask. To paint them, add --yes.")
        await sitting.studio.tasks.finished()
        console.drop_what_was_typed_ahead()  # or a y could buy plans that nobody has seen
        if isinstance(words := approval.ask(f"\n{price}", _hints(reports)), bool):
            return words
        changed = reports
        if len(reports) > 1 and (one := _FOR_ONE.fullmatch(with_plain_digits(words))):
            if not (changed := reports[int(one[1]) - 1 : int(one[1])]):
                console.show(f"The posts are numbered from 1 to {len(reports)}.", "red")
            words = one[2]
        with console.waiting("Changing…"):
            await asyncio.gather(*(_change(planner, each, words) for each in changed))


def _hints(reports: Sequence[Report]) -> str:
    hints = ["“2: no people” changes only the second post, and “2: skip” leaves it out."] if len(reports) > 1 else []
    if any(each.work and each.work.concepts for each in reports):
        hints += ["“cover 2” takes the second idea for it, and “cover: at night” changes the cover."]
    return "".join(f"\n{each}" for each in hints)


async def _change(planner: Planner, report: Report, words: str) -> None:
    if not (work := report.work):
        return
    cover, said = _OF_THE_COVER.fullmatch(words), ""
    try:
        if plain(words) == "skip":
            report.work, said = None, "It is left as it is."
        elif cover and cover[2]:
            said = await planner.refine_cover(work, cover[2])
        elif cover and work.concepts and int(cover[1]) <= len(work.concepts.concepts):
            await planner.pick(work, int(cover[1]) - 1)
        else:
            said = "It has no cover with that number." if cover else await planner.refine(work, words)
    except troubles.TROUBLES as trouble:
        said = f"{troubles.in_words(trouble, report.settings)} Its plan is as it was."
    if said:
        report.tell(said)


async def _show(sitting: Sitting, report: Report, number: str) -> None:
    if not (work := report.work) or not (draft := work.plan or work.cover):
        return
    store, style = sitting.run.store, sitting.studio.styles[draft.request.style].name
    look = "the look" if looks.wanted_by(draft.request) else style
    console.show(f"\n{number}{report.given} · {look} · {draft.request.ratio}", "bold")
    if work.post.is_markdown:
        stays = " Those that it has stay." if work.record.is_again else ""
        folder, prefix = os.path.relpath(work.destination.folder), work.destination.prefix
        console.show(f"  Its pictures go into {folder}, linked as {prefix}.{stays}", "dim")
    if work.destination.doubt:
        console.show(f"  {work.destination.doubt}", "yellow")
    if work.cover and await work.lacks_its_cover(store):
        for place, concept in enumerate(work.concepts.concepts if work.concepts else ()):
            is_chosen = place == work.concept
            console.show(
                f"  {'✓' if is_chosen else ' '} Cover {place + 1}: {concept.scene}", "" if is_chosen else "dim"
            )
        lettered = f" Lettering: {' · '.join(words.words)}" if (words := work.cover.request.lettering) else ""
        tries = await work.tries_at_the_cover(store)
        console.show(f"  Cover: {work.cover.prompt}{lettered}{_after(tries)}", "dim" if work.concepts else "")
        if end_of_front_matter(text := work.post.text) and not front_matter.with_value(text, work.cover_keys, "?"):
            key = work.record.cover_key
            console.show(
                f"  The cover will stand above the text, since no new line can set {key}. Is it there, empty?", "yellow"
            )
    for page in await work.pages(store):
        remark = (
            " (painted)" if page.picture else " (refused; say what to change)" if page.refusal else _after(page.tries)
        )
        console.show(f"  {page.number}. {' '.join(page.page.caption.split())}{remark}")
        if not page.picture and not page.tries:
            console.show(f"     {page.prompt}", "dim")
    if work.plan and (manuscript := sets.plan_of(work.plan).manuscript) and manuscript.skipped:
        console.show(f"  These could not be read, and will be missing from index.md: {', '.join(manuscript.skipped)}.")


def _after(tries: Sequence[Render]) -> str:
    is_unknown = tries and tries[-1].state == RenderState.UNKNOWN
    return " (it was cut off, and may have been billed; a yes buys it again)" if is_unknown else ""


async def _price_of(sitting: Sitting, works: Sequence[Work]) -> str:
    """Empty if nothing is to be bought."""
    store, studio, prices = sitting.run.store, sitting.studio, list[float | None]()
    for work in works:
        if has_a_cover := work.cover and await work.lacks_its_cover(store):
            prices.append(buying.listed_dollars(studio, work.cover))
        if work.plan:
            prices += await buying.listed_dollars_of_pages(studio, work.plan, follows_a_cover=bool(has_a_cover))
    if not prices:
        return ""
    dollars = total_of(prices)
    price = f"{len(prices)} picture{'s' * (len(prices) != 1)} to paint. The cost is {advice.cost_in_words(dollars)}."
    budget = studio.daily_budget
    if dollars and budget is not None and dollars > (left := max(0, budget - await store.charges.spent_today())):
        price += f" DAILY_BUDGET has {advice.exact_dollars(left)} left today, so some posts must wait for a later run."
    return price
