"""Any words may be talk, and a request arrives whole wherever a button takes it."""

import asyncio
import io
import json

import pytest
from PIL import Image

from handlers.entry.taps import DOUBLE_TAP_SECONDS
from sandbox.models import Reply
from sandbox.waiting import until

ARTICLE = "Why caches lie\n\n" + "A cache is a bet that the past repeats. " * 20


def replies(role, **fields):
    return Reply(json.dumps(fields), role=role)


async def concepts_in(place):
    place.say(f"/cover {ARTICLE}")
    return await place.chat.next_with("3. ")


async def plan_in(place, words="/illustrate A fox in snow"):
    place.say(words)
    return await place.next_with("📝 Prompts")


@pytest.mark.parametrize(("remark", "shown"), [({"ratio": "1:1"}, "1:1"), ({"style": "pixel art"}, "pixel art")])
async def test_a_shape_or_a_style_at_the_concepts_holds_for_the_one_picked(anywhere, models, at_rest, remark, shown):
    concepts = await concepts_in(anywhere)
    models.chat.script(replies("cover", **remark), replies("cover", say="You are welcome."))
    for words in ("like so", "thanks a lot"):
        anywhere.say(words, reply_to=concepts)
        await at_rest()

    assert [each for each in anywhere.chat.bot_messages if each.buttons] == [concepts]
    assert anywhere.chat.bot_messages[-1].text == "You are welcome."
    anywhere.person.press(concepts, "2. ")
    assert shown in (await anywhere.chat.next_with("✅")).text


async def test_after_thanks_the_concepts_can_still_be_picked_by_number(private, answer_for):
    await concepts_in(private)
    assert await answer_for(private.person, "thanks") == "You are welcome."
    assert "stone steps" in await answer_for(private.person, "2")


async def test_a_plan_takes_thanks_a_shape_and_a_style(private, models, answer_for):
    plan = await plan_in(private)
    assert await answer_for(private.person, "thanks") == "You are welcome."
    assert await answer_for(private.person, "make it square") == plan.text.replace("16:9", "1:1")
    assert "Watercolour · 1:1" in await answer_for(private.person, "in watercolour")
    assert "atercolour" in models.chat.calls_as("planner")[-1].parts["style"]


@pytest.mark.parametrize("begin", [concepts_in, plan_in])
async def test_words_for_something_else_go_to_the_writer(in_group, begin):
    in_group.say("something else: a tiger", reply_to=await begin(in_group))
    assert "A picture of a tiger. " in (await in_group.next_with("Sketches")).text


async def test_a_few_words_after_a_dead_link_are_a_request(private, answer_for):
    assert "paste" in await answer_for(private.person, "/cover https://example.com/gone")
    assert "A picture of a heron. " in await answer_for(private.person, "a heron")


async def test_a_reply_to_failed_ideas_goes_to_the_writer(anywhere, models, at_rest):
    card = await anywhere.card("a crane")
    models.chat.script(Reply.error(500, role="ideas"))
    await anywhere.tap(card, "💡 Ideas")
    notice = await anywhere.next_with("🔁 Retry")
    await at_rest()
    anywhere.say("add a moon", reply_to=notice)
    await anywhere.chat.next_saying("a crane; add a moon")


async def test_try_again_after_a_failed_plan_is_about_the_plan(private, models, at_rest):
    await private.card("a crane")
    models.chat.script(Reply.error(500, role="planner"))
    private.say("/illustrate A fox in snow")
    await private.next_with("Retry")
    await at_rest()
    await plan_in(private, "try again")
    assert models.chat.calls_as("planner")[-1].parts["text"] == "A fox in snow"


async def test_a_photo_and_a_wish_reach_every_page(private, models, photo, at_rest):
    private.send_photo(photo(), "a book about my dog")
    offer = await private.next_with("Illustrate")
    private.say("only two pictures")
    await at_rest()
    private.press(offer, "Illustrate")
    private.press(await private.next_with("Approve 2 pictures"), "Approve")
    await private.next_with("PDF")
    assert [photo() in [each.data for each in call.uploads] for call in models.images.calls] == [True, True]


@pytest.mark.parametrize("when", ["before", "as its caption", "after", "while that is being answered"])
async def test_a_wish_beside_a_document_counts(private, models, at_rest, writer_says, when):
    wish = "only two pictures"
    if when == "before":
        writer_says("<say>Send it.</say>")
        private.say(wish)
        await at_rest()
    private.send_document("post.md", ARTICLE.encode(), wish if when == "as its caption" else "")
    offer = await private.next_with("Illustrate")
    await at_rest()
    if when == "after":
        private.say(wish)
        await at_rest()
    elif when.startswith("while"):
        models.chat.hold("writer")
        private.say(wish)
        await until(lambda: models.chat.calls_as("writer"))
    private.press(offer, "Illustrate")

    await private.next_with("Approve 2 pictures")
    assert models.chat.calls_as("planner")[-1].parts["text"].strip() == ARTICLE.strip()


