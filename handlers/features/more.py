"""More, which swaps a picture's buttons for the rest, and Large."""

from dataclasses import replace

from handlers.context import cards
from handlers.context.visit import PressVisit
from handlers.renders.abilities import require_kept
from handlers.renders.orders import require_a_larger_size
from handlers.ui import language
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _, speak
from handlers.ui.picture_faces import IN_THE_GALLERY, back_to_the_front, picture_keyboard
from storage.records import Draft, Kind, Render


async def show_more(visit: PressVisit) -> None:
    render, draft = await _picture(visit)
    has_large = render.kind != Kind.LARGE and visit.app.rules.times_larger(draft.ratio)
    rest = [button(_("🔍 Large"), Action.LARGE, render.id)] if has_large else []
    back = back_to_the_front(render, is_in_the_gallery=visit.press.number == IN_THE_GALLERY)
    visit.before_answering()
    await visit.app.messenger.replace_buttons(render.chat_id, visit.message_id, keyboard(rest, [back]))


async def show_the_front(visit: PressVisit) -> None:
    render, _draft = await _picture(visit)
    visit.before_answering()
    front = picture_keyboard(render, can_edit=visit.app.rules.can.edits)
    await visit.app.messenger.replace_buttons(render.chat_id, visit.message_id, front)


async def enlarge(visit: PressVisit) -> None:
    """Gives a card. A picture has only one such draft, so two taps cannot lead to two purchases."""
    render, draft = await _picture(visit)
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
            await visit.store.drafts.add_variant(large)
        await visit.store.seats.select(visit.seat, large.id)
        await cards.send(visit, large)


async def _picture(visit: PressVisit) -> tuple[Render, Draft]:
    """A picture keeps its language, whoever presses."""
    render = await visit.render()
    draft = await visit.draft(render.draft_id)
    speak(language.of_chat(visit.chat, draft.language))
    return render, draft
