"""From schema 0001, on both databases. Never make the fixtures again.

Release 1 wrote the database while it talked with the sandbox, and was stopped with work under way. Each chat in it is
named for what was stored there. The JSON file holds what those chats showed, with each text cut short.
"""

import asyncio
import json
import re
import signal
import sys
from contextlib import aclosing
from pathlib import Path

import pytest
import sqlalchemy as sa

from sandbox.process import CHECKOUT
from sandbox.telegram.messages import Message, Version
from storage import copying, schema
from storage.database import Database
from storage.records import Attachment, Face, RenderState, TurnState
from storage.store import Store

EVERY_KIND = "schema-0001-every-kind.db"
CHATS = json.loads((CHECKOUT / "tests/fixtures/schema-0001-every-kind.json").read_text("utf-8"))
PEOPLE = ",".join(map(str, range(200, 240)))
pytestmark = pytest.mark.new_database


@pytest.fixture
async def database(database_url, old_store):
    await old_store(EVERY_KIND, database_url)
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


@pytest.fixture
def people(telegram, admin):
    """By the name of their chat, which is as it was."""
    found = {name: admin if name == "Ada" else telegram.person(chat["id"], name) for name, chat in CHATS.items()}
    for name, person in found.items():
        for shown in CHATS[name]["messages"]:
            keyboard = [[{"text": label, "callback_data": data}] for label, data in shown.get("buttons", {}).items()]
            version = Version(shown.get("text", ""), keyboard=keyboard)
            person.chat.post(Message(person.chat, telegram.bot, [version]))
    telegram.updates.next_id = 800_001
    return found


async def next_new(person, button):
    """A message with this button that release 1 did not show."""
    old = json.dumps(CHATS[person.user["first_name"]])
    while (message := await person.chat.next_with(button)).now.button(button)["callback_data"] in old:
        pass
    return message


async def test_the_fixture_holds_a_row_of_every_kind(database):
    rows = await contents(database)

    def kinds(table, column):
        return {row[column] for row in rows[table]}

    assert all(rows[table] for table in rows.keys() - {"erasures", "members", "receipts"})  # which came later
    assert kinds("renders", "state") == set(RenderState) - {RenderState.HELD}  # which release 1 did not have
    assert kinds("turns", "state") == set(TurnState) - {TurnState.CANCELLED}
    assert kinds("cards", "face") == set(Face)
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
    assert not [
        statement
        for statement in statements
        if re.search(r'(TABLE|FROM|INTO|UPDATE|JOIN|ON) "?pictures|VACUUM', statement)
    ]

    after = await contents(database)
    for name in before.keys() - {"alembic_version"}:
        assert [{column: row[column] for column in before[name][0]} for row in after[name]] == before[name]
    assert [purchase["id"] for purchase in after["purchases"]] == [each["purchase_id"] for each in after["renders"]]
    assert sum(each["counts_as"] for each in after["purchases"]) == sum(each["pictures"] for each in after["usage"])


