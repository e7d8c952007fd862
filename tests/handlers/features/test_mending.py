"""A painted set is revised, and only what changed is bought."""

import asyncio
import io
import json
import re
from unittest.mock import AsyncMock

import pytest
from PIL import Image
from pypdf import PdfReader

from sandbox.models import Reply
from sandbox.models.painter import swatch
from sandbox.waiting import until

REFUSAL = Reply.error(400, code="moderation_blocked")


def page(number, **fields):
    return {"caption": f"Mai {number}", "prompt": f"A fox, scene {number}."} | fields


def keep(*numbers):
    return [{"keep": number} for number in numbers]


class Book:
    def __init__(self, place, models, at_rest, files_of):
        self.place, self.models, self.at_rest, self.files_of = place, models, at_rest, files_of

    @property
    def calls(self):
        return self.models.images.calls

    @property
    def closing(self):
        return [each for each in self.place.chat.bot_messages if each.now.button("PDF")][-1]

    async def say(self, words, *replies, to=None):
        """Gives the bot's last message. A reply that is no string is the planner's."""
        as_text = (each if isinstance(each, str) else json.dumps(each) for each in replies)
        self.models.chat.script(*map(Reply, as_text))
        self.place.say(f"@ink_sandbox_bot {words}" if to and to.file else words, reply_to=to)
        await self.at_rest()
        return self.place.chat.bot_messages[-1]

    async def press(self, message, label):
        await asyncio.sleep(1)
        await self.place.press(message, label)
        await self.at_rest()
        return self.place.chat.bot_messages[-1]

    async def plan(self, count=3):
        return await self.say("/illustrate a fox", {"title": "Snow", "pages": [page(n + 1) for n in range(count)]})

    async def paint(self, count=3):
        return await self.press(await self.plan(count), "✅ Approve")

    async def revise(self, *pages, **more):
        return await self.say("mend it", ({"pages": pages} if pages else {}) | more, to=self.closing)

    async def redo(self, picture):
        await self.press(await self.say("at night", "A fox at night.", to=picture), "✅ Approve")
        return self.calls[-1].picture

    async def pages(self, closing=None):
        """Each caption, with the prompt that its picture was painted from."""
        files = await self.files_of(self.place, closing or self.closing)
        prompts = {call.picture: call.prompt.rpartition("\n")[2] for call in self.calls}
        originals = [prompts[data] for name, data in files.items() if name.startswith("originals/")]
        return list(zip(re.findall(r"(?m)^!\[(.*)\]", files["index.md"].decode()), originals, strict=True))


def as_painted(*numbers):
    return [(f"Mai {number}", f"A fox, scene {number}.") for number in numbers]


@pytest.fixture
def book(private, models, at_rest, files_of):
    return Book(private, models, at_rest, files_of)


@pytest.fixture
def book_anywhere(anywhere, models, at_rest, files_of):
    return Book(anywhere, models, at_rest, files_of)


async def test_captions_order_and_title_are_free_and_can_be_undone_and_put_back(book_anywhere):
    book = book_anywhere
    first = await book.paint()
    mended = await book.revise(*keep(3, 1), {"keep": 2, "caption": "Mia <b>"}, title="Mia")
    assert mended is book.closing is not first and "3. Mia <b>" in mended.text
    assert await book.pages(first) == [*as_painted(3, 1), (r"Mia \<b\>", "A fox, scene 2.")]

    await book.press(mended, "↩️ Undo")
    assert await book.pages() == as_painted(1, 2, 3) and not mended.now.button("↩️")
    await book.press(mended, "↪️ Put back")
    assert (await book.pages())[2][0].startswith("Mia") and len(book.calls) == 3


async def test_a_revision_buys_only_its_new_pages_which_match_an_anchor_that_was_dropped(book_anywhere):
    book = book_anywhere
    await book.paint()
    card = await book.revise(*keep(2), page(3), page(4))
    assert re.findall(r"(\d)\. 🖌", card.text) == ["3"] and "1" in card.buttons[0]
    assert await book.pages() == as_painted(1, 2, 3), "nothing changes until it is approved"

    await book.press(card, "✅ Approve")
    assert await book.pages() == as_painted(2, 3, 4)
    assert len(book.calls) == 4 and [each.data for each in book.calls[3].uploads] == [book.calls[0].picture]
    await book.press(book.closing, "↩️ Undo")
    assert await book.pages() == as_painted(1, 2, 3)


