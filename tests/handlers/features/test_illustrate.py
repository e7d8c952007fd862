"""From a text to a plan, a set, and its files."""

import asyncio
import io
import json
import re
import zipfile

import pypdf
import pytest

from handlers.entry.taps import DOUBLE_TAP_SECONDS
from prompts.messages import MATCH
from sandbox.models import Reply
from sandbox.waiting import until

TEXT = "The otter feared the river.\n\nA heron showed her the ford.\n\nAt dusk she swam alone."
PAGES = [
    {"caption": "Afraid <b> {nb}", "prompt": "An otter on the bank.", "after": "feared the river"},
    {"caption": "A [friend](x)", "prompt": "An otter follows a heron.", "after": "“showed her the ford”"},
    {"caption": "黄昏", "prompt": "An otter swims at dusk.", "after": None},
]


def plans(pages=PAGES, title="The ../Ford"):
    return Reply(json.dumps({"title": title, "pages": pages}), role="planner")


@pytest.fixture
def planned(models):
    async def plan(place, *replies):
        models.chat.script(*replies or [plans()])
        place.say(f"/illustrate {TEXT}")
        return await place.next_with("📝 Prompts")

    return plan


def approve(place, card):
    return place.person.press(card, "✅")


@pytest.fixture
def painted(planned):
    async def paint(place, *replies):
        approve(place, await planned(place, *replies))
        return await place.chat.next_with("PDF")

    return paint


@pytest.fixture
def used(apps, at_rest):
    async def count():
        await at_rest()
        return sum(tally.pictures for tally in await apps[-1].store.usage.tallies("person_id", ""))

    return count


async def test_one_approval_buys_every_page_once_and_the_rest_match_the_first(anywhere, planned, models, used):
    models.images.paint_seconds = 1
    card = await planned(anywhere)
    assert all(page["caption"] in card.text for page in PAGES) and "3" in card.buttons[0]
    anywhere.press(card, "📝 Prompts")
    await anywhere.chat.next_saying(f"3. {PAGES[2]['prompt']}")

    await asyncio.gather(*(approve(anywhere, card) for _ in range(2)))
    done = await anywhere.chat.next_with("PDF")
    first, *rest = models.images.calls
    assert (first.prompt, first.uploads, models.images.most_at_once) == (PAGES[0]["prompt"], [], 2)
    assert [[upload.data for upload in call.uploads] for call in rest] == [[first.picture]] * 2
    assert {call.prompt for call in rest} == {f"{MATCH}\n\n{page['prompt']}" for page in PAGES[1:]}
    album = anywhere.chat.pictures
    assert [each.text for each in album] == [f"{n}. {page['caption']}" for n, page in enumerate(PAGES, 1)]
    assert len({each.extra["media_group_id"] for each in album}) == 1
    assert (len(done.buttons), await used()) == (3, 3)


async def test_the_files_hold_the_text_with_its_pictures_and_a_book_with_its_words(private, painted, models, files_of):
    done = await painted(private)
    files = await files_of(private, done)
    assert private.chat.bot_messages[-1].file.name == "The-Ford.zip"
    assert files["originals/the-ford-01.png"] == models.images.calls[0].picture
    assert files["index.md"].decode().split("\n\n") == [
        "The otter feared the river.",
        r"![Afraid \<b\> \{nb\}](images/the-ford-01.webp)",
        "A heron showed her the ford.",
        r"![A \[friend\](x)](images/the-ford-02.webp)",
        "At dusk she swam alone.",
        "![黄昏](images/the-ford-03.webp)\n",
    ]
    private.press(done, "PDF")
    book = await private.chat.next_document(timeout=60)
    pages = pypdf.PdfReader(io.BytesIO(book.file.data)).pages
    texts = ["The ../Ford", *(page["caption"] for page in PAGES)]
    assert all(text in page.extract_text() for text, page in zip(texts, pages, strict=True))
    assert [len(page.images) for page in pages] == [1, 1, 1, 1] and not book.text


async def test_letters_that_no_font_has_are_named_before_anything_is_bought(private, planned):
    card = await planned(private, plans(title="روباه \U0010fffd"))
    assert "boxes for them: \U0010fffd\n" in card.text
    approve(private, card)
    private.press(await private.chat.next_with("PDF"), "PDF")
    assert (await private.chat.next_document(timeout=60)).text.endswith(": \U0010fffd")


