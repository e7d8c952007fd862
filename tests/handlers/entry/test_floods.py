"""Nothing that one person or a crowd of strangers sends takes the bot from the others."""

import pytest
from telegram.error import RetryAfter

from handlers.entry.screening import LEAST_CAP
from sandbox.waiting import until

NOTICE = "messages and presses a minute"


def saying(chat, words):
    return [message for message in chat.bot_messages if words in message.text]


async def test_strangers_wait_for_spare_room_and_only_five_are_named(bot, admin, telegram, at_rest):
    strangers = [telegram.person(5000 + number, f"Stranger {number}") for number in range(80)]
    for stranger in strangers:
        stranger.say("hello")
    admin.say("a crane")
    card = await admin.chat.next_with("Approve")
    await at_rest()

    refusals = [message for stranger in strangers for message in saying(stranger.chat, "do not have access")]
    assert len(refusals) == 80
    assert card.versions[0].at < max(refusal.now.at for refusal in refusals)
    assert len(saying(admin.chat, "would like to use")) == 5
    assert len(saying(admin.chat, "75 more strangers")) == 1
    assert len(admin.chat.bot_messages) == 7


async def test_a_restart_names_no_more_and_the_next_hour_does(bot, admin, telegram, answer_for, clock):
    strangers = [telegram.person(5000 + number, f"Stranger {number}") for number in range(6)]
    for stranger in strangers[:5]:
        await answer_for(stranger, "hello")
    await bot.restart()
    await answer_for(strangers[5], "hello")
    assert "1 more stranger has" in admin.chat.bot_messages[-1].text
    clock.skip(hours=1.1)
    await answer_for(strangers[5], "hello")
    assert "Stranger 5" in admin.chat.bot_messages[-1].text


async def test_one_members_commands_leave_the_group_room_for_cards_and_for_others(bot, ann, ben, group):
    for number in range(60):
        ben.say(f"/use@ink_sandbox_bot nothing-{number}", group)
    await until(lambda: len(group.bot_messages) >= 8)
    for person in (ann, ben, ann):
        person.say("/draw@ink_sandbox_bot a crane", group)
        await group.next_with("Approve")
    ann.say("/usage@ink_sandbox_bot", group)
    await group.next_saying("Used by you")
    assert len(saying(group, "no template named")) < 30


async def test_past_the_cap_there_is_one_notice_but_presses_get_toasts_and_cancel_works(bot, anywhere, models, at_rest):
    card = await anywhere.card("a crane")
    models.chat.hold("writer")
    anywhere.say("/draw a carp")
    for _ in range(LEAST_CAP - 2):
        anywhere.person.press_data(card, "nonsense")
    for _ in range(10):
        anywhere.say("/help")
    await anywhere.next_saying(NOTICE)
    assert anywhere.wording(NOTICE) in await anywhere.press(card, "Approve")
    anywhere.say("/cancel")
    anywhere.say("/cancel")
    await at_rest()

    assert [message.text for message in anywhere.chat.bot_messages[2:]] == [anywhere.wording("Cancelled.")]
    assert not models.images.calls


async def test_a_backlog_counts_by_its_own_dates(idle_bot, ann, telegram, clock, at_rest):
    for _ in range(LEAST_CAP + 10):
        ann.say("/usage")
        clock.skip(hours=5 / 3600)
    for number in range(4):
        ann.say(f"/exact crane {number}")
        clock.skip(hours=40 / 3600)
    await idle_bot.start(REQUESTS_PER_MINUTE="2")
    await at_rest()
    assert (len(saying(ann.chat, "Used by you")), len(saying(ann.chat, "crane"))) == (LEAST_CAP + 10, 4)


@pytest.mark.parametrize("kind", ["album", "paste"])
async def test_an_album_or_a_split_paste_counts_once(idle_bot, ann, photo, kind):
    await idle_bot.start(REQUESTS_PER_MINUTE="1")
    answer = await ann.chat.answer_to(ann.say("/help"))
    for _ in range(LEAST_CAP - 2):
        ann.press_data(answer, "nonsense")
    if kind == "album":
        ann.send_album([photo()] * 10, caption="all of us")
    else:
        ann.say("/exact " + "a crane " * 2000)
    card = await ann.chat.next_with("Approve")
    assert "📷 10" in card.text if kind == "album" else len(ann.chat.bot_messages[-2].file.data) > 15_000
    assert not saying(ann.chat, "limit")


@pytest.mark.parametrize("manner", ["as_channel", "anonymously"])
@pytest.mark.parametrize("history", ["denied first", "denied later", "quota spent"])
async def test_a_post_as_a_channel_escapes_no_limit(
    idle_bot, admin, ann, ben, group, models, answer_for, card_for, manner, history
):
    await idle_bot.start(DAILY_PICTURES_PER_USER="1")
    if history == "denied first":
        await answer_for(admin, f"/deny {ben.id}")
    await answer_for(ben, "/help@ink_sandbox_bot", group)
    if history == "denied later":
        await answer_for(admin, f"/deny {ben.id}")
    if history == "quota spent":
        await ben.press(await card_for(ben, "a carp"), "Approve")
        await ben.chat.next_picture()
    await idle_bot.restart()
    card, bought = await card_for(ann, "/draw@ink_sandbox_bot a crane", group), len(models.images.calls)

    assert "press Approve" in await answer_for(ben, "/approve@ink_sandbox_bot", group, reply_to=card, **{manner: True})
    assert len(models.images.calls) == bought
    ann.press(card, "Approve")
    await group.next_picture()


async def test_a_group_is_not_told_the_same_thing_again_while_that_waits(bot, ben, group, at_rest):
    for _ in range(60):
        ben.say("/help@ink_sandbox_bot", group)
    await at_rest()
    assert 1 <= len(group.bot_messages) < 20


async def test_a_long_message_lets_no_flood_through_behind_it(bot, ann):
    ann.say("/help " + "word " * 600)
    for _ in range(LEAST_CAP + 1):
        ann.say("/usage")
    await ann.chat.next_saying(NOTICE)


async def test_cancel_ends_the_answers_to_a_flood(bot, ann, at_rest, apps):
    apps[-1].messenger.pacer.pause(ann.id, RetryAfter(4))  # so that they pile up, however slow the machine
    for _ in range(LEAST_CAP + 5):
        ann.say("/usage")
    ann.say("/cancel")
    await at_rest()
    assert ann.chat.bot_messages[-1].text == "Cancelled."
    assert len(saying(ann.chat, NOTICE)) == 1
    assert len(ann.chat.bot_messages) < LEAST_CAP
