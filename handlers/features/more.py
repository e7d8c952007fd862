"""More, which swaps a picture's buttons for the rest: Large, Crop, Illustrate and Share."""

from dataclasses import replace

from handlers.context import cards
from handlers.context.notice import Gone, Notice
from handlers.context.visit import PressVisit
from handlers.renders import originals
from handlers.renders.abilities import require_kept
from handlers.renders.delivery import Uploads
from handlers.renders.orders import require_a_larger_size
from handlers.ui import language
from handlers.ui.buttons import Action, Button, button, grid, keyboard
from handlers.ui.catalogue import _, speak
from handlers.ui.messenger import Content, Undeliverable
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
    await _show(
        visit,
        render,
        [button(each, Action.CROP, render.id, where + each) for each in RATIOS if each != draft.ratio],
        across=5,
    )


async def crop(visit: PressVisit) -> None:
    render, ratio = await visit.render(), visit.press.choice.rpartition(" ")[2]
    if ratio not in RATIOS:
        raise Gone
    await require_kept(visit.app, render.id)
    visit.before_answering()
    async with visit.app.state(Uploads).lines.of(render.chat_id, Rank.ANSWER):
        try:
            if not (cut := await originals.crop_of(visit.store, render.id, proportion(ratio))):
                raise Notice(_("That picture is too large for me to crop. File sends the original."))
            with cut.file:
                name, address = (
                    f"inkbot-{render.id}-{ratio.replace(':', 'x')}.{cut.format}",
                    replace(visit.address, reply_to=visit.pressed_id),
                )
                await visit.app.messenger.send_document(address, name, cut.file, Content())
        except Undeliverable:
            raise Notice(_("Telegram did not let me send a file here.")) from None
    await show_more(visit)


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


async def _show(visit: PressVisit, render: Render, buttons: list[Button], across: int) -> None:
    rows = grid(buttons, across).inline_keyboard
    back = back_to_the_front(render, is_in_the_gallery=_is_in_the_gallery(visit))
    visit.before_answering()
    await visit.app.messenger.replace_buttons(render.chat_id, visit.message_id, keyboard(*rows, [back]))


def _is_in_the_gallery(visit: PressVisit) -> bool:
    return visit.press.choice.partition(" ")[0] == str(IN_THE_GALLERY)


async def _picture(visit: PressVisit) -> tuple[Render, Draft]:
    """A picture keeps its language, whoever presses."""
    render = await visit.render()
    draft = await visit.draft(render.draft_id)
    speak(language.of_chat(visit.chat, draft.language))
    return render, draft
