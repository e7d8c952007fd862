"""The work of a prompt's turn: shows what the studio writes. A card gets its buttons the moment its prompt is whole."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import assert_never

from handlers.context import cards
from handlers.context.job import Job
from handlers.delivery import closings, sending
from handlers.ui import card_layout
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _, spoken
from handlers.ui.messenger import Content
from handlers.ui.pacer import Rank
from handlers.ui.text import MESSAGE_LENGTH
from prompts.structures import CAPTION_LENGTH, MOST_PAGES, Remarks
from prompts.tags import Tagged
from storage.records import Card, Draft, Plan, TurnState
from studio import follow_ups, mending, writing
from studio.following import Wording
from studio.talk import Talk
from studio.words import clip
from studio.writing import NeedsWords

HOLD_SECONDS = 8  # the longest that a busy group's card waits for its translation


def wording() -> Wording:
    return _wording_in(spoken())


@cache
def _wording_in(_language: str) -> Wording:
    """A crowd's waiting turns share it."""
    return Wording(
        nothing_changed=_("Nothing changed."),
        partly_followed=_("I could not do all of that."),
        no_such_version=_("There is no such earlier version; /history lists them."),
        no_such_shape=_("The ratios are: {ratios}"),
        no_room_for=_("The image model has no room for a photo of {names}."),
        buttons=card_layout.translated_labels(),
        name_of=card_layout.style_name,
        cannot_retouch=_("I cannot retouch, so this paints the picture afresh."),
        earlier_concepts=_("Earlier concepts can still be picked, by their own buttons."),
        most_pages=_("A set has at least 2 and at most {count} pages.").format(count=MOST_PAGES),
        no_such_page=_("Only a picture that is a page of a set has a caption."),
        caption_too_long=_("A caption has at most {count} characters.").format(count=CAPTION_LENGTH),
    )


async def write(job: Job, remarks: Remarks | None = None) -> None:
    preview = partial(_preview, job) if job.seat.is_private else None
    match result := await writing.write(job, wording(), preview, remarks):
        case Draft():
            if job.opening.aside:
                await job.store.seats.select(job.seat, result.id)
            await present(job, result)
        case Talk():
            await answer(job, result)
        case NeedsWords(next_words):
            await job.ask(_("What shall I make of this photo?"), next_words, _("My cat as a scholar"))
        case _:
            assert_never(result)


async def answer(job: Job, talk: Talk) -> None:
    given = talk.answer
    offers = card_layout.article_buttons(job.turn.id, given.offers)
    if "ideas" in given.offers and given.draft_id:
        offers.append(button(_("💡 Ideas"), Action.IDEAS, given.draft_id, talk.next_words.card_id or ""))
    if "sketches" in given.offers and given.draft_id:
        rules = job.studio.rules_of((await job.studio.draft(job.seat.chat_id, given.draft_id)).request)
        offers.append(card_layout.sketches_button(given.draft_id, rules.sketches_count_as))
    text = clip(given.say, MESSAGE_LENGTH) or _("This button will help:")
    await job.show_as_question(Content(text, grid(offers, across=2) if offers else None), talk.next_words)


async def present(job: Job, draft: Draft) -> None:
    """Sends the card, and then adds the translation and the intent. Either of those may fail."""
    if isinstance(draft.subject, Plan):
        await _present_a_plan(job, draft)
        return
    if job.turn.state == TurnState.CLOSED and (captioned := await writing.captioned_beside(job, draft)):
        await sending.arrive_at(job.app, job.address, captioned, None, captioned.id)
    if await writing.only_letters(job, draft):
        job.before_answering()
        await sending.arrive_at(
            job.app, job.address, draft, await job.studio.draft(draft.chat_id, job.opening.parent_id), job.turn.id
        )
        await job.show_nothing()
        return
    is_foreign, wants_an_intent = follow_ups.wants_a_translation(draft), follow_ups.wants_an_intent(draft)
    may_be_painted = draft.turn_id != draft.id  # its prompt is an earlier one
    # A busy group has no edit to spare, so there the translation comes with the card if it can.
    is_busy = not job.seat.is_private and job.app.messenger.pacer.is_busy(job.seat.chat_id)
    early = asyncio.create_task(_translate(job, draft)) if is_foreign and not job.seat.is_private else None
    try:
        if job.turn.state == TurnState.CLOSED:
            if early and is_busy:
                await asyncio.wait([early], timeout=HOLD_SECONDS)
            await _show_card(job, draft, is_done=not (is_foreign or wants_an_intent or may_be_painted))
        if may_be_painted:
            left = await job.store.drafts.get(draft.chat_id, job.opening.parent_id or 0)
            await sending.arrive_at(job.app, job.address, draft, left, job.turn.id)
        job.before_answering()
        async with asyncio.TaskGroup() as extras:
            if is_foreign:
                extras.create_task(_add_translation(job, draft, early))
            if wants_an_intent:
                extras.create_task(follow_ups.rewrite_intent(job, draft))
    finally:
        if early:
            early.cancel()


async def _present_a_plan(job: Job, draft: Draft) -> None:
    """One that needs no painting is applied at once, and its card is the set's new closing message."""
    if job.turn.state == TurnState.CLOSED:
        if not await mending.apply_if_free(job.studio, draft, draft.id):
            await _show_card(job, draft, is_done=True)
            return
        await job.show(partial(closings.content_of, job.app, draft), Rank.CARD)
        assert job.message.message_id
        await job.mark_shown(
            closings.card_for(draft, job.message.address.chat_id, job.message.message_id), is_done=False
        )
    await closings.redraw(job.app, draft, but=job.message.message_id)


def _preview(job: Job, read: Callable[[], Tagged]) -> None:
    async def drawing() -> Content | None:
        so_far = read()
        return card_layout.preview(so_far.prompt, so_far.say) if so_far.prompt or so_far.say else None

    job.message.preview(drawing)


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

    job.translation_so_far = await follow_ups.translate(job, draft, preview if previewed_on else None)
