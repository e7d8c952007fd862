"""Which messages make up one request."""

import asyncio

from sandbox.models.script import Reply
from storage.turns import Turns


async def test_texts_sent_before_the_buttons_join_in_order_and_give_one_card(bot, ann, models, at_rest):
    models.chat.script(Reply("A crane alone.", hold=asyncio.Event(), after_words=2))
    ann.say("a crane")
    preview = await ann.chat.next_saying("A crane")
    models.chat.hold("writer")
    ann.say("on a pine")
    await models.chat.called(2)
    ann.say("in snow")
    await at_rest()

    assert ann.chat.bot_messages == [preview]
    assert "a crane on a pine in snow" in preview.text
    assert models.chat.calls[-1].parts["new_request"] == "a crane\non a pine\nin snow"


async def test_a_paste_that_telegram_splits_is_one_request(bot, ann, models, card_for):
    paste = "".join(f"{number:08}," for number in range(1000))
    card = await card_for(ann, paste)

    assert ann.chat.bot_messages == [card]
    assert models.chat.calls[-1].parts["new_request"].replace("\n", "") == paste


async def test_a_paste_over_the_limit_is_refused_once_and_costs_nothing(bot, ann, models, answer_for):
    assert "40,000" in await answer_for(ann, "x" * 45_000)
    assert len(ann.chat.bot_messages) == 1
    assert not models.chat.calls


async def test_a_command_never_joins(bot, ann, models, at_rest):
    crane = models.chat.hold("writer")
    ann.say("a crane")
    await models.chat.called()
    ann.say("/new a carp")
    assert "crane" not in (await ann.chat.next_with("Approve")).text

    crane.set()
    assert "carp" not in (await ann.chat.next_with("Approve")).text
    await at_rest()
    ann.say("add a moon")
    assert "a carp; add a moon" in (await ann.chat.next_with("Approve")).text


async def test_a_reply_to_another_card_never_joins(bot, ann, models, card_for):
    crane = await card_for(ann, "a crane")
    carp = models.chat.hold("writer")
    ann.say("/new a carp")
    await models.chat.called(2)
    ann.say("in snow", reply_to=crane)
    assert "of a crane; in snow." in (await ann.chat.next_with("Approve")).text

    carp.set()
    assert "of a carp." in (await ann.chat.next_with("Approve")).text


async def test_words_after_a_failure_are_added_to_the_request_that_was_kept(bot, ann, models, card_for, at_rest):
    models.chat.script(Reply.error(503))
    ann.say("a crane")
    notice = await ann.chat.next_with("Retry")
    await at_rest()

    assert "a crane; on a pine" in (await card_for(ann, "on a pine")).text
    assert "already" in await ann.press(notice, "Retry")


async def test_words_that_were_filtered_are_not_added_to_the_next_try(bot, ann, models, card_for, answer_for):
    models.chat.script(Reply(finish="content_filter"))
    await answer_for(ann, "a brawl")
    assert "brawl" not in (await card_for(ann, "a crane")).text


async def test_words_that_come_just_too_late_to_join_refine_the_card(idle_bot, ann, models, monkeypatch):
    async def join_late(*arguments):
        writing.set()
        await ann.chat.next_with("Approve")
        return await join(*arguments)

    await idle_bot.start(REQUESTS_PER_MINUTE="2")
    writing, join = models.chat.hold("writer"), Turns.join
    monkeypatch.setattr(Turns, "join", join_late)
    ann.say("a crane")
    await models.chat.called()
    ann.say("on a pine")
    assert await ann.chat.next_saying("a crane; on a pine")