async def test_a_series_and_the_check_know_the_covers_article(bot, private, models, at_rest):
    await bot.restart(VISION_MODEL="looker")
    private.press(await concepts_in(private), "1. ")
    await private.tap(await private.paint(await private.card()), "Next in series")
    await private.answer("the far bank")
    await private.card()
    private.say("put the title on it")
    await private.paint(await private.card())
    await at_rest()

    for role in ("writer", "checker"):
        assert models.chat.calls_as(role)[-1].parts["article"].startswith("Why caches lie")


async def test_new_picture_keeps_the_style_and_the_shape(private, writer_says):
    writer_says("<style>ukiyo-e</style><ratio>1:1</ratio>A crane.")
    await private.card("a crane")
    private.say("a tiger")
    await private.tap(await private.card(), "New picture")
    card = await private.card()
    assert card.text.startswith("A picture of a tiger. ") and card.text.endswith("Ukiyo-e · 1:1")


async def test_a_voice_note_is_heard_once_though_its_turn_is_retried_after_a_restart(bot, private, models, at_rest):
    models.chat.script(Reply.error(500, role="writer"))
    private.person.send_voice(b"OggS")
    notice = await private.next_with("Retry")
    await at_rest()
    await bot.restart()
    private.press(notice, "Retry")
    await private.card()
    assert len(models.speech.calls) == 1


async def test_each_large_card_has_its_own_translation(bot, ann, at_rest):
    await bot.restart(IMAGE_API="openai")
    pictures = {}
    for words in ("一只鹤", "一只虎"):
        ann.say(f"/new {words}")
        ann.press(await ann.chat.next_with("确认作画"), "确认作画")
        pictures[words] = await ann.chat.next_picture()
    for words, picture in pictures.items():
        await ann.tap(picture, "🔍")
        await at_rest()
        assert f"画面：{words}" in ann.chat.bot_messages[-1].text


@pytest.mark.parametrize("path", [["File"], ["More", "Crop", "1:1"], ["More", "Large"]])
async def test_two_quick_taps_send_one_thing_and_a_later_tap_another(bot, private, at_rest, path):
    await bot.restart(IMAGE_API="openai")
    picture = await private.picture("a crane")
    for label in path[:-1]:
        await private.press(picture, label)
        await at_rest()
    data, before = picture.now.button(path[-1])["callback_data"], len(private.chat.bot_messages)
    for taps, sent in ((2, 1), (1, 2)):
        for _ in range(taps):
            private.person.press_data(picture, data)
        await at_rest()
        assert len(private.chat.bot_messages) == before + sent
        await asyncio.sleep(2 * DOUBLE_TAP_SECONDS)


async def test_a_16_bit_grey_reference_looks_as_it_did(private, models):
    grey = io.BytesIO()
    Image.new("I;16", (64, 48), 0x4000).save(grey, "PNG")
    private.send_document("scan.png", grey.getvalue(), "my sketch")
    await private.paint(await private.card())

    sent = Image.open(io.BytesIO(models.images.calls[0].uploads[0].data))
    assert sent.convert("L").getpixel((9, 9)) == pytest.approx(0x40, abs=2)


async def offer_in(place, at_rest):
    place.send_document("post.md", ARTICLE.encode())
    offer = await place.next_with("Illustrate")
    await at_rest()
    return offer


@pytest.mark.parametrize("waits", [True, False], ids=["answered", "still being fetched"])
@pytest.mark.parametrize("caption", ["", "use my dog"])
async def test_a_photo_just_before_the_button_is_a_reference(private, photo, at_rest, caption, waits):
    offer = await offer_in(private, at_rest)
    private.send_photo(photo(), caption)
    if waits:
        await at_rest()
    private.press(offer, "Illustrate")
    assert "📷 1" in (await private.next_with("Prompts")).text


async def test_a_voice_note_just_before_the_button_is_a_wish_and_is_heard_once(private, models, at_rest):
    offer = await offer_in(private, at_rest)
    models.speech.script(Reply("only two pictures"))
    private.person.send_voice(b"OggS")
    private.press(offer, "Illustrate")
    await private.next_with("Approve 2 pictures")
    assert len(models.speech.calls) == 1


async def test_a_wish_that_is_still_unanswered_when_its_document_comes_counts(private, models, at_rest):
    release = models.chat.hold("writer")
    private.say("only two pictures")
    private.send_document("post.md", ARTICLE.encode())
    offer = await private.next_with("Illustrate")
    release.set()
    await at_rest()
    private.press(offer, "Illustrate")
    await private.next_with("Approve 2 pictures")


