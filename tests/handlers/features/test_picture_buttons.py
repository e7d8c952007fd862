"""Again, Retouch, Next in series and File, and originals that are no longer kept."""

import asyncio

import pytest

from handlers.entry.taps import DOUBLE_TAP_SECONDS
from sandbox.models import Reply
from sandbox.models.dialects import edit_state_of
from sandbox.waiting import until
from storage.pictures import Pictures


async def retouch(place, picture, words):
    await place.tap(picture, "Retouch")
    await place.answer(words)
    return await place.card()


@pytest.fixture
def tidy(bot, monkeypatch):
    """Restarts the bot with KEEP_ORIGINALS_DAYS, and waits until it has dropped all that it means to."""
    drop, dropped = Pictures.drop_older_than, []

    async def counted(*arguments, **options):
        dropped.append(await drop(*arguments, **options))
        return dropped[-1]

    async def restart(days):
        await bot.restart(KEEP_ORIGINALS_DAYS=days)
        await until(lambda: 0 in dropped)

    monkeypatch.setattr(Pictures, "drop_older_than", counted)
    return restart


async def test_again_buys_one_more_each_time_except_while_the_last_is_on_its_way(anywhere, models, at_rest):
    first = await anywhere.picture("a crane")
    release = models.images.hold()
    await anywhere.press(first, "Again")
    await asyncio.sleep(2 * DOUBLE_TAP_SECONDS)
    assert anywhere.wording("The last one is already") in await anywhere.press(first, "Again")
    release.set()
    await anywhere.chat.next_picture()
    await at_rest()
    anywhere.press(first, "Again")
    anywhere.press(first, "Again")

    assert "17" in (await anywhere.chat.next_picture()).text
    await at_rest()
    assert [call.prompt for call in models.images.calls] == [models.chat.calls[0].reply] * 3


async def test_again_past_the_quota_is_refused_and_not_used_up(bot, private, models):
    await bot.restart(DAILY_PICTURES_PER_USER="1")
    picture = await private.picture("a crane")
    assert "daily limit" in await private.press(picture, "Again")
    await bot.restart(DAILY_PICTURES_PER_USER="2")
    private.press(picture, "Again")
    await private.chat.next_picture()

    assert len(models.images.calls) == 2


async def test_retouch_sends_the_original_and_its_edit_state(anywhere, models):
    card = await retouch(anywhere, await anywhere.picture("a crane"), "make the moon red")
    assert len(models.images.calls) == 1
    await anywhere.paint(card)

    original, edit = models.images.calls
    assert edit.is_edit
    assert [upload.data for upload in edit.uploads] == [original.picture]
    assert edit.body["encrypted_edit_state"] == edit_state_of(original.picture)
    assert "store" not in edit.body
    assert [edit.prompt] == card.now.marked("pre")
    assert "make the moon red" in edit.prompt


async def test_a_retouch_of_a_retouch_works_from_the_newer_picture_alone(private, models):
    once = await private.paint(await retouch(private, await private.picture("a crane"), "make the moon red"))
    await private.paint(await retouch(private, once, "add a boat"))

    _, first, second = models.images.calls
    assert [upload.data for upload in second.uploads] == [first.picture]
    assert second.body["encrypted_edit_state"] == edit_state_of(first.picture)
    assert "moon" not in second.prompt
    assert "make the moon red" in models.chat.calls_as("retoucher")[-1].parts["picture"]


async def test_refining_a_retouch_amends_the_instruction_for_the_same_picture(private, models):
    await retouch(private, await private.picture("a crane"), "make the moon red")
    private.say("and larger")
    await private.paint(await private.card())

    original, edit = models.images.calls
    assert "make the moon red; and larger" in edit.prompt
    assert [upload.data for upload in edit.uploads] == [original.picture]


async def test_a_retouch_that_the_provider_refuses_is_retried_as_an_edit(private, models):
    card = await retouch(private, await private.picture("a crane"), "make the moon red")
    models.images.script(Reply.error(400, code="moderation_blocked"))
    private.press(card, "Approve")
    private.press(await private.next_with("Retry"), "Retry")

    assert "18 pictures left" in (await private.chat.next_picture()).text
    assert [call.is_edit for call in models.images.calls] == [False, True, True]


async def test_next_in_series_is_a_new_idea_with_the_same_style_ratio_and_characters(anywhere, models):
    anywhere.say("/style ukiyo-e")
    anywhere.say("/ratio 2:3")
    picture = await anywhere.picture("a girl with a grey goose")
    anywhere.say("/style none")
    anywhere.say("/ratio 1:1")
    await anywhere.catch_up()
    anywhere.press(picture, "Next in series")
    await anywhere.answer("at the market")
    await anywhere.paint(await anywhere.card())

    first, second = models.chat.calls_as("writer")
    assert (second.style, second.parts["series"], second.parts["new_request"]) == (
        first.style,
        first.reply,
        "at the market",
    )
    assert "history" not in second.parts
    assert [(call.is_edit, call.body["size"]) for call in models.images.calls] == [
        (False, "1024x1536"),
        (True, "1024x1536"),
    ]


async def test_a_failed_next_scene_is_still_of_the_series_when_retried(private, models):
    private.press(await private.picture("a grey goose"), "Next in series")
    models.chat.script(Reply("", role="writer"))
    await private.answer("at the market")
    private.press(await private.next_with("Retry"), "Retry")

    assert "earlier picture of a grey goose" in (await private.card()).text


async def test_a_series_keeps_its_reference_photo(private, models, photo):
    private.send_photo(photo(), "my cat as a scholar")
    picture = await private.paint(await private.card())
    private.press(picture, "Next in series")
    await private.answer("at the market")
    await private.paint(await private.card())

    assert [upload.data for upload in models.images.calls[-1].uploads] == [photo(), models.images.calls[0].picture]


async def test_file_sends_the_providers_bytes_for_free(anywhere, models, photo):
    original = photo(kind="WEBP", size=(64, 36))
    models.images.script(Reply(picture=original))
    picture = await anywhere.picture("a crane")
    anywhere.press(picture, "File")
    document = await anywhere.chat.next_document()

    assert document.file.data == original
    assert document.file.name.endswith(".webp")
    assert document.reply_to is picture
    assert len(models.images.calls) == 1


async def test_an_original_younger_than_the_limit_is_kept(private, models, tidy):
    picture = await private.picture("a crane")
    await tidy("1")
    private.press(picture, "File")

    assert (await private.chat.next_document()).file.data == models.images.calls[0].picture


async def test_once_the_original_is_dropped_what_needs_it_says_so_and_the_rest_works(private, models, tidy):
    picture = await private.picture("a crane")
    card = await retouch(private, picture, "make the moon red")
    await tidy("0.0000001")

    assert "no longer kept" in await private.press(picture, "Retouch")
    assert "no longer kept" in await private.press(card, "Approve")
    await private.press(picture, "Back")
    assert "no longer kept" in await private.choose(picture, "File")
    private.say("/gallery")
    assert (await private.chat.next_picture()).file == picture.file
    await private.choose(picture, "Again")
    assert "18 pictures left" in (await private.chat.next_picture()).text


async def test_a_series_goes_on_without_a_reference_photo_that_was_dropped(private, models, photo, tidy):
    private.send_photo(photo(), "my cat as a scholar")
    picture = await private.paint(await private.card())
    await private.next_saying("Painted")
    await tidy("0.0000001")
    private.press(picture, "Next in series")
    await private.answer("at the market")

    assert "Approved" in await private.press(await private.card(), "Approve")
    assert not (await models.images.called(2)).is_edit
