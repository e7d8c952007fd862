"""Which message shows which draft."""

import sqlalchemy as sa

from storage.database import Connection, Queries, reads, writes
from storage.records import Card, Face
from storage.sql import every, first, put
from storage.tables import cards, drafts, seats

_IS_A_DRAFTS = cards.c.face.not_in([Face.CLOSING, Face.CLOSED])


async def put_card(db: Connection, card: Card) -> None:
    await put(db, cards, vars(card))


async def change_card(db: Connection, card: Card) -> None:
    """Whoever stood on the draft that the card showed now stands on its new one, unless another card shows the old."""
    this_card = (cards.c.chat_id == card.chat_id) & (cards.c.message_id == card.message_id)
    earlier = await db.scalar(sa.select(cards.c.draft_id).where(this_card))
    await put_card(db, card)
    if earlier not in (None, card.draft_id) and not await db.scalar(
        sa.select(sa.exists().where(cards.c.draft_id == earlier, _IS_A_DRAFTS))
    ):
        on_it = (seats.c.chat_id == card.chat_id) & (seats.c.draft_id == earlier)
        await db.execute(seats.update().where(on_it).values(draft_id=card.draft_id))


class Cards(Queries):
    @writes
    async def put(self, db: Connection, card: Card) -> None:
        await change_card(db, card)

    @reads
    async def get(self, db: Connection, chat_id: int, message_id: int) -> Card | None:
        return await first(db, Card, cards.select().where(cards.c.chat_id == chat_id, cards.c.message_id == message_id))

    @reads
    async def showing(self, db: Connection, draft_id: int) -> list[Card]:
        """Newest first."""
        query = cards.select().where(cards.c.draft_id == draft_id, _IS_A_DRAFTS)
        return await every(db, Card, query.order_by(cards.c.message_id.desc()))

    @reads
    async def closing(self, db: Connection, set_id: int) -> list[Card]:
        """The set's closing messages that show how it stands, newest first."""
        query = cards.select().where(cards.c.draft_id == set_id, cards.c.face == Face.CLOSING)
        return await every(db, Card, query.order_by(cards.c.message_id.desc()))

    async def message_of(self, draft_id: int, preferred: int | None = None) -> int | None:
        """The message that shows the draft: this one if it does, or else the newest."""
        showing = [card.message_id for card in await self.showing(draft_id)]
        return preferred if preferred in showing else next(iter(showing), None)

    @reads
    async def showing_prompt_of(self, db: Connection, turn_id: int) -> list[Card]:
        its_drafts = sa.select(drafts.c.id).where(drafts.c.turn_id == turn_id)
        return await every(db, Card, cards.select().where(cards.c.draft_id.in_(its_drafts)))
