"""Versions keep their pictures, and a request can be edited."""

import asyncio
import io

import pytest
from PIL import Image

from sandbox.models import Reply
from sandbox.waiting import until


@pytest.fixture
def turn(at_rest, writer_says):
    """Says something in reply to the latest card, has the writer reply so, and gives the latest card."""

    def latest(place):
        return [each for each in place.chat.bot_messages if each.now.marked("pre")][-1]

    async def take(place, words, reply=None):
        await at_rest()
        writer_says(*[reply] * bool(reply))
        place.say(f"{words} 好不好啊就这样吧" if place.in_chinese else words, reply_to=latest(place))
        await at_rest()
        return latest(place)

    return take


async def edited_by(place, card, models):
    await place.press(card, "Approve")
    await until(lambda: models.images.calls[-1].is_edit)
    return models.images.calls[-1].uploads[0].data


async def test_going_back_shows_the_picture_again_and_a_retouch_edits_it(bot, anywhere, turn, models):
    picture = await anywhere.picture("a crane")
    for words in ("add a zebra", "add snow"):
        await turn(anywhere, words)
    await bot.restart()
    card = await turn(anywhere, "back to the first", "<back>1</back>")

    assert [each.file.data for each in anywhere.chat.pictures] == [picture.file.data] * 2
    assert not card.now.button("✅") and len(models.images.calls) == 1
    retouch = await turn(anywhere, "red moon", "<retouch/>Make the moon red.")
    assert await edited_by(anywhere, retouch, models) == models.images.calls[0].picture


async def test_a_new_shape_offers_a_free_crop_and_keeps_the_picture_to_retouch(anywhere, turn, models):
    models.images.tiny = False
    await anywhere.picture("a crane")
    card = await turn(anywhere, "square", "<ratio>1:1</ratio>")
    assert anywhere.wording("Crop cuts the picture") in card.text
    anywhere.press(card, "✂️ Crop")
    cut = await anywhere.chat.next_document()

    assert Image.open(io.BytesIO(cut.file.data)).size == (1008, 1008) and len(models.images.calls) == 1
    retouch = await turn(anywhere, "and a red hat", "<retouch/>Add a red hat.")
    assert await edited_by(anywhere, retouch, models) == models.images.calls[0].picture
    assert models.images.calls[1].body["size"] == "1024x1024"


async def test_history_and_the_writer_have_the_same_versions(private, turn, models, answer_for):
    await private.picture("a crane")
    await turn(private, "make it vertical")
    await private.paint(await turn(private, "add a zebra"))
    listed = await answer_for(private.person, "/history")
    await turn(private, "add snow")

    assert "1. a crane · ✓ Painted\n2. 9:16\n3. add a zebra · ✓ Painted\n" in listed
    told = models.chat.calls_as("writer")[-1].parts
    assert "2. (The shape changed.)" in told["history"] and "3. add a zebra" in told["history"]
    assert told["painted"] == "1, 3"


@pytest.mark.parametrize("tag", ["<undo/>", "<back>2</back>"])
async def test_going_back_one_undoes_the_shape_and_keeps_the_last_wish(private, turn, tag):
    await private.card("a crane")
    await turn(private, "add a moon")
    await turn(private, "make it vertical")
    card = await turn(private, "go back one", tag)
    assert "add a moon" in card.text and card.text.endswith("16:9")


@pytest.mark.parametrize("tag", ["<undo/>", "<back>0</back>"])
async def test_going_back_crosses_a_new_idea(anywhere, turn, tag):
    first = await anywhere.card("a crane")
    await turn(anywhere, "something else: a tiger", "<new/>A tiger.")
    assert (await turn(anywhere, "no, go back", tag)).now.marked("pre") == first.now.marked("pre")


@pytest.mark.parametrize("button", ["🖌 Retouch", "✏️ Refine"])
async def test_thanks_leaves_the_question_under_a_picture_open(private, models, answer_for, button):
    picture = await private.picture("a crane")
    await private.tap(picture, button)
    await private.question()
    assert await answer_for(private.person, "thanks") == "You are welcome."
    assert "only a stand-in" in await answer_for(private.person, "what is gongbi?")

    private.say("make the moon red")
    assert await edited_by(private, await private.card(), models) == models.images.calls[0].picture


async def test_something_else_after_retouch_is_a_new_idea(anywhere, models):
    await anywhere.tap(await anywhere.picture("a crane"), "🖌 Retouch")
    await anywhere.answer("换一个：老虎" if anywhere.in_chinese else "something else: a tiger")
    await anywhere.paint(await anywhere.card())
    assert not models.images.calls[1].is_edit and "crane" not in models.images.calls[1].prompt


async def test_a_card_has_two_rows_and_folds_a_prompt_that_is_translated(anywhere, at_rest):
    card = await anywhere.card("一只鹤" if anywhere.in_chinese else "a crane")
    await at_rest()
    assert bool(card.now.marked("expandable_blockquote")) == anywhere.in_chinese
    picture = await anywhere.paint(card)
    for message in (card, picture):
        await at_rest()
        front = message.buttons
        await anywhere.choose(message, "⋯ More")
        await anywhere.choose(message, "‹ Back")
        await at_rest()
        assert message.buttons == front
        assert all(len(version.keyboard) <= 2 for version in message.versions)


