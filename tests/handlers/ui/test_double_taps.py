"""A second tap lands on whatever is under the finger by then, so that must not be a button that buys or deletes."""

import asyncio

import pytest

from handlers.ui.buttons import DOUBLE_TAP_SECONDS
from sandbox.waiting import until


@pytest.fixture
async def bot(idle_bot):
    await idle_bot.start(IMAGE_API="openai", IMAGE_MODELS="fine", FINE_IMAGE_MODEL="gpt-image-2.6-sunburst")
    return idle_bot


@pytest.fixture
def double_tap(at_rest):
    """Opens the lists on the way, and taps the last button twice. Gives how soon each later drawing came."""

    async def tap(place, message, *labels):
        for label in labels[:-1]:
            await place.choose(message, label)
        await until(lambda: message.now.button(labels[-1]))
        first = place.press(message, labels[-1])
        await asyncio.sleep(DOUBLE_TAP_SECONDS / 2)
        place.person.press_data(message, first.data)
        await at_rest()
        drawings = [version for each in place.chat.bot_messages for version in each.versions]
        return lambda label: min(each.at - first.at for each in drawings if each.at > first.at and each.button(label))

    return tap


@pytest.mark.parametrize(
    "labels", [("More", "Back"), ("More", "Model", "fine ·"), ("More", "Ideas"), ("Style", "✓"), ("16:9", "1:1")]
)
async def test_approve_comes_back_only_after_it(private, double_tap, labels):
    card = await private.card("a crane")
    wait_for = await double_tap(private, card, *labels)
    assert wait_for("Approve") >= DOUBLE_TAP_SECONDS and card.now.button("Approve")


async def test_a_new_card_comes_only_after_it(private, double_tap):
    wait_for = await double_tap(private, await private.picture("a crane"), "More", "Large")
    assert wait_for("Approve") >= DOUBLE_TAP_SECONDS


@pytest.mark.parametrize("in_the_gallery", [False, True])
async def test_again_comes_back_only_after_it(private, double_tap, in_the_gallery):
    picture = await private.picture("a crane")
    if in_the_gallery:
        picture = await private.chat.answer_to(private.say("/gallery"))
    assert (await double_tap(private, picture, "More", "Back"))("Again") >= DOUBLE_TAP_SECONDS


async def test_the_next_character_moves_up_only_after_it(private, double_tap, photo):
    for name in ("Mochi", "Pip"):
        await private.chat.answer_to(private.send_photo(photo(), f"/character {name}"))
    private.say("/characters")
    wait_for = await double_tap(private, listing := await private.next_with("Mochi"), "Mochi")
    assert wait_for("Pip") >= DOUBLE_TAP_SECONDS and "Mochi" not in listing.text
