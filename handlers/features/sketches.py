"""Choosing among four: Sketches, Paint, Take and Vote."""

from handlers.context import cards
from handlers.context.notice import Gone, Notice
from handlers.context.visit import PressVisit
from handlers.renders import abilities, queue, spending
from handlers.renders.abilities import require_kept
from handlers.renders.sheets import sketches_in
from handlers.ui.catalogue import _, speaking
from handlers.ui.messenger import Undeliverable
from providers import heavy
from storage.records import FIRST_RENDER, Draft, Kind, Purchase, Render

POLL_SENT = "sent"


async def buy_sketches(visit: PressVisit) -> None:
    """On a card, or under an answer that offers them."""
    draft = await visit.draft()
    if draft.retouches or draft.enlarges:
        raise Notice(_("This changes a picture that is already painted, so there is nothing to sketch."))
    spending.require_the_count_it_shows(visit)
    card_id = visit.pressed_id if visit.is_on_a_card else await cards.card_to_buy_from(visit, draft)
    async with cards.holding(visit.app, draft, card_id):
        await spending.buy(visit, draft, follows=FIRST_RENDER, reply_to=card_id, kind=Kind.SKETCH)


async def finish(visit: PressVisit) -> None:
    draft, sketch_id = await _picked(visit)
    await spending.buy(
        visit, draft, follows=FIRST_RENDER, reply_to=visit.pressed_id, kind=Kind.FINISH, source_id=sketch_id
    )


async def take(visit: PressVisit) -> None:
    """Delivers a sketch that was painted in full as a picture of its own."""
    draft, sketch_id = await _picked(visit)
    await require_kept(visit.app, sketch_id)
    await abilities.require_room(visit.app, size := await visit.store.pictures.size_of(sketch_id))
    purchase = Purchase(id=visit.id, **vars(visit.seat), draft_id=draft.id, once=f"take/{sketch_id}", counts_as=0)
    async with heavy.turn(size):
        if not await visit.store.ledger.take(purchase, sketch_id, reply_to=visit.pressed_id, buyer=visit.name):
            raise Notice(_("That one is already taken. /gallery has it."))
    visit.app.state(queue.RenderQueue).bell.set()


async def vote(visit: PressVisit) -> None:
    (sheet, draft), facts = await visit.picture(), visit.store.facts
    if len(sketches := await _sketches_on(visit, sheet)) < 2:
        raise Gone
    if not await facts.claim(fact := f"vote:{sheet.id}", visit.id):
        raise Notice(_("The vote on these sketches has already begun."))
    visit.before_answering()
    with speaking(visit.app.language_of(draft)):
        question = _("Which sketch do you like best? Anyone can then press its button on the sheet.")
    try:
        await visit.app.messenger.send_poll(visit.under_pressed, question, [str(n + 1) for n in range(len(sketches))])
    except Undeliverable:
        await facts.retract(fact)
        raise Notice(_("Telegram did not let me start a poll here.")) from None
    await facts.set(fact, POLL_SENT)


async def _sketches_on(visit: PressVisit, sheet: Render) -> list[int]:
    return sketches_in(await visit.store.ledger.of_purchase(sheet.purchase_id)) if sheet.kind == Kind.SKETCH else []


async def _picked(visit: PressVisit) -> tuple[Draft, int]:
    sheet, draft = await visit.picture()
    if (sketch_id := sheet.id + visit.press.number) not in await _sketches_on(visit, sheet):
        raise Gone
    return draft, sketch_id
