"""What the migrations do to the stores of each release, on both databases."""

import asyncio
import re
import signal
import sys
from contextlib import aclosing
from pathlib import Path

import pytest
import sqlalchemy as sa

from sandbox.process import CHECKOUT
from storage import copying, schema, tables
from storage.database import Database
from storage.facts import BACKUP
from storage.records import Attachment, Face, Seat, TurnState
from storage.renders import RenderState
from storage.store import Store

FIRST, SECOND = "schema-0001-every-kind.db", "schema-0007-every-kind.db"
RENAMED = {("drafts", "request"): "text"}
# The conversations on each upgraded store show that these mean what they did.
RESHAPED = {
    "drafts": {"picture_ids", "exact", "retouches", "enlarges", "plan"},
    "turns": {"opening"},
    "questions": {"opening"},
    "seats": {"asked"},
    "renders": {"kind"},
    "usage": {"chat_tokens", "image_tokens"},
    "alembic_version": {"version_num"},
}
pytestmark = pytest.mark.new_database
only_the_first = pytest.mark.parametrize("database", [FIRST], indirect=True)


@pytest.fixture(params=[FIRST, SECOND])
async def database(request, database_url, old_store):
    await old_store(request.param, database_url)
    async with aclosing(Database(database_url)) as database:
        yield database


async def contents(database):
    def read(db):
        found = sa.MetaData()
        found.reflect(db)
        ordered = {name: table.select().order_by(*table.primary_key) for name, table in found.tables.items()}
        return {name: [dict(row) for row in db.execute(query).mappings()] for name, query in ordered.items()}

    async with database.engine.connect() as db:
        return await db.run_sync(read)


async def raw_contents(database):
    """Far quicker to read, and it has the columns of empty tables too."""

    def read(db):
        results = {name: db.exec_driver_sql(f"SELECT * FROM {name}") for name in sa.inspect(db).get_table_names()}
        return {
            name: ([*result.keys()], sorted(repr(tuple(row)) for row in result)) for name, result in results.items()
        }

    async with database.engine.connect() as db:
        return await db.run_sync(read)


@only_the_first
async def test_the_fixture_holds_a_row_of_every_kind(database):
    rows = await contents(database)

    def kinds(table, column):
        return {row[column] for row in rows[table]}

    assert all(rows[table] for table in rows.keys() - {"erasures", "members", "receipts"})  # which came later
    assert kinds("renders", "state") == set(RenderState) - {RenderState.HELD}  # which release 1 did not have
    assert kinds("turns", "state") == set(TurnState) - {TurnState.CANCELLED}
    assert kinds("cards", "face") == set(Face) - {Face.MORE, Face.MODELS, Face.CLOSING, Face.CLOSED}
    assert kinds("parts", "attachment") == {None, *Attachment}
    assert kinds("inbox", "state") == {"waiting", "finished", "set_aside"}
    assert {name.partition(":")[0] for name in kinds("facts", "name")} == {
        "first_admin",
        "claim_code",
        "knock",
        "fault",
    }
    assert {row["opening"]["kind"] for row in rows["turns"]} == {
        "prompt",
        "ideas",
        "cover",
        "interview",
        "fill",
        "export",
    }


async def test_every_value_is_kept_and_no_statement_touches_the_pictures(database):
    before, statements = await contents(database), []
    sa.event.listen(database.engine.sync_engine, "before_cursor_execute", lambda *event: statements.append(event[2]))
    await schema.migrate(database)
    assert statements
    assert not [each for each in statements if re.search(r'(TABLE|FROM|INTO|UPDATE|JOIN|ON) "?pictures|VACUUM', each)]

    after = await contents(database)
    for name in filter(before.get, before):
        kept = before[name][0].keys() - RESHAPED.get(name, set())
        then = [{column: row[column] for column in kept} for row in before[name]]
        assert [{column: row[RENAMED.get((name, column), column)] for column in kept} for row in after[name]] == then
    assert {each["id"] for each in after["purchases"]} == {each["purchase_id"] for each in after["renders"]}
    assert sum(each["counts_as"] for each in after["purchases"]) == sum(each["pictures"] for each in after["usage"])


async def test_every_row_is_read_as_its_type_and_a_draft_sends_what_it_did(database):
    before, store = await contents(database), Store(database)
    await store.open()

    for table in tables.metadata.sorted_tables:
        await database.read(lambda db, table=table: db.run_sync(lambda sync: sync.execute(table.select()).all()))
    for row in before["drafts"]:
        draft = await store.drafts.get(row["chat_id"], row["id"])
        assert list(draft.references) == ([row["enlarges"]] if row.get("enlarges") else row["picture_ids"])
        assert draft.scene == (f"{row['retouches']}\nThen: " if row["retouches"] else "") + row["prompt"]
    models = {row["id"]: row["model"] for row in before.get("charges", [])}
    for row in before["renders"]:
        render = await store.renders.get(row["chat_id"], row["id"])
        assert render.card_draft_id == (row.get("set_id") or row["draft_id"])
        assert render.order.model == models.get(str(row["id"]), "")


@pytest.mark.slow
async def test_a_migration_that_is_killed_at_any_step_loses_nothing(database, database_url):
    before = await raw_contents(database)
    killer = await asyncio.create_subprocess_exec(
        *(sys.executable, Path(__file__).with_name("kill_migrations.py"), database_url),
        env={"PYTHONPATH": str(CHECKOUT)},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    kills = 0
    while (ending := int(await killer.stdout.readline())) == -signal.SIGKILL:
        assert await raw_contents(database) == before
        kills += 1
        killer.stdin.write(b"go on\n")
    assert (ending, await killer.wait()) == (0, 0)
    assert kills >= 10
    assert (await raw_contents(database))["pictures"] == before["pictures"]
    assert await schema.is_current(database)


async def test_a_backup_made_before_the_upgrade_keeps_the_old_schema(database):
    await copying.back_up(database, Path("saved.db"))
    async with aclosing(Database("sqlite:///saved.db")) as saved:
        await Store(saved).facts.retract(BACKUP)
        assert await contents(saved) == await contents(database)


@only_the_first
async def test_release_1s_counts_stay_in_the_totals_at_an_unknown_price(database):
    counted = (await contents(database))["usage"]
    store = Store(database)
    await store.open()

    tallies = await store.usage.tallies("person_id", "")
    for name in ("pictures", "requests", "chat_tokens", "image_tokens"):
        assert sum(getattr(each, name) for each in tallies) == sum(row[name] for row in counted) > 0
    assert all(each.unpriced and each.id in store.access.names for each in tallies if each.pictures)


async def test_old_pictures_are_found_by_their_words_and_portraits_are_told_from_photos(database):
    store = Store(database)
    await store.open()
    rows = await contents(database)
    assert not rows["terms"], "indexing does not hold up the start"

    drafts = {row["id"]: row for row in rows["drafts"]}
    shown = [row for row in rows["renders"] if row["file_id"]]
    listed = {row["id"]: row for row in shown if row["id"] in await store.gallery.ids(seat_of(row))}
    assert listed
    for key, row in listed.items():
        assert key in await store.gallery.ids(seat_of(row), drafts[row["draft_id"]]["prompt"])
    for row in drafts.values():
        assert len(row["portraits"]) == len(row["characters"]) and set(row["portraits"]) <= set(row["photos"])


def seat_of(row):
    return Seat(row["chat_id"], row["topic_id"], row["person_id"])