async def test_two_cards_that_share_a_new_page_buy_it_once(book):
    await book.paint(2)
    first = await book.revise(*keep(1, 2), page(3))
    second = await book.say("and a new title", {"title": "Mia"})
    await asyncio.gather(*(book.place.press(card, "Approve") for card in (first, second)))
    await book.at_rest()
    assert len(book.calls) == 3 and await book.pages() == as_painted(1, 2, 3)


@pytest.mark.parametrize("kept", [4, 0, -1, True, "last"])
async def test_keeping_a_page_that_is_not_there_is_repaired_or_changes_nothing(book, kept):
    await book.paint()
    wrong = {"pages": keep(1, kept)}
    assert (await book.say("drop one", wrong, wrong)).now.button("Retry")
    assert await book.pages() == as_painted(1, 2, 3)
    await book.say("drop one", wrong, {"pages": keep(1, 3)})
    assert await book.pages() == as_painted(1, 3)


async def test_a_caption_is_changed_on_its_page_wherever_that_has_moved(book_anywhere):
    book = book_anywhere
    await book.paint()
    first, second, _third = book.place.chat.pictures
    await book.revise(*keep(3, 1))
    await book.say("it should say Good night", "<caption>Good night</caption>", to=first)
    assert "Page 2 of 2. Its caption: Mai 1" in book.models.chat.calls[-1].parts["page"]
    for picture, caption in ((second, "Dropped"), (first, "x" * 301)):
        answer = await book.say("say this", f"<say>Done!</say><caption>{caption}</caption>", to=picture)
        assert book.place.wording("Nothing changed.") in answer.text and "Done" not in answer.text
    assert await book.pages() == [*as_painted(3), ("Good night", "A fox, scene 1.")]


async def test_a_caption_beside_a_new_prompt_is_changed_at_once(book):
    await book.paint(2)
    await book.say("at night", "<caption>Night</caption>A fox at night.", to=book.place.chat.pictures[1])
    card = await book.place.next_with("Sketches")
    assert (await book.pages())[1] == ("Night", "A fox, scene 2.")
    await book.press(card, "Approve")
    assert (await book.pages())[1] == ("Night", "A fox at night.")


async def test_words_to_a_page_that_are_about_the_set_go_to_the_planner(book):
    await book.paint()
    await book.say("this goes first", "<elsewhere/>", {"pages": keep(2, 1, 3)}, to=book.place.chat.pictures[1])
    assert book.models.chat.calls[-1].parts["replied_to"] == "Page 2"
    assert await book.pages() == as_painted(2, 1, 3)


@pytest.mark.parametrize("by", ["button", "words", "going back on the page"])
async def test_a_redo_outlasts_a_revision_and_can_be_undone(book, by):
    await book.paint(2)
    await book.redo(book.place.chat.pictures[1])
    redone = book.place.chat.pictures[-1]
    await book.say("a new title", {"title": "Mia"})
    assert "at night" in book.models.chat.calls[-1].parts["last_change"]
    assert (await book.pages())[1] == ("Mai 2", "A fox at night.")

    for _change in range(2):
        if by == "button":
            await book.press(book.closing, "Undo")
        elif by == "words":
            await book.say("undo that", {"undo": True})
        elif not _change:
            await book.say("as it was", "<undo/>", to=redone)
    assert await book.pages() == as_painted(1, 2) and len(book.calls) == 3


async def test_a_second_tap_on_undo_takes_back_nothing_more(book):
    await book.paint()
    await book.revise(*keep(2, 1, 3))
    undo = (closing := await book.revise(*keep(1, 2))).now.button("Undo")["callback_data"]
    await book.press(closing, "Undo")
    await asyncio.sleep(1)
    assert "just changed" in await book.place.person.press_data(closing, undo)
    assert await book.pages() == as_painted(2, 1, 3)


