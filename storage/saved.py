"""What a chat has saved: its characters, its templates and its people's seals."""

import itertools
import re
from dataclasses import dataclass, replace

import sqlalchemy as sa

from storage.database import Connection, Database, Queries, reads, writes
from storage.records import Seat
from storage.sql import every, put
from storage.tables import characters, seals, templates


@dataclass(frozen=True)
class Character:
    id: int
    chat_id: int
    person_id: int
    name: str
    picture_id: int


def name_key(name: str) -> str:
    """Two names with the same key are the same name."""
    return with_straight_apostrophes(name.casefold())


def with_straight_apostrophes(text: str) -> str:
    return re.sub("[‘’ʼ`´]", "'", text)


class Characters(Queries):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._chats_with_any: set[int] = set()  # so that most turns need no query

    @reads
    async def load(self, db: Connection) -> None:
        self._chats_with_any = set(await db.scalars(sa.select(characters.c.chat_id).distinct()))

    async def of_chat(self, *its_ids: int) -> list[Character]:
        """Takes its present id, and then any that it had before."""
        return await self.in_the_database(its_ids[0]) if self._chats_with_any & {*its_ids} else []

    @reads
    async def in_the_database(self, db: Connection, chat_id: int) -> list[Character]:
        """Also for a painter, which does not hear of those that are saved."""
        return await _characters_of(db, chat_id)

    async def save(self, character: Character, limit: int) -> bool:
        """Replaces one of the same name. False if the chat has no room."""
        self._chats_with_any.add(character.chat_id)
        return await self.database.write(lambda db: _save_character(db, character, limit))

    @writes
    async def delete(self, db: Connection, character_id: int) -> None:
        await db.execute(characters.delete().where(characters.c.id == character_id))


async def _save_character(db: Connection, character: Character, limit: int) -> bool:
    saved = await _characters_of(db, character.chat_id)
    replaced = [each.id for each in saved if name_key(each.name) == name_key(character.name)]
    if len(saved) - len(replaced) >= limit:
        return False
    await db.execute(characters.delete().where(characters.c.id.in_(replaced)))
    await put(db, characters, vars(character))
    return True


async def _characters_of(db: Connection, chat_id: int) -> list[Character]:
    return await every(
        db, Character, characters.select().where(characters.c.chat_id == chat_id).order_by(characters.c.id)
    )


@dataclass(frozen=True)
class Template:
    id: int
    chat_id: int
    person_id: int
    name: str
    text: str


class Templates(Queries):
    @reads
    async def of_chat(self, db: Connection, chat_id: int) -> list[Template]:
        return await _templates_of(db, chat_id)

    @writes
    async def save(self, db: Connection, template: Template, limit: int) -> Template | None:
        """Numbers the name if it is taken. None if the chat has no room."""
        saved = await _templates_of(db, template.chat_id)
        if earlier := next((each for each in saved if each.id == template.id), None):
            return earlier
        if len(saved) >= limit:
            return None
        taken = {each.name for each in saved}
        names = itertools.chain([template.name], (f"{template.name}-{number}" for number in itertools.count(2)))
        template = replace(template, name=next(name for name in names if name not in taken))
        await db.execute(templates.insert(), vars(template))
        return template

    @writes
    async def delete(self, db: Connection, template_id: int) -> None:
        await db.execute(templates.delete().where(templates.c.id == template_id))


async def _templates_of(db: Connection, chat_id: int) -> list[Template]:
    return await every(db, Template, templates.select().where(templates.c.chat_id == chat_id).order_by(templates.c.id))


class Seals(Queries):
    @reads
    async def of_chat(self, db: Connection, chat_id: int) -> dict[int, str]:
        """By person."""
        return dict(
            (await db.execute(sa.select(seals.c.person_id, seals.c.text).where(seals.c.chat_id == chat_id))).all()
        )

    async def of(self, seat: Seat) -> str:
        return (await self.of_chat(seat.chat_id)).get(seat.person_id, "")

    @writes
    async def save(self, db: Connection, seat: Seat, text: str) -> None:
        """An empty one removes it."""
        await db.execute(seals.delete().where(seals.c.chat_id == seat.chat_id, seals.c.person_id == seat.person_id))
        if text:
            await db.execute(seals.insert().values(chat_id=seat.chat_id, person_id=seat.person_id, text=text))
