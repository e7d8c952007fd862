"""Words and pictures are read wherever Telegram puts them."""

import io

import docx
import pytest

from providers import documents
from sandbox.waiting import until

ARTICLE = "A cache is a promise that yesterday's answer is still true."
LINK = "https://blog.example/caching"


def request_of(models):
    return models.chat.calls_as("writer")[-1].parts["new_request"]


async def article_of(place, models):
    await place.next_saying("Pick one")
    return models.chat.calls_as("cover")[-1].parts["article"]


async def test_a_full_width_slash_is_a_slash(private, models):
    await private.card("a zebra")
    private.say("／new　a walrus")
    assert "A picture of a walrus." in (await private.card()).text


async def test_a_rich_message_is_read(private, models):
    items = [{"blocks": [{"type": "paragraph", "text": "two reeds"}]}]
    paragraph = {"type": "paragraph", "text": ["a heron in ", {"type": "bold", "text": ["deep ", "snow"]}]}
    blocks = [{"type": "heading", "text": "Winter"}, paragraph, {"type": "divider"}, {"type": "list", "items": items}]
    private.person.send_bare(extra={"rich_message": {"blocks": blocks}})
    await private.card()
    assert request_of(models) == "Winter\na heron in deep snow\ntwo reeds"


async def test_a_quote_comes_with_the_reply(private, models):
    card = await private.card("a crane")
    private.say("less of this", reply_to=card, extra={"quote": {"text": "open space", "position": 3}})
    await private.card()
    assert request_of(models) == "“open space”\n\nless of this"


async def test_the_link_behind_a_word_is_the_article(anywhere, models, web):
    web[LINK], words = ARTICLE, anywhere.addressed("/cover read this")
    command = {"type": "bot_command", "offset": 0, "length": words.index(" ")}
    link = {"type": "text_link", "offset": len(words) - 4, "length": 4, "url": LINK}
    anywhere.say("/cover read this", extra={"entities": [command, link]})
    assert await article_of(anywhere, models) == ARTICLE


async def test_a_link_alone_is_offered_a_cover_and_leaves_the_draft_alone(private, models, web):
    web[LINK] = ARTICLE
    await private.card("a crane")
    private.say(LINK)
    offer = await private.next_with("Cover")
    private.say("add a moon")
    assert "a crane; add a moon." in (await private.card()).text
    private.press(offer, "Cover")
    assert await article_of(private, models) == ARTICLE


@pytest.mark.parametrize("caption", ["/cover", ""])
async def test_a_word_file_is_an_article(private, models, caption):
    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph(ARTICLE)
    document.save(file)
    private.send_document("Post.DOCX", file.getvalue(), caption)
    if not caption:
        private.press(await private.next_with("Cover"), "Cover")
    assert await article_of(private, models) == ARTICLE


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        (documents.TooLarge, "50 MB"),
        (documents.TooSlow, "10 seconds"),
        (documents.Locked, "password"),
        (documents.Unreadable, "damaged"),
    ],
)
async def test_a_document_that_cannot_be_read_gets_the_cause(private, monkeypatch, trouble, cause):
    async def read(_data, _suffix):
        raise trouble

    monkeypatch.setattr(documents, "read", read)
    assert cause in (await private.chat.answer_to(private.send_document("post.pdf", b"%PDF", "/cover"))).text


async def test_a_document_of_another_kind_is_refused_with_the_kinds_that_work(private):
    assert ".docx" in (await private.chat.answer_to(private.send_document("post.doc", b"old", "/cover"))).text


async def test_a_question_outlasts_a_silence_and_concepts_are_a_question(private, models, clock):
    await private.card("a crane")
    private.say("/cover")
    await private.question()
    clock.skip(hours=7)
    private.say(ARTICLE)
    assert await article_of(private, models) == ARTICLE

    private.say("more playful")
    assert await article_of(private, models) == ARTICLE
    assert models.chat.calls[-1].parts["wishes"] == "1. more playful"
    private.say("２.")
    assert "A picture of A traveller climbs" in (await private.card()).text


async def test_a_photo_does_not_answer_a_question_that_asks_for_words(private, photo):
    await private.tap(await private.picture("a crane"), "Retouch")
    await private.question()
    private.send_photo(photo(), "my cat")
    assert "A picture of my cat." in (await private.card()).text


@pytest.mark.parametrize("source", ["photo", "sticker", "another chat", "picture"])
async def test_a_reply_takes_what_it_replies_to_as_the_reference(private, models, telegram, photo, source):
    earlier = private.send_photo(photo(), "/draw my cat")
    picture = await private.paint(await private.card())
    await private.card("a tiger")
    file = telegram.files.keep("photo", photo(kind="WEBP"), "a.webp", "image/webp").as_json()[-1]
    if source == "photo":
        private.say("as a scholar", reply_to=earlier)
    elif source == "sticker":
        sticker = file | {"type": "regular", "is_animated": False, "is_video": False}
        private.say("as a scholar", reply_to=private.person.send_bare(extra={"sticker": sticker}))
    elif source == "picture":
        private.say("/draw as a scholar", reply_to=picture)
    else:
        origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Li"}
        private.say("as a scholar", extra={"external_reply": {"origin": origin, "photo": [file]}})
    await private.paint(await private.card())

    assert len(models.images.calls[-1].uploads) == 1
    assert request_of(models) == ("my cat\n\nas a scholar" if source == "photo" else "as a scholar")
    assert "tiger" not in models.images.calls[-1].prompt


async def test_a_photo_in_reply_to_a_photo_gives_both(private, photo):
    earlier = private.send_photo(photo(), "my cat")
    await private.card()
    private.send_photo(photo("blue"), "with my dog", reply_to=earlier)
    assert "📷 2" in (await private.card()).text


@pytest.mark.parametrize("place", [0, 1, 2])
async def test_an_albums_command_may_be_on_any_photo(anywhere, telegram, photo, at_rest, place):
    telegram.privacy_mode = False
    for number in range(3):
        caption = "/draw these three at tea" if number == place else ""
        anywhere.send_photo(photo((number, 0, 0)), caption, extra={"media_group_id": "77"})
        await until(lambda: not telegram.updates.unconfirmed)
    await at_rest()
    [card] = anywhere.chat.bot_messages
    assert "📷 3" in card.text
