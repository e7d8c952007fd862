"""Finishes a purchase whose renders all have an outcome. A step is marked once done, so a kill repeats one."""

from collections.abc import Sequence
from contextlib import suppress

from handlers.context import admins
from handlers.context.app import App
from handlers.context.charging import watch_budget
from handlers.renders import albums, captions, delivery, sheets
from handlers.renders.queue import RenderQueue
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _, speak
from handlers.ui.messenger import Content, Undeliverable
from handlers.ui.pacer import Rank
from providers.faults import Service
from storage.records import PAINTED, Draft, Kind, Render, RenderState


async def report(app: App, together: Sequence[Render]) -> None:
    first = together[0]
    if not (draft := await app.store.drafts.get(first.chat_id, first.card_draft_id)):
        return
    speak(app.language_of(draft))
    untold = [render for render in together if not render.told]
    _note_health(app, untold)
    if first.set_id and any(render.state != RenderState.CANCELLED for render in together):
        await albums.deliver(app, draft, together)
    elif untold:
        await _tell(app, draft, untold)
    if first.seat.is_private or any(render.state not in PAINTED or render.delay for render in together):
        await delivery.redraw_cards(app, first)
    await watch_budget(app)
    await app.store.ledger.settle(*(render.id for render in together))
    for render in together:
        app.state(RenderQueue).outcomes["painted" if render.state in PAINTED else render.state] += 1


def _note_health(app: App, untold: Sequence[Render]) -> None:
    for render in untold:
        if render.state != RenderState.STORED:
            admins.note_fault(app, Service.IMAGE, captions.cause_of(render))
        elif render.sent_at:
            admins.note_success(app, Service.IMAGE)


async def _tell(app: App, draft: Draft, untold: Sequence[Render]) -> None:
    if not any(render.state == RenderState.STORED for render in untold):
        await _explain(app, untold)
    elif untold[0].kind == Kind.SKETCH:
        await sheets.deliver(app, draft, untold)
    else:
        await delivery.deliver(app, draft, untold[0])


async def _explain(app: App, failed: Sequence[Render]) -> None:
    first, text = failed[0], captions.why_none_came(failed)
    if any(render.state == RenderState.UNKNOWN for render in failed):
        text += " " + (
            _("Retry buys four more sketches.") if first.kind == Kind.SKETCH else _("Retry buys another picture.")
        )
    retry = button(_("🔁 Retry"), Action.AGAIN, first.id)
    if first.kind == Kind.SKETCH:
        count = app.rules.sketches_count_as
        retry = button(_("🔁 Retry (uses {count})").format(count=count), Action.AGAIN, first.id, count)
    notice = Content(text, keyboard([retry, button(_("✏️ Refine"), Action.REFINE, first.draft_id)]))
    with suppress(Undeliverable):
        await app.messenger.send(delivery.address_of(first), notice, rank=Rank.CARD)
    await delivery.mark_told(app, failed)