async def test_an_edit_of_the_latest_request_gives_a_card_with_the_new_words_in_place(anywhere, at_rest, models):
    request = anywhere.say("add a mon", reply_to=await anywhere.card("a crane"))
    await anywhere.card()
    await at_rest()
    anywhere.person.edit(request, "add a moon")
    assert "A picture of a crane; add a moon. " in (await anywhere.card()).text
    await at_rest()
    anywhere.person.edit(request, "add a sun")
    assert "A picture of a crane; add a sun. " in (await anywhere.card()).text


async def test_an_edited_caption_keeps_its_photo_and_the_shape_picked_since(private, at_rest, models, photo):
    request = private.send_photo(photo(), "my cot")
    await private.press(card := await private.card(), "16:9")
    await until(lambda: card.now.button("1:1"))
    await private.press(card, "1:1")
    await private.card()
    await at_rest()
    private.person.edit(request, "my cat")
    await private.paint(await private.card())

    [call] = models.images.calls
    assert "cot" not in call.prompt and (call.body["size"], call.uploads[0].data) == ("1024x1024", photo())


async def test_an_edit_while_the_prompt_is_being_written_gives_one_card(private, models, at_rest):
    models.chat.script(Reply("A crate.", role="writer", hold=asyncio.Event()))
    request = private.say("a crate")
    await until(lambda: models.chat.calls)
    private.person.edit(request, "a crane")
    await at_rest()
    [card] = private.chat.bot_messages
    assert "A picture of a crane. " in card.text


@pytest.mark.parametrize("since", ["an approval", "another request", "a cover", "nothing new in it"])
async def test_any_other_edit_does_nothing(private, models, at_rest, since):
    request = private.say("a crane")
    card = await private.card()
    if since == "an approval":
        await private.paint(card)
    elif since != "nothing new in it":
        private.say("add a moon" if since == "another request" else "/cover Caches are bets.")
    await at_rest()
    before = len(models.chat.calls), len(private.chat.bot_messages)
    private.person.edit(request, "a crane" if since == "nothing new in it" else "a heron")
    await at_rest()
    assert (len(models.chat.calls), len(private.chat.bot_messages)) == before


async def test_an_edit_is_of_the_latest_request_even_if_that_changed_only_the_shape(private, at_rest, answer_for):
    first = private.say("a crane")
    await at_rest()
    latest = private.say("make it vertical")
    await at_rest()
    for request, words in ((first, "a heron"), (latest, "make it square")):
        private.person.edit(request, words)
        await at_rest()
    assert [each.text.split()[-1] for each in private.chat.bot_messages] == ["16:9", "9:16", "1:1"]


async def test_two_cards_of_one_version_buy_one_picture(private, turn, models, at_rest):
    first = await private.card("a crane")
    await turn(private, "make it square")
    for card in (first, await turn(private, "go back")):
        private.press(card, "Approve")
    await at_rest()
    assert len(models.images.calls) == 1


async def test_later_versions_keep_their_numbers_until_the_next_change(private, turn, answer_for):
    await private.card("a crane")
    painted = await private.paint(await turn(private, "add a zebra"))
    await turn(private, "the first one")
    assert "You came back from version 2" in await answer_for(private.person, "/history")

    assert "zebra" in (await turn(private, "go to version 2")).text
    assert [each.file.data for each in private.chat.pictures] == [painted.file.data] * 2


async def test_going_back_to_a_large_version_gives_the_large_picture(bot, private, turn, models):
    await bot.restart(IMAGE_API="openai")
    await private.tap(await private.picture("a crane"), "Large")
    private.press(await private.card(), "Approve")
    await private.chat.next_document()
    await turn(private, "add a moon")

    assert not (await turn(private, "go to version 2")).now.button("Approve")
    private.press(private.chat.pictures[-1], "File")
    assert (await private.chat.next_document()).file.data == models.images.calls[1].picture


@pytest.mark.parametrize("by", ["the planner", "the writer"])
async def test_a_painted_plan_comes_back_by_its_number_with_its_files(private, models, answer_for, writer_says, by):
    private.say("/illustrate A fox in snow, two pictures")
    private.press(await private.next_with("Prompts"), "Approve")
    await private.next_with("PDF")
    for words in ("add an owl", "make it square"):
        await answer_for(private.person, words)
    if by == "the writer":
        models.chat.script(Reply('{"elsewhere": true}', role="planner"))
        writer_says("<back>1</back>")

    assert "2 of 2 pictures are painted" in await answer_for(private.person, "the first one")
    private.press(await private.next_with("PDF"), "PDF")
    await private.chat.next_document()
    assert "every page anew" in await answer_for(private.person, "add a hat")
    assert len(models.images.calls) == 2
