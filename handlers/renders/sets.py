"""Buys the pages of a plan. The first is painted first, and the rest match it."""

from collections.abc import Sequence
from dataclasses import replace

from handlers.context import anchors, cards
from handlers.context.notice import Notice
from handlers.context.visit import Visit
from handlers.renders import quotas, spending
from handlers.renders.abilities import require_its_references
from handlers.renders.orders import priced
from handlers.ui.catalogue import _
from handlers.ui.plans import plan_of
from prompts.structures import Page
from storage.records import PAINTED, Draft, Order, Purchase, Render
from storage.usage import Spent


async def approve(visit: Visit, draft: Draft, reply_to: int | None) -> None:
    renders = await visit.store.ledger.of_draft(draft.id)
    if cards.stands_approved(renders):
        raise spending.bought_once()
    await _buy_missing(visit, draft, renders, reply_to)


async def retry(visit: Visit, draft: Draft, at_most: int) -> None:
    """`at_most` is the number on the button."""
    renders = await visit.store.ledger.of_draft(draft.id)
    # If nothing was bought after all, the plan's card is open again, and may show another draft by now.
    is_open = not cards.stands_approved(renders)
    card_id = await (cards.card_to_buy_from(visit, draft) if is_open else cards.id_of_card(visit.app, draft.id))
    async with cards.holding(visit.app, draft, card_id):
        await _buy_missing(visit, draft, renders, card_id, at_most)


async def _buy_missing(
    visit: Visit, draft: Draft, renders: Sequence[Render], reply_to: int | None, at_most: int | None = None
) -> None:
    app, pages = visit.app, plan_of(draft).by_number
    if not all(render.was_told_before(visit.id) for render in renders):
        raise Notice(_("Those pictures are already on their way."))
    painted = await app.store.pages.painted(draft.id)
    if not (missing := [number for number in pages if number not in painted][:at_most]):
        raise Notice(_("Every page is painted. Redo changes one."))
    await require_its_references(app, draft)
    anchor_id, is_usable = await _anchor_for(visit, draft, renders)
    drafts = [_draft_of(draft, number, pages[number], anchor_id) for number in missing]
    orders = [
        Order(page.id, set_id=draft.id, anchor_id=anchor_id if is_usable and anchor_id != render_id else None)
        for render_id, page in enumerate(drafts, visit.id)
    ]
    orders = [priced(app.rules, order, app.rules.picture_price) for order in orders]
    once = f"{draft.id}/pages/{len(renders)}"  # the same for Approve and for every Retry, until one of them has bought
    purchase = Purchase(id=visit.id, **vars(visit.seat), draft_id=draft.id, once=once, counts_as=len(missing))
    try:
        if not await spending.pay(visit, purchase, orders, reply_to, drafts):
            raise spending.bought_once()
    except Spent as spent:
        if spent.scope == "budget" or len(missing) == 1:
            raise
        text = _("This set needs {count} pictures, which is over the daily limit, so none was bought. {pictures_left}.")
        left = await quotas.pictures_left(app, visit.seat)
        raise Notice(text.format(count=len(missing), pictures_left=left)) from None


async def _anchor_for(visit: Visit, draft: Draft, renders: Sequence[Render]) -> tuple[int, bool]:
    """The cover, else the first page that was painted, else the first that is bought now. And if it can be shown."""
    app = visit.app
    earliest = next((render.id for render in renders if render.state in PAINTED), visit.id)
    anchor_id = await anchors.anchor_of(app, draft) or await app.store.pages.in_place_of(earliest)
    is_there = anchor_id == visit.id or await app.store.pictures.are_kept([anchor_id])
    return anchor_id, is_there and anchors.has_room_for_an_anchor(app, draft)


def _draft_of(plan: Draft, number: int, page: Page, anchor_id: int) -> Draft:
    """An idea of its own, so that it can be refined and retouched like any other."""
    page_id = plan.id + number
    alone = replace(
        plan.variant(page_id, plan.seat, plan.ratio), parent_id=None, root_id=page_id, turn_id=page_id, depth=1
    )
    return replace(
        alone,
        request=page.caption,
        prompt=page.prompt,
        plan=None,
        article_id=None,
        anchor_id=anchor_id,
        page_id=page_id,
    )
