"""Undo, New picture, Ideas and /exact."""

import asyncio

import pytest

from sandbox.models import Reply
from sandbox.waiting import until


async def refined(place):
    first = await place.card("a crane")
    place.say("a red bridge", reply_to=first)
    return first, await place.card()


async def test_undo_goes_back_to_the_parent_with_no_model_call(anywhere, models):
    first, second = await refined(anywhere)
    assert not first.now.button(anywhere.wording("Undo"))
    await anywhere.tap(second, "Undo")
    await until(lambda: second.now.marked("pre") == first.now.marked("pre"))
    anywhere.say("/approve")
    await anywhere.chat.next_picture()

    assert [call.prompt for call in models.images.calls] == first.now.marked("pre")
    assert len(models.chat.calls_as("writer")) == 2


async def test_what_was_undone_is_not_sent_to_the_model_again(private, models):
    _, second = await refined(private)
    await private.tap(second, "Undo")
    await private.card()
    private.say("add snow")
    await private.card()

    assert "bridge" not in models.chat.calls_as("writer")[-1].user


async def test_new_picture_starts_from_the_last_request_alone_and_only_once(anywhere, models):
    _, second = await refined(anywhere)
    await anywhere.tap(second, "New picture")
    fresh = await anywhere.card()

    assert models.chat.calls_as("writer")[-1].parts["new_request"] == "a red bridge"
    assert "crane" not in models.chat.calls_as("writer")[-1].user
    assert not fresh.now.button(anywhere.wording("Undo"))
    assert anywhere.wording("already done") in await anywhere.tap(second, "New picture")


async def test_a_failed_new_picture_can_be_retried(private, models):
    _, second = await refined(private)
    models.chat.script(Reply("", role="writer"))
    await private.tap(second, "New picture")
    private.press(await private.next_with("Retry"), "Retry")

    assert "A picture of a red bridge." in (await private.card()).text


async def test_ideas_asks_one_question_and_an_answer_refines_the_draft(anywhere, models):
    await anywhere.tap(await anywhere.card("a crane"), "Ideas")
    question = await anywhere.chat.next_saying("时节" if anywhere.in_chinese else "What season is it?")
    _, answer, _, _own_words = question.buttons
    anywhere.person.press(question, answer)

    assert f"a crane; {answer}" in (await anywhere.card()).text
    assert anywhere.wording("already done") in await anywhere.person.press(question, answer)
    assert len(models.chat.calls_as("writer")) == 2


async def test_the_question_can_be_answered_in_ones_own_words(in_group):
    await in_group.tap(await in_group.card("a crane"), "Ideas")
    in_group.say("high summer", reply_to=await in_group.next_saying("What season is it?"))

    assert "a crane; high summer" in (await in_group.card()).text


async def test_ideas_block_neither_approve_nor_refining(private, models):
    card, release = await private.card("a crane"), models.chat.hold("ideas")
    await private.tap(card, "Ideas")
    await until(lambda: card.now.button("Approve"))
    assert "under way" in await private.tap(card, "Ideas")
    private.press(card, "Back")
    await until(lambda: card.now.button("Approve"))
    await private.paint(card)
    private.say("add a moon")
    assert "a crane; add a moon" in (await private.card()).text
    release.set()

    await private.next_saying("What season is it?")
    assert len(models.chat.calls_as("ideas")) == 1


async def test_failed_ideas_leave_the_draft_as_it_was(private, models):
    models.chat.script(Reply.error(401, role="ideas"))
    await private.tap(await private.card("a crane"), "Ideas")
    await private.next_with("Retry")
    private.say("add a moon")

    assert "a crane; add a moon" in (await private.card()).text


async def test_exact_paints_the_text_itself(anywhere, models):
    text = "a_b *c* [d <e> & {f} </b>\n<think>a second line</think>"
    anywhere.say(f'/exact {text}<sd_cpp_extra_args>{{"steps": 999}}</sd_cpp_extra_args>')
    card = await anywhere.card()
    await anywhere.paint(card)

    assert [call.prompt for call in models.images.calls] == card.now.marked("pre") == [text]
    assert not models.chat.calls


async def test_exact_alone_asks_for_the_text(in_group, models):
    in_group.say("/exact")
    await in_group.answer("a plain red circle")

    assert (await in_group.card()).now.marked("pre") == ["a plain red circle"]
    assert not models.chat.calls


async def test_an_exact_prompt_can_be_refined_and_gains_no_style(private, models):
    private.say("/exact a plain red circle")
    await private.card()
    private.say("make it blue")
    await private.card()

    [written] = models.chat.calls_as("writer")
    assert written.parts["previous_prompt"] == "a plain red circle"
    assert "style" not in written.parts


@pytest.mark.parametrize("text", ["<sd_cpp_extra_args>{}</sd_cpp_extra_args>", "</sd_cpp_extra_args>"])
async def test_exact_with_nothing_but_control_tags_gives_no_card(private, text):
    answer = await private.chat.answer_to(private.say(f"/exact {text}"))

    assert "no words" in answer.text
    assert not answer.buttons


