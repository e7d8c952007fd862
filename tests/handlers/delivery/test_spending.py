"""Quotas, request caps and /usage."""

import asyncio

import pytest

from handlers.entry.taps import DOUBLE_TAP_SECONDS
from sandbox.models.script import Reply
from storage import ledger, usage
from studio import buying

DRAW = "/draw@ink_sandbox_bot"


@pytest.mark.parametrize(
    ("setting", "refusal"),
    [("PER_USER", "your daily limit"), ("PER_CHAT", "This chat"), ("TOTAL", "for everyone")],
)
async def test_simultaneous_presses_never_pass_a_quota(
    idle_bot, ann, ben, group, models, card_for, at_rest, setting, refusal
):
    await idle_bot.start(**{f"DAILY_PICTURES_{setting}": "2"})
    buyers = {
        "PER_USER": [(ann, ann.chat), (ann, group)],
        "PER_CHAT": [(ann, group), (ben, group)],
        "TOTAL": [(ann, ann.chat), (ben, ben.chat)],
    }[setting]
    cards = [(person, await card_for(person, f"{DRAW} a crane", chat)) for person, chat in buyers * 2]
    toasts = await asyncio.gather(*[person.press(card, "Approve") for person, card in cards])
    await at_rest()

    assert len(models.images.calls) == 2
    assert sum(refusal in toast and "(2)" in toast for toast in toasts) == 2


async def test_a_refused_approve_is_not_used_up_and_works_the_next_day(idle_bot, ann, card_for, monkeypatch):
    await idle_bot.start(DAILY_PICTURES_PER_USER="1")
    crane, carp = await card_for(ann, "a crane"), await card_for(ann, "/new a carp")
    ann.press(crane, "Approve")
    assert "0 pictures left" in (await ann.chat.next_picture()).text
    assert "00:00 UTC" in await ann.press(carp, "Approve")

    for module in (ledger, usage):
        monkeypatch.setattr(module, "today", lambda: "2999-01-01")
    ann.press(carp, "Approve")
    assert (await ann.chat.next_picture()).reply_to is carp


async def test_admins_are_held_only_by_the_total(idle_bot, admin, card_for, answer_for):
    await idle_bot.start(DAILY_PICTURES_PER_USER="0", DAILY_PICTURES_PER_CHAT="0", DAILY_PICTURES_TOTAL="1")
    await card_for(admin, "a crane")
    assert "0 pictures left" in await answer_for(admin, "/approve")
    await card_for(admin, "add a moon")
    assert "for everyone" in await answer_for(admin, "/approve")


@pytest.mark.parametrize("setting", ["REQUESTS_PER_MINUTE", "DAILY_REQUESTS_PER_USER"])
async def test_a_request_cap_holds_one_persons_words_and_voice_and_nothing_else(
    idle_bot, ann, ben, group, models, card_for, answer_for, at_rest, setting
):
    await idle_bot.start(**{setting: "2"})
    await card_for(ann, f"{DRAW} a carp", group)
    card = await card_for(ann, "a crane")
    refusal = await answer_for(ann, "add a moon")
    ann.send_voice(b"OggS")
    await at_rest()

    assert "limit" in refusal
    assert "2" in refusal
    assert "limit" in await ann.tap(card, "Ideas")
    await at_rest()
    assert (len(models.chat.calls), len(models.speech.calls)) == (2, 0)
    assert "Approved" in await ann.press(card, "Approve")
    assert await card_for(ben, "a tiger")


async def test_usage_shows_totals_only_to_an_admin_in_private(bot, admin, ann, group, models, card_for, answer_for):
    ann.press(await card_for(ann, f"{DRAW} a crane", group), "Approve")
    await group.next_picture()

    own = await answer_for(ann, "/usage")
    assert "19 pictures left" in own
    assert "today: 1" in own
    assert "tokens" not in own + await answer_for(admin, "/usage", group)
    totals, tokens = await answer_for(admin, "/usage"), models.chat.calls[0].usage["total_tokens"]
    for who in ("Total", "Ann (101)", f"{group.title} (-1001)"):
        assert f"{who}: $0.04, 1 picture\n    1 request, {tokens} + 1344 tokens" in totals


@pytest.mark.parametrize("status", [401, 402])
@pytest.mark.parametrize("service", ["CHAT", "IMAGE"])
async def test_the_admins_hear_once_of_a_bad_key_or_an_empty_balance_until_it_has_been_mended(
    bot, admin, ann, models, answer_for, service, status
):
    async def try_for_a_picture(*replies):
        (models.chat if service == "CHAT" else models.images).script(*replies)
        await answer_for(ann, "/new a crane")
        await answer_for(ann, "/approve")

    await try_for_a_picture(Reply.error(status))
    await bot.restart()
    await try_for_a_picture(Reply.error(status))
    [alarm] = admin.chat.bot_messages
    assert f"{service}_API_KEY" in alarm.text

    await try_for_a_picture()
    await try_for_a_picture(Reply.error(status))
    assert len(admin.chat.bot_messages) == 2


async def test_a_second_tap_that_is_handled_only_after_the_picture_came_buys_nothing(private, models, monkeypatch):
    picture, buy, release = await private.picture("a crane"), buying.repeat, asyncio.Event()
    taps = iter([False, True])

    async def buy_late(*args, **kwargs):
        if next(taps):
            await release.wait()  # as after a restart
        return await buy(*args, **kwargs)

    monkeypatch.setattr(buying, "repeat", buy_late)
    painted = models.images.hold()
    await private.press(picture, "Again")
    await asyncio.sleep(2 * DOUBLE_TAP_SECONDS)
    second = private.press(picture, "Again")
    await asyncio.sleep(1)
    painted.set()
    await private.chat.next_picture()
    await private.catch_up()
    release.set()
    assert "already on its way" in await second
    assert len(models.images.calls) == 2
