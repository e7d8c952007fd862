"""The buttons under a finished picture, and those that More swaps them for."""

from handlers.context import cards
from handlers.context.notice import Gone, sending_a_file
from handlers.context.visit import PressVisit
from handlers.conversation import turns
from handlers.delivery import sending
from handlers.ui.buttons import Action, Button, button, grid, two_rows
from handlers.ui.catalogue import _, speaking
from handlers.ui.messenger import Content
from handlers.ui.picture_buttons import IN_THE_GALLERY, back_to_the_front, picture_keyboard, ways_on
from storage.records import Draft, Enlargement, Part
from storage.renders import UNDER_WAY, Finish, Lettered, Render, RenderState, Sketches
from studio import buying, drafting, versions
from studio.lettered import without_moves
from studio.ratios import RATIOS


async def again(visit: PressVisit) -> None:
    """Again on a picture, and Retry on a render that failed."""
    render, draft = await visit.picture()
    if render.state in (*UNDER_WAY, RenderState.CANCELLED):
        raise Gone
    if isinstance(render.kind, Sketches):
        buying.require_the_sketch_count(visit.studio, draft, visit.press.number)
    # A failure that cost nothing reopens the card, which may show another draft by now.
    is_reopened = not isinstance(render.kind, Sketches | Finish) and not await buying.is_approved(visit.studio, draft)
    card_id = await cards.card_to_buy_from(visit, draft, render.delivery.reply_to) if is_reopened else None
    async with cards.holding(visit.app, draft, card_id):
        approval = await visit.approval(card_id or render.delivery.reply_to or visit.pressed_id)
        visit.acknowledge_purchase(await buying.repeat(visit.studio, approval, draft, render))


async def retouch(visit: PressVisit) -> None:
    opening = await drafting.to_retouch(visit.studio, await visit.render())
    await visit.ask(_("What should I retouch? The rest stays as it is."), opening, _("Make the moon red"))


async def fix(visit: PressVisit) -> None:
    """A retouch of what the check found."""
    render, draft = await visit.picture()
    if not (findings := "; ".join(render.delivery.missed or ())):
        raise Gone
    opening = await drafting.to_retouch(visit.studio, render)
    with speaking(visit.studio.language_of(draft)):
        request = _("Correct this mistake, which says what is there and then what I asked for: {findings}")
    part = Part(visit.id, request.format(findings=findings))
    await turns.begin(visit, opening, part, once=f"fix:{render.id}", language=draft.language)


async def next_in_series(visit: PressVisit) -> None:
    render, draft = await visit.picture()
    question = _("What is the next scene? The characters, style and shape stay the same.")
    await visit.ask(question, await drafting.to_follow(visit.studio, draft, render.id), _("At the market"))


async def send_file(visit: PressVisit) -> None:
    render = await visit.render()
    await visit.studio.require_kept(render.id)
    visit.before_answering()
    with sending_a_file():
        await sending.send_original(visit.app, visit.under_pressed, render, Content())


async def show_more(visit: PressVisit) -> None:
    render, draft = await _picture_in_its_language(visit)
    where = IN_THE_GALLERY if _is_in_the_gallery(visit) else ""
    rules = visit.studio.rules_of(draft.request)
    rest = [button(_("🖌 Retouch"), Action.RETOUCH, render.id)] if rules.can.edits else []
    rest += [button(_("✂️ Crop"), Action.CROPS, render.id, where)]
    if not isinstance(draft.subject, Enlargement) and rules.times_larger(draft.request.ratio):
        rest += [button(_("🔍 Large"), Action.LARGE, render.id)]
    in_front = picture_keyboard(render, draft, rules).inline_keyboard
    rest += [each for each in ways_on(render, draft) if where or not any(each in row for row in in_front)]
    if render.seat.is_private and render.delivery.file_id and visit.app.messenger.bot.supports_inline_queries:
        rest += [Button(_("↗️ Share"), switch_inline_query=f"#{render.id}")]
    if isinstance(render.kind, Lettered) and draft.undo_id:  # last, and so away from where Again comes
        rest += [button(_("↩️ Undo"), Action.UNDO_LETTERING, render.id)]
    await _swap_buttons(visit, render, rest)


async def show_the_front(visit: PressVisit) -> None:
    render, draft = await _picture_in_its_language(visit)
    await visit.replace_buttons(picture_keyboard(render, draft, visit.studio.rules_of(draft.request)))


async def enlarge(visit: PressVisit) -> None:
    """Gives a card, whose Approve paints the picture again at the host's largest size."""
    render, draft = await _picture_in_its_language(visit)
    width, height = visit.studio.rules_of(draft.request).can.largest(draft.request.ratio) or (0, 0)
    warning = _(
        "Approve paints this picture again at about {size} pixels, and sends it as a file. "
        "Small details may move. It uses one of your pictures, and costs the bot's owner more than usual."
    ).format(size=f"{width} × {height}")
    async with visit.app.card_locks.of(render.chat_id, visit.pressed_id):
        large = await drafting.enlarge(
            visit.studio, without_moves(draft), render.clean_id, visit.id, visit.seat, say=warning
        )
        await visit.select(large, visit.seat)
        await cards.send(visit, large)


async def list_crops(visit: PressVisit) -> None:
    render, draft = await _picture_in_its_language(visit)
    await visit.studio.require_kept(render.id)
    where = f"{IN_THE_GALLERY} " if _is_in_the_gallery(visit) else ""
    shapes = [button(each, Action.CROP, render.id, where + each) for each in RATIOS if each != draft.request.ratio]
    await _swap_buttons(visit, render, shapes)


async def crop(visit: PressVisit) -> None:
    render, ratio = await visit.render(), visit.press.choice.rpartition(" ")[2]
    if ratio not in RATIOS:
        raise Gone
    await _send_crop(visit, render, await visit.draft(render.draft_id), ratio)
    await show_more(visit)


async def crop_to_the_card(visit: PressVisit) -> None:
    """On a card whose shape has changed since its prompt was painted."""
    draft = await visit.draft()
    if not (pictures := (await versions.bought_for(visit.store, draft)).pictures):
        raise Gone
    await _send_crop(visit, pictures[-1], draft, draft.request.ratio)


async def _send_crop(visit: PressVisit, render: Render, draft: Draft, ratio: str) -> None:
    await visit.studio.require_kept(render.id)
    visit.before_answering()
    async with visit.app.messenger.room_for_a_file(render.chat_id):
        cut = await visit.studio.letterer.file_with(render.id, draft, ratio)
        assert cut
        name = f"inkbot-{render.id}-{ratio.replace(':', 'x')}.{cut.format}"
        with cut.file, sending_a_file():
            await visit.app.messenger.send_document(visit.under_pressed, name, cut.file, Content())


async def _swap_buttons(visit: PressVisit, render: Render, buttons: list[Button]) -> None:
    back = back_to_the_front(render, is_in_the_gallery=_is_in_the_gallery(visit))
    await visit.replace_buttons(grid([*buttons, back], across=4) if len(buttons) > 7 else two_rows([*buttons, back]))


def _is_in_the_gallery(visit: PressVisit) -> bool:
    return visit.press.choice.partition(" ")[0] == str(IN_THE_GALLERY)


async def _picture_in_its_language(visit: PressVisit) -> tuple[Render, Draft]:
    render, draft = await visit.picture()
    visit.speak_as_pressed(otherwise=draft.language)
    return render, draft
