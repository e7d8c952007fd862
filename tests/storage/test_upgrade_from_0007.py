"""From schema 0007, on both databases. Never make the fixtures again.

The small database holds Ann's picture, a character, a sheet of sketches, a set, a card and a limit of her own. The
other was stopped with work under way, and each chat in it is named for what was stored there. The JSON files hold what
the chats showed, with each text cut short.
"""

import json
import re

import pytest

from sandbox.process import CHECKOUT
from sandbox.telegram.messages import Message, Version

SHOWN = json.loads((CHECKOUT / "tests/fixtures/schema-0007.json").read_text("utf-8"))
CHATS = json.loads((CHECKOUT / "tests/fixtures/schema-0007-every-kind.json").read_text("utf-8"))
pytestmark = pytest.mark.new_database


async def test_what_it_stored_is_still_used(old_store, database_url, idle_bot, telegram, ann, models):
    await old_store("schema-0007.db", database_url)
    for shown in SHOWN:
        keyboard = [[{"text": label, "callback_data": data}] for label, data in shown["buttons"].items()]
        ann.chat.post(Message(ann.chat, telegram.bot, [Version(shown["text"], keyboard=keyboard)]))
    telegram.updates.next_id = 800_001
    await idle_bot.start()

    def press(button):
        ann.press(next(each for each in ann.chat.messages[len(SHOWN) - 1 :: -1] if each.now.button(button)), button)

    for button in ("Paint 2", "Approve"):  # the first works from its sketch, and the second from the character
        press(button)
        await ann.chat.next_picture()
    assert [len(call.uploads) for call in models.images.calls] == [1, 1]
    press("PDF")
    assert (await ann.chat.next_document()).file.data.startswith(b"%PDF")
    left, used, *_clock = re.findall(r"\d+", (await ann.chat.answer_to(ann.say("/usage"))).text)
    assert int(left) + int(used) == 30


@pytest.fixture
async def people(old_store, old_chats, database_url, idle_bot):
    """Each has seen the cards that the old release showed."""
    await old_store("schema-0007-every-kind.db", database_url, as_of_now=True)
    found = old_chats(CHATS)
    for chat in (person.chat for person in found.values()):
        for _old in [message for message in chat.messages if message.now.button("Approve")]:
            await chat.next_with("Approve")
    await idle_bot.start(ALLOWED_USERS="*", IMAGE_API="openai")
    return found


@pytest.fixture
async def at_rest(people):
    await people["set under way"].chat.next_with("Retry")
    await people["sketches queued"].chat.next_with("Paint 4")
    await people["planning for a cover"].chat.next_with("Approve")


def press(person, button):
    return person.press(next(each for each in person.chat.messages[::-1] if each.now.button(button)), button)


async def test_unfinished_work_goes_on(people, models):
    assert "2 of 3" in (await people["set under way"].chat.next_with("Retry 1")).text
    await people["sketches queued"].chat.next_with("Paint 4")
    assert sorted(len(call.uploads) for call in models.images.calls) == [0, 1]  # the sketches, and the last page

    plan = await people["planning for a cover"].chat.next_with("Approve")
    [call] = models.chat.calls_as("planner")
    assert "A river carries" in call.parts["text"] and call.parts["cover"]
    people["planning for a cover"].press(plan, "Approve")
    await people["planning for a cover"].chat.next_with("PDF")
    assert all(len(call.uploads) == 1 for call in models.images.calls[2:])


@pytest.mark.parametrize(
    ("name", "answer", "shown", "uploads"),
    [
        ("asked to retouch", "a red fin", "Change only this: a red fin", 1),
        ("asked for scene", "at the market", "earlier picture of a goose", 1),
        ("asked to refine", "on a cliff", "a pine; on a cliff", 0),
        ("asked for exact", "A red circle", "Exact words", 0),
        ("asked about photo", "as a scholar", "reference photo", 1),
        ("answered after a failure", "at night", "a moth", 0),
    ],
)
async def test_open_questions_take_their_answers(people, at_rest, models, name, answer, shown, uploads):
    people[name].say(answer)
    card = await people[name].chat.next_with("Approve")
    assert shown in card.text
    people[name].press(card, "Approve")
    await people[name].chat.next_picture()
    assert len(models.images.calls[-1].uploads) == uploads


async def test_each_kind_of_card_still_buys_what_it_shows(people, at_rest, models):
    press(people["exact"], "Approve")
    await people["exact"].chat.next_picture()
    assert models.images.calls[-1].prompt == "A blue square"

    press(people["large"], "Approve")
    await people["large"].chat.next_document()
    large = models.images.calls[-1]
    assert large.body["size"] == "3840x2160" and "a heron" in large.prompt and "an orange beak" in large.prompt

    press(people["set painted"], "Files")
    assert await people["set painted"].chat.next_document()


async def test_a_retouch_of_a_retouch_still_knows_every_photo(people, at_rest, models):
    person = people["retouched twice"]
    press(person, "Repaint")
    assert "📷 2" in (await person.chat.next_saying("Ink wash")).text


async def test_a_set_that_it_painted_can_be_mended(people, at_rest, models):
    person, bought = people["set painted"], len(models.images.calls)
    closing = next(each for each in person.chat.messages[::-1] if each.now.button("Files"))
    person.say("swap 1 and 2, and end with a nap", reply_to=closing)
    person.press(await person.chat.next_with("Approve 1 picture"), "Approve")
    await person.chat.next_with("Undo")
    [call] = models.images.calls[bought:]
    assert "a nap" in call.prompt and len(call.uploads) == 1
