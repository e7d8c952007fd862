"""The work of a prompt's turn. The card gets its buttons the moment the prompt is whole."""

import asyncio
import logging
from functools import partial

from handlers.context import cards
from handlers.context.job import Job
from handlers.context.notice import Notice
from handlers.conversation.drafting import Brief, brief_for, recap_of
from handlers.ui import faces, language
from handlers.ui.catalogue import ENGLISH, _
from handlers.ui.messenger import Content
from prompts import messages, replies
from providers.faults import Fault
from storage.records import Card, Draft, TurnState

log = logging.getLogger(__name__)


async def write(job: Job) -> None:
    if job.turn.state != TurnState.OPEN and job.turn.outcome is None:  # resumed, with the draft already stored
        draft = await job.store.drafts.get(job.seat.chat_id, job.turn.id)
    else:
        draft = await _write_draft(job, await brief_for(job))
    if not draft:
        return
    wants_translation = draft.language != ENGLISH and not draft.exact and draft.translation is None
    wants_intent = draft.depth > 1 and bool(draft.request) and not draft.intent
    if job.turn.state == TurnState.CLOSED:
        await _show_card(job, draft, is_done=not (wants_translation or wants_intent))
    job.before_answering()
    async with asyncio.TaskGroup() as extras:
        if wants_translation:
            extras.create_task(_translate(job, draft))
        if wants_intent:
            extras.create_task(_rewrite_intent(job, draft))


async def _write_draft(job: Job, brief: Brief) -> Draft | None:
    if not job.request.text and job.request.picture_ids:
        question = _("What shall I make of this photo?")
        await job.ask(question, brief.opening_with_photos(), _("My cat as a scholar"))
        return None
    if brief.is_exact:
        prompt = replies.without_control_tags(job.request.text)
        if not prompt:
            raise Notice(_("There are no words in that to paint from."))
    else:
        prompt = await job.complete(await brief.messages(), partial(_preview, job) if job.seat.is_private else None)
    draft = brief.draft(prompt)
    await job.close(draft)
    return draft


def _preview(job: Job, reply_so_far: str) -> None:
    async def drawing() -> Content | None:
        return faces.writing(text) if (text := replies.clean_so_far(reply_so_far)) else None

    job.message.preview(drawing)


async def _show_card(job: Job, draft: Draft, *, is_done: bool) -> None:
    if len(draft.prompt) > faces.PROMPT_LENGTH:
        await job.say_in_a_file(draft.prompt, "prompt.txt")
    await job.show(partial(cards.content_of, job.app, draft))
    assert job.message.message_id
    await job.mark_shown(Card(job.message.address.chat_id, job.message.message_id, draft.id), is_done=is_done)


# The translation and the intent follow. Neither holds anything up, and either may fail.


async def _translate(job: Job, draft: Draft) -> None:
    app = job.app
    shown = await job.store.cards.showing_prompt_of(draft.turn_id)

    def preview(so_far: str) -> None:
        job.translation_so_far = so_far
        for card in shown:
            cards.redraw_when_there_is_room(app, card)

    call = messages.translate(draft.prompt, language.english_name(draft.language))
    try:
        translation = await job.complete(call, preview if job.seat.is_private else None)
    except Fault as fault:
        log.warning("A translation failed: %s", fault)
        translation = ""
    await job.store.drafts.set_translation(draft.turn_id, translation)
    for card in await job.store.cards.showing_prompt_of(draft.turn_id):
        if job.seat.is_private:
            await cards.redraw(app, card)
        else:
            cards.redraw_when_there_is_room(app, card)


async def _rewrite_intent(job: Job, draft: Draft) -> None:
    try:
        intent = await job.complete(messages.rewrite_intent(await recap_of(job.store, draft)))
    except Fault as fault:
        log.warning("An intent was not rewritten: %s", fault)  # the next turn uses the last good one
    else:
        await job.store.drafts.set_intent(draft.id, intent)
