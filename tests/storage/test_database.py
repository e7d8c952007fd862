import asyncio
from contextlib import aclosing
from functools import partial

import pytest
import sqlalchemy as sa

from storage import committer
from storage.database import Database
from storage.tables import facts


@pytest.mark.parametrize(
    "query",
    ["SELEKT 1", "SELECT 1 FROM nowhere", "SELECT nothing_at_all FROM facts", "SELECT " + "1, " * 3000 + "1"],
    ids=["syntax", "table", "column", "too wide"],
)
async def test_a_query_with_a_mistake_in_it_raises_at_once(database_url, query):
    async with aclosing(Database(database_url)) as database:
        with pytest.raises(sa.exc.DBAPIError):
            await asyncio.wait_for(database.write(lambda db: db.exec_driver_sql(query)), 20)
        assert await database.is_up()


async def test_writes_that_wait_together_share_a_commit_and_one_that_fails_takes_no_other_along(database_url):
    async def note(db, name):
        await db.execute(facts.insert(), {"name": name, "value": ""})
        if name == "c":
            raise LookupError
        return name

    async with aclosing(Database(database_url)) as database:
        await database.is_up()
        outcomes = await asyncio.gather(
            *(database.write(partial(note, name=name)) for name in "abcde"), return_exceptions=True
        )
        assert [each if isinstance(each, str) else type(each) for each in outcomes] == ["a", "b", LookupError, "d", "e"]
        assert set(await database.read(lambda db: db.scalars(sa.select(facts.c.name)))) == set("abde")


async def test_a_record_is_committed_ahead_of_waiting_writes_and_without_the_lease(database_url, monkeypatch):
    monkeypatch.setattr(committer, "SHARING_SECONDS", 3600)
    order = []

    async def note(_db, name):
        order.append(name)

    async with aclosing(Database(database_url)) as database:
        sa.event.listen(database.engine.sync_engine, "commit", lambda _db: order.append("commit"))
        await asyncio.gather(
            *(database.write(partial(note, name=name), is_urgent=name == "sent") for name in ("a", "b", "sent"))
        )
        assert order == ["sent", "commit", "a", "b", "commit"]

        database.gate.close()
        held_back = asyncio.create_task(database.write(partial(note, name="c")))
        await database.write(partial(note, name="stored"), is_urgent=True)
        database.gate.open()
        await held_back
        assert order[5:] == ["stored", "commit", "c", "commit"]
