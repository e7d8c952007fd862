"""From schema 0001, on both databases. Never make the fixtures again.

Release 1 wrote the database while it talked with the sandbox, and was stopped with work under way. Each chat in it is
named for what was stored there. The JSON file holds what those chats showed, with each text cut short.
"""

import json
from contextlib import aclosing

import pytest

from sandbox.process import CHECKOUT
from storage.database import Database

EVERY_KIND = "schema-0001-every-kind.db"
CHATS = json.loads((CHECKOUT / "tests/fixtures/schema-0001-every-kind.json").read_text("utf-8"))
PEOPLE = ",".join(map(str, range(200, 240)))
pytestmark = pytest.mark.new_database


@pytest.fixture
async def database(database_url, old_store):
    await old_store(EVERY_KIND, database_url)
    async with aclosing(Database(database_url)) as database:
        yield database


@pytest.fixture
def people(old_chats):
    return old_chats(CHATS)


async def next_new(person, button):
    """A message with this button that release 1 did not show."""
    old = json.dumps(CHATS[person.user["first_name"]])
    while (message := await person.chat.next_with(button)).now.button(button)["callback_data"] in old:
        pass
    return message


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
