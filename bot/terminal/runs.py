"""One run at the terminal. It has a seat in the store, and its renders are wound up however it ends."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from bot import clients
from bot.settings import StudioSettings
from bot.terminal import console
from providers.faults import Cause
from providers.image_replies import Link
from storage.records import DEFAULT_MODEL, Seat
from storage.renders import Render, RenderState
from storage.store import Store

OWNER = 1  # the id of the one chat and the one person. A run's id is its topic


@dataclass(frozen=True)
class Run:
    store: Store
    seat: Seat

    async def new_id(self) -> int:
        return await self.store.facts.next_id()

    async def unsettled(self) -> list[Render]:
        return [each for each in await self.store.renders.unsettled() if each.seat == self.seat]

    async def settle(self, render: Render) -> None:
        """Records that the person has its picture, or has been told that there is none."""
        await self.store.ledger.mark_all_told([render], RenderState.DELIVERED, after=render.id)
        await self.store.ledger.settle(render.id)


async def wind_up(
    run: Run, which: str, settings: StudioSettings | None, *, tries_links: bool = True, resumed: Collection[str] = ()
) -> None:
    """Withdraws what the run had not sent, and tells of what it had. A picture stays owed until it is saved."""
    ledger, renders, posts_owed = run.store.ledger, run.store.renders, set[str]()
    for render in await run.unsettled():
        if settings and render.state == RenderState.SENT:
            await _ask_once_more(run.store, render, settings, tries_links=tries_links)
    await ledger.cancel(run.seat, before=await run.new_id())
    for render in await run.unsettled():
        if not (link := render.progress.link):
            await ledger.fail(render.id, Cause.INTERRUPTED, is_free=False)  # if it was sent
        now = await renders.get(OWNER, render.id) or render
        post = now.delivery.post
        if post and not link and Path(post).exists() and (post in resumed or now.state == RenderState.STORED):
            posts_owed.add(post)
        elif now.state == RenderState.STORED:
            console.show(f"{which} paid for a picture and did not save it. To get it free, run: inkbot save {now.id}")
        elif link:
            addresses = " ".join(each.to_show for each in Link(**link["painting"]).addresses)
            console.show(f"{which} paid for a picture and could not fetch it. It may still be at: {addresses}")
        elif now.state == RenderState.UNKNOWN:
            console.show(f"{which} was stopped while its picture was being painted. That may have been billed.")
        if now.state not in (RenderState.STORED, RenderState.SENT):
            await run.settle(now)
    for post in sorted(posts_owed - {*resumed}):
        console.show(
            f"{which} paid for pictures and did not add them. To go on, run: inkbot illustrate {shlex.quote(post)}"
        )


async def _ask_once_more(store: Store, render: Render, settings: StudioSettings, *, tries_links: bool) -> None:
    """For a picture that waits at its host. A job that has not finished is withdrawn there."""
    async with clients.painters(settings.all_image_models, store) as painters:
        painter = painters.get(render.order.queue) or painters[DEFAULT_MODEL]
        if not (link := render.progress.link):
            await painter.take_up(render, waits=False)
        elif tries_links:
            await painter.try_link(render, link)