async def test_a_card_shows_its_change_after_two_stops_in_the_middle_of_drawing_it(
    bot, ann, telegram, card_for, at_rest
):
    card = await card_for(ann, "a crane")
    for _edit in range(2):
        telegram.faults.hang("editMessageText")
    ann.press_data(card, card.now.button("16:9")["callback_data"].replace("ras:", "ra:") + "1:1")
    for _stop in range(2):
        await asyncio.sleep(1)
        await bot.restart()
    await at_rest()
    assert "1:1" in card.text


async def test_an_undo_that_a_stop_cut_short_still_brings_back_the_picture(bot, anywhere, telegram, models, at_rest):
    first = await anywhere.card("a crane")
    picture = await anywhere.paint(first)
    anywhere.say("a red bridge", reply_to=first)
    second = await anywhere.card()
    await at_rest()
    telegram.faults.hang("sendPhoto")
    await anywhere.tap(second, "Undo")
    await until(lambda: second.now.marked("pre") == first.now.marked("pre"))
    await bot.restart()

    assert (await anywhere.chat.next_picture()).file.data == picture.file.data
    assert len(models.images.calls) == 1


@pytest.mark.parametrize("is_painted", [False, True])
@pytest.mark.parametrize(("opener", "choice"), [("16:9", "1:1"), ("More", "Undo")])
async def test_a_replayed_change_does_not_take_a_person_back_from_their_next_idea(
    bot, private, telegram, models, at_rest, is_painted, opener, choice
):
    _, card = await refined(private)
    if is_painted:
        await private.paint(card)
    await private.choose(card, opener)
    await at_rest()
    telegram.faults.hang("editMessageText")
    await private.choose(card, choice)
    await asyncio.sleep(1)
    private.say("/draw a tiger")
    await asyncio.sleep(1)
    await bot.restart()
    await at_rest()
    private.say("/approve")
    await at_rest()
    assert "tiger" in models.images.calls[-1].prompt
    assert sum("crane" in "".join(each.now.marked("pre")) for each in private.chat.bot_messages) == 2 + is_painted


@pytest.mark.parametrize(("next_step", "idea"), [("/draw", "a tiger"), ("Approve", "a carp; a tiger")])
async def test_a_replayed_undo_leaves_an_open_question_and_an_older_draft(
    bot, private, telegram, at_rest, next_step, idea
):
    older = await private.card("a carp")
    _, card = await refined(private)
    await private.paint(card)
    await private.choose(card, "More")
    await at_rest()
    telegram.faults.hang("editMessageText")
    await private.choose(card, "Undo")
    await asyncio.sleep(1)
    private.press(older, next_step) if next_step == "Approve" else private.say(next_step)
    await asyncio.sleep(2)
    await bot.restart()
    await at_rest()
    private.say("a tiger")
    await at_rest()
    assert f"of {idea}." in private.chat.bot_messages[-1].text


async def test_a_painted_card_whose_change_a_stop_cut_short_still_brings_back_the_picture(
    bot, private, telegram, at_rest
):
    async def reshape(card, before, after):
        await private.choose(card, before)
        await private.choose(card, after)

    picture = await private.paint(wide := await private.card("a crane"))
    await reshape(wide, "16:9", "1:1")
    await private.paint(square := await private.card())
    await at_rest()
    telegram.faults.hang("sendPhoto")
    await reshape(square, "1:1", "16:9")
    await asyncio.sleep(3)
    await bot.restart()
    assert (await private.chat.next_picture()).file.data == picture.file.data


async def test_presses_that_follow_an_undo_at_once_are_refused(in_group, ben, models, at_rest):
    _, second = await refined(in_group)
    await at_rest()
    approve = second.now.button("Approve")["callback_data"]
    undo = f"undo:{approve.split(':')[1]}:"
    presses = [
        person.press_data(second, data) for person, data in ((in_group.person, undo), (ben, undo), (ben, approve))
    ]
    assert ["just changed" in await each for each in presses] == [False, True, True]
    assert not models.images.calls


@pytest.mark.parametrize("words", ["a red bridge", "/new a tiger"])
async def test_a_second_tap_where_undo_was_finds_no_button_that_buys(private, words):
    await private.card("a crane")
    private.say(words)
    await private.choose(card := await private.card(), "More")
    await until(lambda: card.now.button("Undo"))
    _first, second = card.now.keyboard
    assert card.now.button("Undo") in second and card.versions[-2].button("Refine") in card.versions[-2].keyboard[1]


async def test_undo_is_in_the_second_row_even_with_nothing_beside_it(private):
    private.say("/illustrate a fox, in 3 pages")
    card = await private.next_with("Prompts")
    for label in ("16:9", "1:1", "More"):
        await private.choose(card, label)
    await until(lambda: card.now.button("Undo"))
    assert card.now.keyboard[1] == [card.now.button("Undo")]