async def test_a_large_copy_takes_no_pages_place(bot, book):
    await bot.restart(IMAGE_API="openai")
    await book.paint(2)
    await book.redo(book.place.chat.pictures[1])
    old = book.place.chat.pictures[-1]
    await book.press(await book.say("at dawn", "A fox at dawn.", to=old), "Approve")
    await book.place.tap(old, "Large")
    await book.at_rest()
    await book.press(book.place.chat.bot_messages[-1], "Approve")
    await book.place.chat.next_document()
    assert len(book.calls) == 5 and (await book.pages())[1][1] == "A fox at dawn."


@pytest.mark.parametrize("refused", [1, 2])
async def test_a_page_that_is_refused_is_reworded_and_not_sent_again(book_anywhere, refused):
    book = book_anywhere
    book.models.images.script(*[REFUSAL] if refused == 1 else [Reply(), REFUSAL, REFUSAL])
    closing = await book.paint(2)
    assert bool(closing.now.button("🔁")) == (refused == 1)
    book.models.chat.script(Reply("A plain fox.", role="writer"))
    await book.place.person.press(closing, "✍️")
    await book.at_rest()
    assert f"scene {refused}" in book.models.chat.calls_as("writer")[-1].parts["previous_prompt"]
    card = book.place.chat.bot_messages[-1]
    assert book.place.wording("only their words") not in card.text
    await book.press(card, "✅ Approve")
    if refused == 1:
        await book.place.person.press(book.closing, "🔁")
        await book.at_rest()
        assert [each.data for each in book.calls[-1].uploads] == [book.calls[1].picture]

    assert (await book.pages())[refused - 1] == (f"Mai {refused}", "A plain fox.")
    assert not any(each.now.button("✍️") for each in book.place.chat.bot_messages)


async def test_a_caption_is_free_even_while_a_page_is_missing(book):
    book.models.images.script(Reply(), Reply.error(500))
    await book.paint(2)
    mended = await book.revise({"keep": 1, "caption": "Mia"}, *keep(2))
    assert "Mia" in mended.text and mended.now.button("Retry 1")
    await book.press(mended, "Retry")
    assert await book.pages() == [("Mia", "A fox, scene 1."), *as_painted(2)]


async def test_a_revision_that_comes_while_pages_are_painted_holds(book):
    release = book.models.images.hold()
    book.place.press(await book.plan(2), "Approve")
    await book.models.images.called()
    book.models.chat.script(Reply(json.dumps({"pages": [{"keep": 2, "caption": "Mia"}, *keep(1)]})))
    book.place.say("swap them")
    await book.place.next_saying("On their way")
    release.set()
    await book.at_rest()
    assert [each.text for each in book.place.chat.pictures] == ["1. Mia", "2. Mai 1"]
    assert [caption for caption, _prompt in await book.pages()] == ["Mia", "Mai 1"] and len(book.calls) == 2


async def test_a_revision_that_is_withdrawn_changes_nothing(bot, book, ben, card_for):
    await bot.restart(IMAGE_CONCURRENCY="1")
    await book.paint(2)
    card, others = await book.revise(*keep(1), page(3)), await card_for(ben, "/exact a crane")
    release = book.models.images.hold()
    await ben.press(others, "Approve")
    await book.place.press(card, "Approve")
    await book.place.chat.answer_to(book.place.say("/cancel"))
    release.set()
    await book.at_rest()
    assert await book.pages() == as_painted(1, 2) and card.now.button("Approve 1")


@pytest.mark.parametrize("replies", [[{"pages": keep(1, 2)}, "no"], [{}, {"pages": [page(1), page(2)]}]])
async def test_a_new_style_paints_every_page_with_no_old_anchor(book, replies):
    await book.paint(2)
    card = await book.say("as a print", replies[0] | {"style": "ukiyo-e"}, replies[1])
    assert card.text.count("🖌") == 2
    await book.press(card, "Approve 2")
    assert [[each.data for each in call.uploads] for call in book.calls[2:]] == [[], [book.calls[2].picture]]


