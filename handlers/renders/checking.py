"""Looks at a picture once it is delivered, and adds what it missed to its caption. Any failure shows nothing."""

import asyncio
import io
import logging
from contextlib import suppress

from handlers.context.app import App
from handlers.context.charging import charged
from handlers.renders import captions
from handlers.renders.originals import Photos
from handlers.ui import language
from handlers.ui.catalogue import speak
from handlers.ui.pacer import Rank
from handlers.ui.text import clip
from prompts import messages, structures, tags
from prompts.replies import without_control_tags
from providers import pictures
from providers.chat import Reply
from providers.faults import Fault
from providers.prices import guess_tokens
from storage.records import Draft, Render
from storage.usage import Spent

log = logging.getLogger(__name__)

COPY_EDGE = 768
COPY_TOKENS = 800  # a guess, until the host has counted
FINDINGS, FINDING_LENGTH = 3, 120


class Looks:
    def __init__(self) -> None:
        self.slots = asyncio.Semaphore(4)


async def start(app: App, render: Render, photo: bytes | None = None) -> None:
    """`photo` is what was just sent, which is far quicker to shrink than the original."""
    app.tasks.spawn(_check(app, render, await _small_copy(photo)))


async def resume(app: App) -> None:
    for render in await app.store.checks.owed():
        await start(app, render)


async def _check(app: App, render: Render, copy: bytes | None) -> None:
    if draft := await app.store.drafts.get(render.chat_id, render.draft_id):
        speak(spoken := app.language_of(draft))
        if render.missed is None and (missed := await _look(app, render, draft, copy, spoken)):
            await app.store.checks.note(render.id, missed)
        # Read again, since the chat may have been erased, or have moved, meanwhile.
        if (now := await app.store.ledger.get(render.chat_id, render.id)) and now.missed and now.to_check:
            await app.messenger.replace_caption(
                now.chat_id, now.to_check, await captions.of_picture(app, draft, now), Rank.SPARE
            )
    await app.store.checks.end(render.id)


async def _look(app: App, render: Render, draft: Draft, copy: bytes | None, spoken: str) -> list[str]:
    async with app.state(Looks).slots:
        copy = copy or await _small_copy(await app.state(Photos).of(app.store, render.id, COPY_EDGE))
        if not (model := app.vision_model) or not copy or not await app.store.drafts.get(draft.chat_id, draft.id):
            return []
        requests = [step.request_in_context for step in await app.store.drafts.line(draft.id) if step.request]
        call, came = messages.check_picture(requests, language.english_name(spoken), copy), Reply()
        sent = guess_tokens(call[0]["content"], *requests) + COPY_TOKENS
        try:
            async with charged(app, render.seat, model, "check", lambda: came.used_after(sent)):
                reply = await model.complete(call, as_json=True, into=came)
            found = structures.parse(structures.Findings, reply.text).missed
        except (Fault, Spent, ValueError) as error:
            log.info("The check of render %s came to nothing: %s", render.id, type(error).__name__)
            return []
    plain = (" ".join(tags.without_tags(without_control_tags(each)).split()) for each in found)
    return [clip(each, FINDING_LENGTH) for each in dict.fromkeys(plain) if each][:FINDINGS]


async def _small_copy(photo: bytes | None) -> bytes | None:
    with suppress(ValueError):
        return await pictures.converting(pictures.as_jpeg, io.BytesIO(photo), COPY_EDGE) if photo else None
    return None
