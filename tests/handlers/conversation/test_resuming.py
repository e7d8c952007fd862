"""A conversation goes on across a restart."""

import asyncio

import pytest

from handlers.context import cards
from sandbox.models.script import Reply
from sandbox.waiting import until


async def test_old_cards_questions_and_the_current_draft_outlive_a_restart(bot, ann, models, card_for, at_rest):
    crane = await card_for(ann, "a crane")
    ann.press(crane, "Refine")
    question = await ann.chat.next_question()
    await at_rest()
    await card_for(ann, "/new a carp")
    await bot.restart()

    assert "of a carp; in rain." in (await card_for(ann, "in rain")).text
    assert "of a crane; in snow." in (await card_for(ann, "in snow", reply_to=question)).text
    ann.press(crane, "Approve")
    assert [(await models.images.called()).prompt] == crane.now.marked("pre")


async def test_messages_sent_while_the_bot_was_down_are_answered_once(bot, ann, ben, telegram, at_rest):
    await bot.stop()
    request = ann.say("a crane")
    ben.say("/help")
    await bot.start()
    await at_rest()
    await bot.restart()
    telegram.updates.push(request.update)
    ben.say("/help")
    await at_rest()

    assert [card.buttons[0] for card in ann.chat.bot_messages] == ["✅ Approve"]
    assert len(ben.chat.bot_messages) == 2


async def test_a_card_that_was_begun_is_finished_in_the_same_message(bot, ann, models, at_rest):
    models.chat.script(Reply("A crane stands.", hold=asyncio.Event(), after_words=2))
    ann.say("a crane")
    preview = await ann.chat.next_saying("A crane")
    await bot.restart()
    await at_rest()

    assert ann.chat.bot_messages == [preview]
    assert preview.now.button("Approve")


async def test_a_translation_that_was_owed_is_made_without_writing_the_prompt_again(bot, ann, models, at_rest):
    models.chat.hold("translator")
    ann.say("журавль")
    await models.chat.called(2)
    await bot.restart()
    await at_rest()

    [card] = ann.chat.bot_messages
    assert "Stand-in for Russian" in card.text
    assert len(models.chat.calls_as("writer")) == 1


async def test_an_interrupted_render_is_reported_and_repeated_only_by_a_person(bot, ann, models, card_for, at_rest):
    card = await card_for(ann, "a crane")
    models.images.hold()
    ann.press(card, "Approve")
    await ann.chat.next_saying("Painting")
    await models.images.called()
    await bot.restart()
    notice = await ann.chat.next_with("Retry")
    await at_rest()

    assert "may have been billed" in notice.text
    assert "Painting" not in card.text
    assert len(models.images.calls) == 1
    ann.press(notice, "Retry")
    assert "18 pictures left" in (await ann.chat.next_picture()).text


@pytest.mark.parametrize("is_restyle", [True, False])
async def test_a_cancel_that_a_stop_cuts_short_is_cleared_away_at_the_next_start(
    bot, private, models, monkeypatch, at_rest, is_restyle
):
    card = await private.card("a crane")
    models.chat.script(Reply("A crane in " + "fine lines " * 20, hold=asyncio.Event(), after_words=4))
    if is_restyle:
        private.press(card, "Style")
        await private.choose(card, "Gongbi")
    else:
        private.say("add a moon")
    await private.next_saying("A crane in")
    with monkeypatch.context() as patch:
        patch.setattr("handlers.conversation.turns._clear_away", lambda job: asyncio.sleep(0))
        private.say("/cancel")
        await private.next_saying("Cancelled.")
    await bot.restart()
    await at_rest()

    assert [message.text for message in private.chat.bot_messages] == [card.text, "Cancelled."]
    assert card.now.button("Approve")
    assert len(models.chat.calls) == 2


async def test_a_card_that_is_not_yet_recorded_shows_no_progress_that_could_go_stale(bot, ann, models, card_for, apps):
    models.images.hold()
    ann.press(card := await card_for(ann, "a crane"), "Approve")
    await until(lambda: "Painting" in card.text)
    draft = await apps[-1].store.drafts.get(ann.id, (await apps[-1].store.cards.get(ann.id, card.id)).draft_id)

    assert "✓ Approved" in (await cards.content_of(apps[-1], draft)).html