async def test_files_too_large_for_one_zip_come_in_parts(private, painted, models, monkeypatch, at_rest):
    monkeypatch.setattr("studio.files.ARCHIVE_BYTES", 1000)
    private.press(await painted(private), "Files")
    await at_rest()
    parts = [each.file.data for each in private.chat.bot_messages if each.file and each.file.kind == "document"]
    names = [name for part in parts for name in zipfile.ZipFile(io.BytesIO(part)).namelist()]
    assert len(parts) > 1 and names[0] == "index.md" and len(set(names)) == 7


async def test_a_plan_is_refined_restyled_and_reshaped_like_any_card(private, planned, models):
    await planned(private)
    private.say("only 2 pages")
    card = await private.next_with("Approve 2")
    asked = models.chat.calls[-1].parts
    assert (asked["text"], asked["new_request"]) == (TEXT, "only 2 pages") and "黄昏" in asked["plan"]
    for label in ("16:9", "1:1", "Style", "Ukiyo-e"):
        await private.choose(card, label)
    await until(lambda: "Ukiyo-e · 1:1" in card.text)
    assert "woodblock" in models.chat.calls[-1].parts["style"]

    private.say("/approve")
    await private.chat.next_with("PDF")
    assert {call.body["size"] for call in models.images.calls} == {"1024x1024"}


async def test_words_about_something_else_leave_the_plan_alone(private, planned, models, answer_for, ann):
    await planned(private)
    assert await answer_for(ann, "thanks!") == "You are welcome."
    private.say("something else: a tiger")
    assert "otter" not in (await private.next_with("Sketches")).text


@pytest.mark.parametrize("pages", [PAGES[:1], [{"keep": 1}, PAGES[0]], [PAGES[0], PAGES[1] | {"caption": "x" * 301}]])
async def test_an_unusable_plan_gets_one_repair_and_then_retry(private, models, pages):
    models.chat.script(plans(pages), plans(pages))
    private.say(f"/illustrate {TEXT}")
    notice = await private.next_with("Retry")
    assert len(models.chat.calls) == 2
    private.press(notice, "Retry")
    await private.next_with("Prompts")


async def test_the_longest_plan_fits_its_card_and_its_prompts_come_as_a_file(in_group, planned, used):
    card = await planned(in_group, plans([{"caption": "鹤" * 300, "prompt": "mist " * 500}] * 20, "x" * 200))
    in_group.press(card, "Prompts")
    assert (await in_group.chat.next_document()).file.data.count(b"mist") == 10000
    approve(in_group, card)
    await in_group.chat.next_with("PDF")
    assert len(in_group.chat.pictures) == await used() == 20


@pytest.mark.parametrize("short", [{"DAILY_PICTURES_PER_USER": "2"}, {"DAILY_BUDGET": "0.11"}])
async def test_too_little_left_buys_no_page(bot, private, planned, models, used, short):
    await bot.restart(**short)
    assert await approve(private, await planned(private))
    assert not await used() and not models.images.calls


@pytest.mark.parametrize(("reply", "counted"), [(Reply.error(400), 0), (Reply.error(500), 1)])
async def test_if_page_1_fails_the_rest_are_not_sent_and_retry_buys_them_with_it(
    private, planned, models, used, reply, counted
):
    models.images.script(reply)
    approve(private, card := await planned(private))
    notice = await private.next_with("Retry 3 pictures")
    assert (await used(), len(models.images.calls), len(notice.buttons)) == (counted, 1, 1)

    await asyncio.gather(
        private.press(notice, "Retry"),
        private.person.press_data(card, card.versions[0].keyboard[0][0]["callback_data"]),
    )
    await private.chat.next_with("PDF")
    assert (await used(), len(models.images.calls)) == (counted + 3, 4)
    assert models.images.calls[3].uploads[0].data == models.images.calls[1].picture


async def test_retry_buys_only_what_is_missing_whichever_notice_it_is_on(bot, private, painted, models, used, files_of):
    await bot.restart(IMAGE_CONCURRENCY="1")
    models.images.script(Reply(), Reply.error(500), Reply(), Reply.error(500))
    first = await painted(private)
    assert "page 2" in first.text and len(private.chat.pictures) == 2
    retry = first.now.button("Retry 1 picture")["callback_data"]
    private.press(first, "Retry")
    await used()
    second = private.chat.bot_messages[-1]
    await asyncio.gather(private.press(first, "Retry"), private.press(second, "Retry"))

    assert await used() == len(models.images.calls) == 5
    assert "media_group_id" not in private.chat.pictures[-1].extra
    assert "3 of 3" in second.text and not any(each.now.button("Retry") for each in private.chat.bot_messages)
    assert "2 of 3" not in first.text and "Every page" in await private.person.press_data(first, retry)
    assert (await files_of(private, first))["originals/the-ford-02.png"] == models.images.calls[4].picture


