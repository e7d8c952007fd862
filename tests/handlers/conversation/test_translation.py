"""The translation on a card, and the language that the bot speaks."""

import asyncio

import pytest

from sandbox.models.script import Reply
from sandbox.models.stand_ins import TRANSLATION_MARK


def has_chinese(text):
    return any("一" <= letter <= "鿿" for letter in text)


@pytest.mark.parametrize(
    ("app", "setting", "words", "language"),
    [
        ("en", None, "a crane", None),
        ("en", None, "松上一只鹤", "Chinese (Simplified)"),
        ("en", None, "журавль на сосне", "Russian"),
        ("zh-hans", None, "a crane", "Chinese (Simplified)"),
        ("pt-br", None, "uma garça", "Portuguese"),
        ("en", "French", "松上一只鹤", "French"),
        ("zh-hans", "en", "松上一只鹤", None),
    ],
)
async def test_the_chats_setting_comes_first_then_the_script_then_the_app(
    bot, telegram, models, at_rest, app, setting, words, language
):
    person = telegram.person(101, "Ann", language=app)
    if setting:
        person.say(f"/language {setting}")
    person.say(words)
    await at_rest()
    assert [call.parts["language"] for call in models.chat.calls_as("translator")] == ([language] if language else [])


async def test_the_card_is_usable_while_its_translation_streams_into_it(bot, ann, models):
    rest = asyncio.Event()
    models.chat.script(Reply("松树上的一只鹤", role="translator", hold=rest, after_words=3))
    ann.say("松上一只鹤")
    card = await ann.chat.next_saying("松树上")
    assert len(card.now.keyboard[0]) == 2

    rest.set()
    assert await ann.chat.next_saying("松树上的一只鹤") is card


async def test_a_late_translation_does_not_overwrite_the_painting_state(bot, ann, models):
    translation, easel = models.chat.hold("translator"), models.images.hold()
    ann.say("γερανός")
    card = await ann.chat.next_with("Approve")
    ann.press(card, "Approve")
    await ann.chat.next_saying("Painting")

    translation.set()
    await ann.chat.next_saying("Stand-in for Greek")
    assert "Painting" in card.text
    assert not card.now.button("Approve")
    easel.set()


async def test_a_translation_never_goes_back_to_a_model(bot, ann, models, at_rest):
    for words in ("松上一只鹤", "加一轮月亮", "下雪", "/approve"):
        ann.say(words)
        await at_rest()

    assert TRANSLATION_MARK in ann.chat.transcript
    assert len(models.images.calls) == 1
    assert not [call for call in models.chat.calls + models.images.calls if TRANSLATION_MARK in str(call.body)]


async def test_a_failed_translation_leaves_a_card_that_can_be_approved(bot, ann, models, card_for):
    models.chat.script(Reply.error(503, role="translator"))
    card = await card_for(ann, "γερανός")
    assert "translation failed" in card.text

    ann.press(card, "Approve")
    assert await ann.chat.next_picture()


async def test_after_a_chinese_request_the_bots_own_words_are_chinese_too(bot, ann, at_rest, answer_for):
    ann.say("松上一只鹤")
    await at_rest()
    [card] = ann.chat.bot_messages

    assert has_chinese(card.buttons[0])
    assert has_chinese(await ann.press(card, card.buttons[0]))
    assert has_chinese((await ann.chat.next_picture()).text)
    assert has_chinese(await answer_for(ann, "/usage"))


async def test_each_member_of_a_group_is_answered_in_their_own_language(bot, ann, telegram, group, answer_for):
    bo = telegram.person(103, "Bo", language="zh-hans")
    assert has_chinese(await answer_for(bo, "/help@ink_sandbox_bot", group))
    assert not has_chinese(await answer_for(ann, "/help@ink_sandbox_bot", group))