@pytest.mark.slow
async def test_a_migration_that_is_killed_at_any_step_loses_nothing(database, database_url):
    before = await contents(database)
    killer = await asyncio.create_subprocess_exec(
        *(sys.executable, Path(__file__).with_name("kill_migrations.py"), database_url),
        env={"PYTHONPATH": str(CHECKOUT)},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    kills = 0
    while (ending := int(await killer.stdout.readline())) == -signal.SIGKILL:
        assert await contents(database) == before
        kills += 1
        killer.stdin.write(b"go on\n")
    assert (ending, await killer.wait()) == (0, 0)
    assert kills >= 10
    assert (await contents(database))["pictures"] == before["pictures"]
    assert await schema.is_current(database)


async def test_a_backup_made_before_the_upgrade_keeps_the_old_schema(database):
    await copying.back_up(database, Path("saved.db"))
    async with aclosing(Database("sqlite:///saved.db")) as saved:
        assert await contents(saved) == await contents(database)


async def test_unfinished_work_goes_on(database, people, idle_bot, models):
    await idle_bot.start(ADMIN_IDS="", ALLOWED_USERS=PEOPLE)

    for name, scene in {
        "message waiting": "a lotus",
        "turn open": "a frog on a leaf",
        "turn closed": "a moth",
        "restyling": "Ukiyo-e",
    }.items():
        assert scene in (await next_new(people[name], "Approve")).text
    assert await people["turn shown"].chat.next_saying("Stand-in for Russian")
    assert await people["ideas open"].chat.next_saying("What season")
    assert await people["concepts closed"].chat.next_saying("On rivers")
    assert await people["question closed"].chat.next_question()
    assert await people["render sent"].chat.next_saying("may have been billed")
    for name in ("render stored", "render queued", "press waiting"):
        assert await people[name].chat.next_picture()
    assert sorted(call.prompt.split(".")[0] for call in models.images.calls) == [
        "A picture of a deer",
        "A picture of a hare",
    ]
    assert sorted(call.role for call in models.chat.calls) == ["ideas", "translator", "writer", "writer", "writer"]


async def test_open_questions_take_their_answers(database, people, idle_bot):
    await idle_bot.start(ADMIN_IDS="", ALLOWED_USERS=PEOPLE)
    answers = {
        "asked to refine": ("on a cliff", "a pine; on a cliff"),
        "asked for exact": ("A blue square", "Exact words"),
        "asked about photo": ("as a scholar", "reference photo"),
        "asked to retouch": ("an orange beak", "Change only this: an orange beak"),
        "asked for scene": ("at the market", "earlier picture of a girl with a goose"),
        "asked for article": ("On tides.", "It answers “On tides.”"),
        "in interview": ("none", "Saved"),
        "asked for value": ("winter", "bird: wren season: winter"),
    }
    for name, (answer, _result) in answers.items():
        people[name].say(answer, reply_to=people[name].chat.messages[-1])
    for name, (_answer, result) in answers.items():
        assert await people[name].chat.next_saying(result)


async def test_old_buttons_work_and_buy_only_what_was_not_bought(database, people, idle_bot, telegram):
    def press(name, button):
        return people[name].press(next(m for m in people[name].chat.messages if m.now.button(button)), button)

    await idle_bot.start(ADMIN_IDS="", ALLOWED_USERS=PEOPLE)
    for name, button, result in [
        ("ideas shown", "in first snow", "a cat; in first snow"),
        ("concepts shown", "2. The climb", "A picture of A traveller"),
        ("turn failed", "Retry", "A picture of a fox"),
        ("styles open", "Gongbi", "Gongbi · 16:9"),
        ("ratios open", "3:2", "Ink wash · 3:2"),
        ("Ada", "Allow", "666 may now use"),
    ]:
        press(name, button)
        assert await people[name].chat.next_saying(result)
    for name, button in [
        ("render cancelled", "Approve"),
        ("retouch card", "Approve"),
        ("render failed", "Retry"),
        ("render unknown", "Retry"),
    ]:
        press(name, button)
        assert await people[name].chat.next_picture()
    assert "already" in await press("undeliverable", "Approve")


async def test_a_painter_refuses_the_database_of_another_release(postgres_url, old_store, stage, tmp_path):
    await old_store(EVERY_KIND, postgres_url)
    for words in ("older Inkbot (schema 0001)", "newer Inkbot (schema 9999)"):
        async with stage.bot(tmp_path, "painter", DATABASE_URL=postgres_url) as painter:
            assert await painter.exited() == 1
        assert words in painter.log
        async with aclosing(Database(postgres_url)) as database:
            await database.write(lambda db: db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'"))
    assert not stage.models.images.calls


async def test_release_1s_counts_stay_in_the_totals_at_an_unknown_price(database):
    counted = (await contents(database))["usage"]
    store = Store(database)
    await store.open()

    tallies = await store.usage.tallies("person_id", "")
    for name in ("pictures", "requests", "chat_tokens", "image_tokens"):
        assert sum(getattr(each, name) for each in tallies) == sum(row[name] for row in counted) > 0
    assert all(each.unpriced and each.id in store.access.names for each in tallies if each.pictures)
