"""Text that looks like markup, is too long, or holds what is not meant for people."""

import asyncio

import pytest

from sandbox.models.script import Reply

MARKUP = "a_b *c* [d <e> & {f} </b>"


async def test_markup_is_shown_as_typed_also_halfway_through_a_stream(bot, ann, models, at_rest):
    rest = asyncio.Event()
    models.chat.script(Reply(f"{MARKUP} &amp; </pre>", hold=rest, after_words=7), Reply(MARKUP, role="translator"))
    ann.say("/language French")
    ann.say(MARKUP)
    card = await ann.chat.next_saying(MARKUP)
    rest.set()
    await at_rest()

    assert models.chat.calls[0].parts["new_request"] == MARKUP
    assert card.text.startswith(f"{MARKUP}\n\n{MARKUP} &amp; </pre>")


async def test_markup_in_a_name_does_not_break_a_question(bot, ann, telegram, group, card_for):
    odd = telegram.person(103, MARKUP)
    odd.press(await card_for(ann, "/draw@ink_sandbox_bot a crane", group), "Refine")
    assert MARKUP in (await group.next_question()).text


@pytest.mark.parametrize("length", [1500, 3000, 3001, 6000])
async def test_all_of_a_long_prompt_can_be_read_and_is_painted(bot, ann, models, card_for, length):
    prompt = ("<mist>&over&the&river " * 300)[: length - 1] + "."
    models.chat.script(Reply(prompt), Reply("туман" * 1200, role="translator"))
    ann.press(await card_for(ann, "ομίχλη"), "Approve")
    await ann.chat.next_picture()

    readable = [each.file.data.decode(errors="replace") if each.file else each.text for each in ann.chat.bot_messages]
    assert any(prompt in text for text in readable)
    assert models.images.calls[0].prompt == prompt


async def test_where_files_are_forbidden_a_long_prompt_comes_in_messages(bot, ann, group, models, telegram, card_for):
    telegram.faults.refuse("sendDocument", 400, "not enough rights to send documents to the chat")
    models.chat.script(Reply("x" * 6000))
    card = await card_for(ann, "/draw@ink_sandbox_bot mist", group)
    assert "".join(message.text for message in group.bot_messages if message is not card) == "x" * 6000


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Hidden thoughts, at length.</think>\n\nA crane stands.",
        'A crane stands. <sd_cpp_extra_args>{"hidden": 999}</sd_cpp_extra_args>',
    ],
)
async def test_reasoning_and_control_tags_are_never_shown_or_painted(bot, ann, models, card_for, reply):
    models.chat.words_per_second = 20
    models.chat.script(Reply(reply))
    card = await card_for(ann, "a crane")
    ann.press(card, "Approve")

    assert (await models.images.called()).prompt == "A crane stands."
    assert not [version for version in card.versions if "hidden" in version.text.lower() or "<" in version.text]


@pytest.mark.parametrize("half", ["\ud83c", "\0"], ids=["half an emoji", "NUL"])
async def test_a_character_that_cannot_be_sent_does_not_hold_up_the_card(bot, ann, models, card_for, half):
    models.chat.script(Reply(f"A crane {half} stands."))
    card = await card_for(ann, "a crane")
    shown = card.now.marked("pre")
    ann.press(card, "Approve")
    assert [(await models.images.called()).prompt] == shown
