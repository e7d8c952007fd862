"""More, Back and Large."""

import asyncio
import io

import pytest
from PIL import Image

from handlers.entry.taps import DOUBLE_TAP_SECONDS
from providers.image_apis import APIS
from providers.image_apis.base import proportion
from sandbox.models import Reply
from sandbox.waiting import until
from studio.ratios import RATIOS

PRICES = '{"gpt-image-2.6-flare": {"picture": 0.1}, "deepseek-flash": {"input": 0, "output": 0}}'


@pytest.fixture
async def bot(idle_bot):
    await idle_bot.start(IMAGE_API="openai", PRICES=PRICES)
    return idle_bot


async def large_card_for(place, picture):
    place.press(picture, "⋯ More")
    await place.choose(picture, "🔍 Large")
    return await place.card()


async def test_large_warns_and_its_approve_buys_one_edit_at_the_largest_size(anywhere, models, apps, at_rest):
    picture = await anywhere.picture("a crane")
    card = await large_card_for(anywhere, picture)
    assert "3840 × 2160" in card.text and len(card.buttons) == 2 and len(models.images.calls) == 1
    await asyncio.sleep(2 * DOUBLE_TAP_SECONDS)
    anywhere.press(picture, "🔍 Large")
    second_tap = await anywhere.chat.answer_to(card)
    for each in (card, second_tap):
        await anywhere.press(each, "Approve")
    file = await anywhere.chat.next_document()
    await at_rest()

    first, large = models.images.calls
    assert (large.body["size"], large.uploads[0].data, file.file.data) == ("3840x2160", first.picture, large.picture)
    assert await apps[-1].store.charges.spent_today() == pytest.approx(0.1 + 0.1 * (3840 / 1792) ** 2)


async def test_the_large_card_of_a_retouched_picture_describes_the_picture(private):
    private.say("make the moon red", reply_to=await private.picture("a crane"))
    retouched = await private.paint(await private.card())

    assert "a crane" in (await large_card_for(private, retouched)).text


async def test_a_replayed_large_takes_nobody_back_from_their_next_idea(bot, private, telegram, models, at_rest):
    await private.choose(picture := await private.picture("a crane"), "More")
    await at_rest()
    telegram.faults.hang("sendMessage")
    await private.choose(picture, "Large")
    await asyncio.sleep(1)
    private.say("/draw a tiger")
    await asyncio.sleep(1)
    await bot.restart()
    await at_rest()
    private.say("/approve")
    await at_rest()
    assert "tiger" in models.images.calls[-1].prompt


async def test_a_replayed_large_outlasts_an_earlier_command_that_is_replayed_too(
    bot, private, telegram, models, at_rest
):
    await private.choose(picture := await private.picture("a crane"), "More")
    await at_rest()
    telegram.faults.hang("sendMessage")
    private.say("/draw")
    await asyncio.sleep(1)
    private.press(picture, "Large")
    await asyncio.sleep(1)
    await bot.restart()
    await at_rest()
    private.say("/approve")
    await at_rest()
    assert models.images.calls[-1].body["size"] == "3840x2160"


async def test_a_large_picture_is_tried_again_as_such_and_refined_as_an_ordinary_one(private, models):
    card = await large_card_for(private, await private.picture("a crane"))
    models.images.script(Reply.error(400))
    private.press(card, "Approve")
    private.press(await private.next_with("Retry"), "Retry")
    file = await private.chat.next_document()
    private.press(file, "More")
    await until(lambda: file.now.button("Back"))
    assert not file.now.button("Large")

    private.say("add reeds", reply_to=file)
    await private.paint(await private.card())
    assert [call.body["size"] for call in models.images.calls] == ["1792x1008", "3840x2160", "3840x2160", "1792x1008"]
    assert not models.images.calls[-1].uploads


async def test_back_restores_the_buttons_also_in_the_gallery(private):
    first, _second = await private.picture("a crane"), await private.picture("a tiger")
    private.say("/gallery")
    for message in (first, await private.chat.next_picture()):
        front = message.buttons
        private.press(message, "More")
        await private.choose(message, "Back")
        await until(lambda message=message, front=front: len(message.versions) == 3 and message.buttons == front)
        assert len(message.now.keyboard) <= 3


async def test_a_picture_whose_more_is_open_is_still_a_picture_to_reply_to(in_group, ben, models, answer_for):
    picture = await in_group.picture("a crane")
    in_group.press(picture, "More")
    await until(lambda: picture.now.button("Back"))
    assert "I leave comments alone" in await answer_for(ben, "lovely", in_group.chat, reply_to=picture)
    in_group.say("@ink_sandbox_bot make the moon red", reply_to=picture)
    assert "A retouch" in (await in_group.card()).text


@pytest.mark.parametrize(
    "settings", [{"IMAGE_API": "compatible"}, {"IMAGE_EDITS": "off"}, {"IMAGE_SIZES": '{"16:9": "3840x2160"}'}]
)
async def test_where_there_is_no_larger_size_it_is_not_offered_and_an_old_button_says_why(bot, private, settings):
    old, new = await private.picture("a crane"), await private.picture("a tiger")
    card = await large_card_for(private, old)
    await bot.restart(**settings)
    private.press(new, "More")
    await until(lambda: new.now.button("Back"))
    assert not new.now.button("Large")
    for toast in (await private.press(old, "Large"), await private.press(card, "Approve")):
        assert "This bot's image model" in toast


async def test_gemini_is_asked_for_its_largest(bot, stage, private, models):
    await bot.restart(**stage.preset("gemini"), IMAGE_API="")
    private.press(await large_card_for(private, await private.picture("a crane")), "Approve")
    await private.chat.next_document()
    assert models.images.calls[1].body["generationConfig"]["imageConfig"] == {"aspectRatio": "16:9", "imageSize": "4K"}


@pytest.mark.parametrize("ratio", RATIOS)
def test_the_largest_size_is_one_that_openai_takes(ratio):
    width, height = APIS["openai"].usually_can.largest(ratio)
    assert width % 16 == height % 16 == 0 and max(width, height) <= 3840 and width * height <= 8_294_400
    assert max(width, height) == 3840 or width * height > 8_100_000
    assert width / height == pytest.approx(proportion(ratio), 0.005)


@pytest.mark.parametrize(("paper", "ink"), [("ivory", "black"), ("navy", "white")])
@pytest.mark.parametrize(("size", "box"), [((1792, 1008), (1400, 300, 1700, 800)), ((1008, 1792), (300, 40, 700, 400))])
async def test_a_crop_is_free_and_keeps_the_drawing(private, models, paper, ink, size, box):
    sheet = Image.new("RGB", size, paper)
    sheet.paste(ink, box)
    sheet.save(original := io.BytesIO(), "PNG")
    models.images.script(Reply(picture=original.getvalue()))
    picture = await private.picture("a crane")
    for label in ("More", "Crop", "1:1"):
        await private.choose(picture, label)

    cut = Image.open(io.BytesIO((await private.chat.next_document()).file.data))
    assert cut.size == (1008, 1008) and len(models.images.calls) == 1
    assert min(count for count, _colour in cut.getcolors()) == (box[2] - box[0]) * (box[3] - box[1])
    await until(lambda: picture.now.button("Crop"))
    assert all(len(version.keyboard) <= 4 for version in picture.versions)
