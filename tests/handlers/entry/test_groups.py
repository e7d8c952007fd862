"""Who the bot listens to in a group, and how little it says there."""

import asyncio

import pytest

from sandbox.models.script import Reply

DRAW = "/draw@ink_sandbox_bot"
MESSAGES = ("sendMessage", "editMessageText", "editMessageReplyMarkup", "sendPhoto", "sendDocument")


async def test_the_help_shows_the_command_that_works_in_privacy_mode(bot, ann, group, answer_for):
    assert DRAW in await answer_for(ann, "/help@ink_sandbox_bot", group)


async def test_nothing_streams_and_a_translation_costs_one_edit(bot, ann, group, models, telegram, card_for):
    models.chat.words_per_second = 200
    card = await card_for(ann, f"{DRAW} γερανός", group)

    assert [call.method for call in telegram.calls_of(*MESSAGES)] == ["sendMessage", "editMessageText"]
    assert card.versions[0].button("Approve")
    assert "Stand-in for Greek" in card.text
    assert telegram.calls_of("sendChatAction")


@pytest.mark.parametrize("reply", [Reply(revised_prompt="A heron. " * 300), Reply.error(500)], ids=["picture", "none"])
async def test_approve_gets_a_toast_and_a_picture_costs_two_messages_at_most(
    bot, ann, group, models, telegram, card_for, at_rest, reply
):
    card = await card_for(ann, f"{DRAW} a crane", group)
    models.images.paint_seconds = 0.3
    models.images.script(reply)
    assert await ann.press(card, "Approve")
    await at_rest()

    assert group.bot_messages[-1].reply_to is card
    assert len(telegram.calls_of(*MESSAGES, chat=group)) <= 1 + 2 + (reply.status != 200)  # a failure changes the card


async def test_two_people_pressing_at_once_buy_one_picture(bot, ann, ben, group, models, card_for, at_rest):
    card = await card_for(ann, f"{DRAW} a crane", group)
    toasts = await asyncio.gather(ann.press(card, "Approve"), ben.press(card, "Approve"))
    await at_rest()

    assert all(toasts)
    assert len(models.images.calls) == 1
    assert group.bot_messages == [card, *group.pictures]


async def test_any_member_may_refine_or_approve_and_whoever_presses_pays(bot, ann, ben, group, card_for, answer_for):
    anns = await card_for(ann, f"{DRAW} a crane", group)
    assert "a crane; add a moon" in (await card_for(ben, "add a moon", reply_to=anns)).text
    ben.press(anns, "Approve")
    await group.next_picture()

    assert "19 pictures left" in await answer_for(ben, "/usage")
    assert "20 pictures left" in await answer_for(ann, "/usage")


async def test_a_question_opens_the_reply_box_of_the_asker_alone(bot, ann, ben, group, card_for, at_rest):
    ben.press(await card_for(ann, f"{DRAW} a crane", group), "Refine")
    question = await group.next_question()
    await at_rest()

    assert (question.asks(ben), question.asks(ann)) == (True, False)
    assert "a crane; in snow" in (await card_for(ben, "in snow", reply_to=question)).text


async def test_people_draft_side_by_side(bot, ann, ben, group, models):
    crane = models.chat.hold("writer")
    anns = ann.say(f"{DRAW} a crane", group)
    await models.chat.called()
    bens = ben.say(f"{DRAW} a carp", group)
    first = await group.next_with("Approve")
    crane.set()
    second = await group.next_with("Approve")

    assert (first.reply_to, second.reply_to) == (bens, anns)
    assert "of a carp." in first.text
    assert "of a crane." in second.text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("🎨🎨 @ink_sandbox_bot a crane", "🎨🎨 a crane"),
        ("@Ink_Sandbox_Bot, a crane", "a crane"),
        ("a crane for @somebody_else @ink_sandbox_bot", "a crane for @somebody_else"),
    ],
)
async def test_a_mention_is_a_request_less_the_bots_name(bot, ann, group, models, telegram, card_for, text, words):
    telegram.privacy_mode = False
    await card_for(ann, text, group)
    assert models.chat.calls[0].parts["new_request"] == words


async def test_the_bots_name_alone_is_no_change_to_a_card(bot, ann, group, models, card_for, answer_for):
    card = await card_for(ann, f"{DRAW} a crane", group)
    assert await answer_for(ann, "@ink_sandbox_bot", reply_to=card)
    assert len(models.chat.calls) == 1


async def test_other_talk_is_not_answered_stored_or_sent_to_a_model(
    bot, ann, ben, group, models, telegram, apps, card_for, at_rest, monkeypatch
):
    telegram.privacy_mode = False
    card = await card_for(ann, f"{DRAW} a crane", group)
    ann.press(card, "Approve")
    picture = await group.next_picture()
    await at_rest()
    stored = []
    monkeypatch.setattr(apps[-1].store.inbox, "add", stored.append)

    remark = ann.say("lunch at noon?", group)
    ben.say("yes", reply_to=remark)
    ann.say("lovely!", reply_to=picture)
    ann.say("/draw@other_bot a crane", group)
    ann.say("/draw@other_bot a crane", reply_to=card)
    ann.say("/weather", group)
    ann.say("ask @ink_sandbox_bot_two", group)
    ann.say(f"{DRAW} a crane", group, forwarded=True)
    ann.say(f"{DRAW} a crane", group, auto_forwarded=True)
    ann.send_photo(picture.file.data, group, "my holiday")
    ann.send_voice(b"OggS", group)
    ann.send_sticker(reply_to=card)
    await at_rest()

    assert not stored
    assert group.bot_messages[:2] == [card, picture]
    assert ["I leave comments alone" in each.text for each in group.bot_messages[2:]] == [True]
    assert len(models.chat.calls) == 1


async def test_nothing_of_a_private_draft_reaches_a_group(bot, ann, group, models, telegram, card_for, answer_for):
    telegram.privacy_mode = False
    await card_for(ann, "my secret garden")
    for command in ("/history", "/approve"):
        assert "no draft yet" in await answer_for(ann, command, group)
    await card_for(ann, "@ink_sandbox_bot a crane", group)

    assert "secret" not in group.transcript + models.chat.calls[-1].user


async def test_an_anonymous_admin_draws_and_approves(bot, ann, group, card_for):
    card = await card_for(ann, f"{DRAW} a crane", group, anonymously=True)
    ann.press(card, "Approve")
    assert (await group.next_picture()).reply_to is card


@pytest.mark.parametrize(("manner", "shared_id"), [("anonymously", 1087968824), ("as_channel", 136817688)])
async def test_an_id_that_many_share_gains_no_rights(idle_bot, ann, telegram, answer_for, manner, shared_id):
    await idle_bot.start(ADMIN_IDS=f"100,{shared_id}", ALLOWED_USERS=str(shared_id))
    assert "does not have access" in await answer_for(ann, f"{DRAW} a crane", telegram.group(-2002), **{manner: True})
    assert "Only" in await answer_for(ann, "/invite@ink_sandbox_bot", telegram.group(-1001), **{manner: True})


async def test_a_channel_may_draw_but_does_not_run_the_group(bot, ann, group, card_for, answer_for):
    assert await card_for(ann, f"{DRAW} a crane", group, as_channel=True)
    assert "Only" in await answer_for(ann, "/ratio@ink_sandbox_bot 1:1", group, as_channel=True)
    assert "Only" not in await answer_for(ann, "/ratio@ink_sandbox_bot 1:1", group, anonymously=True)
