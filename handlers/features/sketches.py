"""Choosing among four: Sketches, Paint, Take and Vote."""

from handlers.context import cards
from handlers.context.notice import Gone, Notice
from handlers.context.reading import draft_shown_by
from handlers.context.visit import PressVisit
from handlers.ui.catalogue import _, speaking
from handlers.ui.messenger import Undeliverable
from storage.renders import Render
from studio import buying

POLL_SENT = "sent"


async def buy_sketches(visit: PressVisit) -> None:
    """On a card, or under an answer that offers them."""
    buying.require_sketchable(draft := await visit.draft())
    buying.require_the_sketch_count(visit.studio, draft, visit.press.number)
    is_on_a_card = visit.pressed and draft_shown_by(visit.pressed)
    card_id = visit.pressed_id if is_on_a_card else await cards.card_to_buy_from(visit, draft)
    async with cards.holding(visit.app, draft, card_id):
        visit.acknowledge_purchase(await buying.sketch(visit.studio, await visit.approval(card_id), draft))


async def finish(visit: PressVisit) -> None:
    sheet, draft = await visit.picture()
    sketch_id = await _picked_on(visit, sheet)
    approval = await visit.approval(visit.pressed_id)
    visit.acknowledge_purchase(await buying.finish(visit.studio, approval, draft, sketch_id))


async def take(visit: PressVisit) -> None:
    sketch_id = await _picked_on(visit, sheet := await visit.render())
    await buying.take(visit.studio, await visit.approval(visit.pressed_id), sheet, sketch_id)


async def vote(visit: PressVisit) -> None:
    (sheet, draft), facts = await visit.picture(), visit.store.facts
    if len(sketches := await _sketches_on(visit, sheet)) < 2:
        raise Gone
    if not await facts.claim(fact := f"vote:{sheet.id}", visit.id):
        raise Notice(_("The vote on these sketches has already begun."))
    visit.before_answering()
    with speaking(visit.studio.language_of(draft)):
        question = _("Which sketch do you like best? Anyone can then press its button on the sheet.")
    try:
        await visit.app.messenger.send_poll(visit.under_pressed, question, [str(n + 1) for n in range(len(sketches))])
    except Undeliverable:
        await facts.retract(fact)
        raise Notice(_("Telegram did not let me start a poll here.")) from None
    await facts.set(fact, POLL_SENT)


async def _sketches_on(visit: PressVisit, sheet: Render) -> list[int]:
    return buying.sketches_among(await visit.store.renders.of_purchase(sheet.purchase_id))


async def _picked_on(visit: PressVisit, sheet: Render) -> int:
    if (sketch_id := sheet.id + visit.press.number) not in await _sketches_on(visit, sheet):
        raise Gone
    return sketch_id
