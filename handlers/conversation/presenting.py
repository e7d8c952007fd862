"""Sends a new draft's card, and adds the translation and the intent. Either of those may fail."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial

from handlers.context import cards
from handlers.context.job import Job
from handlers.ui import language
from handlers.ui.catalogue import ENGLISH
from handlers.ui.pacer import Rank
from prompts import messages, tags
from providers.faults import Fault
from storage.records import Card, Draft, TurnState

log = logging.getLogger(__name__)

HOLD_SECONDS = 8  # the longest that a busy group's card waits for its translation


async def resumed(job: Job) -> bool:
    """Whether a restart found the turn with its draft already stored. If so, that is now presented."""
    is_stored = job.turn.state != TurnState.OPEN and job.turn.outcome is None
    if is_stored and (draft := await job.store.drafts.get(job.seat.chat_id, job.turn.id)):
        await present(job, draft)
    return is_stored


async def present(job: Job, draft: Draft) -> None:
    is_foreign = draft.language != ENGLISH and not draft.exact and not draft.plan
    wants_intent = draft.depth > 1 and bool(draft.request) and not draft.intent and not draft.plan
    # A busy group has no edit to spare, so there the translation comes with the card if it can.
    is_busy = not job.seat.is_private and job.app.messenger.pacer.is_busy(job.seat.chat_id)
    early = asyncio.create_task(_translate(job, draft)) if is_foreign and not job.seat.is_private else None
    try:
        if job.turn.state == TurnState.CLOSED:
            if early and is_busy:
                await asyncio.wait([early], timeout=HOLD_SECONDS)
            await _show_card(job, draft, is_done=not (is_foreign or wants_intent))
        job.before_answering()
        async with asyncio.TaskGroup() as extras:
            if is_foreign:
                extras.create_task(_add_translation(job, draft, early))
            if wants_intent:
                extras.create_task(_rewrite_intent(job, draft))
    finally:
        if early:
            early.cancel()


async def _show_card(job: Job, draft: Draft, *, is_done: bool) -> None:
    await cards.send_what_does_not_fit(job, draft)
    await job.show(partial(cards.content_of, job.app, draft), Rank.CARD)
    assert job.message.message_id
    await job.mark_shown(Card(job.message.address.chat_id, job.message.message_id, draft.id), is_done=is_done)


async def _add_translation(job: Job, draft: Draft, under_way: asyncio.Task[None] | None) -> None:
    """The turn is not done until the cards show it, so a restart still owes it."""
    await (under_way or _translate(job, draft, await job.store.cards.showing_prompt_of(draft.turn_id)))
    for card in await job.store.cards.showing_prompt_of(draft.turn_id):
        await cards.redraw(job.app, card)


async def _translate(job: Job, draft: Draft, previewed_on: Sequence[Card] = ()) -> None:
    def preview(so_far: str) -> None:
        job.translation_so_far = so_far
        for card in previewed_on:
            cards.redraw_when_there_is_room(job.app, card)

    if draft.translation is not None:
        return
    call = messages.translate(draft.prompt, language.english_name(draft.language))
    try:
        translation = tags.without_tags(
            await job.complete(call, preview if previewed_on else None, purpose="translation")
        )
    except Fault as fault:
        log.warning("A translation failed: %s", fault)
        translation = ""
    job.translation_so_far = translation
    await job.store.drafts.set_translation(draft.turn_id, translation)


async def _rewrite_intent(job: Job, draft: Draft) -> None:
    lineage = await job.store.drafts.lineage(draft)
    call = messages.rewrite_intent(lineage.intent, lineage.requests_since)
    try:
        intent = tags.without_tags(await job.complete(call, purpose="intent"))
    except Fault as fault:
        log.warning("An intent was not rewritten: %s", fault)  # the next turn uses the last good one
        return
    if intent:
        await job.store.drafts.set_intent(draft.id, intent)
