"""Large: a card whose Approve paints a picture again, at the host's largest size."""

from dataclasses import replace

from handlers.context import cards
from handlers.context.visit import PressVisit
from handlers.renders.abilities import require_a_larger_size, require_kept
from handlers.ui.catalogue import _, speak


async def enlarge(visit: PressVisit) -> None:
    """Gives a card. A picture has only one such draft, so two taps cannot lead to two purchases."""
    render, draft = await visit.picture()
    speak(visit.app.language_of(draft))
    require_a_larger_size(visit.app.rules, draft.ratio)
    await require_kept(visit.app, render.id)
    async with visit.app.state(cards.Holds).of(render.chat_id, visit.pressed_id):
        if not (large := await visit.store.drafts.enlarging(render.chat_id, render.id)):
            width, height = visit.app.rules.can.largest(draft.ratio) or (0, 0)
            warning = _(
                "Approve paints this picture again at about {size} pixels, and sends it as a file. "
                "Small details may move. It uses one of your pictures, and costs the bot's owner more than usual."
            ).format(size=f"{width} × {height}")
            large = replace(draft.variant(visit.id, visit.seat, draft.ratio), enlarges=render.id, say=warning)
            if draft.retouches:  # its translation is of the last change alone
                large = replace(large, translation=None)
            await visit.store.drafts.add_variant(large)
        await visit.store.seats.select(visit.seat, large.id)
        await cards.send(visit, large)
