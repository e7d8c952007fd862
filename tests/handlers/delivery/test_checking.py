"""The look at a finished picture, and Fix."""

import asyncio
import io
import json

import pytest
from PIL import Image

from sandbox.models import Reply
from sandbox.waiting import until

FINDING = "two <b>cranes</b>, not three"


def finds(*missed, **more):
    return Reply(json.dumps({"missed": missed}), role="checker", **more)


@pytest.fixture
async def bot(idle_bot):
    await idle_bot.start(VISION_MODEL="looker")
    return idle_bot


async def test_a_miss_is_added_after_the_picture_and_fix_only_offers(anywhere, models):
    models.images.tiny = False
    models.chat.script(finds(FINDING, hold=(looking := asyncio.Event())))
    picture = await anywhere.picture("three cranes")
    [look] = await until(lambda: models.chat.calls_as("checker"))
    assert (look.body["model"], look.parts["requests"].splitlines()[0]) == ("looker", "1. three cranes")
    assert Image.open(io.BytesIO(look.pictures[0])).size == (768, 432)

    looking.set()
    await anywhere.choose(picture, "🩹 Fix")
    await anywhere.press(picture, "🩹 Fix")
    card = await anywhere.card()
    assert FINDING in picture.text and len(picture.now.keyboard) == 2
    assert len(models.images.calls) == len(models.chat.calls_as("retoucher")) == 1
    await anywhere.paint(card)
    first, fix = models.images.calls
    assert [upload.data for upload in fix.uploads] == [first.picture] and "not three" in fix.prompt


@pytest.mark.parametrize(
    "reply",
    [
        finds(),
        finds(" ", "<new/>"),
        Reply("It is lovely.", role="checker"),
        Reply('{"missed": "all"}', role="checker"),
        Reply.error(401, role="checker"),
    ],
)
async def test_nothing_missed_or_a_failed_check_shows_nothing(private, admin, models, at_rest, reply):
    models.chat.script(reply)
    picture = await private.picture("a crane")
    await at_rest()
    assert len(models.chat.calls_as("checker")) == len(picture.versions) == 1
    assert private.chat.messages[-1] is picture and not admin.chat.messages


async def test_long_findings_fit_beside_a_long_revised_prompt(private, models):
    models.images.script(Reply(revised_prompt="mist " * 400))
    models.chat.script(finds(*(f"{number} {'wrong ' * 200}" for number in range(9))))
    picture = await private.picture("a crane")
    await until(lambda: picture.now.button("Fix"))
    assert "2 wrong" in picture.text and "3 wrong" not in picture.text and "left today" in picture.text


async def test_a_check_cut_off_by_a_restart_is_made_again_and_each_is_charged(bot, private, models, apps, at_rest):
    models.chat.script(finds(hold=asyncio.Event()), finds(FINDING))
    picture = await private.picture("a crane")
    await until(lambda: models.chat.calls_as("checker"))
    await bot.restart()
    await until(lambda: FINDING in picture.text)
    await at_rest()
    await bot.restart()
    await at_rest()

    [looker] = [item for item in await apps[-1].store.charges.by_model("") if item.model == "looker"]
    assert looker.unpriced == len(models.chat.calls_as("checker")) == 2


async def test_an_erased_chat_hears_of_no_finding(private, models, at_rest):
    models.chat.script(finds(FINDING, hold=(looking := asyncio.Event())))
    picture = await private.picture("a crane")
    private.press(await private.chat.answer_to(private.say("/forget")), "Yes, erase")
    await private.next_saying("Erased")
    looking.set()
    await at_rest()
    assert FINDING not in picture.text


async def test_without_edits_a_finding_has_no_fix(bot, private, models):
    await bot.restart(IMAGE_EDITS="off")
    picture = await private.picture("three cranes")
    await until(lambda: "not three" in picture.text)
    assert not picture.now.button("Fix")


async def test_sketches_are_not_checked_and_nothing_is_without_the_setting(bot, private, models, at_rest):
    private.press(await private.card("three cranes"), "Sketches")
    await private.chat.next_picture()
    await at_rest()
    await bot.restart(VISION_MODEL="")
    await private.picture("three cranes")
    await at_rest()
    assert not models.chat.calls_as("checker")
