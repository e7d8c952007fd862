"""Every later version must open what the first one wrote. Never make the file again, or change the data below.

In it, Ada let Ann in, who set the ratio 1:1, saved a template, and asked for a crane, which she refined and had
painted, for a carp, whose render went unknown, and for a pine, on whose card she pressed Refine.
"""

import shutil
import sqlite3
from contextlib import aclosing, closing
from pathlib import Path

import pytest

from sandbox.telegram.messages import Message, Version
from storage import schema
from storage.database import Database

FIRST = Path(__file__).parent.parent / "fixtures" / "schema-0001.db"
ROWS = {
    "access": 1,
    "cards": 4,
    "chats": 1,
    "drafts": 4,
    "facts": 1,
    "inbox": 11,
    "parts": 5,
    "pictures": 1,
    "questions": 1,
    "purchases": 2,
    "renders": 2,
    "seats": 1,
    "templates": 1,
    "turns": 5,
    "usage": 2,
}
TEMPLATE, CRANE, CRANE_IN_SNOW, PICTURE, CARP_NOTICE, QUESTION = 7, 9, 11, 12, 15, 18  # message ids


@pytest.fixture
def database_url(sqlite_url):
    shutil.copyfile(FIRST, "inkbot.db")
    return sqlite_url


@pytest.fixture
async def old_message(idle_bot, telegram, ann):
    """Starts the bot on the old file, with Ann's chat as long as it was then."""
    for _ in range(QUESTION):
        ann.chat.post(Message(ann.chat, telegram.bot, [Version("…")]))
    telegram.updates.next_id = 800_001
    await idle_bot.start(ALLOWED_USERS="")
    return ann.chat.find


async def test_it_opens_whole(database_url):
    async with aclosing(Database(database_url)) as database:
        await schema.migrate(database)
        assert await schema.is_current(database)
    with closing(sqlite3.connect("inkbot.db")) as db:
        assert {name: db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ROWS} == ROWS
        assert not db.execute("PRAGMA foreign_key_check").fetchall()


@pytest.mark.parametrize(
    ("message_id", "data", "scene"),
    [
        pytest.param(CRANE, "ok:1735732800575035:", "a crane.", id="Approve"),
        pytest.param(PICTURE, "again:1735732800700755:", "a crane; in first snow.", id="Again"),
        pytest.param(CARP_NOTICE, "again:1735732801126394:", "a carp.", id="Retry"),
    ],
)
async def test_old_buttons_paint_the_draft_that_they_showed(old_message, ann, models, message_id, data, scene):
    ann.press_data(old_message(message_id), data)
    await ann.chat.next_picture()
    [painted] = models.images.calls
    assert painted.prompt.startswith(f"A picture of {scene}")
    assert painted.body["size"] == "1024x1024"


@pytest.mark.parametrize(
    ("message_id", "data", "words"),
    [
        pytest.param(CRANE_IN_SNOW, "undo:1735732800626706:", "A picture of a crane.", id="Undo"),
        pytest.param(CRANE, "ra:1735732800575035:2:3", "2:3", id="ratio"),
        pytest.param(CRANE, "st:1735732800575035:ukiyo-e", "Ukiyo-e", id="style"),
        pytest.param(TEMPLATE, "use:1735732800507251:", "What goes in {bird}?", id="Use"),
    ],
)
async def test_old_buttons_shape_drafts(old_message, ann, message_id, data, words):
    ann.press_data(old_message(message_id), data)
    assert await ann.chat.next_saying(words)


async def test_an_old_picture_keeps_its_original_and_is_not_bought_twice(old_message, ann, models):
    await ann.press_data(old_message(CRANE_IN_SNOW), "ok:1735732800626706:")
    ann.press_data(old_message(PICTURE), "file:1735732800700755:")
    assert (await ann.chat.next_document()).file.data.startswith(b"\x89PNG")
    assert not models.images.calls


async def test_an_old_question_still_takes_its_answer(old_message, ann):
    ann.say("on a cliff", reply_to=old_message(QUESTION))
    assert "a pine; on a cliff" in (await ann.chat.next_with("Approve")).text
