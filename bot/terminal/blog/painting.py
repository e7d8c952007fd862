"""Buys and paints what the posts lack, a few posts at a time, so that each is finished soon after it is begun."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

from bot import clients
from bot.terminal import console, troubles
from bot.terminal.blog import publishing
from bot.terminal.blog.planner import Planner
from bot.terminal.blog.work import Report, Work
from bot.terminal.sitting import STOP_SECONDS
from storage.pictures import Picture
from storage.renders import Delivery, Render, RenderState
from studio import buying, sets
from studio.concurrency import Tasks

POSTS_FOR_A_SLOT = 3  # a post's first picture is painted alone, so it takes several to keep the slots full


class Batch:
    def __init__(self, planner: Planner, advance: Callable[[int], None]) -> None:
        self.bought: list[Render] = []
        self._planner, self._sitting, self._advance = planner, planner.sitting, advance
        self._run, self._store, self._under_way = self._sitting.run, self._sitting.run.store, Tasks()
        self._models = self._sitting.settings.all_image_models
        self._slots = {name: asyncio.Semaphore(each.image_concurrency) for name, each in self._models.items()}
        self._in_a_slot: set[int] = set()
        self._posts = asyncio.Semaphore(POSTS_FOR_A_SLOT * self._sitting.model.image_concurrency)

    async def finish_all(self, reports: Sequence[Report]) -> None:
        async with clients.painters(self._models, self._store, self._free_its_slot) as self._painters:
            await self._outlasting_one_ctrl_c(reports)

    def _free_its_slot(self, render: Render, _picture: Picture | None = None) -> None:
        """As soon as the host is done with it, since storing it takes a while."""
        if render.id in self._in_a_slot:
            self._in_a_slot.remove(render.id)
            self._slots[render.order.queue].release()

    async def _outlasting_one_ctrl_c(self, reports: Sequence[Report]) -> None:
        works = [(each, each.work) for each in reports if each.work]
        for _report, work in works:
            await work.remember(self._store)
        try:
            await asyncio.gather(*(self._finish(*each) for each in works))
        except asyncio.CancelledError:
            await self._store.ledger.cancel(self._run.seat, before=await self._run.new_id())
            console.show(f"What is already sent has {STOP_SECONDS} seconds to come. Ctrl-C again gives it up.")
            await asyncio.wait([asyncio.ensure_future(self._under_way.finished())], timeout=STOP_SECONDS)
            raise
        finally:
            await self._under_way.stop()

    async def _finish(self, report: Report, work: Work) -> None:
        async with self._posts:
            with report.failing_alone():
                if await work.awaits_a_link(self._store):
                    report.fail("A picture is painted, but its link does not answer. The next run tries it again.")
                elif await self._has_its_cover(report, work):
                    await self._paint_pages(report, work)
            with report.failing_alone():  # whatever is paid for
                await publishing.publish(self._sitting, report, work)

    async def _has_its_cover(self, report: Report, work: Work) -> bool:
        """Or wants none. The pages are to match it, so they wait for it."""
        if work.cover and await work.lacks_its_cover(self._store):
            studio, approval = self._sitting.studio, await self._approval(work)
            tries = await work.tries_at_the_cover(self._store)
            buy = (
                buying.repeat(studio, approval, work.cover, tries[-1])
                if tries
                else buying.approve(studio, approval, work.cover)
            )
            await self._paint(report, await buy, ["The cover"])
        cover = await work.painted_cover(self._store)
        if cover and work.plan and work.plan.request.anchor_id != cover.id:
            work.plan = await self._planner.variant_of(work.plan, replace(work.plan.request, anchor_id=cover.id))
            await work.remember(self._store)
        return bool(cover or not work.cover)

    async def _paint_pages(self, report: Report, work: Work) -> None:
        for page in await work.pages(self._store):
            if page.refusal:
                report.fail(f"Picture {page.number} was refused. Run this without --yes, and say what to change.")
        while work.plan and (pages := await work.pages_to_paint(self._store)):
            bought = await buying.buy_missing_pages(self._sitting.studio, await self._approval(work), work.plan)
            first, *_rest = ended = await self._paint(report, bought, [f"Picture {each.number}" for each in pages])
            if not sets.is_refused(first) or len(ended) > 1:  # or else the next takes its place as the one to match
                return

    async def _approval(self, work: Work) -> buying.Approval:
        return buying.Approval(await self._run.new_id(), self._run.seat, delivery=Delivery(post=work.post.label))

    async def _paint(self, report: Report, bought: Sequence[Render], names: Sequence[str]) -> list[Render]:
        """Those that were tried. If the one that the rest are to match fails, they are withdrawn."""
        self.bought += bought
        named = list(zip(bought, names, strict=True))
        ended = await asyncio.gather(
            *(self._paint_one(report, *each) for each in named if each[0].state != RenderState.HELD)
        )
        if held := [each for each in named if each[0].state == RenderState.HELD]:
            if ended[0].state == RenderState.STORED:
                ended += await asyncio.gather(*(self._paint_one(report, *each) for each in held))
            elif not ended[0].progress.link:
                for render in await self._store.renders.of_purchase(bought[0].purchase_id):
                    await self._run.settle(render)
        return ended

    async def _paint_one(self, report: Report, bought: Render, name: str) -> Render:
        painter, settings = self._painters[bought.order.queue], self._sitting.settings
        await self._slots[bought.order.queue].acquire()
        self._in_a_slot.add(bought.id)
        await asyncio.shield(self._under_way.spawn(painter.take(bought.id, settings.daily_budget)))
        self._free_its_slot(bought)
        render = await self._sitting.outcome_of(bought, painter)
        self._advance(1)
        if render.progress.link:
            report.fail(f"{name} is painted, but its link did not answer for a minute. The next run tries it again.")
        elif render.state != RenderState.STORED:
            await self._run.settle(render)
            model = self._models[bought.order.queue]
            report.fail(f"{name}: {await troubles.why_no_picture_came(self._store, render, model)}")
        return render
