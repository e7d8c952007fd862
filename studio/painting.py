"""Paints approved renders. The ledger says `sent` before each request, so that none is ever sent twice."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from typing import assert_never

from prompts.messages import ENLARGE, FINISH, LOOK, MATCH, ROOM
from providers.faults import LONGEST_WAIT, Cause, Fault, Service
from providers.image_apis.base import ImageRequest, Reference
from providers.image_replies import Link, Result
from providers.images import ImageModel
from providers.prices import Price, Used
from storage.ledger import Bill
from storage.pictures import Picture
from storage.records import Draft, Json, Lettering, Prompt
from storage.renders import Delay, Finish, Large, Lettered, Render, RenderState, SetPage, Single, Sketches, source_of
from storage.store import Store
from studio import characters, looks, originals
from studio.concurrency import Tasks, rung, until_one_ends

log = logging.getLogger(__name__)

OnPainted = Callable[[Render, Picture], None]

LINK_SECONDS = 3600
STRAGGLER_SECONDS = 60  # after which the pictures that can be had go on without the rest
TURNED_DOWN = (Cause.REJECTED, Cause.DECLINED, Cause.MODERATION, Cause.NO_EDITS, Cause.FORBIDDEN)
LINKS_AT_ONCE = 4
IDLE_SECONDS = 10
RATE_LIMIT_WAITS = (1, 3)  # where the host names none. A render is put back as many times
FIRST_TRY_SECONDS, LINK_WAIT_SECONDS = 10, 3


class Painter:
    def __init__(self, store: Store, model: ImageModel, on_painted: OnPainted | None = None) -> None:
        """`on_painted` hears of a picture before it is stored."""
        self._store, self._ledger, self._model, self._on_painted = store, store.ledger, model, on_painted
        self._times_put_back = Counter[int]()

    async def take(self, render_id: int, budget: float | None) -> None:
        """Paints that render, unless another painter has it."""
        while True:
            await asyncio.sleep(await self._ledger.pause())
            if render := await self._ledger.claim(render_id, budget):
                await self.paint(render)
                if render_id not in self._times_put_back:
                    return
            elif not await self._ledger.pause():
                return

    async def paint(self, render: Render) -> None:
        """Takes a render that the caller has claimed. Records its outcome, or the link that is still to be fetched."""
        times_put_back = self._times_put_back.pop(render.id, 0)
        with ExitStack() as files:
            try:
                draft = await self._store.drafts.get(render.chat_id, render.draft_id)
                asked = await self._requests_for(render, draft, files) if draft else []
            except OSError as error:
                log.error("The references of render %s could not be copied: %s", render.id, error)
                asked = []
            if not asked:
                await self._ledger.fail(render.id, Cause.INTERRUPTED, is_free=True)
                return
            async with self._failing(render):
                try:
                    await self._send_either(render, *asked)
                except Fault as fault:
                    if not await self._pauses_for(fault, times_put_back):
                        raise
                    self._times_put_back[render.id] = times_put_back + 1
                    await self._ledger.put_back(render.id)

    async def try_link(self, render: Render, link: Json) -> None:
        """Once more, for a picture that is paid for."""
        async with self._failing(render):
            await self._fetch(render, link)

    async def keep_trying_links(self) -> None:
        """Runs until cancelled. It takes no painter's slot, since a link is tried for an hour."""
        tries, slots, under_way = Tasks(), asyncio.Semaphore(LINKS_AT_ONCE), set[int]()

        async def try_again(render: Render, link: Json) -> None:
            try:
                if render.progress.delay != Delay.LINK:  # the first try is hanging, or was cut short
                    await self._ledger.note_delay(render, Delay.LINK)
                async with slots:
                    await self.try_link(render, link)
            finally:
                under_way.discard(render.id)

        try:
            while True:
                for render in await self._ledger.unsettled():
                    if (link := render.progress.link) and render.id not in under_way and _is_overdue(render, link):
                        under_way.add(render.id)
                        tries.spawn(try_again(render, link))
                await asyncio.sleep(LINK_WAIT_SECONDS)
        finally:
            await tries.stop()

    async def _requests_for(self, render: Render, draft: Draft, files: ExitStack) -> list[ImageRequest]:
        """The one to send, and if that has an anchor, the same without it."""

        async def copies_of(*picture_ids: int) -> list[Reference]:
            copies = []
            for picture_id in picture_ids:
                if copy := await originals.copy_of(self._store, picture_id):
                    files.enter_context(copy.file)
                    copies.append(copy)
            return copies

        asked, picture_ids = (
            ImageRequest(draft.prompt, draft.request.ratio),
            await characters.references_now(self._store, draft),
        )
        match render.kind:
            case Single() | SetPage() | Lettered():
                pass
            case Sketches(quality):
                asked = replace(asked, count=render.order.picture_count, rough_quality=quality)
            case Finish(sketch_id):
                asked, picture_ids = replace(asked, prompt=f"{FINISH}\n\n{draft.prompt}"), (sketch_id,)
            case Large(picture_id):
                asked, picture_ids = replace(asked, prompt=f"{ENLARGE}\n\n{draft.scene}", is_large=True), (picture_id,)
            case _:
                assert_never(render.kind)
        asked = replace(asked, references=await copies_of(*picture_ids))
        if isinstance(render.kind, SetPage) and draft.request.characters and len(asked.references) > 1:
            asked = replace(asked, prompt=f"{asked.prompt}\n\n{await self._who_is_who(draft, picture_ids)}".strip())
        if (words := draft.request.lettering) and isinstance(draft.subject, Prompt) and not source_of(render.kind):
            asked = replace(asked, prompt=_with_room_for(words, asked.prompt))
        if not render.order.anchor_id:
            look_id = None if source_of(render.kind) else looks.to_send(draft, self._model.api.can)
            if not (look := await copies_of(look_id) if look_id else []):
                return [asked]
            advice = LOOK.format(number=len(asked.references) + 1)
            return [replace(asked, prompt=f"{advice}\n\n{asked.prompt}", references=[*asked.references, *look])]
        if not (anchor := await copies_of(render.order.anchor_id)):
            await self._ledger.note_no_anchor(render.id)
            return [asked]
        # Last, so that the photos have the numbers that the prompt gives them.
        return [replace(asked, prompt=f"{MATCH}\n\n{asked.prompt}", references=[*asked.references, *anchor]), asked]

    async def _who_is_who(self, draft: Draft, picture_ids: Sequence[int]) -> str:
        """A page is sent only the characters that it names, so its plan cannot number them."""
        names = {each.picture_id: each.name for each in await self._store.characters.in_the_database(draft.chat_id)}
        return " ".join(f"Reference {n} shows {names[each]}." for n, each in enumerate(picture_ids, 1) if each in names)

    async def _pauses_for(self, fault: Fault, times_put_back: int) -> bool:
        """Whether the render is to wait out a rate limit. The host's other renders wait even if it is not."""
        if fault.cause != Cause.RATE_LIMIT or fault.used.is_billable or (fault.retry_after or 0) > LONGEST_WAIT:
            return False
        usual = RATE_LIMIT_WAITS[times_put_back:]
        await self._ledger.pause_for(fault.retry_after or next(iter(usual), 0))
        return bool(usual)

    async def _send_either(self, render: Render, asked: ImageRequest, unanchored: ImageRequest | None = None) -> None:
        try:
            await self._send(render, asked)
        except Fault as fault:
            if not unanchored or fault.cause not in TURNED_DOWN or not self._model.api.was_free(fault):
                raise
            log.info("The anchor of render %s was turned down unbilled; asking without it", render.id)
            await self._ledger.note_no_anchor(render.id)
            await self._send(render, unanchored)

    async def _send(self, render: Render, asked: ImageRequest) -> None:
        async with self._model.painting(asked) as result:
            if isinstance(result, Result):
                await self._keep(render, result)
                return
        link = {"painting": result.model_dump(), "given_at": time.time()}
        await self._ledger.note_link(render.id, link, _bill_for(render, result.used))
        await self._fetch(render, link)

    async def _fetch(self, render: Render, link: Json) -> None:
        is_early = time.time() < link["given_at"] + STRAGGLER_SECONDS
        try:
            async with self._model.fetching(Link(**link["painting"]), waits_for_all=is_early) as result:
                await self._keep(render, result)
        except Fault as fault:
            if fault.cause != Cause.DOWNLOAD_FAILED or time.time() > link["given_at"] + LINK_SECONDS:
                raise
            if render.progress.delay != Delay.LINK:
                log.warning("The link to the picture of render %s does not answer; trying it for an hour", render.id)
                await self._ledger.note_delay(render, Delay.LINK)

    async def _keep(self, render: Render, result: Result) -> None:
        came = list(zip(render.picture_ids, result.paintings, strict=False))
        pictures = [Picture(picture_id, render.chat_id, each.data, each.edit_state) for picture_id, each in came]
        if self._on_painted:
            for picture in pictures:
                self._on_painted(render, picture)
        uncut = [Picture(picture_id, render.chat_id, each.uncut) for picture_id, each in came if each.uncut]
        bill = _bill_for(render, result.used)
        await self._ledger.keep(render.id, pictures, result.paintings[0].revised_prompt, bill, uncut)

    @asynccontextmanager
    async def _failing(self, render: Render) -> AsyncIterator[None]:
        """Records whatever goes wrong as the render's outcome."""
        try:
            yield
        except Fault as fault:
            log.warning("Render %s failed: %s", render.id, fault)
            is_free = self._model.api.was_free(fault)
            bill = _bill_for(render, fault.used) if fault.used.is_billable else None
            if bill and not is_free and not fault.used.pictures:
                await self._ledger.refuse(render, fault.cause, fault.detail, bill)
            else:
                await self._ledger.fail(render.id, fault.cause, fault.detail, is_free=is_free, bill=bill)
        except Exception:
            log.exception("Render %s raised", render.id)
            await self._ledger.fail(render.id, Cause.OWN_MISTAKE, is_free=False)


