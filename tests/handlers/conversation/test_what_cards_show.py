"""Cards and their buttons act on what they show, in whatever order things are done."""

import asyncio

import pytest

from sandbox.models import Reply
from sandbox.waiting import until


def prompt_on(card):
    return card.now.marked("pre")[0]


async def pick(place, card, menu, choice):
    await place.choose(card, menu)
    await until(lambda: card.now.button(choice) and card.now.button(place.wording("Back")))
    await place.person.press(card, choice)


@pytest.mark.parametrize("way", ["Refine", "an idea", "Something else", "a reply to Ideas"])
async def test_an_answer_applies_to_what_the_card_shows_now(in_group, at_rest, way):
    in_group.say("add a zebra", reply_to=await in_group.card("a crane"))
    card = await in_group.card()
    await in_group.tap(card, "Refine" if way == "Refine" else "Ideas")
    asked = await (in_group.question() if way == "Refine" else in_group.chat.next_saying("What season"))
    await in_group.tap(card, "Undo")
    await in_group.card()
    await pick(in_group, card, "16:9", "3:4")
    await in_group.card()

    if way == "an idea":
        in_group.press(asked, "first snow")
    elif way == "Something else":
        in_group.press(asked, way)
        await in_group.answer("in first snow")
    else:
        in_group.say("in first snow", reply_to=asked)
    refined = await in_group.card()
    assert "a crane; in first snow." in refined.text
    assert "3:4" in refined.text


@pytest.mark.parametrize(("menu", "choice"), [("🎨", "gongbi"), ("16:9", "1:1")])
async def test_an_approved_card_keeps_its_draft_and_each_change_gives_one_new_card(anywhere, at_rest, menu, choice):
    card = await anywhere.card("a crane")
    await anywhere.paint(card)
    await at_rest()
    before = card.now
    assert [len(row) for row in before.keyboard] == [4]

    await anywhere.person.press(card, menu)
    await at_rest()
    [data] = [
        each["callback_data"]
        for row in card.now.keyboard
        for each in row
        if each["callback_data"].endswith(f":{choice}")
    ]
    for _tap in range(2):
        anywhere.person.press_data(card, data)
    await at_rest()
    assert card.now == before
    assert [each.id > card.id for each in anywhere.chat.bot_messages if each.now.button("✅")] == [True]


@pytest.mark.parametrize("first", ["Approve", "Retry"])
async def test_after_a_free_failure_approve_and_retry_are_one_purchase(anywhere, models, at_rest, first):
    card = await anywhere.card("a crane")
    models.images.script(Reply.error(400, code="moderation_blocked"))
    anywhere.press(card, "Approve")
    notice = await anywhere.next_with("Retry")
    await at_rest()
    assert anywhere.wording("No picture came, and") in card.text

    buttons = {"Approve": (card, card.now.button("✅")), "Retry": (notice, notice.now.button("🔁"))}
    for message, button in (buttons.pop(first), *buttons.values()):
        await anywhere.person.press_data(message, button["callback_data"])
        await at_rest()
    assert (len(models.images.calls), len(anywhere.chat.pictures)) == (2, 1)


async def test_a_groups_card_says_when_no_picture_came(in_group, models, at_rest):
    card = await in_group.card("a crane")
    models.images.script(Reply(drop=True))
    await in_group.press(card, "Approve")
    await at_rest()
    assert "No picture came" in card.text
    assert not card.now.button("Approve")


async def test_a_button_from_before_the_card_changed_buys_nothing(private, models, at_rest):
    card = await private.card("a crane")
    stale = card.now.button("Approve")["callback_data"]
    await pick(private, card, "16:9", "1:1")
    assert "just changed" in await private.person.press_data(card, stale)
    await at_rest()
    assert not models.images.calls


async def test_approve_buys_what_the_card_shows_after_another_member_changed_it(in_group, ben, models, at_rest):
    card = await in_group.card("a crane")
    await ben.press(card, "Style")
    await at_rest()
    release = models.chat.hold("writer")
    await ben.press(card, "Gongbi")
    in_group.say("/approve")
    await in_group.next_saying("being rewritten")
    release.set()
    await at_rest()

    in_group.say("/approve")
    picture = await in_group.chat.next_picture()
    assert "Gongbi" in card.text
    assert [call.prompt for call in models.images.calls] == [prompt_on(card)]
    assert picture.text == "Ann: 19 pictures left today"


