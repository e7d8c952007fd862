"""Who is let in, and how the admins decide."""

import re

import pytest

from handlers.ui.buttons import Action
from sandbox.waiting import until

HELP = "/help@ink_sandbox_bot"


@pytest.fixture
def stranger(telegram):
    return telegram.person(555, "Sam <b>")


@pytest.fixture
def other_group(telegram):
    return telegram.group(-2002, "Elsewhere")


@pytest.fixture
def is_in(answer_for):
    async def ask(person, chat=None):
        return "/cover" in await answer_for(person, HELP, chat)

    return ask


async def test_a_stranger_gets_one_refusal_with_their_id_and_costs_nothing(bot, stranger, models, at_rest):
    for words in ("/start", "a crane", "/draw a crane"):
        stranger.say(words)
    stranger.send_voice(b"OggS")
    await at_rest()

    [refusal] = stranger.chat.bot_messages
    assert "555" in refusal.text
    assert not models.chat.calls + models.speech.calls


async def test_in_a_group_only_the_groups_access_counts(bot, admin, ann, stranger, group, other_group, is_in):
    assert await is_in(stranger, group)
    assert not await is_in(stranger)
    assert not await is_in(ann, other_group)
    assert "-2002" in other_group.bot_messages[0].text
    assert await is_in(admin, other_group)


async def test_a_denied_person_is_out_everywhere_and_for_presses_too(
    bot, admin, ann, group, models, card_for, answer_for, is_in
):
    cards = [await card_for(ann, "a crane"), await card_for(ann, "/draw@ink_sandbox_bot a crane", group)]
    await answer_for(admin, "/deny 101")
    await bot.restart()

    assert not await is_in(ann)
    assert not await is_in(ann, group)
    for card in cards:
        assert "do not have access" in await ann.press(card, "Approve")
    assert not models.images.calls
    assert len(admin.chat.bot_messages) == 1  # no knock from someone who was decided on


async def test_a_star_lets_in_all_but_the_denied(idle_bot, admin, stranger, other_group, answer_for, is_in):
    await idle_bot.start(ALLOWED_USERS="*", ALLOWED_CHATS="*")
    assert await is_in(stranger, other_group)

    await answer_for(admin, "/deny", other_group)
    assert not await is_in(stranger, other_group)
    assert await is_in(stranger)


async def test_allow_takes_a_person_a_group_or_the_present_group(
    bot, admin, stranger, other_group, telegram, answer_for, is_in
):
    third_group = telegram.group(-3003)
    await answer_for(admin, "/allow 555")
    await answer_for(admin, "/allow -2002")
    await answer_for(admin, "/allow@ink_sandbox_bot", third_group)
    assert [await is_in(stranger, chat) for chat in (None, other_group, third_group)] == [True, True, True]


async def test_allow_and_deny_explain_what_they_cannot_do(bot, admin, ann, stranger, answer_for, is_in):
    for command in ("/allow", "/allow @sam", "/deny 0", "/allow " + "9" * 30):
        assert "numeric id" in await answer_for(admin, command)
    assert "always let in" in await answer_for(admin, "/deny 100")
    assert "Only the bot's admins" in await answer_for(ann, "/allow 555")
    assert not await is_in(stranger)


@pytest.mark.parametrize("choice", ["Allow", "Deny"])
@pytest.mark.parametrize("in_group", [False, True], ids=["person", "group"])
async def test_the_admins_hear_once_of_each_stranger_and_decide_with_a_button(
    bot, admin, stranger, other_group, is_in, at_rest, in_group, choice
):
    chat = other_group if in_group else stranger.chat
    await is_in(stranger, chat)
    await bot.restart()
    await is_in(stranger, chat)
    [knock] = admin.chat.bot_messages
    assert chat.title in knock.text
    assert str(chat.id) in knock.text

    admin.press(knock, choice)
    await at_rest()
    assert knock.buttons == (["↩️ Undo"] if choice == "Deny" else [])
    assert await is_in(stranger, chat) is (choice == "Allow")


async def test_a_knock_that_no_admin_could_hear_is_made_again(bot, admin, stranger, is_in):
    admin.block_bot()
    await is_in(stranger)
    admin.unblock_bot()
    await is_in(stranger)
    assert [knock.buttons for knock in admin.chat.bot_messages] == [["Allow", "Deny"]]


@pytest.mark.menus
async def test_the_first_to_open_the_link_becomes_the_admin(idle_bot, ann, stranger, telegram, capsys, answer_for):
    def printed_code():
        return re.search(r"https://t\.me/ink_sandbox_bot\?start=([\w-]{16,64})\n", capsys.readouterr().out)

    await idle_bot.start(ADMIN_IDS="")
    assert printed_code()
    await idle_bot.restart()
    code = printed_code()[1]
    for wrong in ("/start", "/start 鹤", f"/start {code[:-1]}"):
        assert "now this bot's admin" not in await answer_for(ann, wrong)

    assert "now this bot's admin" in await answer_for(stranger, f"/start {code}")
    assert "now this bot's admin" not in await answer_for(ann, f"/start {code}")
    await until(lambda: "invite" in telegram.menus.seen_by(stranger, stranger.chat))
    await idle_bot.restart()
    assert not printed_code()
    assert "may now use" in await answer_for(stranger, "/allow 777")
    assert "Only the bot's admins" in await answer_for(ann, "/allow 777")


async def test_no_button_reaches_into_another_chat(bot, admin, ann, ben, models, card_for, at_rest):
    card = await card_for(ann, "my secret garden")
    draft_id = card.now.button("Approve")["callback_data"].split(":")[1]
    ann.press(card, "Approve")
    render_id = (await ann.chat.next_picture()).now.button("File")["callback_data"].split(":")[1]
    own = await card_for(ben, "a carp")

    for action in Action:
        for target in (draft_id, render_id, ann.id, admin.id):
            assert await ben.press_data(own, f"{action}:{target}:1"), (action, target)
    await at_rest()
    assert ben.chat.bot_messages == [own]
    assert "secret" not in ben.chat.transcript
    assert (len(models.chat.calls), len(models.images.calls)) == (2, 1)


async def test_a_press_with_data_that_the_bot_never_made_gets_a_toast(bot, ann, models, card_for):
    card = await card_for(ann, "a crane")
    for data in ("", "ok", "ok:0:", "ok:abc:", "ok:" + "9" * 30 + ":", "nope:1:", "ok:1:\0", "鹤:鹤:鹤"):
        assert "no longer available" in await ann.press_data(card, data)
    assert "Only the bot's admins" in await ann.press_data(card, "allow:101:555")
    assert not models.images.calls