async def test_cancel_stops_the_pages_not_yet_sent(private, planned, models, used):
    release = models.images.hold()
    approve(private, card := await planned(private))
    await until(lambda: "0 of 3 done" in card.text)
    await private.chat.answer_to(private.say("/cancel"))
    release.set()
    await private.next_with("Retry 2 pictures")
    assert await used() == len(models.images.calls) == len(private.chat.pictures) == 1
    await until(lambda: "1 of 3 pictures" in card.text)


async def test_a_set_holds_up_nobodys_single_picture(bot, private, planned, ben, models, card_for):
    await bot.restart(IMAGE_CONCURRENCY="1")
    card, single = await planned(private, plans(PAGES * 3)), await card_for(ben, "/exact a crane")
    models.images.paint_seconds = 1
    approve(private, card)
    await models.images.called(2)
    ben.press(single, "Approve")
    await private.chat.next_with("PDF")
    assert [call.prompt for call in models.images.calls].index("a crane") <= 3


async def test_a_restart_between_the_anchor_and_the_rest_loses_nothing(bot, private, planned, models, used):
    await bot.restart(SHUTDOWN_GRACE="5")
    models.images.paint_seconds = 1
    approve(private, await planned(private))
    await models.images.called()
    await bot.restart()
    await private.chat.next_with("PDF")
    assert await used() == len(models.images.calls) == len(private.chat.pictures) == 3


async def test_without_edits_the_pages_share_their_words_and_the_plan_says_so(bot, private, planned, models):
    await bot.restart(IMAGE_EDITS="off")
    card = await planned(private)
    assert "only their words" in card.text
    approve(private, card)
    await private.chat.next_with("PDF")
    assert [(call.prompt, call.uploads) for call in models.images.calls] == [(page["prompt"], []) for page in PAGES]


async def test_a_host_that_turns_the_anchor_down_is_asked_from_the_words(private, painted, models, used):
    models.images.has_edits = False
    await painted(private)
    assert len(private.chat.pictures) == await used() == 3
    assert sorted(call.status for call in models.images.calls) == [200, 200, 200, 404, 404]


@pytest.mark.parametrize("by", ["button", "reply"])
async def test_a_page_that_is_redone_is_the_one_in_the_files(anywhere, painted, models, by, files_of):
    done = await painted(anywhere)
    if by == "button":
        anywhere.press(done, "🖌 Redo")
        await until(lambda: "2" in done.buttons)
        anywhere.person.press(done, "2")
        await anywhere.answer("add reeds")
    else:
        anywhere.say("@ink_sandbox_bot add reeds", reply_to=anywhere.chat.pictures[1])
    card = await anywhere.next_with("Sketches (uses")
    assert "follows a heron" in card.text and re.search("for page 2 of|第 2 页", card.text)
    anywhere.press(card, "✅ Approve")
    assert "PDF" in (await anywhere.next_with("📎 File")).text

    first, *_rest, redone = models.images.calls
    assert [upload.data for upload in redone.uploads] == [first.picture] and len(models.images.calls) == 4
    assert (await files_of(anywhere, done))["originals/the-ford-02.png"] == redone.picture


async def test_once_page_1_is_redone_other_pages_are_redone_to_match_it(private, painted, models):
    await painted(private)
    for page in private.chat.pictures[:2]:
        private.say("make her a beaver", reply_to=page)
        private.press(await private.next_with("Sketches (uses"), "Approve")
        await private.next_with("📎 File")
    *_album, first, second = models.images.calls
    assert [upload.data for upload in second.uploads] == [first.picture]


async def test_approve_in_reply_to_an_album_never_buys_another_plan(private, painted, planned, used):
    done = await painted(private)
    await planned(private, plans(PAGES * 3))
    for message in (private.chat.pictures[1], done):
        private.say("/approve", reply_to=message)
        assert await used() == 3


async def test_a_set_is_found_by_the_words_that_asked_for_it(private, painted):
    await painted(private)
    private.say("/gallery feared")
    assert "3 / 3" in (await private.next_with("⋯ More")).text


async def test_shares_words_sent_by_mistake_are_no_request(bot, models, answer_for, ann):
    assert "tap the picture" in await answer_for(ann, "@ink_sandbox_bot #1798374346202874")
    assert not models.chat.calls


