"""Draws a card from what the store says at that moment, so that no late edit can undo a newer one."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from handlers.context.app import App
from handlers.context.job import Jobs
from handlers.ui import faces, language
from handlers.ui.catalogue import _, speaking
from handlers.ui.live import LiveMessage
from handlers.ui.messenger import Address, Content, Undeliverable
from prompts.replies import clean_so_far
from storage.records import Card, Draft, Face, RenderState


async def content_of(app: App, draft: Draft, card: Card | None = None) -> Content:
    renders = await app.store.ledger.of_draft(draft.id)
    if draft.translation is None and (job := app.state(Jobs).running.get(draft.turn_id)):
        draft = replace(draft, translation=clean_so_far(job.translation_so_far) or None)
    with speaking(language.of_chat(app.store.chats[draft.chat_id], draft.language)):
        status = None
        if renders and not draft.seat.is_private:
            status = _("✓ Approved. The picture comes as a reply.")  # a group has no edit to spare for more
        elif renders:
            is_waiting = renders[-1].state == RenderState.APPROVED
            status = faces.status(renders, await app.store.ledger.place_in_queue(renders[-1]) if is_waiting else 0)
        text = faces.card_text(draft, app.styles[draft.style], status)
        return Content(text, faces.card_keyboard(draft, card, app.styles, is_approved=bool(renders)))


async def put(app: App, card: Card) -> None:
    """Makes a message show this draft and face."""
    await app.store.cards.put(card)
    await redraw(app, card)


async def redraw(app: App, card: Card) -> None:
    with suppress(Undeliverable):
        await _message(app, card).show(partial(_as_it_stands, app, card), even_if_deleted=False)


def redraw_when_there_is_room(app: App, card: Card) -> None:
    _message(app, card).preview(partial(_as_it_stands, app, card))


def _message(app: App, card: Card) -> LiveMessage:
    return app.screen.message(Address(card.chat_id), card.message_id)


async def _as_it_stands(app: App, earlier: Card) -> Content | None:
    card = await app.store.cards.get(earlier.chat_id, earlier.message_id)
    if not card or card.face == Face.WRITING:
        return None
    draft = await app.store.drafts.get(card.chat_id, card.draft_id)
    return await content_of(app, draft, card) if draft else None
