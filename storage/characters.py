"""A chat's saved characters."""

from dataclasses import dataclass

import sqlalchemy as sa

from storage.database import Connection, Database, Queries, reads, writes
from storage.sql import every, put
from storage.tables import characters


@dataclass(frozen=True)
class Character:
    id: int
    chat_id: int
    person_id: int
    name: str
    picture_id: int


class Characters(Queries):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._chats_with_any: set[int] = set()  # so that most turns need no query

    @reads
    async def load(self, db: Connection) -> None:
        self._chats_with_any = set(await db.scalars(sa.select(characters.c.chat_id).distinct()))

    async def of_chat(self, *its_ids: int) -> list[Character]:
        """Takes its present id, and then any that it had before."""
        return (
            await self.database.read(lambda db: _of_chat(db, its_ids[0])) if self._chats_with_any & {*its_ids} else []
        )

    async def save(self, character: Character, limit: int) -> bool:
        """Replaces one of the same name. False if the chat has no room."""
        self._chats_with_any.add(character.chat_id)
        return await self.database.write(lambda db: _save(db, character, limit))

    @writes
    async def delete(self, db: Connection, character_id: int) -> None:
        await db.execute(characters.delete().where(characters.c.id == character_id))


async def _save(db: Connection, character: Character, limit: int) -> bool:
    saved = await _of_chat(db, character.chat_id)
    replaced = [each.id for each in saved if each.name.casefold() == character.name.casefold()]
    if len(saved) - len(replaced) >= limit:
        return False
    await db.execute(characters.delete().where(characters.c.id.in_(replaced)))
    await put(db, characters, vars(character))
    return True


async def _of_chat(db: Connection, chat_id: int) -> list[Character]:
    return await every(
        db, Character, characters.select().where(characters.c.chat_id == chat_id).order_by(characters.c.id)
    )
