"""Shows how a render stands, and brings people its picture."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from markupsafe import escape
from telegram import Message

from handlers.context import cards
from handlers.context.app import App
from handlers.renders import captions, checking, originals
from handlers.ui.catalogue import _
from handlers.ui.locks import Locks
from handlers.ui.messenger import Address, Content, ShutOut, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.text import MESSAGE_LENGTH, clip
from storage.records import Draft, Kind, Render, RenderState

UPLOADS_AT_ONCE = 32


class Uploads:
    """What waits for Telegram is in memory or on disk, so a chat has one photo and one file ready at a time."""

    def __init__(self) -> None:
        self.lines, self._photos = Locks(), asyncio.Semaphore(UPLOADS_AT_ONCE)

    @asynccontextmanager
    async def place_for(self, chat_id: int) -> AsyncIterator[None]:
        """For making a photo and sending it."""
        async with self.lines.of(chat_id, "photo"), self._photos:
            yield


def address_of(render: Render) -> Address:
    return Address(render.chat_id, render.topic_id, render.reply_to)


async def mark_told(app: App, together: Sequence[Render], *, was_shown: bool = False) -> None:
    """Records that a message has told of them, and whether their pictures reached the chat."""
    state = RenderState.DELIVERED if was_shown else RenderState.UNDELIVERABLE
    await app.store.ledger.mark_all_told(together, state, after=app.store.inbox.last_id)


async def show_progress(app: App, render: Render) -> None:
    for card in await app.store.cards.showing(render.card_draft_id):
        cards.redraw_when_there_is_room(app, card)


async def redraw_cards(app: App, render: Render) -> None:
    for card in await app.store.cards.showing(render.card_draft_id):
        await cards.redraw(app, card)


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


async def deliver(app: App, draft: Draft, render: Render) -> None:
    address, caption = address_of(render), await captions.of_picture(app, draft, render)
    async with app.state(Uploads).place_for(render.chat_id):
        photo = None if render.kind == Kind.LARGE else await app.state(originals.Photos).of(app.store, render.id)
        sent = await _send_picture(app, address, render, photo, caption)
    if not sent:
        await mark_told(app, [render])
        return
    to_check = sent.message_id if app.vision_model and sent.chat_id == render.chat_id else None
    render = replace(render, file_id=sent.photo[-1].file_id if sent.photo else None, to_check=to_check)
    await mark_told(app, [render], was_shown=True)
    if to_check:
        await checking.start(app, render, photo)
    revised = captions.revised_prompt(render)
    if revised and escape(revised) not in caption.html and render.seat.is_private:
        with suppress(Undeliverable):
            await app.messenger.send(replace(address, reply_to=sent.message_id), Content(clip(revised, MESSAGE_LENGTH)))


async def _send_picture(
    app: App, address: Address, render: Render, photo: bytes | None, caption: Content
) -> Message | None:
    """As a photo, or else as a file, or else at least as a word of where it is."""
    try:
        if photo:
            return await app.messenger.send_photo(address, photo, caption, rank=Rank.CARD)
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
