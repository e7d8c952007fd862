"""Nothing waits in silence, and nothing is bought that cannot be kept."""

import asyncio
import base64
import io
import json
import random
import shutil
from types import SimpleNamespace

import pytest
from PIL import Image

from providers import child
from sandbox.models import Reply
from sandbox.models.painter import swatch
from sandbox.waiting import until

LINKED = Reply(body={"data": [{"url": "/pictures/slow.png", "revised_prompt": "a finer crane"}]})


async def test_a_link_that_is_down_is_tried_across_a_restart_while_the_card_says_so(bot, anywhere, models, at_rest):
    models.images.script(LINKED)
    anywhere.press(card := await anywhere.card("a crane"), "Approve")
    await anywhere.next_saying("its link does not answer")
    await bot.restart()
    models.images._linked["slow.png"] = swatch(7)

    picture = await anywhere.chat.next_picture()
    await at_rest()
    assert (picture.file.data, len(models.images.calls)) == (swatch(7), 1)
    assert "a finer crane" in picture.text
    assert "⏳" not in card.text


async def test_a_dead_link_takes_no_painters_slot_and_is_given_up_after_an_hour(
    idle_bot, ann, ben, models, card_for, clock
):
    await idle_bot.start(IMAGE_CONCURRENCY="1")
    models.images.script(LINKED)
    ann.press(await card_for(ann, "a crane"), "Approve")
    await ann.chat.next_saying("its link does not answer")
    ben.say("a carp")
    ben.press(await ben.chat.next_with("Approve"), "Approve")
    await ben.chat.next_picture()

    clock.skip(hours=1)
    notice = await ann.chat.next_with("Retry")
    assert "download failed" in notice.text
    assert "may have been billed" in notice.text


@pytest.mark.parametrize("where", ["private", "group"])
async def test_with_no_painter_the_card_says_so_and_the_admins_hear_once(
    idle_bot, admin, ann, group, where, monkeypatch, at_rest
):
    chat = ann.chat if where == "private" else group
    with monkeypatch.context() as patch:
        patch.setattr("studio.queues.LocalPainting._fill_slots", lambda self: asyncio.sleep(0))
        patch.setattr("handlers.delivery.courier.STALL_SECONDS", 3)
        await idle_bot.start()
        for _ in range(2):
            ann.say("/draw@ink_sandbox_bot a crane", chat)
            ann.press(card := await chat.next_with("Approve"), "Approve")
            assert await chat.next_saying("nothing is being painted") is card
    await until(lambda: len(chat.pictures) == 2)
    await at_rest()
    assert [message.text.count("inkbot painter") for message in admin.chat.bot_messages] == [1]
    assert not [message for message in chat.bot_messages if "⏳" in message.text]


async def test_without_room_on_the_disk_nothing_is_bought_and_the_admins_hear_once(
    idle_bot, ready_sqlite_url, admin, ann, models, card_for, photo, monkeypatch, at_rest
):
    await idle_bot.start(DATABASE_URL=ready_sqlite_url)
    card, disk = await card_for(ann, "a crane"), SimpleNamespace(free=2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _folder: disk)
    for _ in range(2):
        assert "no room" in await ann.press(card, "Approve")
    await at_rest()
    assert ["disk is nearly full" in message.text for message in admin.chat.bot_messages] == [True]
    assert not models.images.calls

    disk.free = 2**30
    ann.press(card, "Approve")
    assert "19 pictures left" in (await ann.chat.next_picture()).text


@pytest.mark.parametrize(("size", "as_photo"), [((800, 450), (800, 450)), ((3200, 1800), (2560, 1440))])
async def test_the_photo_is_a_small_jpeg_and_the_file_is_the_original(private, models, size, as_photo):
    grain = Image.frombytes("RGB", (200, 100), random.Random(0).randbytes(60_000))
    grain.resize(size).save(original := io.BytesIO(), "PNG", compress_level=1)
    models.images.script(Reply(picture=original.getvalue()))
    picture = await private.picture("a crane")

    sent = Image.open(io.BytesIO(picture.file.data))
    assert (sent.format, sent.size) == ("JPEG", as_photo)
    assert len(picture.file.data) < original.tell() / 2
    private.press(picture, "File")
    assert (await private.chat.next_document()).file.data == original.getvalue()


async def test_a_picture_that_is_too_large_to_convert_goes_as_a_file(private, models, photo):
    original = photo(kind="PNG", size=(7000, 7000), compress_level=1)
    assert child.MEMORY_BYTES < 7000 * 7000 * 4
    models.images.script(Reply(picture=original))
    private.press(await private.card("a crane"), "Approve")
    assert (await private.chat.next_document()).file.data == original


async def test_a_picture_past_the_limit_of_pixels_is_refused_by_its_header(private, models, photo):
    models.images.script(Reply(picture=photo(1, "PNG", (7100, 7100), "1")))
    private.press(await private.card("a crane"), "Approve")
    assert "50 megapixels" in (await private.next_with("Retry")).text


async def test_a_remark_beside_the_picture_may_hold_any_character(private, models):
    image = {"b64_json": base64.b64encode(swatch(7)).decode(), "revised_prompt": "鹤 🙂"}
    models.images.script(Reply(body="\ufeff" + json.dumps({"data": [image]}, ensure_ascii=False)))
    assert "鹤 🙂" in (await private.picture("a crane")).text
