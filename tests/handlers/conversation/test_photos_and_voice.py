import io

import pytest
from PIL import ExifTags, Image

from sandbox.models import Reply


async def references(place, models):
    """What Approve on the next card sends to the edits endpoint."""
    await place.paint(await place.card())
    assert models.images.calls[-1].is_edit
    return [upload.data for upload in models.images.calls[-1].uploads]


async def test_a_photo_with_a_caption_is_a_reference_picture(anywhere, models, photo):
    anywhere.send_photo(photo(), "/draw my cat as a scholar")

    assert await references(anywhere, models) == [photo()]
    assert "my cat as a scholar" in models.images.calls[0].prompt


async def test_a_photo_alone_asks_for_words(anywhere, models, photo):
    anywhere.send_photo(photo(), "/draw")
    await anywhere.answer("my cat as a scholar")

    assert await references(anywhere, models) == [photo()]


@pytest.mark.parametrize("waits", [True, False], ids=["after the question", "at once"])
async def test_a_photo_then_text_is_one_request_and_a_new_idea(private, models, photo, waits):
    await private.card("a crane")
    private.send_photo(photo())
    if waits:
        await private.chat.next_question()
    private.say("my cat as a scholar")

    assert await references(private, models) == [photo()]
    assert "crane" not in models.images.calls[0].prompt


async def test_refining_keeps_the_photo_and_a_new_idea_does_not(private, models, photo):
    private.send_photo(photo(), "my cat as a scholar")
    await private.card()
    private.say("add a moon")
    assert await references(private, models) == [photo()]

    await private.picture("a crane")
    assert not models.images.calls[-1].is_edit


async def test_an_album_gives_one_card_with_all_its_photos_in_order(anywhere, telegram, models, photo):
    telegram.privacy_mode = False  # or a group's bot sees only the photo with the caption
    album = [photo(colour) for colour in ("red", "green", "blue")]
    anywhere.person.send_album(album, anywhere.chat, anywhere.addressed("/draw three cats"), topic=anywhere.topic)

    assert await references(anywhere, models) == album
    assert len([message for message in anywhere.chat.bot_messages if message.now.marked("pre")]) == 1


async def test_draw_as_a_reply_takes_somebody_elses_photo(in_group, ben, models, photo):
    in_group.say("/draw as a scholar", reply_to=ben.send_photo(photo(), in_group.chat))

    assert await references(in_group, models) == [photo()]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
async def test_a_photo_can_come_as_a_file(private, models, photo, kind):
    private.send_document("cat.png", photo(kind=kind), "my cat as a scholar")

    assert await references(private, models) == [photo(kind=kind)]
    assert models.images.calls[0].uploads[0].mime_type == f"image/{kind.lower()}"


@pytest.mark.parametrize("progressive", [False, True])
async def test_a_cameras_file_is_turned_upright_and_does_not_tell_where_it_was_taken(
    private, models, photo, progressive
):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    private.send_document("IMG_1.JPG", photo(size=(64, 48), exif=exif, progressive=progressive), "my cat")

    [sent] = await references(private, models)
    with Image.open(io.BytesIO(sent)) as image:
        assert image.size == (48, 64)
        assert not image.getexif()


@pytest.mark.parametrize("name", ["cat.gif", "cat.jpg"])
async def test_a_picture_that_cannot_be_read_is_refused_with_the_formats_that_can(private, models, photo, name):
    private.send_document(name, photo(kind="GIF"), "my cat")

    assert "PNG, JPEG or WebP" in (await private.next_saying("cannot read")).text
    assert not models.chat.calls


async def test_a_photo_that_telegram_does_not_hand_over_can_be_retried(private, telegram, models, photo):
    telegram.faults.refuse("getFile", 400, "file is temporarily unavailable")
    private.send_photo(photo(), "my cat")
    private.press(await private.next_with("Retry"), "Retry")

    assert await references(private, models) == [photo()]


async def test_a_voice_note_is_transcribed_and_the_card_shows_what_was_heard(anywhere, models):
    models.speech.script(Reply("add <two> herons"))
    anywhere.person.send_voice(b"OggS voice", reply_to=await anywhere.card("a lake"))

    assert "🎤 add <two> herons" in (await anywhere.card()).text
    assert models.chat.calls_as("writer")[-1].parts["new_request"] == "add <two> herons"
    assert [upload.data for upload in models.speech.calls[0].uploads] == [b"OggS voice"]


async def test_a_voice_note_in_chinese_gets_a_chinese_card(private, models):
    private.in_chinese = True
    models.speech.script(Reply("芦苇里的白鹭"))
    private.person.send_voice(b"OggS")

    assert await private.card() is await private.chat.next_saying("示意译文")


@pytest.mark.parametrize("reply", [Reply(" "), Reply.error(401), Reply(body="<html>")], ids=["silence", "key", "page"])
async def test_a_failed_transcription_names_the_speech_model_and_can_be_retried(private, models, reply):
    models.speech.script(reply, Reply("a heron"))
    private.person.send_voice(b"OggS")
    notice = await private.next_with("Retry")
    assert "speech model" in notice.text
    private.press(notice, "Retry")

    assert "🎤 a heron" in (await private.card()).text


async def test_a_voice_note_is_transcribed_once_however_often_its_prompt_is_tried(private, models):
    models.chat.script(Reply(""))
    private.person.send_voice(b"OggS")
    private.press(await private.next_with("Retry"), "Retry")
    await private.card()

    assert len(models.speech.calls) == 1


async def test_an_empty_speech_model_turns_voice_off(bot, private, models):
    await bot.restart(SPEECH_MODEL="")

    assert "type instead" in (await private.chat.answer_to(private.person.send_voice(b"OggS"))).text
    assert not models.speech.calls


async def test_a_png_that_is_cut_off_is_refused_before_any_card(private, models, photo):
    data = photo(kind="PNG")
    sent = private.send_document("cat.png", data[: len(data) // 2], "my cat")

    assert "cannot read that picture" in (await private.chat.answer_to(sent)).text
    assert not models.chat.calls


async def test_the_admins_hear_of_a_bot_api_server_whose_files_are_out_of_reach(private, admin, photo, monkeypatch):
    monkeypatch.setattr("sandbox.telegram.files.File.path", "/var/lib/telegram-bot-api/elsewhere.jpg")
    private.send_photo(photo(), "my cat")
    await private.next_with("Retry")
    await admin.chat.next_saying("--local")