@pytest.mark.parametrize("sent_as", ["link", "document"])
async def test_words_that_come_with_the_text_are_a_wish_and_no_part_of_it(private, models, web, sent_as):
    web["https://blog.test/ford"] = TEXT
    if sent_as == "link":
        private.say("/illustrate https://blog.test/ford with a zebra")
    else:
        private.person.send_document("ford.txt", TEXT.encode(), caption="/illustrate with a zebra")
    await private.next_with("Prompts")
    asked = models.chat.calls_as("planner")[0].parts
    assert (asked["text"], asked["new_request"]) == (TEXT, "with a zebra")


async def test_a_comment_on_a_page_in_a_group_is_no_request(in_group, painted, ben, answer_for):
    await painted(in_group)
    assert "I leave comments alone" in await answer_for(
        ben, "lovely", in_group.chat, reply_to=in_group.chat.pictures[0]
    )


async def test_a_bloggers_cover_remembers_its_article_and_anchors_every_page(private, models, web, files_of):
    web["https://blog.test/ford"] = f"Crossing Over\n{TEXT}"
    private.say("https://blog.test/ford")
    offer = await private.next_with("Illustrate")
    private.press(offer, "Cover")
    await private.next_saying("Pick one")
    private.say("2")
    await private.card()
    private.say("make it square")
    await private.card()
    private.say("put the title on it")
    cover = await private.paint(await private.card())
    assert models.chat.calls_as("writer")[-1].parts["article"].startswith("Crossing Over")

    private.press(cover, "More")
    await private.choose(cover, "Illustrate")
    approve(private, await private.next_with("Prompts"))
    files = await files_of(private, await private.chat.next_with("PDF"))
    clean = models.images.calls[0].picture
    assert [call.uploads[0].data for call in models.images.calls[1:]] == [clean] * 3
    assert files["originals/crossing-over-cover.png"] != clean, "it has its title"
    assert [call.body["size"] for call in models.images.calls[:2]] == ["1024x1024", "1792x1008"]
    assert files["index.md"].startswith(b"![Crossing Over](images/crossing-over-cover.webp)\n\nCrossing Over")


async def test_alone_or_with_a_dead_link_it_asks_for_the_text(private):
    private.say("/illustrate")
    await private.answer("https://blog.test/gone")
    assert "could not read" in (await private.answer(TEXT)).text
    await private.next_with("Prompts")


async def test_a_series_matches_its_first_picture_until_that_is_dropped(bot, private, models, photo, clock, at_rest):
    private.send_photo(photo(), "a girl with a goose")
    picture = await private.paint(await private.card())
    for scene in ("at the market", "by the sea"):
        private.press(picture, "Next in series")
        await private.answer(scene)
        picture = await private.paint(await private.card())
    first, *later = models.images.calls
    assert [[each.data for each in call.uploads] for call in later] == [[first.uploads[0].data, first.picture]] * 2

    await at_rest()
    clock.skip(hours=48)
    await bot.restart(KEEP_ORIGINALS_DAYS="1")
    await asyncio.sleep(5)
    private.press(picture, "Next in series")
    await private.answer("at home")
    assert "only their words" in (await private.card()).text


async def test_forget_and_export_cover_a_set(private, painted, models):
    done = await painted(private)
    private.say("/export")
    with zipfile.ZipFile(io.BytesIO((await private.chat.next_document()).file.data)) as archive:
        assert "黄昏" in archive.read("drafts-0001.txt").decode()
        assert {call.picture for call in models.images.calls} <= set(map(archive.read, archive.namelist()))
    private.press(await private.chat.answer_to(private.say("/forget")), "Yes, erase")
    await private.next_saying("Erased")
    assert "no longer available" in await private.press(done, "PDF")


async def test_words_that_were_not_meant_for_the_plan_can_start_a_new_picture(anywhere, planned):
    anywhere.say("a heron", reply_to=await planned(anywhere))
    await anywhere.tap(await anywhere.next_with("📝 Prompts"), "New picture")

    assert "A picture of a heron" in (await anywhere.next_with("Sketches")).text


async def test_a_book_that_runs_out_of_time_says_so_and_can_be_asked_for_again(private, painted, monkeypatch, at_rest):
    done = await painted(private)
    with monkeypatch.context() as patch:
        patch.setattr("providers.books.SECONDS", 0.001)
        private.press(done, "PDF")
        await private.next_saying("too busy")
    await at_rest()
    await asyncio.sleep(2 * DOUBLE_TAP_SECONDS)

    private.press(done, "PDF")
    assert (await private.chat.next_document()).file.data.startswith(b"%PDF")
