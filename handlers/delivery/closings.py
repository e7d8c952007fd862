"""A set's closing messages. Each is drawn from the store, and so shows the set as it is then."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from handlers.context.app import App
from handlers.ui import set_layout
from handlers.ui.catalogue import speaking
from handlers.ui.messenger import Address, Content, Undeliverable
from handlers.ui.pacer import Rank
from storage.records import Card, Draft, Face
from studio import sets

LIVE = 2  # older ones are drawn a last time, so that a change costs few edits however long the set's history


async def content_of(app: App, draft: Draft) -> Content:
    """From any of the set's plans."""
    now = await sets.present(app.studio, draft)
    pictures = [each.picture for each in now.pages if each.picture]
    latest = max([*now.tries, *pictures], key=lambda each: each.id, default=None)
    with speaking(app.studio.language_of(now.draft)):
        return set_layout.closing(now, await app.count_left_after(latest) if latest else "", app.admins.ids)


def card_for(draft: Draft, chat_id: int, message_id: int) -> Card:
    return Card(chat_id, message_id, sets.plan_of(draft).set_id, Face.CLOSING)


async def send(
    app: App, address: Address, draft: Draft, once_sent: Callable[[], Awaitable[None]] | None = None
) -> None:
    """`once_sent` does not wait for the earlier ones to be drawn again."""
    message = app.screen.message(address, None)
    with suppress(Undeliverable):
        await message.show(partial(content_of, app, draft), rank=Rank.CARD)
    if once_sent:
        await once_sent()
    if message.message_id:
        await app.store.cards.put(card_for(draft, message.address.chat_id, message.message_id))
    await redraw(app, draft, but=message.message_id)


async def redraw(app: App, draft: Draft, *, but: int | None = None) -> None:
    set_id = sets.plan_of(draft).set_id
    for place, card in enumerate(await app.store.cards.closing(set_id)):
        message = app.screen.message(Address(card.chat_id), card.message_id)
        with suppress(Undeliverable), speaking(app.studio.language_of(draft)):
            if card.message_id != but:
                drawing = partial(content_of, app, draft) if place < LIVE else set_layout.closed(set_id)
                await message.show(drawing, even_if_deleted=False)
        if place >= LIVE:
            await app.store.cards.put(replace(card, face=Face.CLOSED))
