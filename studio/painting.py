"""Paints approved renders. The ledger says `sent` before each request, so that none is ever sent twice."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from typing import assert_never

from prompts.messages import ENLARGE, FINISH, LOOK, MATCH, ROOM
from providers.faults import LONGEST_WAIT, Cause, Fault, Service
from providers.image_apis.base import HostJob, ImageRequest, Reference
from providers.image_replies import Link, Result
from providers.images import ImageModel
from providers.pictures import FAILURES
from providers.prices import Price, Used
from storage.pictures import Picture
from storage.records import Draft, Json, Lettering, Prompt
from storage.render_costs import Bill
from storage.renders import Delay, Finish, Large, Lettered, Render, SetPage, Single, Sketches, source_of
from storage.store import Store
from studio import characters, looks, originals

log = logging.getLogger(__name__)

OnPainted = Callable[[Render, Picture], None]

LINK_SECONDS = 3600
STRAGGLER_SECONDS = 60  # after which the pictures that can be had go on without the rest
TURNED_DOWN = (Cause.REJECTED, Cause.DECLINED, Cause.MODERATION, Cause.NO_EDITS, Cause.FORBIDDEN)
RATE_LIMIT_WAITS = (1, 3)  # where the host names none. A render is put back as many times


@dataclass(frozen=True)
class Queue:
    """Each image model has its own."""

    name: str
    concurrency: int
    on_its_host: Collection[str]  # the queues that a rate limit holds up, this one too


class Painter:
    def __init__(self, store: Store, model: ImageModel, queue: Queue, on_painted: OnPainted | None = None) -> None:
        """`on_painted` hears of a picture before it is stored."""
        self._store, self._ledger, self._model, self._on_painted = store, store.ledger, model, on_painted
        self.queue, self._times_put_back = queue, Counter[int]()
        self.is_free = not model.api.is_billed
        self.under_way: set[int] = set()  # from a claim, or from taking up a job, until its outcome

    async def take(self, render_id: int, budget: float | None) -> None:
        """Paints that render, unless another painter has it."""
        while True:
            await asyncio.sleep(await self._store.render_queue.pause(self.queue.name))
            if render := await self.claim(render_id, budget):
                await self.paint(render)
                if render_id not in self._times_put_back:
                    return
            elif not await self._store.render_queue.pause(self.queue.name):
                return

    async def claim(self, render_id: int | None, budget: float | None) -> Render | None:
        """That render, or else the next in its queue. The caller has it painted."""
        if render := await self._ledger.claim(render_id, budget, self.queue.name, self._model.new_job_id()):
            self.under_way.add(render.id)
        return render

    async def paint(self, render: Render) -> None:
        """Takes a render that the caller has claimed. Records its outcome, or the link that is still to be fetched."""
        times_put_back = self._times_put_back.pop(render.id, 0)
        with ExitStack() as files:
            files.callback(self.under_way.discard, render.id)
            try:
                draft = await self._store.drafts.get(render.chat_id, render.draft_id)
                asked = await self._requests_for(render, draft, files) if draft else []
            except FAILURES as error:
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

    async def can_take_up(self, render: Render) -> bool:
        """Whether its job is at this painter's host."""
        return bool(render.progress.job_id and await self._model.can_tell_of(render.progress.job_id))

    async def take_up(self, render: Render, *, waits: bool = True) -> None:
        """Asks for the job of a render that was cut off. Unless it waits, an unfinished job is withdrawn."""
        try:
            async with self._failing(render):
                draft = await self._store.drafts.get(render.chat_id, render.draft_id)
                if draft and (job := self._job_of(render, waits=waits)):
                    await self._follow(render, await self._model.outcome_of(job, draft.request.ratio))
        finally:
            self.under_way.discard(render.id)

    async def try_link(self, render: Render, link: Json) -> None:
        """Once more, for a picture that is paid for."""
        async with self._failing(render):
            await self._fetch(render, link)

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
            ImageRequest(draft.prompt, draft.request.ratio, job=self._job_of(render)),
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

    def _job_of(self, render: Render, *, waits: bool = True) -> HostJob | None:
        async def is_wanted() -> bool:
            return waits and await self._ledger.awaits(render.id)

        return HostJob(render.progress.job_id, is_wanted) if render.progress.job_id else None

    async def _who_is_who(self, draft: Draft, picture_ids: Sequence[int]) -> str:
        """A page is sent only the characters that it names, so its plan cannot number them."""
        names = {each.picture_id: each.name for each in await self._store.characters.in_the_database(draft.chat_id)}
        return " ".join(f"Reference {n} shows {names[each]}." for n, each in enumerate(picture_ids, 1) if each in names)

    async def _pauses_for(self, fault: Fault, times_put_back: int) -> bool:
        """Whether the render is to wait out a rate limit. The host's other renders wait even if it is not."""
        if fault.cause != Cause.RATE_LIMIT or fault.used.is_billable or (fault.retry_after or 0) > LONGEST_WAIT:
            return False
        usual = RATE_LIMIT_WAITS[times_put_back:]
        await self._store.render_queue.pause_for(fault.retry_after or next(iter(usual), 0), self.queue.on_its_host)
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
        await self._follow(render, result)

    async def _follow(self, render: Render, result: Link) -> None:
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
            is_free = self._model.api.was_free(fault) or bool(render.progress.job_id)
            bill = _bill_for(render, fault.used) if fault.used.is_billable else None
            if bill and not is_free and not fault.used.pictures:
                await self._ledger.refuse(render, fault.cause, fault.detail, bill)
            else:
                await self._ledger.fail(render.id, fault.cause, fault.detail, is_free=is_free, bill=bill)
        except Exception:
            log.exception("Render %s raised", render.id)
            await self._ledger.fail(render.id, Cause.OWN_MISTAKE, is_free=self.is_free)


def _with_room_for(words: Lettering, prompt: str) -> str:
    place = words.title_place if words.title else words.inscription_place
    where = f"at the {place}" if place else "in the upper part"
    return f"{prompt} {ROOM.format(where=where)}" if words.title or words.inscription else prompt


def fault_of(render: Render) -> Fault:
    """Of one that brought no picture."""
    return Fault(Service.IMAGE, Cause(render.outcome.cause or Cause.INTERRUPTED), render.outcome.detail or "")


def _bill_for(render: Render, used: Used) -> Bill:
    return Bill(used.tokens, Price(**render.order.price or {}).of(used))
