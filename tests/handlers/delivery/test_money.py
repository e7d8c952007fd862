"""Charges, the bill and the day's budget."""

import asyncio
import json
import sqlite3
from base64 import b64encode
from contextlib import closing
from pathlib import Path

import pytest

from sandbox.models import Reply
from sandbox.models.other_apis import OPENROUTER_COST
from sandbox.models.painter import swatch
from sandbox.waiting import until
from storage import copying
from storage.inbox import Entry
from storage.tables import charges

PRICES = json.dumps({"gpt-image-2.6-flare": {"picture": 0.4}, "deepseek-flash": {"input": 0, "output": 0}})
DEAR_WORDS = json.dumps({"deepseek-flash": {"input": 1000, "output": 1000}})
USED_UP = "too little left"


@pytest.fixture
def charged(apps, at_rest):
    async def read():
        await at_rest()
        return (await apps[-1].store.database.read(lambda db: db.execute(charges.select()))).all()

    return read


@pytest.fixture
def buy(card_for, at_rest):
    async def approve(person):
        toast = await person.press(await card_for(person, "/exact a crane"), "Approve")
        await at_rest()
        return toast

    return approve


async def test_every_call_is_a_charge(in_group, ann, models, charged):
    in_group.say("/language French")
    card = await in_group.card("a crane")
    ann.send_voice(b"x" * 40_000, in_group.chat, reply_to=card)
    await in_group.paint(await in_group.card())

    rows = await charged()
    assert len(rows) == len(models.chat.calls) + 2
    assert {row.purpose for row in rows} >= {"prompt", "translation", "intent", "voice", "picture"}
    assert {(row.person_id, row.chat_id) for row in rows} == {(101, -1001)}
    assert all(row.dollars > 0 for row in rows)
    chat_tokens = sorted(row.tokens for row in rows if row.model == "deepseek-flash")
    assert chat_tokens == sorted(call.usage["total_tokens"] for call in models.chat.calls)


async def test_the_hosts_own_figure_replaces_the_listed_price(
    idle_bot, stage, ann, models, buy, card_for, charged, apps
):
    await idle_bot.start(**stage.preset("openrouter"), VISION_MODEL="")
    release = models.images.hold()
    await ann.press(await card_for(ann, "/exact a crane"), "Approve")
    assert await apps[-1].store.charges.spent_today() == 0.04
    release.set()
    assert [row.dollars for row in await charged()] == [OPENROUTER_COST]


@pytest.mark.parametrize(
    ("reply", "is_charged"),
    [(Reply.error(401), False), (Reply(drop=True, after_words=3), True), (Reply(finish="content_filter"), True)],
)
async def test_a_failed_chat_call_is_charged_unless_it_was_turned_away(bot, ann, models, charged, reply, is_charged):
    models.chat.script(reply)
    ann.say("a crane")
    await ann.chat.next_with("Retry")
    assert [row.dollars > 0 for row in await charged()] == [is_charged]


async def test_an_unknown_price_is_never_shown_as_zero(idle_bot, admin, ann, buy, answer_for):
    await idle_bot.start(IMAGE_MODEL="brush")
    await buy(ann)
    bill = await answer_for(admin, "/usage")
    assert "Ann (101): unknown cost," in bill and "$0.00" not in bill
    assert "No price was known for brush" in bill

    await idle_bot.restart(PRICES='{"brush": {"picture": 0.37}}')
    await buy(ann)
    assert "Ann (101): $0.37 + unknown cost," in await answer_for(admin, "/usage")


async def test_presses_at_one_moment_never_pass_the_budget_and_the_admins_hear_once(
    idle_bot, admin, ann, ben, models, card_for, at_rest
):
    await idle_bot.start(PRICES=PRICES, DAILY_BUDGET="1")
    cards = [(person, await card_for(person, "/exact a crane")) for person in (ann, ben, admin) * 2]
    toasts = await asyncio.gather(*[person.press(card, "Approve") for person, card in cards])
    await at_rest()
    await idle_bot.restart()
    await card_for(ann, "a tiger")

    assert len(models.images.calls) == 2
    assert sum(USED_UP in toast for toast in toasts) == 4
    assert sum("$0.80 of today's budget of $1.00" in message.text for message in admin.chat.bot_messages) == 1, (
        admin.chat.transcript
    )


