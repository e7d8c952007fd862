"""Where in a group an answer lands: topics, reply chains, and the move to a supergroup."""

import pytest

DRAW = "/draw@ink_sandbox_bot"


def threads(telegram):
    return {call.number("message_thread_id") for call in telegram.calls_of("sendMessage", "sendPhoto")}


async def test_the_card_and_the_picture_stay_in_the_topic(bot, ann, forum, telegram, card_for):
    topic = forum.topic("Birds")
    ann.press(await card_for(ann, f"{DRAW} a crane", forum, topic=topic), "Approve")
    assert (await forum.next_picture()).topic is topic
    assert threads(telegram) == {topic.id}


@pytest.mark.parametrize("is_forum", [True, False], ids=["General", "plain supergroup"])
async def test_a_reply_chain_is_no_topic(bot, ann, ben, telegram, card_for, is_forum):
    group = telegram.group(-1001, forum=is_forum)
    ann.press(await card_for(ann, DRAW, reply_to=ben.say("a crane", group)), "Approve")
    await group.next_picture()
    assert threads(telegram) == {0}


async def test_a_bare_draw_in_a_topic_asks_what_to_draw(bot, ann, forum, models, card_for, at_rest):
    topic = forum.topic("Birds")
    ann.say(DRAW, forum, topic=topic)
    question = await forum.next_question()
    await at_rest()
    assert question.asks(ann)
    assert not models.chat.calls

    assert (await card_for(ann, "a crane", reply_to=question)).topic is topic


async def test_each_topic_is_its_own_conversation(bot, ann, forum, card_for, answer_for):
    birds, fish = forum.topic("Birds"), forum.topic("Fish")
    await card_for(ann, f"{DRAW} a crane", forum, topic=birds)
    await card_for(ann, f"{DRAW} a carp", forum, topic=fish)

    assert "a crane" in await answer_for(ann, "/history", forum, topic=birds)
    assert "no draft yet" in await answer_for(ann, "/history", forum)


@pytest.mark.parametrize("fate", ["closed", "deleted"])
async def test_a_picture_whose_topic_is_gone_arrives_in_general(bot, ann, forum, models, card_for, fate):
    topic, easel = forum.topic("Birds"), models.images.hold()
    await ann.press(await card_for(ann, f"{DRAW} a crane", forum, topic=topic), "Approve")
    topic.closed = True
    if fate == "deleted":
        topic.delete()
    easel.set()
    assert (await forum.next_picture()).topic is None


@pytest.mark.parametrize("let_in_by", ["setting", "command"])
async def test_a_supergroup_keeps_its_access_settings_and_drafts(
    bot, admin, ann, telegram, card_for, answer_for, let_in_by
):
    group = telegram.group(-1001 if let_in_by == "setting" else -55, basic=True, admins=[ann])
    if let_in_by == "command":
        await answer_for(admin, "/allow@ink_sandbox_bot", group)
    await answer_for(ann, "/ratio@ink_sandbox_bot 1:1", group)
    await card_for(ann, f"{DRAW} a crane", group)
    supergroup = group.upgrade(-1009, ann)

    assert "a crane" in await answer_for(ann, "/history@ink_sandbox_bot", supergroup)
    await bot.restart()
    await answer_for(ann, "/approve", supergroup)
    assert len(supergroup.pictures) == 1
    assert "1:1" in (await card_for(ann, f"{DRAW} a carp", supergroup)).text


async def test_work_under_way_follows_the_group_to_its_new_id(bot, ann, telegram, models, card_for):
    group, easel = telegram.group(-1001, basic=True), models.images.hold()
    await ann.press(await card_for(ann, f"{DRAW} a crane", group), "Approve")
    writing = models.chat.hold("writer")
    ann.say(f"{DRAW} a carp", group)
    await models.chat.called(2)
    supergroup = group.upgrade(-1009, ann)
    easel.set()
    await supergroup.next_picture()

    writing.set()
    ann.press(await supergroup.next_with("Approve"), "Approve")
    await supergroup.next_picture()
    assert "a carp" in models.images.calls[-1].prompt


async def test_a_card_from_before_the_move_can_still_be_approved(bot, ann, telegram, card_for):
    group = telegram.group(-1001, basic=True)
    card = await card_for(ann, f"{DRAW} a crane", group)
    supergroup = group.upgrade(-1009, ann)

    assert "Approved" in await ann.press(card, "Approve")
    assert (await supergroup.next_picture()).reply_to is None
