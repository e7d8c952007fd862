"""Past each limit comes a refusal that names it, before any model is called."""

import pytest

MEGABYTE = 2**20


@pytest.mark.parametrize(
    ("name", "size", "limit"), [("cat.jpg", 20 * MEGABYTE, "20 MB"), ("post.txt", 2 * MEGABYTE, "2 MB")]
)
async def test_a_file_past_its_limit_is_not_even_fetched(private, telegram, name, size, limit):
    sent = private.send_document(name, bytes(size + 1), "/cover")

    assert limit in (await private.chat.answer_to(sent)).text
    assert not telegram.calls_of("getFile")


@pytest.mark.parametrize(
    ("name", "size", "limit"), [("cat.jpg", 20 * MEGABYTE, "20 MB"), ("post.txt", 2 * MEGABYTE, "2 MB")]
)
async def test_the_limit_holds_when_the_message_does_not_tell_the_size(private, telegram, name, size, limit):
    file = telegram.files.keep("document", bytes(size + 1), name, "image/jpeg")
    described = {key: value for key, value in file.as_json().items() if key != "file_size"}
    sent = private.send_document(name, b"", "/cover", extra={"document": described})

    assert limit in (await private.chat.answer_to(sent)).text


@pytest.mark.parametrize("size", [(10_000, 5001), (20_000, 10_000)])
async def test_a_photo_may_have_50_megapixels(private, models, photo, size):
    sent = private.send_document("scan.png", photo(0, "PNG", size, "1", compress_level=1), "my map")

    assert "50 megapixels" in (await private.chat.answer_to(sent)).text
    assert not models.chat.calls


async def test_a_picture_takes_16_reference_photos(private, models, photo):
    private.person.send_album([photo()] * 10, caption="my cats")
    private.person.send_album([photo()] * 7)

    assert "16" in (await private.next_saying("reference photos")).text


async def test_a_voice_note_may_last_5_minutes(anywhere, models):
    card = await anywhere.card("a lake")
    anywhere.person.send_voice(b"OggS long", seconds=301, reply_to=card)
    assert "5" in (await anywhere.next_saying("voice note is over")).text
    anywhere.person.send_voice(b"OggS", seconds=300, reply_to=card)
    await anywhere.card()

    assert [call.uploads[0].data for call in models.speech.calls] == [b"OggS"]


async def test_an_article_may_have_40_000_characters(private, models):
    private.send_document("long.txt", ("字" * 40_001).encode(), "/cover")
    await private.chat.next_saying("40,000")
    private.send_document("fits.txt", ("字" * 40_000).encode(), "/cover")
    await private.chat.next_with("3. ")

    assert [len(call.parts["article"]) for call in models.chat.calls] == [40_000]


async def test_a_pasted_article_counts_as_a_whole(private, models):
    models.chat.hold()  # in case the first pieces are taken before the last arrives
    private.say("/cover " + "word " * 8100)

    assert "limit" in (await private.next_saying("40,000")).text


async def test_a_filled_template_counts_as_a_whole(private, models):
    private.say("/template goal: " + "{word} " * 30 + "\nvariables: word\nconstraints: none\nrequirements: none")
    private.press(await private.next_with("Use"), "Use")
    await private.answer("x" * 1500)

    assert "limit" in (await private.next_saying("40,000")).text
    assert not models.chat.calls_as("writer")
