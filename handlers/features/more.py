"""More, which swaps a picture's buttons for the rest, and Crop, which is a list behind it."""

from handlers.context.notice import Gone, Notice, sending_a_file
from handlers.context.visit import PressVisit
from handlers.renders import originals
from handlers.renders.abilities import require_kept
from handlers.renders.delivery import Uploads
from handlers.ui.buttons import Action, Button, button, grid, keyboard
from handlers.ui.catalogue import _, speak
from handlers.ui.messenger import Content
from handlers.ui.pacer import Rank
from handlers.ui.picture_faces import IN_THE_GALLERY, back_to_the_front, picture_keyboard
from handlers.ui.ratios import RATIOS
from providers.image_apis.base import proportion
from storage.records import Draft, Kind, Render


async def show_more(visit: PressVisit) -> None:
    render, draft = await _picture(visit)
    where, rest = IN_THE_GALLERY if _is_in_the_gallery(visit) else "", list[Button]()
    if render.kind != Kind.LARGE and visit.app.rules.times_larger(draft.ratio):
        rest += [button(_("🔍 Large"), Action.LARGE, render.id)]
    rest += [button(_("✂️ Crop"), Action.CROPS, render.id, where)]
    if draft.article_id:
        rest += [button(_("📚 Illustrate"), Action.ILLUSTRATE_COVER, render.id)]
    if render.seat.is_private and render.file_id and visit.app.messenger.bot.supports_inline_queries:
        rest += [Button(_("↗️ Share"), switch_inline_query=f"#{render.id}")]
    await _show(visit, render, rest, across=2)


async def list_crops(visit: PressVisit) -> None:
    render, draft = await _picture(visit)
    await require_kept(visit.app, render.id)
    where = f"{IN_THE_GALLERY} " if _is_in_the_gallery(visit) else ""
    shapes = [button(each, Action.CROP, render.id, where + each) for each in RATIOS if each != draft.ratio]
    await _show(visit, render, shapes, across=3)


async def crop(visit: PressVisit) -> None:
    render, ratio = await visit.render(), visit.press.choice.rpartition(" ")[2]
    if ratio not in RATIOS:
        raise Gone
    await require_kept(visit.app, render.id)
    visit.before_answering()
    async with visit.app.state(Uploads).lines.of(render.chat_id, Rank.ANSWER):
        if not (cut := await originals.crop_of(visit.store, render.id, proportion(ratio))):
            raise Notice(_("That picture is too large for me to crop. File sends the original."))
        name = f"inkbot-{render.id}-{ratio.replace(':', 'x')}.{cut.format}"
        with cut.file, sending_a_file():
            await visit.app.messenger.send_document(visit.under_pressed, name, cut.file, Content())
    await show_more(visit)


async def show_the_front(visit: PressVisit) -> None:
    render, _draft = await _picture(visit)
    await visit.replace_buttons(picture_keyboard(render, can_edit=visit.app.rules.can.edits))


async def _show(visit: PressVisit, render: Render, buttons: list[Button], across: int) -> None:
    rows = grid(buttons, across).inline_keyboard
    back = back_to_the_front(render, is_in_the_gallery=_is_in_the_gallery(visit))
    await visit.replace_buttons(keyboard(*rows, [back]))


def _is_in_the_gallery(visit: PressVisit) -> bool:
    return visit.press.choice.partition(" ")[0] == str(IN_THE_GALLERY)


async def _picture(visit: PressVisit) -> tuple[Render, Draft]:
    render, draft = await visit.picture()
    speak(visit.app.language_of(draft))
    return render, draft
