"""A chat's saved prompt templates."""

import itertools
from dataclasses import dataclass, replace

from storage.database import Connection, Queries, reads, writes
from storage.sql import every
from storage.tables import templates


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
        return await _of_chat(db, chat_id)

    @writes
    async def save(self, db: Connection, template: Template, limit: int) -> Template | None:
        """Numbers the name if it is taken. None if the chat has no room."""
        saved = await _of_chat(db, template.chat_id)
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


async def _of_chat(db: Connection, chat_id: int) -> list[Template]:
    return await every(db, Template, templates.select().where(templates.c.chat_id == chat_id).order_by(templates.c.id))
