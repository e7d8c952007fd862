import asyncio
from contextlib import aclosing

import pytest
import sqlalchemy as sa

from storage.database import Database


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
