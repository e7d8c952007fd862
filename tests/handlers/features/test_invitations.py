"""/invite and /limit."""

import re

import pytest


@pytest.fixture
def guest(telegram):
    return telegram.person(500, "Gil <b>")


@pytest.fixture
def invite(admin, answer_for):
    async def make(words=""):
        link = re.search(
            r"https://t\.me/ink_sandbox_bot\?start=([\w-]{1,64})$", await answer_for(admin, f"/invite {words}")
        )
        return f"/start {link[1]}"

    return make


@pytest.fixture
def pictures_bought(card_for, at_rest):
    async def try_to_buy(person, how_many, chat=None):
        toasts = []
        for _ in range(how_many):
            toasts.append(await person.press(await card_for(person, "/exact@ink_sandbox_bot a crane", chat), "Approve"))
        await at_rest()
        return sum("Approved" in toast for toast in toasts)

    return try_to_buy


async def test_a_link_lets_one_person_in_on_its_terms(
    bot, telegram, admin, ann, guest, invite, answer_for, pictures_bought
):
    opening = await invite("１")
    for already_in in (admin, ann):
        await answer_for(already_in, opening)
    await bot.restart()

    assert "Describe a picture" in await answer_for(guest, opening)
    await admin.chat.next_saying("Gil <b> (id 500) has come in")
    assert "has been used" in await answer_for(telegram.person(501, "Hal"), opening)
    await bot.restart()
    assert await pictures_bought(guest, 2) == 1


async def test_of_two_who_open_it_at_once_one_gets_in(bot, telegram, invite, at_rest):
    opening, people = await invite(), [telegram.person(500 + n, "Gil") for n in range(2)]
    asked = [person.say(opening) for person in people]
    answers = [(await message.chat.answer_to(message)).text for message in asked]
    assert sum("Describe a picture" in answer for answer in answers) == 1


@pytest.mark.parametrize(("hours", "words"), [(167, "Describe a picture"), (169, "has run out")])
async def test_a_link_lasts_seven_days(bot, guest, invite, answer_for, clock, hours, words):
    opening = await invite()
    clock.skip(hours=hours)
    assert words in await answer_for(guest, opening)


async def test_a_link_does_not_undo_a_denial_and_only_admins_make_one(bot, admin, ann, guest, invite, answer_for):
    await answer_for(admin, "/deny 500")
    assert "do not have access" in await answer_for(guest, await invite())
    for command in ("/invite", "/limit 101 999"):
        assert "Only the bot's admins" in await answer_for(ann, command)


async def test_a_persons_own_limit_replaces_both_defaults_in_private(idle_bot, admin, ann, answer_for, pictures_bought):
    await idle_bot.start(DAILY_PICTURES_PER_USER="1", DAILY_PICTURES_PER_CHAT="1")
    assert await pictures_bought(ann, 2) == 1
    assert await answer_for(admin, "/limit 101 3") == "Ann (101) may buy 3 pictures a day."
    assert await pictures_bought(ann, 1) == 1
    assert "default" in await answer_for(admin, "/limit 101")
    assert await pictures_bought(ann, 1) == 0


async def test_a_groups_own_limit_follows_it_into_a_supergroup(
    idle_bot, telegram, admin, ann, answer_for, pictures_bought
):
    await idle_bot.start(ALLOWED_CHATS="-5")
    await answer_for(admin, "/limit -5 1")
    group = telegram.group(-5, basic=True).upgrade(-1005, by=ann)
    assert await pictures_bought(ann, 2, group) == 1
    assert "1 of 1" in await answer_for(ann, "/usage@ink_sandbox_bot", group)
    await answer_for(admin, "/limit -1005")
    assert await pictures_bought(ann, 1, group) == 1


async def test_posting_anonymously_escapes_no_limit_of_ones_own(in_group, admin, ann, models, answer_for):
    await answer_for(admin, "/limit 101 5")
    in_group.say("/approve", reply_to=await in_group.card("a crane"), anonymously=True)
    await in_group.next_saying("need to know who is buying")
    assert not models.images.calls


@pytest.mark.parametrize(
    "typed", ["/invite many", "/invite -1", "/limit", "/limit @ann 3", "/limit 101 -3", "/limit 101 9999999999"]
)
async def test_a_slip_is_explained_and_changes_nothing(bot, admin, answer_for, apps, typed):
    assert re.search("as in /|over the limit", await answer_for(admin, typed))
    assert not apps[-1].store.access.limits