async def test_approve_shows_a_draft_that_no_card_shows_instead_of_buying_it(private, models, apps, at_rest):
    await private.card("a crane")
    await at_rest()
    await apps[-1].store.database.write(lambda db: db.exec_driver_sql("DELETE FROM cards"))
    private.say("/approve")
    again = await private.card()
    await at_rest()
    assert not models.images.calls
    private.say("/approve")
    assert (await private.chat.next_picture()).reply_to is again


async def test_approving_anothers_card_leaves_ones_own_draft_alone(in_group, ben, telegram, card_for):
    telegram.privacy_mode = False
    await in_group.card("a crane")
    await in_group.paint(bens := await card_for(ben, "/draw@ink_sandbox_bot a tiger", in_group.chat))
    in_group.say("@ink_sandbox_bot add a moon")
    assert (await in_group.chat.next_saying("a crane; add a moon")) is not bens


@pytest.mark.parametrize("label", ["🎨", "16:9", "💡"])
async def test_a_card_keeps_its_language_whoever_presses_it(in_group, ben, at_rest, answer_for, label):
    in_group.say("/draw 松上的鹤")
    card = await in_group.chat.next_with("确认作画")
    await ben.tap(card, label)
    await at_rest()
    if choice := card.now.button("工笔") or card.now.button("1:1"):
        await ben.press_data(card, choice["callback_data"])
        await at_rest()
    assert card.now.button("确认作画")
    assert label != "💡" or "时节" in in_group.chat.bot_messages[-1].text
    assert "Used by you" in await answer_for(ben, "/usage@ink_sandbox_bot", in_group.chat)


async def test_refine_under_a_retouched_picture_paints_afresh_and_the_photo_stays(private, models, photo):
    private.send_photo(photo(), "my cat")
    await private.tap(await private.paint(await private.card()), "Retouch")
    await private.answer("a red hat")
    retouched = await private.paint(await private.card())

    for label, words in [("Refine", "at dusk"), ("Next in series", "at the market")]:
        private.press(retouched, label)
        await private.answer(words)
        await private.paint(await private.card())
    first, retouch, refined, next_one = models.images.calls
    assert "my cat; a red hat; at dusk" in refined.prompt
    assert [each.data for each in refined.uploads] == [first.uploads[0].data]
    assert [each.data for each in next_one.uploads] == [first.uploads[0].data, retouch.picture]


async def test_new_picture_keeps_the_photo_of_its_request(private, photo):
    private.send_photo(photo("blue"), "my dog")
    private.send_photo(photo(), "my cat", reply_to=await private.card())
    await private.tap(both := await private.card(), "New picture")
    assert "📷 2" in both.text
    assert "📷 1" in (await private.card()).text


async def test_a_busy_groups_translations_all_arrive_across_a_restart(bot, group, telegram, models, at_rest):
    release = [models.chat.hold("translator") for _ in range(12)]
    for number in range(12):
        telegram.person(200 + number, "Li").say(f"/draw@ink_sandbox_bot 第{number}只鹤", group)
    await until(lambda: len(models.chat.calls_as("translator")) == 12)
    await asyncio.sleep(15 / bot.speed)  # until the rest wait for room, since a stop during a send may repeat its card
    await bot.stop()
    await asyncio.sleep(61 / bot.speed)  # a restart forgets what the group was sent in the last minute
    await bot.start()
    for each in release:
        each.set()
    await at_rest()
    assert [message.text.startswith("【示意译文】") for message in group.bot_messages] == [True] * 12


async def test_words_of_no_language_switch_nothing_and_a_language_is_named_in_chinese(bot, ann, answer_for):
    await answer_for(ann, "松树上的仙鹤")
    for words in ("4K", "加上 iPhone 15 Pro Max"):
        assert "水墨" in await answer_for(ann, words)
    assert "English" in await answer_for(ann, "/language 英文")
    assert "follow" in await answer_for(ann, "/language 自动")


async def test_what_is_said_unasked_is_in_the_readers_language(bot, admin, telegram, answer_for, at_rest):
    stranger = telegram.person(666, "Li")
    admin.user["language_code"] = stranger.user["language_code"] = "zh-hans"
    await answer_for(admin, "/start")
    await answer_for(stranger, "/start")
    await admin.press(await admin.chat.next_with("允许"), "允许")
    await at_rest()
    assert "You have" not in stranger.chat.bot_messages[-1].text
    assert len(stranger.chat.bot_messages) == 2
