"""/template."""

import json

import pytest

from sandbox.models import Reply

PARTS = ["Goal:", "Variables:", "Constraints:", "Requirements:"]
ALL_FOUR = "goal: Product blurb\nvariables: name, key features\nconstraints: no jargon\nrequirements: two lines"


def asked_in(question, place):
    return [part for part in PARTS if place.wording(part) in question.text]


async def test_the_interview_asks_only_for_what_is_missing_and_saves_the_template(anywhere, models):
    anywhere.say("/template")
    answers = ["goal: Product blurb\nvariables: name", "requirements: two lines", "no jargon"]
    questions = [await anywhere.answer(answer) for answer in answers]
    saved = await anywhere.chat.next_saying("/use product-blurb")

    assert [asked_in(question, anywhere) for question in questions] == [PARTS, PARTS[2:], ["Constraints:"]]
    assert saved.now.marked("pre") == ["Product blurb\nname: {name}\nno jargon\ntwo lines"]
    assert not models.images.calls


async def test_all_four_parts_in_one_message_need_no_question(private):
    saved = await private.chat.answer_to(private.say(f"/template {ALL_FOUR}"))

    assert "{name}" in saved.text
    assert "{key_features}" in saved.text


async def test_a_template_can_be_made_and_used_in_chinese_while_the_app_is_in_english(private, models):
    private.in_chinese = True
    notes = {"goal": "节气海报", "variables": ["节气"], "constraints": ["不要文字"], "requirements": None}
    models.chat.script(Reply(json.dumps(notes)))
    private.say("/template 按节气画海报，不要文字")
    assert asked_in(await private.answer("none"), private) == ["Requirements:"]
    await private.next_with("All templates")
    private.say("/use 节气海报 节气＝霜降")

    assert "节气: 霜降" in (await private.card()).text


@pytest.mark.parametrize("answer", ["None.", "没有"])
async def test_none_is_an_answer(private, models, answer):
    private.say("/template goal: Product blurb\nvariables: name")
    await private.answer(answer)
    await private.chat.next_saying("/use product-blurb")

    notes = json.loads(models.chat.calls_as("templater")[0].parts["notes"])
    assert notes["constraints"] == notes["requirements"] == []


async def test_a_template_cannot_do_without_a_goal(private):
    private.say("/template")
    await private.answer("none")

    assert "Goal:" in (await private.chat.next_question()).text


@pytest.mark.parametrize("word", ["q", "Quit", "退出"])
async def test_a_quit_word_leaves_the_interview(private, models, word):
    private.say("/template")
    await private.chat.next_question()
    private.in_chinese = word == "退出"
    private.say(word)
    await private.next_saying("left the interview")
    private.in_chinese = False
    private.say("a crane")
    await private.card()

    assert [call.role for call in models.chat.calls] == ["writer"]


async def test_a_quit_word_can_be_spoken(private, models):
    private.say("/template")
    await private.chat.next_question()
    models.speech.script(Reply("Quit."))

    assert "left the interview" in (await private.chat.answer_to(private.person.send_voice(b"OggS"))).text


@pytest.mark.parametrize("leaving", ["quit", "/cancel"])
async def test_the_questions_of_an_interview_that_was_left_take_no_more_answers(in_group, models, leaving):
    in_group.say("/template")
    question = await in_group.question()
    await in_group.chat.answer_to(in_group.say(leaving, reply_to=question))
    in_group.say(ALL_FOUR, reply_to=question)
    await in_group.card("a crane")

    assert [call.role for call in models.chat.calls] == ["writer"]


async def test_an_answer_that_comes_at_once_is_heard_in_a_group(in_group):
    in_group.say("/template")
    in_group.say(ALL_FOUR, reply_to=await in_group.chat.next_question())

    assert await in_group.chat.next_saying("/use product-blurb")


async def test_an_interview_survives_a_restart(bot, private):
    private.say("/template goal: Product blurb\nvariables: name")
    await private.chat.next_question()
    await bot.restart()
    private.say("constraints: no jargon\nrequirements: two lines")

    assert "name: {name}\nno jargon" in (await private.next_saying("/use product-blurb")).text


async def test_a_failure_loses_no_answer(private, models):
    models.chat.script(Reply.error(401, role="templater"))
    private.say("/template goal: Product blurb\nvariables: name")
    await private.answer("constraints: no jargon\nrequirements: two lines")
    private.press(await private.next_with("Retry"), "Retry")

    assert "name: {name}\nno jargon" in (await private.next_saying("/use product-blurb")).text


async def test_two_people_are_interviewed_side_by_side(in_group, ben):
    in_group.say("/template goal: Haiku")
    hers = await in_group.question()
    ben.say(in_group.addressed("/template goal: Limerick"), in_group.chat)
    his = await in_group.question()
    in_group.say("none", reply_to=hers)
    ben.say("none", reply_to=his)

    assert (await in_group.next_saying("/use haiku")).reply_to.sender is in_group.person.user
    assert (await in_group.next_saying("/use limerick")).reply_to.sender is ben.user


async def test_a_name_that_is_taken_is_numbered(private):
    private.say(f"/template {ALL_FOUR}")
    await private.next_saying("/use product-blurb")

    assert "/use product-blurb-2" in (await private.chat.answer_to(private.say(f"/template {ALL_FOUR}"))).text


async def test_a_template_too_long_for_a_message_comes_whole_as_a_file(private, models):
    text = "{name} {key_features} " + "and so on " * 600 + "the end"
    models.chat.script(Reply(json.dumps({"name": "long", "template": text}), role="templater"))
    private.say(f"/template {ALL_FOUR}")

    assert (await private.chat.next_document()).file.data.decode() == text
    await private.next_saying("/use long")


@pytest.mark.parametrize("last_answer", [ALL_FOUR, "quit"], ids=["saved", "left"])
async def test_a_reply_to_a_finished_interview_is_told_that_it_is_over(anywhere, models, at_rest, last_answer):
    anywhere.say("/template")
    question = await anywhere.answer(last_answer)
    await at_rest()
    calls = len(models.chat.calls)
    anywhere.say(ALL_FOUR, reply_to=question)
    await anywhere.next_saying("That interview is over")
    assert len(models.chat.calls) == calls