async def test_a_wish_counts_for_illustrate_after_cover_was_tried(private, at_rest):
    private.press(offer := await offer_in(private, at_rest), "Cover")
    await at_rest()
    private.say("only two pictures", reply_to=offer)
    await at_rest()
    private.press(offer, "Illustrate")
    await private.next_with("Approve 2 pictures")


@pytest.mark.parametrize("other", ["a concept", "a command", "a reply to a card"])
async def test_a_concept_takes_up_no_other_request_that_is_being_written(private, models, at_rest, other):
    card, concepts = await private.card("a crane"), await concepts_in(private)
    await at_rest()
    models.chat.script(Reply("The other.", role="writer", hold=(release := asyncio.Event())))
    if other == "a concept":
        private.press(concepts, "1. ")
    else:
        private.say("/new a tiger") if other == "a command" else private.say("add a moon", reply_to=card)
    await until(lambda: len(models.chat.calls_as("writer")) == 2)
    private.press(concepts, "2. ")
    await private.chat.next_saying("A picture of A traveller climbs stone steps into cloud. ")
    release.set()
    await private.chat.next_saying("The other.")


@pytest.mark.parametrize("by", ["number", "button"])
async def test_a_photo_alone_at_the_concepts_is_for_the_one_that_is_picked(private, photo, at_rest, by):
    concepts = await concepts_in(private)
    private.send_photo(photo())
    await at_rest()
    private.say("1") if by == "number" else private.press(concepts, "1. ")
    card = await private.card()
    assert "small boat" in card.text and "📷 1" in card.text


async def test_undo_at_the_concepts_stays_with_the_cover(private, answer_for):
    await private.card("a crane")
    await concepts_in(private)
    assert "can still be picked" in await answer_for(private.person, "undo that")
    assert "stone steps" in await answer_for(private.person, "2")


async def test_a_reply_to_ideas_that_answered_in_words_goes_to_the_writer(private, models):
    models.chat.script(replies("ideas", say="It is complete."))
    await private.tap(await private.card("a crane"), "Ideas")
    private.say("add a moon", reply_to=await private.chat.next_saying("It is complete."))
    await private.chat.next_saying("a crane; add a moon")


async def test_try_again_after_a_dead_link_tries_the_link(private, models, web, answer_for):
    await private.card("a crane")
    for words in ("/illustrate https://example.com/post two pictures", "Try again!"):
        assert "paste" in await answer_for(private.person, words)
    web["https://example.com/post"] = ARTICLE
    private.say("你再试一下")
    await private.chat.next_with("📝")
    told = models.chat.calls_as("planner")[-1].parts
    assert told["text"].strip() == ARTICLE.strip() and "two pictures" in told["new_request"]


@pytest.fixture
def members(in_group, ben, telegram, at_rest):
    """Ann's place, and a way for Ben to speak there and be answered."""
    telegram.privacy_mode = False

    async def ben_says(words, photo=None, **manner):
        words = f"@ink_sandbox_bot {words}"
        ben.send_photo(photo, in_group.chat, words) if photo else ben.say(words, in_group.chat, **manner)
        await at_rest()

    return in_group, ben_says


@pytest.mark.parametrize("whose", ["Ann's", "Ben's"])
@pytest.mark.parametrize("presser", ["Ann", "Ben"])
async def test_in_a_group_a_reply_to_the_offer_counts_and_other_talk_does_not(
    members, ann, ben, models, photo, at_rest, whose, presser
):
    group, ben_says = members
    await ben_says("what is gongbi?")
    group.send_document("post.md", ARTICLE.encode(), "@ink_sandbox_bot here")
    offer = await group.next_with("Illustrate")
    await ben_says("my daughter as a pirate", photo())
    (ann if whose == "Ann's" else ben).say("only two pictures", reply_to=offer)
    await at_rest()
    (ann if presser == "Ann" else ben).press(offer, "Illustrate")

    assert "📷" not in (await group.next_with("Approve 2 pictures")).text
    assert not any(words in models.chat.calls_as("planner")[-1].user for words in ("what is", "pirate"))


async def test_a_member_who_picks_a_concept_gets_its_photo_and_keeps_their_own_request(
    members, ben, models, photo, at_rest
):
    group, _ben_says = members
    group.send_photo(photo(), reply_to=(concepts := await concepts_in(group)))
    await at_rest()
    models.chat.script(Reply("A tiger.", role="writer", hold=(release := asyncio.Event())))
    ben.say("@ink_sandbox_bot a tiger", group.chat)
    await until(lambda: models.chat.calls_as("writer"))
    ben.press(concepts, "2. ")

    assert "📷 1" in (await group.chat.next_saying("stone steps into cloud. ")).text
    release.set()
    await group.chat.next_saying("A tiger.")
