"""Tells people how their render stands, and brings them the picture or the reason that there is none."""

import asyncio
from contextlib import suppress

from telegram import Message

from handlers.context import admins, cards
from handlers.context.app import App
from handlers.context.charging import watch_budget
from handlers.renders import originals
from handlers.renders.spending import RenderQueue, pictures_left
from handlers.ui import faces, language
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _, speak
from handlers.ui.causes import why_it_failed
from handlers.ui.locks import Locks
from handlers.ui.messenger import Address, Content, ShutOut, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.text import CAPTION_LENGTH, MESSAGE_LENGTH, clip, lines, paragraphs
from providers.faults import Cause, Service
from storage.records import PAINTED, Render, RenderState

UPLOADS_AT_ONCE = 32


class Uploads:
    """What waits for Telegram is in memory or on disk, so a chat has one photo and one file ready at a time."""

    def __init__(self) -> None:
        self.lines, self.photos = Locks(), asyncio.Semaphore(UPLOADS_AT_ONCE)


async def show_progress(app: App, render: Render) -> None:
    for card in await app.store.cards.showing(render.draft_id):
        cards.redraw_when_there_is_room(app, card)


async def redraw_cards(app: App, render: Render) -> None:
    for card in await app.store.cards.showing(render.draft_id):
        await cards.redraw(app, card)


async def report(app: App, render: Render) -> None:
    """Finishes a render that has an outcome. Each step is marked after it is done, so a kill only repeats one."""
    if not (draft := await app.store.drafts.get(render.chat_id, render.draft_id)):
        return
    speak(language.of_chat(app.store.chats[render.chat_id], draft.language))
    if not render.told:
        await (_deliver if render.state == RenderState.STORED else _explain)(app, render)
    if render.seat.is_private or render.state not in PAINTED or render.delay:
        await redraw_cards(app, render)
    await watch_budget(app)
    await app.store.ledger.settle(render.id)
    app.state(RenderQueue).outcomes["painted" if render.state in PAINTED else render.state] += 1


async def as_photo(app: App, render: Render) -> bytes | str:
    """What Telegram's sendPhoto will take for this render."""
    if photo := render.file_id or await app.state(originals.Photos).of(app.store, render.id):
        return photo
    raise Undeliverable("the picture is erased, or cannot be made into a photo")


async def send_original(
    app: App, address: Address, render: Render, caption: Content, rank: Rank = Rank.ANSWER
) -> Message | None:
    """None if the original is no longer kept."""
    async with app.state(Uploads).lines.of(render.chat_id, rank):
        if not (original := await originals.copy_of(app.store, render.id)):
            return None
        with original.file:
            name = f"inkbot-{render.id}.{original.format}"
            return await app.messenger.send_document(address, name, original.file, caption, rank=rank)


async def _deliver(app: App, render: Render) -> None:
    admins.note_success(app, Service.IMAGE)
    left = await pictures_left(app, render.seat)
    if render.buyer and not render.seat.is_private:
        left = _("{name}: {pictures_left}").format(name=render.buyer, pictures_left=left)
    revised = render.revised_prompt and _("The image model revised the prompt: {prompt}").format(
        prompt=render.revised_prompt
    )
    room = CAPTION_LENGTH - len(left) - 2
    buttons = faces.picture_keyboard(render, can_edit=app.rules.can.edits)
    caption = Content(paragraphs(revised and clip(revised, room), left), buttons)
    if not (sent := await _send_picture(app, render, caption)):
        await _mark_told(app, render, RenderState.UNDELIVERABLE)
        return
    await _mark_told(app, render, RenderState.DELIVERED, sent.photo[-1].file_id if sent.photo else None)
    if revised and len(revised) > room and render.seat.is_private:
        with suppress(Undeliverable):
            whole = Content(clip(revised, MESSAGE_LENGTH))
            await app.messenger.send(Address(render.chat_id, render.topic_id, sent.message_id), whole)


async def _send_picture(app: App, render: Render, caption: Content) -> Message | None:
    """As a photo, or else as a file, or else at least as a word of where it is."""
    address = Address(render.chat_id, render.topic_id, render.reply_to)
    try:
        async with app.state(Uploads).lines.of(render.chat_id, "photo"), app.state(Uploads).photos:
            return await app.messenger.send_photo(address, await as_photo(app, render), caption, rank=Rank.CARD)
    except ShutOut:
        return None
    except Undeliverable:
        pass
    with suppress(Undeliverable):
        return await send_original(app, address, render, caption, Rank.CARD)
    if await app.store.pictures.are_kept([render.id]):
        with suppress(Undeliverable):
            text = _("⚠️ The picture is ready, but I may not send photos here. Once I may, /gallery will show it.")
            await app.messenger.send(address, Content(text))
    return None


async def _explain(app: App, render: Render) -> None:
    cause = Cause(render.cause or Cause.INTERRUPTED)
    admins.note_fault(app, Service.IMAGE, cause)
    if render.state == RenderState.FAILED:
        cost = _("It cost nothing, and does not count against your pictures.")
    else:
        cost = _("It may have been billed. Retry buys another picture.")
    ways_on = [button(_("🔁 Retry"), Action.AGAIN, render.id), button(_("✏️ Refine"), Action.REFINE, render.draft_id)]
    notice = Content(lines(why_it_failed(Service.IMAGE, cause, render.detail), cost), keyboard(ways_on))
    with suppress(Undeliverable):
        await app.messenger.send(Address(render.chat_id, render.topic_id, render.reply_to), notice, rank=Rank.CARD)
    await _mark_told(app, render, render.state)


async def _mark_told(app: App, render: Render, state: str, file_id: str | None = None) -> None:
    await app.store.ledger.mark_told(render, state, file_id, after=app.store.inbox.last_id)
