"""Working from a finished picture: Again, Retouch, Fix, Next in series and File."""

from handlers.context import cards
from handlers.context.notice import Gone, sending_a_file
from handlers.context.visit import PressVisit
from handlers.conversation import turns
from handlers.conversation.drafting import photos_to_keep
from handlers.conversation.purposes import ForPrompt
from handlers.renders import delivery, spending
from handlers.renders.abilities import require_edits, require_kept
from handlers.ui.catalogue import _, speaking
from handlers.ui.messenger import Content
from storage.records import UNDER_WAY, Draft, Kind, Opening, Part, Render, RenderState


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
    card_id = await cards.card_to_buy_from(visit, draft, render.reply_to) if is_reopened else None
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
    opening = await _for_a_retouch(visit, *await visit.picture())
    await visit.ask(_("What should I retouch? The rest stays as it is."), opening, _("Make the moon red"))


async def fix(visit: PressVisit) -> None:
    """A retouch of what the check found."""
    render, draft = await visit.picture()
    if not render.missed:
        raise Gone
    opening = await _for_a_retouch(visit, render, draft)
    with speaking(visit.app.language_of(draft)):
        request = _("Correct this mistake, which says what is there and then what I asked for: {findings}").format(
            findings="; ".join(render.missed)
        )
    await turns.begin(visit, opening, Part(visit.id, request), once=f"fix:{render.id}", language=draft.language)


async def next_in_series(visit: PressVisit) -> None:
    render, draft = await visit.picture()
    photos = photos_to_keep(visit.app, await visit.store.drafts.line(draft.id))
    photos = photos if await visit.store.pictures.are_kept(photos) else []
    purpose = ForPrompt(series=draft.scene, photos=photos, anchor=draft.anchor_id or render.id)
    question = _("What is the next scene? The characters, style and shape stay the same.")
    await visit.ask(question, purpose.opening(style=draft.style, ratio=draft.ratio), _("At the market"))


async def send_file(visit: PressVisit) -> None:
    render = await visit.render()
    await require_kept(visit.app, render.id)
    visit.before_answering()
    with sending_a_file():
        await delivery.send_original(visit.app, visit.under_pressed, render, Content())


async def _for_a_retouch(visit: PressVisit, render: Render, draft: Draft) -> Opening:
    require_edits(visit.app)
    await require_kept(visit.app, render.id)
    return ForPrompt(retouches=draft.scene, photos=[render.id]).opening(draft.id)
