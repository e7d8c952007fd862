"""The commands of the loop, and their menus."""

import asyncio

import pytest

from sandbox.models.script import Reply
from sandbox.waiting import until


async def test_start_and_help_give_a_guide_with_an_example_and_cost_nothing(bot, ann, models, answer_for):
    for command in ("/start", "/help", "/HELP@Ink_Sandbox_Bot", "/start some-link"):
        assert "For example" in await answer_for(ann, command)
    assert "/help" in await answer_for(ann, "/paint a crane")
    assert not models.chat.calls


@pytest.mark.parametrize("command", ["/new", "/draw"])
async def test_a_new_idea_keeps_nothing_of_the_last(bot, ann, models, card_for, at_rest, command):
    await card_for(ann, "a crane")
    await card_for(ann, f"{command} a carp")
    assert "crane" not in models.chat.calls[-1].user

    ann.say(command)
    assert (await ann.chat.next_question()).asks(ann)
    await card_for(ann, "a tiger")
    assert "carp" not in models.chat.calls[-1].user


async def test_draw_as_a_reply_illustrates_that_message(bot, ann, ben, group, models, card_for):
    remark = ben.say("the river froze overnight", group)
    await card_for(ann, "/draw@ink_sandbox_bot at dawn", reply_to=remark)
    assert models.chat.calls[0].parts["new_request"] == "the river froze overnight\n\nat dawn"


async def test_the_approve_command_paints_the_current_draft_or_the_card_it_replies_to(
    bot, ann, models, card_for, answer_for
):
    assert "no draft yet" in await answer_for(ann, "/approve")
    older, newer = await card_for(ann, "a crane"), await card_for(ann, "add a moon")
    await answer_for(ann, "/approve")
    await answer_for(ann, "/approve", reply_to=older)
    assert "already" in await answer_for(ann, "/approve", reply_to=newer)

    assert [picture.reply_to for picture in ann.chat.pictures] == [newer, older]
    assert [call.prompt for call in models.images.calls] == newer.now.marked("pre") + older.now.marked("pre")


async def test_the_approve_command_buys_nothing_while_a_prompt_is_being_written(bot, ann, models, card_for, at_rest):
    await card_for(ann, "a crane")
    writing = models.chat.hold("writer")
    ann.say("add a moon")
    ann.say("/approve")
    await ann.chat.next_saying("still being written")
    writing.set()
    await at_rest()
    assert not models.images.calls


async def test_history_shows_the_requests_the_intent_and_the_prompt(bot, ann, models, card_for, answer_for):
    assert "no draft yet" in await answer_for(ann, "/history")
    await card_for(ann, "a <b>crane</b>")
    models.chat.script(Reply("A crane by moonlight.", role="rewriter"))
    card = await card_for(ann, "add a moon")

    history = await answer_for(ann, "/history")
    for part in ("1. a <b>crane</b>\n2. add a moon", "A crane by moonlight.", *card.now.marked("pre")):
        assert part in history


async def test_a_very_long_history_comes_as_a_file(bot, ann, card_for):
    await card_for(ann, "a crane " + "x" * 20_000)
    ann.say("/history")
    assert (await ann.chat.next_document()).file.data.decode().count("x") >= 20_000


async def test_cancel_stops_a_prompt_and_the_draft_before_it_stays_current(bot, ann, models, card_for, answer_for):
    await card_for(ann, "a crane")
    models.chat.script(Reply("A dragon coils.", hold=asyncio.Event(), after_words=2))
    ann.say("add a dragon")
    preview = await ann.chat.next_saying("A dragon")

    assert await answer_for(ann, "/cancel") == "Cancelled."
    assert preview.deleted
    await until(lambda: not models.chat.open_calls)
    assert "of a crane; add a moon." in (await card_for(ann, "add a moon")).text


async def test_cancel_withdraws_a_question(bot, ann, card_for, answer_for, at_rest):
    assert "nothing to cancel" in await answer_for(ann, "/cancel")
    crane = await card_for(ann, "a crane")
    await card_for(ann, "/new a carp")
    ann.press(crane, "Refine")
    await at_rest()

    assert await answer_for(ann, "/cancel") == "Cancelled."
    assert "a carp; in snow" in (await card_for(ann, "in snow")).text


async def test_cancel_withdraws_only_a_render_that_is_not_yet_sent(idle_bot, ann, ben, models, card_for, at_rest):
    await idle_bot.start(IMAGE_CONCURRENCY="1")
    anns, bens = await card_for(ann, "a crane"), await card_for(ben, "a carp")
    easel = models.images.hold()
    ann.press(anns, "Approve")
    await models.images.called()
    await ben.press(bens, "Approve")
    assert "cannot be called back" in (await ann.chat.answer_to(ann.say("/cancel"))).text
    assert "withdrawn" in (await ben.chat.answer_to(ben.say("/cancel"))).text
    easel.set()
    await at_rest()
    assert (len(ann.chat.pictures), len(models.images.calls)) == (1, 1)

    ben.press(bens, "Approve")
    assert "19 pictures left" in (await ben.chat.next_picture()).text


@pytest.mark.menus
async def test_each_audience_has_its_own_menu_in_its_own_language(idle_bot, admin, ann, ben, telegram):
    bo, group = telegram.person(103, "Bo", language="zh-hans"), telegram.group(-1001, admins=[ben])
    await idle_bot.start()
    await until(lambda: telegram.descriptions)  # which come last
    private, member, groups_admin, chinese = (
        telegram.menus.seen_by(*audience) for audience in [(ann, ann.chat), (ann, group), (ben, group), (bo, bo.chat)]
    )

    assert {"draw", "cancel", "help"} <= member.keys()
    assert groups_admin.keys() - member.keys() == {"style"}
    assert telegram.menus.seen_by(admin, admin.chat).keys() - private.keys() == {"invite"}
    assert len(telegram.menus.seen_by(admin, admin.chat)) <= 10
    assert chinese.keys() == private.keys()
    assert not any(summary.isascii() for summary in chinese.values())


@pytest.mark.parametrize("takes_photos", [True, False])
async def test_characters_are_offered_only_where_the_image_model_takes_photos(idle_bot, ann, takes_photos):
    await idle_bot.start(IMAGE_EDITS=takes_photos)
    helped = await ann.chat.answer_to(ann.say("/help"))

    assert ("/character" in helped.text) == takes_photos