async def test_a_new_shape_is_cropped_for_nothing_or_painted_as_it_was_redone(book):
    book.models.images.script(*(Reply(picture=wide(number)) for number in range(3)))
    await book.paint(2)
    await book.redo(book.place.chat.pictures[1])
    card = await book.revise(ratio="1:1")
    assert card.buttons[:2] == ["✅ Approve 2 pictures", "✂️ Crop"]
    await book.press(card, "Crop")
    await book.revise(*keep(2, 1))
    files = await book.files_of(book.place, book.closing)
    assert {Image.open(io.BytesIO(data)).size for name, data in files.items() if "images/" in name} == {(90, 90)}
    assert files["originals/snow-01.png"] == book.calls[2].picture and len(book.calls) == 3

    for _change in range(2):
        await book.press(book.closing, "Undo")
    await book.press(card, "Approve 2")
    assert await book.pages() == [*as_painted(1), ("Mai 2", "A fox at night.")]
    assert book.calls[-1].body["size"] == "1024x1024"


def wide(number):
    Image.new("RGB", (160, 90), (number, 0, 0)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


async def test_more_than_twenty_pages_gives_twenty_and_the_first_album_does_not_wait(bot, book):
    await bot.restart(IMAGE_CONCURRENCY="1", DAILY_PICTURES_PER_USER="30")
    card = await book.say("/illustrate a fox", *[{"title": "Snow", "pages": [page(n + 1) for n in range(25)]}] * 2)
    assert "at most 20 pages" in card.text
    book.models.images.paint_seconds = 2
    book.place.press(card, "Approve 20")
    await until(lambda: book.place.chat.pictures, timeout=100)
    assert len(book.calls) < 20
    await book.place.chat.next_with("PDF", timeout=100)
    assert [each.text for each in book.place.chat.pictures] == [f"{n}. Mai {n}" for n in range(1, 21)]
    assert len({each.extra["media_group_id"] for each in book.place.chat.pictures}) == 2


async def test_a_page_that_lacked_its_anchor_says_so(book):
    book.models.images.script(Reply(), Reply.error(400))
    closing = await book.paint(2)
    assert ["words alone" in each.text for each in book.place.chat.pictures] == [False, True]
    assert "Page 2 was painted from its words alone" in closing.text


async def test_photos_keep_their_numbers_on_every_page_and_characters_are_told_apart(book, photo):
    for name, colour in (("Tom", "blue"), ("Bea", "green")):
        book.place.send_photo(photo(colour), f"/character {name}")
        await book.at_rest()
    pages = [page(1, caption="Tom"), page(2, caption="Bea")]
    book.models.chat.script(Reply(json.dumps({"title": "Snow", "pages": pages})))
    book.place.send_photo(swatch(1), "/illustrate Tom and Bea meet this dog")
    await book.press(await book.place.next_with("Prompts"), "Approve")
    first, second = book.calls
    assert [each.data for each in second.uploads][::2] == [first.uploads[0].data, first.picture]
    assert second.prompt.startswith("The last reference") and second.prompt.endswith("Reference 2 shows Bea.")


async def test_search_and_history_follow_a_revision(book):
    await book.paint(2)
    await book.say("/gallery mai")
    await book.revise({"keep": 1, "caption": "Zelda"}, {"keep": 2, "caption": "Zoe"}, title="Winter")
    assert "2. mend it · ✓ Painted" in (await book.say("/history", to=book.closing)).text
    for words, is_found in (("zelda winter", True), ("mai", False), ("snow", False)):
        assert bool((await book.say(f"/gallery {words}")).file) == is_found


async def test_a_set_is_mended_after_a_restart_by_the_stand_ins_phrases(bot, book):
    await book.paint()
    await bot.restart()
    await book.say("her name is Mia, not Mai")
    await book.press(await book.say("swap 2 and 3, and end with her asleep"), "Approve 1")
    assert [caption for caption, _prompt in await book.pages()] == ["Mia 1", "Mia 3", "Mia 2", "her asleep"]


async def test_a_page_can_be_retouched(book):
    await book.paint(2)
    await book.press(await book.say("red", "<retouch/>Make it red.", to=book.place.chat.pictures[1]), "Approve")
    assert [each.data for each in book.calls[2].uploads] == [book.calls[1].picture]
    assert (await book.pages())[1] == ("Mai 2", "Make it red.")


async def test_approving_an_older_card_keeps_what_was_mended_since(book):
    await book.paint(4)
    card = await book.revise(*keep(1, 2, 3), page(9), page(5))
    await book.revise({"keep": 3, "caption": "Mia"}, *keep(1, 4), title="Mia")
    card = await book.say("keep it so", {"pages": keep(1, 2, 3, 4, 5)}, to=card)
    closing = await book.press(card, "Approve 2")
    assert closing.text.startswith("Mia\n")
    assert await book.pages() == [("Mia", "A fox, scene 3."), *as_painted(1, 9, 5)]


async def test_a_set_cannot_be_cut_to_one_page(book):
    await book.paint(2)
    assert "at least 2" in (await book.revise(*keep(1))).text and await book.pages() == as_painted(1, 2)


@pytest.mark.parametrize("by", ["button", "words"])
async def test_dropping_a_card_keeps_what_was_mended_since(book, by):
    await book.paint(2)
    card = await book.revise(*keep(1, 2), page(3))
    await book.revise(*keep(2, 1))
    await (book.place.tap(card, "Undo") if by == "button" else book.say("undo", {"undo": True}, to=card))
    await book.at_rest()
    assert await book.pages() == as_painted(2, 1)


async def test_a_page_that_was_dropped_comes_back_for_nothing_and_the_anchor_lasts(book):
    await book.paint()
    await book.revise(title="Mia")
    await book.revise(undo=True)
    await book.press(await book.revise(*keep(2, 3), page(4)), "Approve 1")
    assert [each.data for each in book.calls[3].uploads] == [book.calls[0].picture]
    await book.revise(page(1), *keep(1))
    assert "scene 1" in book.models.chat.calls[-1].parts["set_aside"]
    assert await book.pages() == as_painted(1, 2) and len(book.calls) == 4


async def test_a_redo_outlasts_going_back_to_a_shape(book):
    await book.paint(2)
    await book.press(await book.revise(ratio="1:1"), "Crop")
    await book.revise(ratio="16:9")
    await book.redo(book.place.chat.pictures[1])
    await book.press(await book.revise(ratio="1:1"), "Crop")
    assert (await book.pages())[1] == ("Mai 2", "A fox at night.")


async def test_a_redo_that_was_undone_long_ago_can_be_used_again(book):
    await book.paint(2)
    await book.redo(book.place.chat.pictures[1])
    await book.press(book.closing, "Undo")
    await book.revise(title="Mia")
    await book.say("use this one", "<back>2</back>", to=book.place.chat.pictures[-1])
    assert (await book.pages())[1] == ("Mai 2", "A fox at night.") and len(book.calls) == 3


async def test_a_new_style_that_paints_nothing_changes_nothing(book):
    await book.paint(2)
    card = await book.revise(page(3), page(4), style="ukiyo-e")
    book.models.images.script(Reply.error(500))
    assert "stays as it was" in (await book.press(card, "Approve")).text and await book.pages() == as_painted(1, 2)
    await book.press(card, "Approve 2")
    assert await book.pages() == as_painted(3, 4)


async def test_a_dedication_stays_out_of_the_heading_and_the_names(book):
    await book.paint(2)
    files = await book.files_of(book.place, await book.revise(title="First Snow\nFor Mia"))
    assert files["index.md"].startswith(b"# First Snow\n\nFor Mia\n\n![") and "images/first-snow-01.webp" in files


async def test_a_page_that_cannot_be_lettered_is_clean_in_the_files_which_say_so(book, monkeypatch):
    await book.paint(2)
    for picture in book.place.chat.pictures[:2]:
        book.place.say("/text Snow", reply_to=picture)
        await book.at_rest()
    monkeypatch.setattr("providers.lettering.lettered", AsyncMock(side_effect=TimeoutError))
    assert await book.pages() == as_painted(1, 2)
    caption = book.place.chat.bot_messages[-1].text
    assert caption.startswith("1, 2: ") and caption.count("set words on") == 1

    book.place.press(book.closing, "PDF")
    pdf = await book.place.chat.next_document()
    assert "set words on" in pdf.text and "Snow" in PdfReader(io.BytesIO(pdf.file.data)).pages[0].extract_text()


async def test_the_stand_in_keeps_what_was_mended_in_a_new_style(book):
    await book.paint(2)
    await book.say("Her name is Mia, not Mai")
    card = await book.say("in watercolour")
    assert "Watercolour" in card.text and card.text.startswith("Snow\n") and "Mia 2" in card.text
