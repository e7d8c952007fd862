"""One run of `inkbot illustrate`, from its files to its report."""

import asyncio
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from bot import advice
from bot.settings import SetupError, StudioSettings
from bot.terminal import console, owning
from bot.terminal.blog import asking
from bot.terminal.blog.options import Options
from bot.terminal.blog.painting import Batch
from bot.terminal.blog.planner import Planner
from bot.terminal.blog.posts import label_of
from bot.terminal.blog.work import Report, total_of
from bot.terminal.sitting import sitting

PLANS_AT_ONCE = 32


async def illustrate(settings: StudioSettings, options: Options) -> None:
    reports: dict[Path, Report] = {}
    for given in options.files:
        reports.setdefault(Path(os.path.realpath(given)), Report(given, settings))
    # Taken first, so that whoever had them is by then known to have ended.
    with owning.own_posts([label_of(path) for path in reports]) as own:
        async with sitting(settings, options, own) as begun:
            planner = await Planner.of(begun, options)
            for path, report in reports.items():
                if label_of(path) not in own:
                    report.fail("Another run is at work on it.")
            await _plan(planner, {path: each for path, each in reports.items() if not each.errors})
            to_do = [each for each in reports.values() if each.work]
            is_approved = await asking.is_approved(planner, to_do)
            dollars = await _paint(planner, to_do) if is_approved else 0.0
    _report(list(reports.values()), dollars, as_json=options.json)


async def _plan(planner: Planner, reports: Mapping[Path, Report]) -> None:
    slots = asyncio.Semaphore(PLANS_AT_ONCE)

    async def take_up(path: Path, report: Report) -> None:
        async with slots:
            with report.failing_alone():
                await planner.take_up(report, path)
        advance(1)

    with console.progress("Planning", len(reports)) as advance:
        await asyncio.gather(*(take_up(*each) for each in reports.items()))


async def _paint(planner: Planner, reports: Sequence[Report]) -> float | None:
    """Gives what the pictures cost, or None if that is unknown."""
    store = planner.sitting.run.store
    count = sum([await each.work.count_to_paint(store) for each in reports if each.work])
    with console.progress("Painting", count) as advance:
        await (batch := Batch(planner, advance)).finish_all(reports)
    charges = [await store.charges.for_render(each.id) for each in batch.bought]
    return None if None in charges else round(sum(filter(None, charges)), 6)


def _report(reports: Sequence[Report], dollars: float | None, *, as_json: bool) -> None:
    pictures = {each.given: [os.path.relpath(path) for path in each.pictures] for each in reports}
    saved = [path for paths in pictures.values() for path in paths]
    if saved or dollars:
        console.show(f"Pictures added: {len(saved)}. The cost was {advice.cost_in_words(total_of([dollars]))}.", "dim")
    if as_json:
        posts = [{"path": str(each.given), "pictures": pictures[each.given], "errors": each.errors} for each in reports]
        console.give(json.dumps({"posts": posts, "dollars": dollars}))
    elif saved:
        console.give("\n".join(saved))
    if failed := [str(each.given) for each in reports if each.errors]:
        raise SetupError(f"These are not finished, for the reasons above: {', '.join(failed)}")