@pytest.mark.parametrize(("reply", "is_given_back"), [(Reply.error(400), True), (Reply.error(500), False)])
async def test_what_may_have_been_billed_stays_charged(idle_bot, ann, models, buy, reply, is_given_back):
    await idle_bot.start(PRICES=PRICES, DAILY_BUDGET="0.4")
    models.images.script(reply)
    await buy(ann)
    assert (USED_UP in await buy(ann)) != is_given_back


async def test_forget_gives_back_only_what_was_not_sent(idle_bot, admin, ann, models, card_for, answer_for, charged):
    await idle_bot.start(PRICES=PRICES, DAILY_BUDGET="1", IMAGE_CONCURRENCY="1")
    cards = [await card_for(ann, "/exact a crane") for _ in range(2)]
    release = models.images.hold()
    for card in cards:
        await ann.press(card, "Approve")
    await models.images.called()
    ann.press(await ann.chat.answer_to(ann.say("/forget")), "Yes, erase")
    await ann.chat.next_saying("Erased")
    release.set()

    assert sorted(row.dollars for row in await charged()) == [0, 0.4]
    assert "Ann (101): $0.40" in await answer_for(admin, "/usage")


async def test_writing_stops_with_the_budget_but_a_card_gets_its_translation(
    idle_bot,
    ann,
    models,
):
    await idle_bot.start(PRICES=DEAR_WORDS, DAILY_BUDGET="1")
    ann.say("一只鹤")
    await ann.chat.next_saying("示意译文")
    assert [call.role for call in models.chat.calls] == ["writer", "translator"]

    ann.say("加上月亮")
    notice = await ann.chat.next_with("重试")
    assert "预算" in notice.text
    assert len(models.chat.calls) == 2

    await idle_bot.restart(DAILY_BUDGET="100")
    ann.press(notice, "重试")
    assert "加上月亮" in (await models.chat.called(3)).user


async def test_calls_cut_off_by_a_kill_stay_charged(stage, tmp_path, telegram, ann, admin, models):
    settings = {"ADMIN_IDS": "100", "ALLOWED_USERS": "101", "DAILY_BUDGET": "2"}
    settings["PRICES"] = json.dumps(json.loads(PRICES) | json.loads(DEAR_WORDS))
    models.images.hold()
    models.chat.hold()
    async with stage.bot(tmp_path, **settings) as killed:
        ann.say("/exact a crane")
        ann.press(await ann.chat.next_with("Approve"), "Approve")
        await models.images.called()
        ann.say("a tiger")
        await models.chat.called()
        with closing(sqlite3.connect(tmp_path / "inkbot.db")) as db:  # far from the budget, a call does not wait for it
            await until(lambda: db.execute("SELECT 1 FROM charges WHERE service = 'chat'").fetchall(), "the charge")
        await killed.kill()
    async with stage.bot(tmp_path, **settings):
        await ann.chat.next_saying(USED_UP)
    assert len(models.chat.calls) == len(models.images.calls) == 1


async def test_a_groups_charges_follow_it_into_a_supergroup(idle_bot, telegram, admin, ann, card_for, answer_for):
    group = telegram.group(-5, basic=True)
    await idle_bot.start(PRICES=PRICES, ALLOWED_CHATS="-5")
    ann.press(await card_for(ann, "/exact@ink_sandbox_bot a crane", group), "Approve")
    await group.next_picture()
    group.upgrade(-1005, by=ann)
    assert f"{group.title} (-1005): $0.40" in await answer_for(admin, "/usage")


async def test_the_admins_hear_when_a_picture_no_longer_fits_though_much_is_left(idle_bot, admin, ann, buy):
    await idle_bot.start(PRICES=PRICES, DAILY_BUDGET="0.7")
    await buy(ann)
    assert not admin.chat.bot_messages
    assert ann.chat.pictures[0].text == "0 pictures left today"
    assert USED_UP in await buy(ann)
    await admin.chat.next_saying("budget of $0.70, of which $0.40 is spent")


async def test_a_day_has_a_ceiling_unless_it_is_off(idle_bot, ann, buy):
    await idle_bot.start(PRICES='{"gpt-image-2.6-flare": {"picture": 6}}', CHAT_MODEL="of-no-known-price")
    assert [USED_UP in await buy(ann) for _each in range(2)] == [False, True]
    await idle_bot.restart(DAILY_BUDGET="Off")
    assert USED_UP not in await buy(ann)


async def test_the_whole_bot_has_a_limit_on_requests(idle_bot, admin, ann, ben, card_for, answer_for):
    await idle_bot.start(DAILY_REQUESTS_TOTAL="2")
    await card_for(ann, "a crane")
    await card_for(ben, "a carp")
    assert "limit of requests for everyone (2)" in await answer_for(admin, "a tiger")


