"""Working from a finished picture: Again, Retouch, Fix, Next in series and File."""

from dataclasses import replace

from handlers.context import cards
from handlers.context.notice import Gone, Notice
from handlers.context.visit import PressVisit
from handlers.conversation import turns
from handlers.conversation.drafting import photos_behind
from handlers.conversation.purposes import ForPrompt
from handlers.renders import delivery, spending
from handlers.renders.abilities import require_edits, require_kept
from handlers.ui import language
from handlers.ui.catalogue import _, speaking
from handlers.ui.messenger import Content, Undeliverable
from storage.records import UNDER_WAY, Kind, Opening, Part, Render, RenderState


async def again(visit: PressVisit) -> None:
    """Again on a picture, and Retry on a render that failed."""
    render = await visit.render()
    if render.state in (*UNDER_WAY, RenderState.CANCELLED):
        raise Gone
    draft = await visit.draft(render.draft_id)
    if render.kind == Kind.SKETCH:
        spending.require_the_count_it_shows(visit)
    # A failure that cost nothing reopens the card, which may show another draft by now.
    is_approval = render.kind in (Kind.PICTURE, Kind.LARGE)
    is_reopened = is_approval and not cards.stands_approved(await visit.store.ledger.of_draft(draft.id))
    card_id = await spending.card_to_buy_from(visit, draft, render.reply_to) if is_reopened else None
    async with cards.holding(visit.app, draft, card_id):
        await spending.buy(
            visit,
            draft,
            follows=render.purchase_id or render.id,
            reply_to=card_id or render.reply_to or visit.pressed_id,
            kind=render.kind,
            source_id=render.source_id,
        )


async def retouch(visit: PressVisit) -> None:
    opening = await _for_a_retouch(visit, await visit.render())
    await visit.ask(_("What should I retouch? The rest stays as it is."), opening, _("Make the moon red"))


async def fix(visit: PressVisit) -> None:
    """A retouch of what the check found."""
    if not (render := await visit.render()).missed:
        raise Gone
    opening, spoken = await _for_a_retouch(visit, render), (await visit.draft(render.draft_id)).language
    with speaking(language.of_chat(visit.chat, spoken)):
        request = _("Correct this mistake, which says what is there and then what I asked for: {findings}").format(
            findings="; ".join(render.missed)
        )
    await turns.begin(visit, opening, Part(visit.id, request), once=f"fix:{render.id}", language=spoken)


async def next_in_series(visit: PressVisit) -> None:
    render = await visit.render()
    draft = await visit.draft(render.draft_id)
    photos = photos_behind(await visit.store.drafts.line(draft.id))[: visit.app.rules.can.references]
    photos = photos if await visit.store.pictures.are_kept(photos) else []
    purpose = ForPrompt(series=draft.scene, photos=photos, anchor=draft.anchor_id or render.id)
    question = _("What is the next scene? The characters, style and shape stay the same.")
    await visit.ask(question, purpose.opening(style=draft.style, ratio=draft.ratio), _("At the market"))


async def send_file(visit: PressVisit) -> None:
    render = await visit.render()
    address = replace(visit.address, reply_to=visit.pressed_id)
    await require_kept(visit.app, render.id)
    visit.before_answering()
    try:
        await delivery.send_original(visit.app, address, render, Content())
    except Undeliverable:
        raise Notice(_("Telegram did not let me send a file here.")) from None


async def _for_a_retouch(visit: PressVisit, render: Render) -> Opening:
    require_edits(visit.app)
    await require_kept(visit.app, render.id)
    draft = await visit.draft(render.draft_id)
    return ForPrompt(retouches=draft.scene, photos=[render.id]).opening(draft.id)
