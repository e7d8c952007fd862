"""Working from a finished picture: Again, Retouch, Next in series and File."""

from dataclasses import replace

from handlers.context import cards
from handlers.context.notice import Gone, Notice
from handlers.context.visit import PressVisit
from handlers.conversation.drafting import photos_behind
from handlers.conversation.purposes import ForPrompt
from handlers.renders import delivery, spending
from handlers.renders.abilities import require_edits
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content, Undeliverable
from storage.records import UNDER_WAY, RenderState


async def again(visit: PressVisit) -> None:
    """Again on a picture, and Retry on a render that failed."""
    render = await visit.render()
    if render.state in (*UNDER_WAY, RenderState.CANCELLED):
        raise Gone
    draft = await visit.draft(render.draft_id)
    # A failure that cost nothing reopens the card, which may show another draft by now.
    is_reopened = not cards.stands_approved(await visit.store.ledger.of_draft(draft.id))
    card_id = await spending.card_to_buy_from(visit, draft, render.reply_to) if is_reopened else None
    async with cards.holding(visit.app, draft, card_id):
        await spending.buy(visit, draft, follows=render.id, reply_to=card_id or render.reply_to or visit.pressed_id)


async def retouch(visit: PressVisit) -> None:
    render = await visit.render()
    require_edits(visit.app)
    if not await visit.store.pictures.are_kept([render.id]):
        raise _not_kept()
    draft = await visit.draft(render.draft_id)
    opening = ForPrompt(retouches=draft.scene, photos=[render.id]).opening(draft.id)
    await visit.ask(_("What should I retouch? The rest stays as it is."), opening, _("Make the moon red"))


async def next_in_series(visit: PressVisit) -> None:
    draft = await visit.draft((await visit.render()).draft_id)
    photos = photos_behind(await visit.store.drafts.line(draft.id))[: visit.app.rules.can.references]
    purpose = ForPrompt(series=draft.scene, photos=photos if await visit.store.pictures.are_kept(photos) else [])
    question = _("What is the next scene? The characters, style and shape stay the same.")
    await visit.ask(question, purpose.opening(style=draft.style, ratio=draft.ratio), _("At the market"))


async def send_file(visit: PressVisit) -> None:
    render = await visit.render()
    address = replace(visit.address, reply_to=visit.pressed_id)
    if not await visit.store.pictures.are_kept([render.id]):
        raise _not_kept()
    visit.before_answering()
    try:
        await delivery.send_original(visit.app, address, render, Content())
    except Undeliverable:
        raise Notice(_("Telegram did not let me send a file here.")) from None


def _not_kept() -> Notice:
    return Notice(_("The original of this picture is no longer kept."))