async def test_a_reservation_counts_the_references_that_will_be_sent(idle_bot, ann, models, photo, answer_for):
    await idle_bot.start(DAILY_BUDGET="0.45")
    for name in ("Mochi", "Tofu", "Bao"):
        ann.send_photo(photo(), caption=f"/character {name}")
        await ann.chat.next_saying("Saved")
    ann.say("/illustrate Mochi, Tofu and Bao, in 10 pages")
    assert USED_UP in await ann.press(await ann.chat.next_with("Approve 10"), "Approve")


async def test_geminis_large_reserves_its_own_price(idle_bot, stage, ann, models, apps, buy):
    await idle_bot.start(**stage.preset("gemini"), VISION_MODEL="")
    await buy(ann)
    picture = ann.chat.pictures[0]
    before, _held = await apps[-1].store.charges.spent_today(), models.images.hold()
    for label in ("More", "Large"):
        await until(lambda label=label: picture.now.button(label))
        await ann.press(picture, label)
    await ann.press(await ann.chat.next_with("Approve"), "Approve")
    assert await apps[-1].store.charges.spent_today() - before == pytest.approx(0.11, abs=0.005)


async def test_pages_that_no_longer_fit_are_withdrawn_and_say_why(idle_bot, stage, admin, ann, models, charged):
    await idle_bot.start(**stage.preset("openrouter"), DAILY_BUDGET="1")
    models.images.usual = Reply(body={"data": [{"b64_json": b64encode(swatch(1)).decode()}], "usage": {"cost": 0.3}})
    ann.say("/illustrate a fox, in 6 pages")
    ann.press(await ann.chat.next_with("Approve 6"), "Approve")
    closing = await ann.chat.next_with("Retry 3")

    assert USED_UP in closing.text and "0 pictures left" in closing.text
    assert sorted(row.dollars for row in await charged() if row.service == "image") == [0, 0, 0, 0.3, 0.3, 0.3]
    assert await admin.chat.next_saying("of today's budget")


async def test_the_first_three_billed_refusals_use_no_picture(idle_bot, stage, ann, models, buy, charged, answer_for):
    await idle_bot.start(**stage.preset("gemini"))
    refusal = {"candidates": [{"finishReason": "IMAGE_SAFETY"}], "usageMetadata": {"promptTokenCount": 2000}}
    models.images.usual = Reply(body=refusal)
    for used in (0, 0, 0, 1, 2):
        await buy(ann)
        assert ("each uses one" in ann.chat.bot_messages[-1].text) == bool(used)
        assert f"Used by you today: {used}" in await answer_for(ann, "/usage")
    assert [row.dollars for row in await charged()] == [0.003] * 5
    assert "cost nothing" not in ann.chat.transcript


async def test_a_page_whose_refusal_was_billed_is_not_asked_for_again(idle_bot, stage, ann, models):
    await idle_bot.start(**stage.preset("gemini"))
    refusal = {"candidates": [{"finishReason": "NO_IMAGE"}], "usageMetadata": {"promptTokenCount": 2000}}
    models.images.script(Reply(), Reply(body=refusal))
    ann.say("/illustrate a fox, in 2 pages")
    ann.press(await ann.chat.next_with("Approve 2"), "Approve")
    await ann.chat.next_with("Reword 2")
    assert len(models.images.calls) == 2


async def test_a_rate_limit_holds_up_the_hosts_other_renders_and_a_restart_loses_none(
    bot, admin, ann, ben, models, card_for
):
    cards = [(person, await card_for(person, "/exact a crane")) for person in (ann, ben)]
    models.images.script(
        Reply.error(429, "Please try again in 100s."), Reply(), Reply(), Reply.error(429, "Retry in 99s.")
    )
    ann.press(cards[0][1], "Approve")
    await until(lambda: "asked me to wait" in cards[0][1].text)
    ben.press(cards[1][1], "Approve")
    picture = await ann.chat.next_picture(timeout=120)
    await ben.chat.next_picture()
    refused, *later = models.images.calls
    assert len(later) == 2 and all(call.arrived_at - refused.arrived_at >= 100 for call in later)
    assert not admin.chat.bot_messages

    ann.press(picture, "Again")
    await until(lambda: "asked me to wait" in cards[0][1].text)
    await bot.restart()
    assert "18 pictures left" in (await ann.chat.next_picture(timeout=120)).text


