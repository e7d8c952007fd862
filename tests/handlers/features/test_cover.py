import pytest

from providers import documents
from sandbox.models import Reply

ARTICLE = "Caches trade freshness for speed.\nEvery cache is a bet that the past will repeat."
CHINESE = "缓存用新鲜度换取速度。\n每一个缓存都在赌过去会重演。"
LINK = "https://blog.example/caching"


async def article_read(place, models):
    """Waits for the concepts, and gives the article that they were asked for."""
    await place.chat.next_with("3. ")
    return models.chat.calls_as("cover")[-1].parts["article"]


async def test_cover_offers_three_concepts_and_the_one_tapped_is_the_first_request(anywhere, models):
    anywhere.say(f"/cover {ARTICLE}")
    concepts = await anywhere.next_saying("Pick one")
    _, second, _ = concepts.buttons
    anywhere.person.press(concepts, second)
    await anywhere.card()

    [written] = models.chat.calls_as("writer")
    assert written.parts["new_request"] == (
        "行人沿石阶走入云中" if anywhere.in_chinese else "A traveller climbs stone steps into cloud"
    )
    assert "freshness" not in written.user
    assert anywhere.wording("already done") in await anywhere.person.press(concepts, second)
    assert not models.images.calls


async def test_cover_alone_asks_for_the_article(anywhere, models):
    anywhere.say("/cover")
    await anywhere.answer(ARTICLE)

    assert await article_read(anywhere, models) == ARTICLE


async def test_each_concept_can_be_tried_also_after_a_restart(bot, private):
    private.say(f"/cover {ARTICLE}")
    concepts = await private.next_with("The climb")
    private.press(concepts, "The climb")
    await private.card()
    await bot.restart()
    private.press(concepts, "The crossing")

    assert "A picture of A small boat" in (await private.card()).text


@pytest.mark.parametrize("command", ["/cover ", ""], ids=["with the command", "as the answer"])
async def test_a_paste_that_telegram_splits_is_one_article(private, models, command):
    if not command:
        private.say("/cover")
        await private.chat.next_question()
    article = "".join(f"Point {number}." for number in range(1000))
    private.say(command + article)

    assert "".join((await article_read(private, models)).split()) == "".join(article.split())


@pytest.mark.parametrize("illustrated", [False, True])
async def test_a_forwarded_post_is_the_article(private, models, photo, illustrated):
    private.say("/cover")
    if illustrated:
        private.send_photo(photo(), ARTICLE, forwarded=True)
    else:
        private.say(ARTICLE, forwarded=True)

    assert await article_read(private, models) == ARTICLE


@pytest.mark.parametrize("kind", ["text", "file", "link"])
async def test_cover_as_a_reply_takes_that_post(in_group, ben, models, web, kind):
    web[LINK] = ARTICLE
    if kind == "file":
        post = ben.send_document("post.md", ARTICLE.encode(), in_group.chat)
    else:
        post = ben.say(LINK if kind == "link" else ARTICLE, in_group.chat)
    in_group.say("/cover", reply_to=post)

    assert await article_read(in_group, models) == ARTICLE


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [("post.md", ARTICLE, "utf-8-sig"), ("POST.TXT", ARTICLE, "utf-16"), ("文章.txt", CHINESE, "gb18030")],
    ids=["bom", "utf-16", "gb18030"],
)
async def test_a_file_is_read_as_it_was_saved(private, models, name, text, encoding):
    private.send_document(name, text.replace("\n", "\r\n").encode(encoding), "/cover")

    assert await article_read(private, models) == text
    assert ("Chinese" in models.chat.calls[0].parts["language"]) == (text == CHINESE)


async def test_a_short_file_is_the_article_even_if_it_holds_a_link(private, models):
    text = f"# Caching\n![a diagram]({LINK}.png)\n{ARTICLE}"
    private.send_document("post.md", text.encode(), "/cover")

    assert await article_read(private, models) == text


async def test_a_file_that_nobody_asked_for_is_offered_a_cover_and_can_be_replied_to(private, models):
    file = private.send_document("post.md", ARTICLE.encode())
    await private.next_with("Cover")
    private.say("/cover", reply_to=file)

    assert await article_read(private, models) == ARTICLE


@pytest.mark.parametrize(
    ("data", "cause"),
    [(bytes(range(256)) * 8, "not text"), (b" \r\n", "empty"), (b"word " * 9000, "40,000")],
    ids=["binary", "blank", "long"],
)
async def test_after_a_file_that_cannot_be_used_pasted_text_is_still_the_article(private, models, data, cause):
    private.send_document("post.txt", data, "/cover")
    await private.next_saying(cause)
    private.say(ARTICLE)

    assert await article_read(private, models) == ARTICLE


@pytest.mark.parametrize(
    ("typed", "link"),
    [
        (LINK, LINK),
        ("blog.example/caching", LINK),
        (f"Have you read {LINK}?", LINK),
        (f"My post ({LINK}).", LINK),
        (f"请看：{LINK}！谢谢", LINK),
        (f"{LINK}_(computing)", f"{LINK}_(computing)"),
        ("https://blog.example/缓存?page=2", "https://blog.example/缓存?page=2"),
    ],
)
async def test_a_link_is_found_among_a_few_words(private, models, web, typed, link):
    web[link] = ARTICLE
    private.say(f"/cover {typed}")

    assert await article_read(private, models) == ARTICLE


async def test_words_that_come_with_a_link_are_a_wish(private, models, web):
    web[LINK] = ARTICLE
    private.say(f"/cover something with birds {LINK}")

    assert await article_read(private, models) == ARTICLE
    assert "<wishes>\n1. something with birds" in models.chat.calls[-1].body["messages"][-1]["content"]


async def test_an_article_that_cites_a_link_is_not_replaced_by_it(private, models, web):
    web[LINK], article = "Something else.", f"{ARTICLE * 4} See {LINK}"
    private.say(f"/cover {article}")

    assert await article_read(private, models) == article


async def test_a_link_that_cannot_be_read_gets_a_request_to_paste_the_text(anywhere, models):
    anywhere.say(f"/cover {LINK}")

    assert anywhere.wording("Please paste") in (await anywhere.answer(ARTICLE)).text
    assert await article_read(anywhere, models) == ARTICLE


@pytest.mark.parametrize(
    ("page", "limit"), [(documents.TooLarge(), "2 MB"), ("word " * 9000, "40,000")], ids=["MB", "text"]
)
async def test_a_page_past_a_limit_names_it_and_asks_for_the_text(in_group, models, web, page, limit):
    web[LINK] = page
    in_group.say(f"/cover {LINK}")

    assert limit in (await in_group.answer(ARTICLE)).text
    assert await article_read(in_group, models) == ARTICLE


async def test_a_failed_cover_keeps_the_article_for_retry(private, models):
    models.chat.script(Reply.error(401))
    private.say(f"/cover {ARTICLE}")
    private.press(await private.next_with("Retry"), "Retry")

    assert await article_read(private, models) == ARTICLE
