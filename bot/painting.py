"""Paints approved renders. The ledger says `sent` before each request, so that none is ever sent twice."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace

from handlers.renders import originals
from handlers.ui.tasks import Tasks
from prompts.painting import ENLARGE, FINISH, MATCH
from providers.faults import Cause, Fault
from providers.image_apis.base import ImageRequest, Reference
from providers.image_replies import Link, Result
from providers.images import ImageModel
from providers.prices import Price
from storage.records import Delay, Draft, Json, Kind, Original, Render
from storage.store import Store

log = logging.getLogger(__name__)

OnPainted = Callable[[Render, int, bytes], None]

LINK_SECONDS = 3600
STRAGGLER_SECONDS = 60  # after which the pictures that can be had go on without the rest
TURNED_DOWN = (Cause.REJECTED, Cause.MODERATION, Cause.NO_EDITS, Cause.FORBIDDEN)
LINKS_AT_ONCE = 4
FIRST_TRY_SECONDS, LINK_WAIT_SECONDS = 10, 3


async def paint(store: Store, model: ImageModel, render: Render, on_painted: OnPainted | None = None) -> None:
    """Takes a render that the caller has claimed, and records its outcome, or the link that is still to be fetched."""
    with ExitStack() as files:
        try:
            draft = await store.drafts.get(render.chat_id, render.draft_id)
            asked = await _commissions(store, render, draft, files) if draft else []
        except OSError as error:
            log.error("The references of render %s could not be copied: %s", render.id, error)
            asked = []
        if not asked:
            await store.ledger.fail(render.id, Cause.INTERRUPTED, is_free=True)
            return
        async with _failing(store, model, render):
            try:
                await _request(store, model, render, asked[0], on_painted)
            except Fault as fault:
                if len(asked) == 1 or fault.cause not in TURNED_DOWN:
                    raise
                log.info("The anchor of render %s was turned down unbilled; asking without it", render.id)
                await _request(store, model, render, asked[1], on_painted)


async def _commissions(store: Store, render: Render, draft: Draft, files: ExitStack) -> list[ImageRequest]:
    """The one to send, and if that has an anchor, the same without it."""

    async def copies_of(*picture_ids: int) -> list[Reference]:
        copies = []
        for picture_id in picture_ids:
            if copy := await originals.copy_of(store, picture_id):
                files.enter_context(copy.file)
                copies.append(copy)
        return copies

    references = await copies_of(*([render.source_id] if render.source_id else draft.picture_ids))
    leads = {Kind.FINISH: f"{FINISH}\n\n{draft.prompt}", Kind.LARGE: f"{ENLARGE}\n\n{draft.scene}"}
    prompt, is_large = leads.get(Kind(render.kind), draft.prompt), render.kind == Kind.LARGE
    plain = ImageRequest(prompt, draft.ratio, references, render.picture_count, render.quality, is_large)
    if anchor := await copies_of(render.anchor_id) if render.anchor_id else []:
        return [replace(plain, prompt=f"{MATCH}\n\n{prompt}", references=[*anchor, *references]), plain]
    return [plain]


async def _request(
    store: Store, model: ImageModel, render: Render, asked: ImageRequest, on_painted: OnPainted | None
) -> None:
    async with model.painting(asked) as result:
        if isinstance(result, Result):
            if on_painted:
                for picture_id, painting in zip(render.picture_ids, result.paintings, strict=False):
                    on_painted(render, picture_id, painting.data)
            await _keep(store, render, result)
            return
    await store.ledger.note_link(render.id, link := {"painting": result.model_dump(), "given_at": time.time()})
    await _fetch(store, model, render, link)


class Links:
    """Goes on trying the stored links of pictures. That takes no painter's slot, since it may take an hour."""

    def __init__(self, store: Store, model: ImageModel) -> None:
        self._tries, self._slots = Tasks(), asyncio.Semaphore(LINKS_AT_ONCE)
        self._store, self._model = store, model
        self._under_way: set[int] = set()

    async def run(self) -> None:
        try:
            while True:
                for render in await self._store.ledger.unsettled():
                    if render.link and render.id not in self._under_way and _is_overdue(render, render.link):
                        self._under_way.add(render.id)
                        self._tries.spawn(self._try(render, render.link))
                await asyncio.sleep(LINK_WAIT_SECONDS)
        finally:
            await self._tries.stop()

    async def _try(self, render: Render, link: Json) -> None:
        try:
            if render.delay != Delay.LINK:  # the first try is hanging, or was cut short
                await self._store.ledger.note_delay(render, Delay.LINK)
            async with self._slots, _failing(self._store, self._model, render):
                await _fetch(self._store, self._model, render, link)
        finally:
            self._under_way.discard(render.id)


def _is_overdue(render: Render, link: Json) -> bool:
    """Until then it is left to the painter that was given it, which may be the only one that can reach it."""
    return render.delay == Delay.LINK or abs(time.time() - link["given_at"]) > FIRST_TRY_SECONDS


async def _fetch(store: Store, model: ImageModel, render: Render, link: Json) -> None:
    is_early = time.time() < link["given_at"] + STRAGGLER_SECONDS
    try:
        async with model.fetching(Link(**link["painting"]), waits_for_all=is_early) as result:
            await _keep(store, render, result)
    except Fault as fault:
        if fault.cause != Cause.DOWNLOAD_FAILED or time.time() > link["given_at"] + LINK_SECONDS:
            raise
        if render.delay != Delay.LINK:
            log.warning("The link to the picture of render %s does not answer; trying it for an hour", render.id)
            await store.ledger.note_delay(render, Delay.LINK)


async def _keep(store: Store, render: Render, result: Result) -> None:
    pictures = [Original(each.data, each.edit_state) for each in result.paintings]
    dollars = Price(**render.price or {}).of(result.used, len(pictures))
    await store.ledger.keep(render.id, pictures, result.paintings[0].revised_prompt, result.used.tokens, dollars)


@asynccontextmanager
async def _failing(store: Store, model: ImageModel, render: Render) -> AsyncIterator[None]:
    """Records whatever goes wrong as the render's outcome."""
    try:
        yield
    except Fault as fault:
        log.warning("Render %s failed: %s", render.id, fault)
        await store.ledger.fail(render.id, fault.cause, fault.detail, is_free=model.api.was_free(fault))
    except Exception:
        log.exception("Render %s raised", render.id)
        await store.ledger.fail(render.id, Cause.OWN_MISTAKE, is_free=False)
