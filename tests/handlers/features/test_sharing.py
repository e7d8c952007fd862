"""Finding pictures by their words, in the gallery and inline."""

import asyncio

import pytest

from handlers.entry import inline
from sandbox.waiting import until


def offered(answer):
    return [result["photo_file_id"] for result in answer.json("results")]


@pytest.fixture
def paint(card_for):
    async def painted(person, *requests, chat=None):
        for request in requests:
            person.say(request, chat)
            card = await (chat or person.chat).next_with("✅")
        person.press(card, "✅")
        return await until(lambda: next((each for each in card.chat.pictures if each.reply_to is card), None))

    return painted


async def test_the_gallery_finds_by_any_request_and_pages_only_through_what_it_found(private, ann, paint, answer_for):
    zebras = [
        await paint(ann, "/new a Zebra", "at 100% night"),
        await paint(ann, "/new a tiger"),
        await paint(ann, "/new two zebras"),
    ]
    assert "No picture here" in await answer_for(ann, "/gallery z_bra")
    found = await ann.chat.answer_to(ann.say("/gallery ZEBRA"))
    assert "2 / 2" in found.text
    ann.press(found, "Older")
    await until(lambda: "1 / 2" in found.text)
    assert found.file.data == zebras[0].file.data

    for words, picture in {
        "仙鹤": await paint(ann, "/new 松树上的仙鹤"),
        "ёж": await paint(ann, "/new Ёж"),
        "100% zebra": zebras[0],
    }.items():
        assert (await ann.chat.answer_to(ann.say(f"/gallery {words}"))).file.data == picture.file.data


async def test_inline_offers_only_ones_own_from_the_private_chat(bot, ann, ben, group, paint, at_rest):
    zebra, tiger = await paint(ann, "a zebra"), await paint(ann, "/new a tiger")
    await paint(ben, "a zebra")
    await paint(ann, "/draw@ink_sandbox_bot a zebra", chat=group)
    await at_rest()

    answer = await ann.search("zebra")
    assert offered(answer) == [zebra.file.id] and answer.flag("is_personal")
    assert offered(await ann.search("")) == [tiger.file.id, zebra.file.id]
    ann.press(zebra, "More")
    share = (await until(lambda: zebra.now.button("Share")))["switch_inline_query"]
    assert [offered(await each.search(share)) for each in (ann, ben)] == [[zebra.file.id], []]


async def test_more_results_follow_from_an_offset(bot, ann, paint, at_rest, monkeypatch):
    monkeypatch.setattr(inline, "RESULTS", 1)
    older, _newer = await paint(ann, "a zebra"), await paint(ann, "/new a tiger")
    await at_rest()
    assert offered(await ann.search("", (await ann.search("")).text("next_offset"))) == [older.file.id]


async def test_queries_meet_no_cap_alert_no_admin_and_obey_access(bot, telegram, admin, ann, paint, answer_for):
    await paint(ann, "a zebra")
    for _key in range(100):
        await ann.search("z")
    assert "left today" in await answer_for(ann, "/usage")
    assert not offered(await telegram.person(500, "Gil").search("")) and not admin.chat.messages
    await answer_for(admin, "/deny 101")
    assert not offered(await ann.search(""))


async def test_share_is_offered_only_in_private_and_where_inline_mode_is_on(bot, telegram, ann, group, paint):
    pictures = [await paint(ann, "/draw@ink_sandbox_bot a zebra", chat=group)]
    for picture in (*pictures, None):
        if not picture:
            telegram.inline_mode = False
            await bot.restart()
            picture = await paint(ann, "a zebra")
        await asyncio.sleep(1)
        ann.press(picture, "More")
        await until(lambda picture=picture: picture.now.button("Crop"))
        assert not picture.now.button("Share")
