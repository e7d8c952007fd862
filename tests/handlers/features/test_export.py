import io
import os
import zipfile

import pytest

from sandbox.models import Reply
from sandbox.waiting import until


def files_in(document):
    with zipfile.ZipFile(io.BytesIO(document.file.data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def words_in(document):
    return "\n".join(data.decode() for name, data in files_in(document).items() if not name.startswith("pictures/"))


async def test_the_export_holds_words_and_originals_and_goes_to_the_asker_in_private(anywhere, models):
    anywhere.say("/style soft pencil")
    await anywhere.picture("a crane, 鹤")
    anywhere.say("/template goal: A poster\nvariables: animal\nconstraints: none\nrequirements: none")
    await anywhere.next_with("All templates")
    anywhere.say("/cover Caches trade freshness for speed.")
    await anywhere.chat.next_with("3. ")
    anywhere.say("/export")
    document = await anywhere.person.chat.next_document()

    assert document.file.name.endswith(".zip")
    assert models.images.calls[0].picture in files_in(document).values()
    for words in ("a crane, 鹤", models.images.calls[0].prompt, "soft pencil", "{animal}", "freshness"):
        assert words in words_in(document)
    if anywhere.chat is not anywhere.person.chat:
        await anywhere.next_saying("in private")
        assert all(message.file.kind == "photo" for message in anywhere.chat.bot_messages if message.file)


async def test_the_export_holds_nothing_of_another_chat(private, in_group):
    await private.picture("a secret")
    await in_group.card("a crane")
    in_group.say("/export")
    document = await private.chat.next_document()

    assert "a secret" not in words_in(document)
    assert not [name for name in files_in(document) if name.startswith("pictures/")]


async def test_a_large_export_comes_as_several_zips_each_under_the_limit(private, models, photo, monkeypatch):
    monkeypatch.setattr("studio.files.ARCHIVE_BYTES", 25_000)
    originals = [photo(kind="PNG", size=(64, 36)) + os.urandom(10_000) for _ in range(5)]
    models.images.script(*(Reply(picture=original) for original in originals))
    picture = await private.picture("a crane")
    for _ in originals[1:]:
        private.press(picture, "Again")
        picture = await private.chat.next_picture()
    private.say("/export")
    documents = [await private.chat.next_document() for _ in range(3)]

    assert all(len(document.file.data) <= 25_000 for document in documents)
    assert len({document.file.name for document in documents}) == 3
    assert [data for each in documents for name, data in files_in(each).items() if "pictures/" in name] == originals


async def test_many_articles_are_spread_over_zips_too(private, monkeypatch):
    monkeypatch.setattr("studio.files.ARCHIVE_BYTES", 2500)
    monkeypatch.setattr("studio.exports.TEXTS_PER_FILE", 1)
    for letter in "ab":
        private.say(f"/cover {letter * 1500}")
        await private.next_with("3. ")
    private.say("/export")

    assert "b" * 1500 not in words_in(await private.chat.next_document())
    assert "b" * 1500 in words_in(await private.chat.next_document())


async def test_an_anonymous_admin_is_asked_to_press_so_that_the_export_has_somewhere_to_go(in_group, ben):
    await in_group.card("a crane")
    in_group.say("/export", anonymously=True)
    ask = await in_group.next_with("Send it to me")
    assert "admins" in await ben.press(ask, "Send it to me")
    in_group.press(ask, "Send it to me")

    assert "a crane" in words_in(await in_group.person.chat.next_document())
    assert not ben.chat.messages


async def test_a_member_cannot_export_a_group(in_group, ben):
    assert "admins" in (await in_group.chat.answer_to(ben.say(in_group.addressed("/export"), in_group.chat))).text
    assert not ben.chat.messages


@pytest.mark.parametrize("started", [False, True], ids=["never started", "blocked"])
async def test_an_asker_whom_the_bot_cannot_reach_is_told_how_to_mend_that(in_group, telegram, started):
    cleo = telegram.person(103, "Cleo", started=started)
    if started:
        cleo.block_bot()
    in_group.chat.add(cleo, admin=True)
    answer = await in_group.chat.answer_to(cleo.say(in_group.addressed("/export"), in_group.chat))

    assert "@ink_sandbox_bot, press Start" in answer.text
    assert not answer.file


async def test_asking_twice_gives_one_export(private, telegram):
    release = telegram.faults.hang("sendDocument")
    private.say("/export")
    private.say("/export")
    await until(lambda: telegram.calls_of("sendDocument"))
    release.set()
    await private.chat.next_document()
    await private.next_saying("under way")

    assert len(telegram.calls_of("sendDocument")) == 1
