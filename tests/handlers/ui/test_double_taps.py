"""A second tap lands on whatever is under the finger by then, so nothing may move before it."""

import asyncio

import pytest

from handlers.entry.taps import DOUBLE_TAP_SECONDS
from sandbox.models import Reply
from sandbox.waiting import until


@pytest.fixture
async def bot(idle_bot):
    await idle_bot.start(IMAGE_API="openai", IMAGE_MODELS="fine", FINE_IMAGE_MODEL="gpt-image-2.6-sunburst")
    return idle_bot


@pytest.fixture
def double_tap(at_rest):
    """Opens the lists on the way, and taps the last button twice. Fails if the chat changed between the taps."""

    async def tap(place, message, *labels, meanwhile=lambda: None):
        for label in labels[:-1]:
            await place.choose(message, label)
        await until(lambda: message.now.button(labels[-1]))
        await asyncio.sleep(5)  # for the drawings of earlier steps
        first, second = place.press(message, labels[-1]), place.press(message, labels[-1])
        assert not await second, "the first tap's toast stays"
        meanwhile()
        await at_rest()
        drawn_at = [version.at for each in place.chat.bot_messages for version in each.versions]
        assert min(at for at in drawn_at if at > first.at) >= first.at + DOUBLE_TAP_SECONDS

    return tap


@pytest.mark.parametrize(
    "labels", [("More", "Back"), ("More", "Model", "fine ·"), ("More", "Ideas"), ("Style", "✓"), ("16:9", "1:1")]
)
async def test_approve_comes_back_only_after_it(private, double_tap, labels):
    await double_tap(private, card := await private.card("a crane"), *labels)
    assert card.now.button("Approve")


@pytest.mark.parametrize("label", ["More", "Style", "16:9"])
async def test_a_list_opens_only_after_it_and_stays_open(private, double_tap, label):
    await double_tap(private, card := await private.card("a crane"), label)
    assert card.now.button("Back")


async def test_a_translation_does_not_bring_approve_back_sooner(private, models, double_tap):
    models.chat.script(Reply(hold=(translated := asyncio.Event()), role="translator"))
    private.say("松树上的仙鹤")
    await double_tap(private, card := await private.chat.next_with("16:9"), "16:9", "1:1", meanwhile=translated.set)
    assert "1:1" in card.text


async def test_a_new_card_comes_only_after_it_and_once(in_group, double_tap):
    await double_tap(in_group, await in_group.picture("a crane"), "More", "Large")
    assert sum("Large" in each.text for each in in_group.chat.bot_messages) == 1


@pytest.mark.parametrize("in_the_gallery", [False, True])
async def test_again_comes_back_only_after_it(private, double_tap, in_the_gallery):
    picture = await private.picture("a crane")
    if in_the_gallery:
        picture = await private.chat.answer_to(private.say("/gallery"))
    await double_tap(private, picture, "More", "Back")
    assert picture.now.button("Again")


async def test_a_picture_comes_back_only_after_it(private, double_tap):
    clean = await private.picture("a crane")
    private.say("/text Dawn")
    lettered = await private.chat.next_picture()
    await double_tap(private, lettered, "More", "Undo")
    assert lettered.now.button("Undo") in lettered.now.keyboard[1]
    assert (await private.chat.next_picture()).file.data == clean.file.data


async def test_no_character_takes_the_place_of_one_that_is_deleted(private, double_tap, photo):
    for name in ("Mochi", "Pip"):
        await private.chat.answer_to(private.send_photo(photo(), f"/character {name}"))
    private.say("/characters")
    await double_tap(private, listing := await private.next_with("Mochi"), "Mochi")
    assert "Pip" in listing.text and "Mochi" not in listing.text
    assert [each["text"] for each in listing.now.keyboard[0]] == ["✓", "🗑 Pip"]


async def test_words_that_come_meanwhile_keep_their_order(private, models, at_rest):
    await private.card("a crane")
    private.say("a red bridge")
    await private.tap(await private.card(), "New picture")
    private.say("/draw a tiger")
    await at_rest()
    private.say("/approve")
    await at_rest()
    assert "tiger" in models.images.calls[0].prompt


async def test_approve_waits_for_a_card_that_is_on_its_way(private, models, at_rest):
    await private.paint(card := await private.card("a crane"))
    for label in ("16:9", "1:1"):
        await private.choose(card, label)
    private.say("/approve")
    await at_rest()
    assert len(models.images.calls) == 2 and private.chat.transcript.count("· 1:1") == 1


async def test_approve_buys_nothing_from_a_card_that_is_held_up(bot, private, telegram, models, at_rest):
    bot.may_slip = True
    await private.choose(picture := await private.picture("a crane"), "More")
    await at_rest()
    telegram.faults.refuse("sendMessage", 429, "Too Many Requests", retry_after=8)
    await private.choose(picture, "Large")
    private.say("/approve")
    await private.next_saying("when its card is ready")
    assert len(models.images.calls) == 1


async def test_a_choice_can_be_made_again_while_its_menu_waits_for_telegram(bot, in_group, telegram, at_rest):
    bot.may_slip = True
    menu = await in_group.chat.answer_to(in_group.say("/ratio"))
    telegram.faults.refuse("editMessageText", 429, "Too Many Requests", retry_after=8)
    for label in ("1:1", "9:16", "1:1"):
        await in_group.press(menu, label)
        await asyncio.sleep(1)
    await at_rest()
    assert "· 1:1" in (await in_group.card("a crane")).text


async def test_presses_without_end_do_not_silence_a_group(in_group, ben):
    card = await in_group.card("a crane")
    ben.say("/draw@ink_sandbox_bot a tiger", in_group.chat)
    for press in range(20):
        in_group.person.press_data(card, f"back:{press}:")
        await asyncio.sleep(DOUBLE_TAP_SECONDS / 2)
    assert any("tiger" in each.text for each in in_group.chat.bot_messages)
