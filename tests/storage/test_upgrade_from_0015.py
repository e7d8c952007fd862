"""From schema 0015, on both databases. Never make the fixture again.

It was killed with work under way, and each chat in it is named for what was stored there. In group -1001, Ann gave each
member three pictures and shut Ben out. The JSON file holds what the private chats showed, with each text cut short.
"""

import io
import json
import zipfile

import pytest
from PIL import Image

from sandbox.process import CHECKOUT

CHATS = json.loads((CHECKOUT / "tests/fixtures/schema-0015.json").read_text("utf-8"))
pytestmark = pytest.mark.new_database


@pytest.fixture
async def people(old_store, old_chats, database_url, idle_bot, comfyui, tmp_path):
    await old_store("schema-0015.db", database_url, as_of_now=True)
    found = old_chats(CHATS)
    await idle_bot.start(
        ALLOWED_USERS="*", IMAGE_API="openai", IMAGE_MODELS="local", **comfyui.settings(tmp_path, "LOCAL_")
    )
    await found["queued"].chat.next_picture()
    return found


def press(person, button):
    return person.press(next(each for each in person.chat.messages[::-1] if each.now.button(button)), button)


async def test_what_waited_is_painted_with_its_title_and_what_was_sent_is_reported(people, models):
    chat, [call] = people["queued"].chat, models.images.calls
    assert "a bridge" in call.prompt and chat.pictures[0].now.button("Move")
    await chat.next_with("Retry")


async def test_lettering_its_question_and_a_crop_cost_nothing(people, models):
    press(people["lettered"], "Refine")
    await people["lettered"].chat.next_question()
    people["lettered"].say("add a moon")
    card = await people["lettered"].chat.next_saying("add a moon. ")
    await people["lettered"].chat.next_with("Approve")
    assert all(each in card.text for each in ("Title: Still Water", "Inscription: Far hills", "Seal: 墨"))

    people["asked for a title"].say("Dust")
    assert "costs nothing" in (await people["asked for a title"].chat.next_picture()).text

    press(people["cropped"], "Crop")
    width, height = Image.open(io.BytesIO((await people["cropped"].chat.next_document()).file.data)).size
    assert width == height and len(models.images.calls) == 1


async def test_a_set_keeps_its_editions_and_a_revision_buys_only_its_new_page(people, models):
    press(people["mended"], "Undo")
    await people["mended"].chat.next_saying("(1/3)”\n2. ")
    press(people["mended"], "Files")
    text = zipfile.ZipFile(io.BytesIO((await people["mended"].chat.next_document()).file.data)).read("index.md")
    assert text.startswith(b"# First Snow") and text.index(b"(1/3)") < text.index(b"(2/3)")

    press(people["revision waiting"], "Approve 1 picture")
    await people["revision waiting"].chat.next_saying("4 of 4")
    [call] = models.images.calls[1:]
    assert "a nap" in call.prompt and len(call.uploads) == 1


async def test_a_chat_keeps_its_look_and_its_model(people, models, comfyui):
    people["look"].say("/new a willow")
    await people["look"].chat.next_saying("The chat's look")

    press(people["own model"], "Approve")
    await people["own model"].chat.next_picture()
    assert "a carp" in comfyui.jobs[0].prompt and len(models.images.calls) == 1


async def test_a_group_keeps_its_rules(people, telegram, ann):
    group = telegram.group(-1001, admins=[ann])
    rules = (await group.answer_to(ann.say("/limit@ink_sandbox_bot", group))).text
    assert "Each member may buy 3" in rules and "Ben (102) may not" in rules
