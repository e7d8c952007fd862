"""Titles, inscriptions and seals in a conversation, and a chat's look."""

import asyncio
import io
import json
import zipfile

import pypdf
import pytest
from PIL import Image, ImageChops

from sandbox.models import Reply
from sandbox.waiting import until


def paper(shade=0, size=(640, 360)):
    Image.new("RGB", size, (250, 245, 230 - shade)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def inked(data):
    """The box round all that is not paper."""
    return Image.open(io.BytesIO(data)).convert("L").point(lambda value: 255 * (value < 150)).getbbox()


def has_red(data):
    red, green, _blue = Image.open(io.BytesIO(data)).convert("RGB").split()
    return ImageChops.subtract(red, green).getextrema()[1] > 90


@pytest.fixture(autouse=True)
def bare_paper(models):
    models.images.script(*(Reply(picture=paper(shade)) for shade in range(9)))


async def file_of(place, picture):
    place.press(picture, "📎 File")
    return (await place.chat.next_document()).file.data


async def lettered(place, words, **manner):
    place.say(words, **manner)
    return await place.chat.next_picture()


async def test_text_sets_a_title_with_no_call_and_the_original_stays(anywhere, models, at_rest):
    picture = await anywhere.picture("a crane")
    await at_rest()
    calls = len(models.chat.calls)
    titled = await lettered(anywhere, "/text Still <b>Water #1", reply_to=picture)
    assert inked(titled.file.data) and inked(file := await file_of(anywhere, titled))
    assert Image.open(io.BytesIO(file)).size == (640, 360) and await file_of(anywhere, picture) == paper()
    assert await file_of(anywhere, await lettered(anywhere, "/text off")) == paper()
    assert (len(models.images.calls), len(models.chat.calls)) == (1, calls)


async def test_text_asks_for_the_words_and_move_tries_other_places(anywhere):
    anywhere.press(await anywhere.picture("a crane"), "Text")
    await anywhere.answer("Night")
    titled = await anywhere.chat.next_picture()
    boxes = {inked(titled.file.data)}
    for _press in range(3):
        await asyncio.sleep(1)
        anywhere.press(titled, "Move")
        boxes.add(inked((await anywhere.chat.next_picture()).file.data))
    assert len(boxes) == 4


async def test_never_mind_is_no_title(private, answer_for, ann):
    private.press(await private.picture("a crane"), "Text")
    await private.question()
    assert await answer_for(ann, "never mind, thanks") == "Nothing changed."


async def test_tags_alone_send_the_picture_and_parts_come_and_go(private, writer_says, models, at_rest):
    await private.picture("a crane")
    writer_says(
        "<say>Done.</say><title>Night</title><place>lower right corner</place>",
        "<inscription>孤舟蓑笠翁，独钓寒江雪</inscription><seal>柳</seal><place>left</place>",
        "<title></title><seal/>",
    )
    first = await lettered(private, "write Night")
    assert min(inked(first.file.data)[:2]) > 180 and first.text.startswith("Done.")
    second = await lettered(private, "and a poem")
    assert has_red(second.file.data) and inked(second.file.data)[2] == inked(first.file.data)[2]
    assert "Title: Night" in models.chat.calls_as("writer")[-1].parts["lettering"]
    third = await lettered(private, "only the poem")
    assert inked(third.file.data)[2] < 200 and not has_red(third.file.data)
    await at_rest()
    assert sum(bool(each.now.button("🎨 Style")) for each in private.chat.bot_messages) == 1, "and no card"


async def test_lettering_that_comes_first_is_on_the_card_and_never_reaches_a_model(
    bot, private, writer_says, models, at_rest
):
    await bot.restart(VISION_MODEL="looker")
    writer_says('<title>Still Water</title><place>bottom</place>A crane. The title "Still Water" is above it. Ink.')
    card = await private.card("a crane, titled Still Water")
    assert "Title: Still Water" in card.text
    assert inked((await private.paint(card)).file.data)[1] > 180
    await at_rest()
    assert models.images.calls[0].prompt == "A crane. Ink. Keep a generous area at the bottom calm and empty."
    assert not inked(models.chat.calls_as("checker")[0].pictures[0])


async def test_a_retouch_again_a_crop_and_large_work_from_the_clean_picture_and_are_lettered(
    bot, private, models, writer_says
):
    await bot.restart(IMAGE_API="openai")
    titled = await lettered(private, "/text Night", reply_to=await private.picture("a crane"))
    writer_says("<retouch/>Add a moon.")
    private.say("add a moon", reply_to=titled)
    assert inked((await private.paint(await private.card())).file.data)
    private.press(titled, "Again")
    assert inked((await private.chat.next_picture()).file.data)
    await private.tap(titled, "Crop")
    await private.choose(titled, "9:16")
    left, _top, right, _bottom = inked((await private.chat.next_document()).file.data)
    assert left > 5 and right < 197
    await private.choose(titled, "Large")
    private.press(await private.card(), "Approve")
    assert inked((await private.chat.next_document()).file.data)
    assert [[each.data for each in call.uploads] for call in models.images.calls] == [[], [paper()], [], [paper()]]


async def test_a_new_idea_and_the_next_in_a_series_have_no_lettering(private):
    titled = await lettered(private, "/text Night", reply_to=await private.picture("a crane"))
    private.press(titled, "Next in series")
    await private.answer("at the market")
    assert "Night" not in (await private.card()).text
    private.say("something else: a tiger", reply_to=titled)
    assert "Night" not in (await private.card()).text


@pytest.mark.parametrize("by", ["words", "button"])
async def test_undo_history_search_and_the_gallery_know_of_it(private, answer_for, ann, by):
    await private.picture("a crane")
    first = await lettered(private, "/text Dawn")
    second = await lettered(private, "/text Midnight")
    assert "3. Title: Midnight · ✓ Painted" in await answer_for(ann, "/history")
    private.say("undo") if by == "words" else await private.tap(second, "Undo")
    assert (await private.chat.next_picture()).file.data == first.file.data
    assert "1 / 1" in await answer_for(ann, "/gallery") and "1 / 1" in await answer_for(ann, "/gallery dawn")
    assert "No picture" in await answer_for(ann, "/gallery midnight")


async def test_words_that_come_while_it_is_painted_are_set_once_it_has_come(private, models, at_rest):
    models.images.paint_seconds = 5
    private.press(await private.card("a crane"), "Approve")
    await models.images.called()
    private.say("/text Night")
    await private.next_saying("Title: Night")
    await at_rest()
    assert [bool(inked(each.file.data)) for each in private.chat.pictures] == [False, True]


async def test_ones_own_seal_follows_ones_own_inscriptions(in_group, ben, answer_for, ann, writer_says):
    assert "墨" in await answer_for(ann, "/seal@ink_sandbox_bot 墨", in_group.chat)
    picture = await in_group.picture("a crane")
    for person, before, is_sealed in ((ben, "", False), (ann, "", True), (ann, "/seal off", False)):
        if before:
            await in_group.chat.answer_to(in_group.say(before))
        writer_says("<inscription>独立寒秋</inscription>")
        person.say("@ink_sandbox_bot a poem", in_group.chat, reply_to=picture)
        assert has_red((await in_group.chat.next_picture()).file.data) == is_sealed


@pytest.mark.parametrize(
    ("words", "reply", "named"),
    [
        ("/text " + "x" * 121, "", "120 characters for a title"),
        ("/text a \U0010fffd", "", ": \U0010fffd"),
        ("/seal 一二三四五", "", "4 characters for a seal"),
        ("a poem", f"<say>Done!</say><inscription>{'雪' * 201}</inscription>", "200 characters for an inscription"),
        ("there", "<say>Done!</say><title>A</title><place>on the boat</place>", "in a corner"),
    ],
)
async def test_what_cannot_be_set_is_refused_by_name(private, answer_for, ann, writer_says, words, reply, named):
    await private.picture("a crane")
    writer_says(reply)
    answer = await answer_for(ann, words)
    assert named in answer and "Done" not in answer and len(private.chat.pictures) == 1


async def test_text_with_nothing_to_letter_says_what_to_do(private, answer_for, ann):
    assert "Reply to a picture" in await answer_for(ann, "/text Night")


async def test_the_sets_files_and_the_export_have_it(private, models, web, files_of, at_rest):
    web["https://blog.test/ford"] = "Crossing Over\nThe otter feared the river.\nShe swam."
    private.say("/cover https://blog.test/ford")
    await private.next_saying("Pick one")
    private.say("1")
    private.press(cover := await private.paint(await private.card()), "Illustrate")
    private.press(await private.next_with("Prompts"), "Approve")
    closing = await private.next_with("PDF")
    for picture, words in ((cover, "Crossing Over"), (private.chat.pictures[2], "Two")):
        private.say(f"/text {words}", reply_to=picture)
        await at_rest()

    files = await files_of(private, closing)
    assert [name[-8:] for name, data in files.items() if name != "index.md" and inked(data)] == [
        *("ver.webp", "-02.webp", "over.png", "r-02.png")
    ]
    private.press(closing, "PDF")
    front = pypdf.PdfReader(io.BytesIO((await private.chat.next_document(timeout=60)).file.data)).pages[0]
    assert front.images and not front.extract_text(), "the title is not printed twice"
    private.say("/export")
    with zipfile.ZipFile(io.BytesIO((await private.chat.next_document()).file.data)) as archive:
        assert sum("-lettered" in name for name in archive.namelist()) == 2 and paper() in map(
            archive.read, archive.namelist()
        )


async def test_a_look_follows_the_photos_of_each_new_idea_until_a_style_ends_it(
    bot, private, models, photo, answer_for, ann, clock
):
    assert "Saved" in await answer_for(ann, "/style", reply_to=await private.picture("a crane"))
    clock.skip(hours=48)
    await bot.restart(KEEP_ORIGINALS_DAYS="1")
    await asyncio.sleep(5)
    private.send_photo(photo(), "my cat")
    card = await private.card()
    assert "The chat's look" in card.text and "look" in models.chat.calls_as("writer")[-1].parts
    await private.paint(card)
    for words in ("something else: a tiger", "as a woodblock print", "something else: a hare"):
        private.say(words)
        await private.paint(await private.card())
    await answer_for(ann, "/style default")
    private.say("something else: a walrus")
    await private.paint(card := await private.card())

    sent = [[each.data for each in call.uploads] for call in models.images.calls[1:]]
    assert sent == [[photo(), paper()], [paper()], [], [paper()], []] and "Ink wash" in card.text
    assert models.images.calls[1].prompt.startswith("Reference 2 shows only the manner")


async def test_a_photo_is_a_look_too_and_a_set_takes_it_on_its_first_page(private, models, photo, at_rest):
    private.send_photo(photo(), "/style")
    await private.next_saying("Saved")
    models.chat.script(Reply(json.dumps({"title": "A", "pages": [{"caption": n, "prompt": n} for n in "ab"]})))
    private.say("/illustrate a fox")
    private.press(await private.next_with("Prompts"), "Approve")
    await private.next_with("PDF")
    assert [[each.data for each in call.uploads] for call in models.images.calls] == [[photo()], [paper()]]


async def test_a_model_that_only_repaints_is_not_given_the_look(bot, private, models, answer_for, ann):
    await answer_for(ann, "/style", reply_to=await private.picture("a crane"))
    await bot.restart(IMAGE_EDITS="off")
    card = await private.card("a tiger")
    await private.paint(card)
    assert "not used" in card.text and "Ink wash" in card.text and not models.images.calls[1].uploads


async def test_forget_erases_the_seal_and_the_look(private, answer_for, ann):
    await answer_for(ann, "/seal 墨")
    await answer_for(ann, "/style", reply_to=await private.picture("a crane"))
    private.press(await private.chat.answer_to(private.say("/forget")), "Yes, erase")
    await private.next_saying("Erased")
    assert "Your seal is" not in await answer_for(ann, "/seal") and "Ink wash" in (await private.card("a fox")).text


async def test_a_reply_to_a_pictures_file_is_about_that_picture(private, models, answer_for, ann):
    titled = await lettered(private, "/text Dawn", reply_to=await private.picture("a crane"))
    private.press(titled, "📎 File")
    file = await private.chat.next_document()
    await private.picture("a tiger")
    assert await file_of(private, await lettered(private, "/text off", reply_to=file)) == paper()
    await answer_for(ann, "/style", reply_to=file)
    await private.picture("a hare")
    assert models.images.calls[-1].uploads[0].data == paper()


@pytest.mark.parametrize("by", ["words", "button"])
async def test_undo_stays_with_its_picture_when_a_version_has_two(private, by):
    first = await lettered(private, "/text Dawn", reply_to=await private.picture("a crane"))
    private.press(first, "Again")
    again = await private.chat.next_picture()
    mine = again if by == "words" else first
    second = await lettered(private, "/text Midnight", reply_to=mine)
    private.say("undo") if by == "words" else await private.tap(second, "Undo")
    assert (await private.chat.next_picture()).file.data == mine.file.data


async def test_a_title_is_not_lost_by_approving_the_card_before_it(private, at_rest):
    older = await private.card("a crane")
    private.say("/text Night")
    await private.next_saying("Title: Night")
    await private.paint(older)
    await at_rest()
    assert [bool(inked(each.file.data)) for each in private.chat.pictures] == [False, True]


async def test_text_after_a_change_of_shape_is_about_the_picture(private):
    await private.picture("a crane")
    private.say("make it vertical")
    await private.card()
    assert inked((await lettered(private, "/text Night\n\u200b\n\ufe0f")).file.data)


async def test_lettering_may_come_with_a_prompt_that_was_asked_for_again(private, writer_says):
    await private.card("a crane")
    writer_says("<new/>", "<title>Roar</title>A tiger.")
    private.say("a tiger, titled Roar")
    assert "Title: Roar" in (await private.card()).text


async def test_a_saved_seal_goes_with_its_inscription(in_group, ben, ann, writer_says, models):
    await in_group.chat.answer_to(in_group.say("/seal 墨"))
    picture = await in_group.picture("a crane")
    for person in (ann, ben):
        writer_says(f"<inscription>{person.id}</inscription>")
        person.say("@ink_sandbox_bot another poem", in_group.chat, reply_to=picture)
        picture = await in_group.chat.next_picture()
        assert has_red(picture.file.data) == (person is ann)
    assert "墨" in models.chat.calls_as("writer")[-2].parts["lettering"]


async def test_a_place_with_nothing_to_put_there_claims_nothing(private, answer_for, ann, writer_says):
    await private.picture("a crane")
    writer_says("<say>Moved!</say><place>top</place>")
    assert await answer_for(ann, "move the words up") == "Nothing changed."


async def test_two_places_are_the_titles_and_the_inscriptions(private, writer_says):
    await private.picture("a crane")
    writer_says("<title>A</title><place>bottom right</place><inscription>雪</inscription><place>bottom</place>")
    left, top, _right, _bottom = inked((await lettered(private, "both low")).file.data)
    assert left > 280 and top > 180


async def test_no_style_takes_the_look_off_a_card(private, answer_for, ann):
    await answer_for(ann, "/style", reply_to=await private.picture("a crane"))
    assert "saved look" in await answer_for(ann, "/style")
    private.press(card := await private.card("a tiger"), "Style")
    await private.choose(card, "None")
    await until(lambda: "No style" in card.now.text, "the card without the look")
