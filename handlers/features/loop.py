"""The loop, from top to bottom: describe, watch the prompt being written, refine, approve.

What follows an approval is in `bot.painting` and `handlers.renders.delivery`.
"""

import asyncio
import logging
from functools import partial

from handlers.context import cards
from handlers.context.job import Job
from handlers.context.notice import Notice
from handlers.context.visit import MessageVisit, PressVisit
from handlers.conversation import turns
from handlers.conversation.drafting import Brief, brief_for, recap_of
from handlers.conversation.parts import attachment_of, part_of
from handlers.renders import spending
from handlers.ui import faces, language
from handlers.ui.catalogue import ENGLISH, _
from handlers.ui.messenger import Content
from prompts import messages, replies
from providers.faults import Fault
from storage.records import FIRST_RENDER, Attachment, Card, Draft, Opening, TurnState

log = logging.getLogger(__name__)

ASSENT = {"ok", "okay", "好", "好的", "确认"}

# 1. A person describes a picture, or a change to one.


async def draw(visit: MessageVisit) -> None:
    """/draw and /new start a new idea. As a reply to someone's message, that message is the request."""
    part = part_of(visit, with_quoted=True)
    if part.text or part.attachment:
        await turns.begin(visit, Opening(), part)
    else:
        await visit.store.seats.clear(visit.seat)
        await visit.ask(_("What shall I draw?"), Opening(), _("A fisherman on a winter river"))


async def describe(visit: MessageVisit) -> None:
    """Any message that is no command. It answers a question, refines a card, or goes on from the current draft."""
    if await _sounds_like_approval(visit):
        raise Notice(_("Typed words never buy a picture. Press the Approve button on the card, or send /approve."))
    replies_to = await _opening_replied_to(visit)
    if not replies_to and visit.words.names_the_bot and (visit.quoted or not visit.text):
        await draw(visit)
        return
    await _require_usable(visit, replies_to)
    await turns.hear(visit, part_of(visit), replies_to)


async def ask_for_change(visit: PressVisit) -> None:
    draft = await visit.draft()
    await visit.ask(_("What should change?"), Opening(parent_id=draft.id), _("Add a full moon"))


async def _sounds_like_approval(visit: MessageVisit) -> bool:
    word = "" if attachment_of(visit.message) else visit.text.casefold().strip(" .!。！✅")
    if word in ASSENT:  # unless it answers a question
        return not (await visit.store.seats.standing(visit.seat)).asked
    return word in ("approve", _("approve"))


async def _opening_replied_to(visit: MessageVisit) -> Opening | None:
    if visit.answered_draft_id and await visit.store.drafts.get(visit.seat.chat_id, visit.answered_draft_id):
        return Opening(parent_id=visit.answered_draft_id)
    return await visit.store.seats.question(visit.seat, visit.answered.message_id) if visit.answered else None


async def _require_usable(visit: MessageVisit, replies_to: Opening | None) -> None:
    attachment = attachment_of(visit.message)
    if attachment == Attachment.FILE:
        expected = replies_to or (await visit.store.seats.standing(visit.seat)).asked
        if not expected:
            raise Notice(_("For a cover from this file, reply to it with /cover."))
    elif not attachment and not (visit.text and (visit.message.text or visit.message.forward_origin)):
        raise Notice(_("I can work from words, a photo or a voice note, and from a .txt or .md file with /cover."))


# 2. The prompt is written, and the card gets its buttons the moment it is whole.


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


# 3. The translation and the intent follow. Neither holds anything up, and either may fail.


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


# 4. Approve buys a picture of exactly the prompt on that card.


async def approve(visit: PressVisit) -> None:
    draft = await visit.draft()
    if visit.pressed_id and not await visit.store.cards.get(draft.chat_id, visit.pressed_id):  # sent just before a kill
        await visit.store.cards.put(Card(draft.chat_id, visit.pressed_id, draft.id))
    await spending.buy(visit, draft, follows=FIRST_RENDER, reply_to=visit.pressed_id)


async def approve_command(visit: MessageVisit) -> None:
    if not visit.answered_draft_id and any(job.is_awaited_by(visit.seat) for job in visit.app.jobs.values()):
        raise Notice(_("The prompt is still being written. Approve it when its card is ready."))
    draft = await visit.draft_in_view()
    shown = await visit.store.cards.showing(draft.id)
    await spending.buy(visit, draft, follows=FIRST_RENDER, reply_to=shown[0].message_id if shown else visit.reply_to)
