"""Sketches, Paint, Take and Vote."""

import asyncio
import io
import zipfile

import pytest
from PIL import Image

from handlers.entry.taps import DOUBLE_TAP_SECONDS
from sandbox.models import Reply
from sandbox.models.painter import swatch
from sandbox.waiting import until
from storage.pictures import Picture

IN_FULL = {"IMAGE_MODEL": "brush"}  # one picture a request, and no cheap quality
CELLS = [(0.3, 0.3), (0.8, 0.3), (0.3, 0.8), (0.8, 0.8)]


def colour_of(data, across=0.5, down=0.5):
    picture = Image.open(io.BytesIO(data)).convert("RGB")
    return picture.getpixel((int(picture.width * across), int(picture.height * down)))


def shows(sheet, cell, picture):
    return colour_of(sheet.file.data, *CELLS[cell]) == pytest.approx(colour_of(picture), abs=6)


async def sheet_for(place, request="a crane"):
    place.press(await place.card(request), "Sketches (uses")
    return await place.chat.next_picture()


def pick(place, sheet, number):
    return place.person.press_data(sheet, sheet.now.keyboard[(number - 1) // 2][(number - 1) % 2]["callback_data"])


@pytest.fixture
def used(apps, at_rest, ann):
    async def count():
        await at_rest()
        return sum(tally.pictures for tally in await apps[-1].store.usage.tallies("person_id", ""))

    return count


async def test_one_press_buys_one_sheet_and_a_pick_is_finished_once(anywhere, models, used):
    card = await anywhere.card("a crane")
    await asyncio.gather(*(anywhere.press(card, "Sketches (uses") for _ in range(2)))
    sheet = await anywhere.chat.next_picture()
    [rough] = models.images.calls
    assert (rough.count, rough.body["quality"], await used()) == (4, "low", 1)
    assert all(shows(sheet, cell, picture) for cell, picture in enumerate(rough.pictures))
    assert card.now.button(anywhere.wording("Approve"))

    await asyncio.gather(*(pick(anywhere, sheet, 2) for _ in range(2)))
    picture = await anywhere.chat.next_picture()
    [_rough, finish] = models.images.calls
    assert [upload.data for upload in finish.uploads] == [rough.pictures[1]]
    assert finish.prompt.endswith(rough.prompt) and finish.body["quality"] == "high"
    assert (picture.file.data, await used()) == (finish.picture, 2)


async def test_a_finished_sketch_is_an_ordinary_picture_and_sketches_are_only_in_the_export(
    private, ann, models, at_rest
):
    pick(private, await sheet_for(private), 3)
    picture = await private.chat.next_picture()
    private.press(picture, "File")
    assert (await ann.chat.next_document()).file.data == picture.file.data
    private.say("/gallery")
    assert "1 / 1" in (await ann.chat.next_picture()).text

    private.press(picture, "Again")
    await ann.chat.next_picture()
    private.say("make the moon red", reply_to=picture)
    await private.paint(await private.card())
    rough, finish, again, retouch = models.images.calls
    assert [call.uploads[0].data for call in (again, retouch)] == [rough.pictures[2], finish.picture]

    private.say("/export")
    with zipfile.ZipFile(io.BytesIO((await ann.chat.next_document()).file.data)) as archive:
        assert set(rough.pictures) <= set(map(archive.read, archive.namelist()))


async def test_sketches_work_from_the_drafts_photo_and_the_finish_from_the_sketch_alone(private, models, photo):
    private.send_photo(photo(), "my cat")
    pick(private, await sheet_for(private, None), 1)
    await private.chat.next_picture()
    assert [len(call.uploads) for call in models.images.calls] == [1, 1]
    assert models.images.calls[1].uploads[0].data == models.images.calls[0].pictures[0]


async def test_again_buys_four_more_but_not_while_the_last_are_on_their_way(private, models, used):
    sheet, release = await sheet_for(private), models.images.hold()
    await private.press(sheet, "Again")
    await asyncio.sleep(2 * DOUBLE_TAP_SECONDS)
    assert "on its way" in await private.press(sheet, "Again")
    release.set()
    await private.chat.next_picture()
    assert await used() == 2
    await private.press(sheet, "Again")
    assert await used() == 3


@pytest.mark.parametrize("settings", [IN_FULL, {"IMAGE_EDITS": "off"}, {"SKETCH_QUALITY": ""}])
async def test_full_pictures_count_as_four_and_taking_one_is_free(bot, private, models, used, settings):
    await bot.restart(**settings, DAILY_PICTURES_PER_USER="5")
    card = await private.card("a crane")
    private.press(card, "Sketches (uses 4)")
    sheet = await private.chat.next_picture()
    private.press(sheet, "Take 3")
    picture = await private.chat.next_picture()

    assert shows(sheet, 2, picture.file.data) and picture.now.button("Again")
    assert "already taken" in await private.press(sheet, "Take 3")
    assert "daily limit" in await private.press(sheet, "Again (uses 4)")
    assert await used() == sum(call.count for call in models.images.calls) == 4
    assert {call.body["quality"] for call in models.images.calls} == {"high"}


async def test_an_old_button_never_buys_more_than_it_says(bot, private, models):
    sheet, card = await sheet_for(private), await private.card("a tiger")
    await bot.restart(**IN_FULL)
    for toast in (await private.press(card, "Sketches (uses 1)"), await private.press(sheet, "Again (uses 1)")):
        assert "now use 4" in toast
    assert len(models.images.calls) == 1


@pytest.mark.parametrize(("concurrency", "at_once"), [("4", 4), ("2", 2)])
async def test_single_requests_go_side_by_side(bot, private, models, concurrency, at_once):
    await bot.restart(**IN_FULL, IMAGE_CONCURRENCY=concurrency)
    models.images.paint_seconds = 1
    await sheet_for(private)
    assert (len(models.images.calls), models.images.most_at_once, len(private.chat.pictures)) == (4, at_once, 1)


async def test_those_that_came_are_shown_and_only_what_may_be_billed_counts(bot, private, models, used):
    await bot.restart(**IN_FULL, IMAGE_CONCURRENCY="1")
    models.images.script(Reply.error(400), Reply(), Reply.error(500))
    sheet = await sheet_for(private)
    assert sheet.buttons[:3] == ["Take 1", "Take 2", "Again (uses 4)"]
    assert "Only 2 of 4" in sheet.text and "may have been billed" in sheet.text
    assert await used() == 3

    private.press(sheet, "Take 2")
    assert (await private.chat.next_picture()).file.data == models.images.calls[3].picture
    private.press(sheet, "Again")
    assert len((await private.chat.next_picture()).buttons) == 6


async def test_after_a_free_failure_sketches_and_retry_are_one_purchase_and_so_are_paint_and_retry(
    private, models, used
):
    models.images.script(Reply.error(400), Reply(), Reply.error(400))
    private.press(card := await private.card("a crane"), "Sketches")
    notice = await private.next_with("Retry")
    assert await used() == 0
    await asyncio.gather(private.press(notice, "Retry"), private.press(card, "Sketches"))
    private.press(sheet := await private.chat.next_picture(), "Paint 4")
    notice = await private.next_with("Retry")
    assert await used() == 1

    await asyncio.gather(private.press(notice, "Retry"), private.press(sheet, "Paint 4"))
    assert await used() == 2
    assert [call.uploads[0].data for call in models.images.calls[2:]] == [models.images.calls[1].pictures[3]] * 2


async def test_cancel_withdraws_those_not_yet_sent_and_the_rest_come(bot, private, models, used):
    await bot.restart(**IN_FULL, IMAGE_CONCURRENCY="1")
    release = models.images.hold()
    private.press(card := await private.card("a crane"), "Sketches")
    await until(lambda: "Sketching" in card.text)
    assert "The rest will come" in (await private.chat.answer_to(private.say("/cancel"))).text
    release.set()
    assert "Only 1 of 4" in (await private.chat.next_picture()).text
    assert await used() == len(models.images.calls) == 1
    assert "Sketching" not in card.text


async def test_sketches_have_their_own_price_and_links_are_fetched(bot, private, models, apps, at_rest):
    models.images.dialect = "localai"
    await bot.restart(
        PRICES='{"gpt-image-2.6-flare": {"picture": 1, "sketch": 0.1}, "deepseek-flash": {"input": 0, "output": 0}}',
        DAILY_BUDGET="0.5",
    )
    sheet = await sheet_for(private)
    await at_rest()
    assert shows(sheet, 3, models.images.calls[0].pictures[3])
    assert await apps[-1].store.charges.spent_today() == 0.4
    assert "budget" in await private.press(sheet, "Paint 1")


async def test_a_sheet_outlives_a_restart_and_a_change_of_its_card_but_not_forget(bot, private, models):
    card = await private.card("a crane")
    private.press(card, "Sketches")
    sheet = await private.chat.next_picture()
    await private.choose(card, "16:9")
    await private.choose(card, "1:1")
    await bot.restart()
    private.press(sheet, "Paint 1")
    await private.chat.next_picture()
    assert models.images.calls[1].body["size"] == "1792x1008"

    private.press(await private.chat.answer_to(private.say("/forget")), "Yes, erase")
    await private.next_saying("Erased")
    assert "no longer available" in await private.press(sheet, "Paint 2")


@pytest.mark.parametrize("typed", ["2", "I like the second one", "就要第二张吧"])
async def test_a_number_typed_under_a_sheet_points_to_its_button_and_asks_no_model(anywhere, models, typed):
    sheet = await sheet_for(anywhere)
    asked = len(models.chat.calls), len(models.images.calls)
    answer = await anywhere.chat.answer_to(anywhere.say(f"@ink_sandbox_bot {typed}", reply_to=sheet))

    assert "2" in answer.text and not answer.buttons
    assert (len(models.chat.calls), len(models.images.calls)) == asked


async def test_a_number_names_a_sketch_only_while_the_sheet_is_the_last_thing_or_is_replied_to(private, answer_for):
    sheet = await sheet_for(private)
    assert "To have sketch 3" in await answer_for(private.person, "3")

    await answer_for(private.person, "what is gongbi?")
    assert "To have sketch 2" in (await private.chat.answer_to(private.say("2", reply_to=sheet))).text
    private.say("two")
    assert "a crane; two" in (await private.card()).text


@pytest.mark.parametrize("then", ["Ideas", "Paint 3"])
async def test_a_number_after_ideas_or_a_finished_sketch_is_for_the_writer(private, at_rest, then):
    private.press(card := await private.card("a crane"), "Sketches")
    sheet = await private.chat.next_picture()
    await private.tap(card if then == "Ideas" else sheet, then)
    await at_rest()

    assert "To have sketch" not in (await private.chat.answer_to(private.say("2"))).text


async def test_any_member_who_names_a_sketch_is_pointed_to_its_button(in_group, ben):
    named = ben.say("@ink_sandbox_bot 2", in_group.chat, reply_to=await sheet_for(in_group))
    assert "To have sketch 2" in (await in_group.chat.answer_to(named)).text


async def test_a_retouch_has_no_sketches_and_a_wish_for_versions_gets_the_button(private, models):
    private.say("make the moon red", reply_to=await private.picture("a crane"))
    assert not (await private.card()).now.button("Sketches")
    await private.card("a tiger")
    answer = await private.chat.answer_to(private.say("show me a few versions"))
    await private.choose(answer, "Sketches")
    assert (await private.chat.next_picture()).now.button("Paint 4")


@pytest.mark.parametrize("anywhere", ["group", "topic"], indirect=True)
async def test_a_group_votes_once_and_comments_freely_and_whoever_picks_pays(bot, anywhere, ann, ben, models, at_rest):
    sheet = await sheet_for(anywhere)
    await asyncio.gather(ann.press(sheet, "Vote"), ben.press(sheet, "Vote"))
    ben.say("I like 2", anywhere.chat, topic=anywhere.topic, reply_to=sheet)
    await at_rest()
    await bot.restart()
    assert "already begun" in await ann.press(sheet, "Vote")

    [poll] = [message for message in anywhere.chat.bot_messages if message.id > sheet.id]
    assert (poll.now.poll.options, poll.reply_to, len(models.images.calls)) == (["1", "2", "3", "4"], sheet, 1)
    ben.press(sheet, "Paint 2")
    assert (await anywhere.chat.next_picture()).text.startswith("Ben:")
    assert "only once" in await ann.press(sheet, "Paint 2")


async def test_a_poll_that_is_refused_can_be_tried_again(in_group, telegram, at_rest):
    sheet = await sheet_for(in_group)
    telegram.faults.refuse("sendPoll", 400, "not enough rights to send polls to the chat")
    in_group.press(sheet, "Vote")
    await in_group.next_saying("did not let me start a poll")
    in_group.press(sheet, "Vote")
    await until(lambda: in_group.chat.messages[-1].now.poll)


async def test_a_pick_approves_its_card_and_makes_its_draft_the_current_one(bot, private, models):
    await bot.restart(**IN_FULL)
    sheet = await sheet_for(private)
    await private.card("a tiger")
    private.press(sheet, "Take 2")
    await private.chat.next_picture()
    assert "only once" in (await private.chat.answer_to(private.say("/approve"))).text
    assert "a crane" in (await private.chat.answer_to(private.say("/history"))).text
    assert len(models.images.calls) == 4


async def test_one_dead_link_does_not_lose_the_other_sketches(private, models):
    models.images._linked["good.png"] = swatch(7)
    links = [{"url": f"{models.root}/pictures/{name}.png"} for name in ("good", "dead", "good", "good")]
    models.images.script(Reply(body={"data": links}))
    private.press(await private.card("a crane"), "Sketches")
    assert "Only 3 of 4" in (await private.chat.next_picture(timeout=120)).text


async def test_a_sketch_that_comes_late_leaves_the_others_their_numbers(bot, private, models, apps, at_rest):
    await bot.restart(**IN_FULL, IMAGE_CONCURRENCY="1")
    models.images.script(Reply.error(500))
    first = await sheet_for(private)
    await at_rest()
    late_id = int(first.now.button("Again")["callback_data"].split(":")[1])
    await apps[-1].store.ledger.keep(late_id, [Picture(late_id, private.chat.id, swatch(9))], None, 0)
    second = await private.chat.next_picture()
    assert all(first.now.button(f"Take {n}") == second.now.button(f"Take {n}") for n in (1, 2, 3))
    assert shows(second, 3, swatch(9))
