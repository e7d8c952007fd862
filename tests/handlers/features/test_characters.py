"""/character and /characters."""

import asyncio

import pytest

from handlers.features import characters
from studio.characters import named_in


async def save(place, name, picture):
    place.say(f"/character {name}", reply_to=picture)
    return await place.next_saying("Saved. Any")


async def test_a_saved_character_comes_when_named_and_outlives_old_originals(bot, anywhere, models, clock, at_rest):
    await save(anywhere, "Mochi", await anywhere.picture("a grey cat"))
    await at_rest()
    clock.skip(hours=48)
    await bot.restart(KEEP_ORIGINALS_DAYS="1")
    await asyncio.sleep(5)

    card = await anywhere.card("MOCHI's market day")
    assert "👤 Mochi" in card.text and models.chat.calls_as("writer")[-1].parts["characters"] == "Mochi"
    await anywhere.paint(card)
    assert [upload.data for upload in models.images.calls[1].uploads] == [models.images.calls[0].picture]


@pytest.mark.parametrize(
    ("name", "request_", "is_named"),
    [
        ("Mo", "a moon", False),
        ("Mo", "画Mo在树下", True),
        ("团团", "画团团在树下", True),
        ("Mr. (T)", "mr. (t) at sea", True),
        ("Мурка", "мурка спит", True),
    ],
)
async def test_a_name_is_a_whole_word_but_anywhere_in_chinese(private, photo, name, request_, is_named):
    private.send_photo(photo(), f"/character {name}")
    await private.chat.next_saying("✓")
    private.say(f"/new {request_}")
    assert ("👤" in (await private.chat.next_with("✅")).text) == is_named


async def test_it_is_the_chats_own_and_goes_with_forget(private, ben, photo, card_for):
    await save(private, "Mochi", private.send_photo(photo()))
    assert "👤" not in (await card_for(ben, "Mochi asleep")).text
    private.press(await private.chat.answer_to(private.say("/forget")), "Yes, erase")
    await private.next_saying("Erased")
    private.say("/characters")
    await private.next_saying("no characters here")


async def test_in_a_group_only_its_author_or_an_admin_replaces_or_deletes_it(
    in_group, telegram, ann, ben, photo, answer_for
):
    cy, shared = telegram.person(103, "Cy"), ann.send_photo(photo(), in_group.chat)
    assert "Saved" in await answer_for(ben, "/character@ink_sandbox_bot Mochi", in_group.chat, reply_to=shared)
    assert "Only whoever" in await answer_for(cy, "/character@ink_sandbox_bot mochi", in_group.chat, reply_to=shared)
    assert "Saved" in await answer_for(ben, "/character@ink_sandbox_bot mochi", in_group.chat, reply_to=shared)
    listing = await in_group.chat.answer_to(in_group.say("/characters"))
    assert listing.buttons == ["🗑 mochi"]
    assert "Only whoever" in await cy.press(listing, "mochi")
    ann.press(listing, "mochi")
    await in_group.next_saying("no characters here")


async def test_a_slip_or_a_full_chat_is_refused(private, ann, photo, answer_for, monkeypatch):
    monkeypatch.setattr(characters, "LIMIT", 1)
    picture = await private.picture("a cat")
    assert "Reply to a picture" in await answer_for(ann, "/character Mochi")
    assert "Reply to a picture" in await answer_for(ann, "/character", reply_to=picture)
    assert "limit of 40" in await answer_for(ann, f"/character {'x' * 41}", reply_to=picture)
    await save(private, "Mochi", picture)
    assert "limit of 1 " in await answer_for(ann, "/character Tofu", reply_to=picture)


async def test_a_plan_that_names_one_has_it_on_every_page(private, models):
    await save(private, "Mochi", await private.picture("a cat"))
    private.say("/illustrate Mochi goes to sea, in 2 pages")
    private.press(await private.next_with("Approve 2"), "Approve")
    await private.chat.next_with("PDF")
    cat, first, second = models.images.calls
    assert [[each.data for each in call.uploads] for call in (first, second)] == [
        [cat.picture],
        [cat.picture, first.picture],
    ]


@pytest.mark.parametrize(
    ("names", "words", "named"),
    [
        (["Tom", "Old Tom"], "Old Tom asleep", {"Old Tom"}),
        (["Tom", "Old Tom"], "tom wakes old  tom", {"Tom", "Old Tom"}),
        (["团团", "小团团"], "小团团在树下", {"小团团"}),
        (["Will"], "it will rain", set()),
        (["will"], "it will rain", set()),
        (["Will"], "Will in the rain", {"Will"}),
        (["O’Malley"], "O'Malley at sea", {"O’Malley"}),
        (["O'Malley"], "o’malley at sea", {"O'Malley"}),
    ],
)
def test_which_names_a_text_holds(names, words, named):
    assert named_in(words, names) == named


async def test_the_photo_that_saved_one_is_not_a_reference_for_the_next_words(private, photo, models):
    private.send_photo(photo(), "/character Mochi")
    await private.next_saying("Saved. Any")
    private.say("a tiger")
    await private.paint(await private.card())
    assert not models.images.calls[0].uploads


@pytest.mark.parametrize("is_refined", [True, False])
@pytest.mark.parametrize("change", ["replaced", "deleted"])
async def test_an_old_draft_gets_the_photo_that_is_saved_now(private, photo, models, at_rest, change, is_refined):
    private.send_photo(photo("red"), "/character Mochi")
    await private.next_saying("Saved. Any")
    card = await private.card("Mochi asleep")
    if change == "replaced":
        private.send_photo(photo("blue"), "/character Mochi")
    else:
        private.say("/characters")
        private.press(await private.chat.next_with("Mochi"), "Mochi")
    await at_rest()
    if is_refined:
        private.say("add a moon", reply_to=card)
        card = await private.card()
    await private.paint(card)

    assert [each.data for each in models.images.calls[0].uploads] == [photo("blue")] * (change == "replaced")


async def test_a_retouch_that_is_amended_gets_the_photo_that_is_saved_now(private, photo, models, writer_says, at_rest):
    private.send_photo(photo("red"), "/character Mochi")
    await at_rest()
    await private.picture("a crane")
    writer_says("<retouch/>Add Mochi.", "<retouch/>Add Mochi in a hat.")
    private.say("add Mochi")
    await private.card()
    private.send_photo(photo("blue"), "/character Mochi")
    await at_rest()
    private.say("in a hat")
    await private.paint(await private.card())

    assert [each.data for each in models.images.calls[1].uploads] == [models.images.calls[0].picture, photo("blue")]