@pytest.mark.async_drivers
async def test_a_restored_backup_buys_nothing_until_a_person_asks(idle_bot, ann, models, apps, at_rest, card_for):
    await idle_bot.start(IMAGE_CONCURRENCY="1")
    unhandled = await card_for(ann, "/exact a crane")
    models.images.script(Reply(), Reply(hold=asyncio.Event()))
    ann.say("/illustrate a fox, in 4 pages")
    ann.press(await ann.chat.next_with("Approve 4"), "Approve")
    await models.images.called(2)
    press = {"id": "1", "from": ann.user, "chat_instance": "1", "message": unhandled.as_json()}
    update = {"update_id": 1, "callback_query": press | {"data": unhandled.now.button("Approve")["callback_data"]}}
    store = apps[-1].store
    await store.inbox.add([Entry(store.inbox.next_id(), ann.id, update)])
    await copying.back_up(store.database, Path("copy.db"))

    await idle_bot.restart(DATABASE_URL="sqlite:///copy.db")
    closing = await ann.chat.next_with("Retry 3")
    await at_rest()
    assert len(models.images.calls) == 2 and "an earlier approval bought nothing" in ann.chat.transcript
    ann.press(closing, "Retry 3")
    await ann.chat.next_saying("4 of 4")


@pytest.mark.async_drivers
async def test_a_restored_backup_denies_no_picture_that_came_after_it(idle_bot, ann, models, apps, at_rest, card_for):
    await idle_bot.start(IMAGE_CONCURRENCY="1")
    cards = [await card_for(ann, f"/exact a {each}") for each in ("crane", "carp")]
    models.images.script(Reply(hold=(painted := asyncio.Event())))
    for card in cards:
        await ann.press(card, "Approve")
    await models.images.called(1)
    await copying.back_up(apps[-1].store.database, Path("copy.db"))
    painted.set()
    await at_rest()

    await idle_bot.restart(DATABASE_URL="sqlite:///copy.db")
    await at_rest()
    assert all("restored from a backup" in card.text for card in cards) and len(models.images.calls) == 2
    assert ann.chat.transcript.count("save it from this chat") == 2
    assert ann.chat.transcript.count("may have been billed") == 1
    assert not any(words in ann.chat.transcript for words in ("No picture came", "cost nothing"))


@pytest.mark.async_drivers
async def test_pages_that_came_after_a_backup_are_not_said_to_be_on_their_way(bot, private, models, apps, at_rest):
    painted = models.images.hold()
    private.say("/illustrate a fox, in 3 pages")
    private.press(await private.card(), "Approve")
    await models.images.called()
    await copying.back_up(apps[-1].store.database, Path("copy.db"))
    painted.set()
    closing = await private.next_with("PDF")

    await bot.restart(DATABASE_URL="sqlite:///copy.db")
    await private.next_saying("save it from this chat")
    private.press(closing, "PDF")
    await private.next_saying("no longer kept")


async def test_one_dear_picture_bars_nobody_and_two_raise_the_estimate(idle_bot, stage, ann, ben, models, buy):
    await idle_bot.start(**stage.preset("openrouter"), DAILY_BUDGET="1", VISION_MODEL="")
    for person, cost in ((ann, 0.55), (ben, 0.3)):
        models.images.script(
            Reply(body={"data": [{"b64_json": b64encode(swatch(1)).decode()}], "usage": {"cost": cost}})
        )
        assert USED_UP not in await buy(person)
    assert USED_UP in await buy(ann)


async def test_a_billed_refusal_of_unknown_price_keeps_its_reservation(idle_bot, stage, ann, models, buy, charged):
    await idle_bot.start(**stage.preset("gemini"), PRICES='{"gemini-nano-banana-2.1": {"picture": 0.04}}')
    models.images.script(
        Reply(body={"candidates": [{"finishReason": "NO_IMAGE"}], "usageMetadata": {"promptTokenCount": 9}})
    )
    await buy(ann)
    assert [row.dollars for row in await charged()] == [0.04]


async def test_a_rate_limit_is_not_taken_for_a_missing_painter(bot, admin, ann, ben, models, card_for):
    first, second = await card_for(ann, "/exact a crane"), await card_for(ben, "/exact a carp")
    models.images.script(Reply.error(429, "Please try again in 100s."))
    ann.press(first, "Approve")
    await until(lambda: "asked me to wait" in first.text)
    await ben.press(second, "Approve")
    assert "withdrawn" in (await ann.chat.answer_to(ann.say("/cancel"))).text
    await ben.chat.next_picture(timeout=120)
    assert not admin.chat.bot_messages
