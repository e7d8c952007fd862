"""Describe, watch, refine, approve: the loop in a private chat."""

import asyncio

import pytest

from sandbox.models.script import Reply
from sandbox.waiting import until


async def test_approve_paints_exactly_the_prompt_on_the_card(bot, ann, models):
    ann.say("a fisherman on a winter river")
    card = await ann.chat.next_with("Approve")
    assert not models.images.calls

    ann.press(card, "Approve")
    picture = await ann.chat.next_picture()

    [written], [painted] = models.chat.calls, models.images.calls
    assert card.now.marked("pre") == [written.reply] == [painted.prompt]
    assert picture.reply_to is card
    assert "19 pictures left today" in picture.text


async def test_typing_shows_first_and_then_the_prompt_streams_into_its_card(bot, ann, models, telegram):
    rest = asyncio.Event()
    models.chat.script(Reply("A crane stands on a pine.", hold=rest, after_words=3))
    ann.say("a crane")
    preview = await ann.chat.next_saying("A crane stands")
    assert not preview.buttons
    await until(lambda: telegram.calls_of("sendChatAction"))

    rest.set()
    assert await ann.chat.next_with("Approve") is preview
    assert preview.now.marked("pre") == ["A crane stands on a pine."]
    assert not telegram.refused  # neither an empty message nor a repeated edit


async def test_a_card_fits_a_phone_and_is_ink_wash_by_default(bot, ann, models, card_for):
    await card_for(ann, "a crane")
    card = await card_for(ann, "add a moon")

    assert "slightly yellowed rice paper" in models.chat.calls[0].style
    assert len(card.now.keyboard) <= 3
    assert card.text.splitlines()[-1] == "Ink wash · 16:9"


async def test_a_further_message_refines_on_a_new_card_and_the_old_one_keeps_its_meaning(bot, ann, models, card_for):
    older = await card_for(ann, "a crane")
    newer = await card_for(ann, "add a moon")
    ann.press(older, "Approve")
    await ann.chat.next_picture()

    first, second = models.chat.calls_as("writer")
    assert (second.parts["history"].splitlines()[0], second.parts["new_request"]) == ("1. a crane", "add a moon")
    assert second.parts["previous_prompt"] == first.reply == models.images.calls[0].prompt
    assert newer.now.marked("pre") == [second.reply]


async def test_the_card_shows_the_place_in_the_queue_and_then_the_painting(idle_bot, ann, ben, models, card_for):
    await idle_bot.start(IMAGE_CONCURRENCY="1")
    anns, bens = await card_for(ann, "a crane"), await card_for(ben, "a carp")
    easel = models.images.hold()
    await ann.press(anns, "Approve")
    await ben.press(bens, "Approve")
    assert await ann.chat.next_saying("Painting") is anns
    assert await ben.chat.next_saying("Number 1 in the queue") is bens

    easel.set()
    assert await ben.chat.next_saying("Painted") is bens


@pytest.mark.parametrize("revised", ["A heron <in> mist.", "A heron in mist. " * 120], ids=["short", "long"])
async def test_a_revised_prompt_comes_whole_with_the_picture(bot, ann, models, card_for, at_rest, revised):
    models.images.script(Reply(revised_prompt=revised))
    ann.press(await card_for(ann, "a crane"), "Approve")
    await at_rest()
    assert any(revised.strip() in message.text for message in ann.chat.bot_messages)


async def test_a_revised_prompt_that_is_no_different_is_not_repeated(bot, ann, models, card_for):
    card = await card_for(ann, "a crane")
    models.images.script(Reply(revised_prompt=models.chat.calls[0].reply))
    ann.press(card, "Approve")
    assert (await ann.chat.next_picture()).text == "19 pictures left today"


async def test_plain_text_goes_on_refining_after_a_picture(bot, ann, card_for):
    ann.press(await card_for(ann, "a crane"), "Approve")
    await ann.chat.next_picture()
    assert "a crane; add a moon" in (await card_for(ann, "add a moon")).text


@pytest.mark.parametrize(("hours", "refines"), [(5.9, True), (6.1, False)])
async def test_six_hours_of_silence_end_an_idea(bot, ann, card_for, clock, hours, refines):
    await card_for(ann, "a crane")
    clock.skip(hours=hours)
    assert ("a crane" in (await card_for(ann, "a carp")).text) is refines


async def test_typed_words_never_buy_a_picture(bot, ann, models, card_for, answer_for):
    card = await card_for(ann, "a crane")
    for words in ("approve", "Approve!", "✅ APPROVE"):
        assert "Press Approve" in await answer_for(ann, words)
    assert "Press Approve" in await answer_for(ann, "approve", reply_to=card)
    assert len(models.chat.calls) == 1

    assert "Press Approve" in await answer_for(ann, "yes, I approve, paint it")
    assert not models.images.calls


@pytest.mark.parametrize("as_reply", [True, False])
async def test_refine_asks_what_to_change_and_the_answer_refines_that_draft(bot, ann, card_for, at_rest, as_reply):
    crane = await card_for(ann, "a crane")
    await card_for(ann, "/new a carp")
    ann.press(crane, "Refine")
    question = await ann.chat.next_question()
    await at_rest()

    assert question.asks(ann)
    assert "a crane; add a moon" in (await card_for(ann, "add a moon", reply_to=question if as_reply else None)).text


async def test_a_reply_to_an_older_card_or_picture_refines_that_version(bot, ann, card_for):
    crane = await card_for(ann, "a crane")
    ann.press(crane, "Approve")
    picture = await ann.chat.next_picture()
    await card_for(ann, "/new a carp")

    assert "of a crane; in snow." in (await card_for(ann, "in snow", reply_to=crane)).text
    assert "of a crane; in rain." in (await card_for(ann, "in rain", reply_to=picture)).text


async def test_approve_paints_once_however_often_it_is_pressed(bot, ann, models, card_for, at_rest):
    card = await card_for(ann, "a crane")
    toasts = await asyncio.gather(*[ann.press(card, "Approve") for _ in range(5)])
    await at_rest()

    assert sorted("already" in toast for toast in toasts) == [False, True, True, True, True]
    assert len(models.images.calls) == len(ann.chat.pictures) == 1


async def test_what_the_bot_cannot_use_gets_a_one_line_hint(bot, ann, models, at_rest):
    ann.send_sticker()
    ann.send_document("report.pdf", b"%PDF-1.7")
    ann.send_document("clip.mp4", b"a video", caption="look at this")
    await at_rest()

    assert [len(hint.text.splitlines()) for hint in ann.chat.bot_messages] == [1, 1, 1]
    assert not models.chat.calls