class LocalPainting:
    """Has one painter work through the whole queue, in a process that has the store to itself."""

    def __init__(
        self,
        store: Store,
        painter: Painter,
        concurrency: int,
        budget: float | None,
        bell: asyncio.Event,
        on_change: Callable[[], None],
    ) -> None:
        self.renders = Tasks()
        self._store, self._painter, self._concurrency = store, painter, concurrency
        self._budget, self._bell, self._on_change = budget, bell, on_change
        self._under_way: set[int] = set()

    async def run(self) -> None:
        await until_one_ends(self._serve(), self._painter.keep_trying_links())

    async def _serve(self) -> None:
        while True:
            pause = await self._store.ledger.pause()
            filling = self.renders.spawn(self._fill_slots())
            try:
                await asyncio.shield(filling)  # so that a stop cannot fall between a claim and its request
            finally:
                if not self._store.database.gate.is_open:  # the claim would wait for a lease that is lost
                    filling.cancel()
            await self._report_the_abandoned()
            self._on_change()
            await rung(self._bell, or_after=pause or IDLE_SECONDS)

    async def _fill_slots(self) -> None:
        while len(self._under_way) < self._concurrency and (
            render := await self._store.ledger.claim(None, self._budget)
        ):
            self._under_way.add(render.id)
            self.renders.spawn(self._paint(render))

    async def _paint(self, render: Render) -> None:
        try:
            await self._painter.paint(render)
        finally:
            self._under_way.discard(render.id)
            self._on_change()
            self._bell.set()

    async def _report_the_abandoned(self) -> None:
        """A render that was sent, and that nobody here is waiting on, was cut off by a crash."""
        awaited = set(self._under_way)  # taken first, since the read may be stale by the time it is here
        for render in await self._store.ledger.unsettled():
            is_abandoned = render.state == RenderState.SENT and not render.progress.link and render.id not in awaited
            if is_abandoned and self._store.database.gate.is_open:
                await self._store.ledger.fail(render.id, Cause.INTERRUPTED, is_free=False)


def _with_room_for(words: Lettering, prompt: str) -> str:
    place = words.title_place if words.title else words.inscription_place
    where = f"at the {place}" if place else "in the upper part"
    return f"{prompt} {ROOM.format(where=where)}" if words.title or words.inscription else prompt


def fault_of(render: Render) -> Fault:
    """Of one that brought no picture."""
    return Fault(Service.IMAGE, Cause(render.outcome.cause or Cause.INTERRUPTED), render.outcome.detail or "")


def _bill_for(render: Render, used: Used) -> Bill:
    return Bill(used.tokens, Price(**render.order.price or {}).of(used))


def _is_overdue(render: Render, link: Json) -> bool:
    """Until then it is left to the painter that was given it, which may be the only one that can reach it."""
    return render.progress.delay == Delay.LINK or abs(time.time() - link["given_at"]) > FIRST_TRY_SECONDS
