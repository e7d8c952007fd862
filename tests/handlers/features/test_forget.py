import asyncio
from contextlib import aclosing

import pytest

from sandbox.models import Reply
from sandbox.waiting import until
from storage.database import Database
from storage.erasures import Erasures
from storage.tables import metadata

SECRET = "marmalade"


async def forget(place):
    place.say("/forget")
    place.press(await place.next_with("Yes, erase"), "Yes, erase")
    await place.next_saying("Erased.")


@pytest.fixture
def stored(database_url, tmp_path):
    """Every row, and for SQLite also every byte of its files."""

    async def dump():
        files = [path.read_bytes() for path in tmp_path.glob("inkbot.db*")]
        async with aclosing(Database(database_url)) as database, database.engine.connect() as db:
            rows = [(await db.execute(table.select())).all() for table in metadata.sorted_tables]
        return b"".join([repr([tuple(row) for table in rows for row in table]).encode(), *files])

    return dump


async def test_forget_erases_after_a_confirmation_and_keeps_access_and_counts(anywhere, models):
    anywhere.say("/ratio 1:1")
    picture = await anywhere.picture("a crane")
    await forget(anywhere)

    for button in ("Again", "File", "⋯ More", "Refine", "Next in series"):
        assert anywhere.wording("no longer available") in await anywhere.press(picture, button)
    anywhere.say("/gallery")
    await anywhere.next_saying("no pictures here")
    anywhere.say("/history")
    await anywhere.next_saying("no draft yet")
    assert "18" in (await anywhere.picture("a heron")).text
    assert models.images.calls[-1].body["size"] == "1792x1008"


async def test_the_words_and_pictures_are_gone_from_the_database(private, models, photo, stored):
    private.say(f"/style {SECRET} on toast")
    models.images.script(Reply(picture=photo(kind="PNG") + SECRET.encode(), revised_prompt=SECRET))
    private.send_photo(photo() + SECRET.encode(), f"a jar of {SECRET}")
    picture = await private.paint(await private.card())
    models.speech.script(Reply(f"more {SECRET}"))
    private.person.send_voice(b"OggS")
    await private.card()
    private.send_document("post.txt", f"On {SECRET}.".encode(), "/cover")
    await private.next_with("3. ")
    private.say(f"/template goal: {SECRET}")
    await private.answer("none")
    await private.next_with("All templates")
    private.press(picture, "Next in series")
    await private.chat.next_question()
    assert SECRET.encode() in await stored()

    await forget(private)
    assert SECRET.encode() not in await stored()


async def test_the_buttons_of_an_erased_card_say_that_it_is_gone(private, models):
    await private.card("a crane")
    private.say("add a moon")
    card = await private.card()
    await forget(private)

    for button in card.buttons:
        assert "no longer available" in await private.press(card, button)
    private.say("a heron", reply_to=card)
    assert "crane" not in (await private.card()).text


async def test_nothing_is_erased_without_the_confirmation(private):
    card = await private.card("a crane")
    private.say("/forget")
    question = await private.next_with("Cancel")
    private.press(question, "Cancel")
    await private.next_saying("Nothing was erased")

    assert not question.buttons
    assert await private.paint(card)


async def test_a_prompt_being_written_is_stopped(private, models, stored):
    models.chat.hold()
    private.say(f"a jar of {SECRET}")
    call = await models.chat.called()
    await forget(private)
    await until(lambda: call.ended_at)
    await private.catch_up()

    assert not any(message.now.button("Approve") for message in private.chat.messages)
    assert SECRET.encode() not in await stored()


async def test_a_render_under_way_is_dropped_and_one_still_waiting_is_given_back(bot, private, models, stored):
    await bot.restart(IMAGE_CONCURRENCY="1")
    release = models.images.hold()
    for request in (f"a jar of {SECRET}", f"a pot of {SECRET}"):
        await private.press(await private.card(request), "Approve")
    await models.images.called()
    await forget(private)
    release.set()
    picture = await private.picture("a heron")

    assert "18 pictures left" in picture.text
    assert picture.file.data == models.images.calls[1].picture
    assert SECRET.encode() not in await stored()


async def test_an_interview_is_left(private, models):
    private.say("/template goal: Haiku")
    question = await private.chat.next_question()
    await forget(private)
    private.say("a heron", reply_to=question)

    assert "a heron" in (await private.card()).text


async def test_in_a_group_only_its_admins_ask_and_confirm(in_group, ben):
    card = await in_group.card("a crane")
    assert "admins" in (await in_group.chat.answer_to(ben.say(in_group.addressed("/forget"), in_group.chat))).text
    in_group.say("/forget", anonymously=True)
    assert "admins" in await ben.press(await in_group.next_with("Yes, erase"), "Yes, erase")

    assert await in_group.paint(card)


async def test_other_chats_keep_their_data(private, in_group):
    card = await private.card("a crane")
    await forget(in_group)

    assert await private.paint(card)


async def test_access_given_in_chat_outlives_forget(bot, admin, telegram):
    cleo = telegram.person(103, "Cleo")
    await admin.chat.answer_to(admin.say("/allow 103"))
    cleo.say("/forget")
    cleo.press(await cleo.chat.next_with("Yes, erase"), "Yes, erase")
    await cleo.chat.next_saying("Erased.")
    await bot.restart()
    cleo.say("a crane")

    assert await cleo.chat.next_with("Approve")


@pytest.mark.parametrize("lapse", ["ten minutes", "one use", "Cancel"])
async def test_yes_erase_works_for_ten_minutes_and_once_and_then_asks_again(private, clock, at_rest, lapse):
    private.say("/forget")
    question = await private.next_with("Yes, erase")
    yes = question.now.button("Yes, erase")["callback_data"]
    if lapse == "ten minutes":
        clock.skip(hours=0.17)
    else:
        await private.press(question, "Yes, erase" if lapse == "one use" else lapse)
        await at_rest()
    card = await private.card("a crane")

    toast = await private.person.press_data(question, yes)
    assert ("already done" if lapse == "one use" else "run out") in toast
    await private.paint(card)
    if lapse == "one use":
        return
    private.press(await private.next_with("Yes, erase"), "Yes, erase")
    await at_rest()
    assert question.text.startswith("Erased.")


async def test_a_card_stops_saying_that_it_is_painted_once_it_is_erased(private, models):
    card = await private.card("a crane")
    models.images.hold()
    private.press(card, "Approve")
    await private.next_saying("Painting…")
    private.say("/forget")
    private.press(await private.next_with("Yes, erase"), "Yes, erase")
    assert await private.next_saying("This was stopped") is card


async def test_what_was_stored_before_the_clock_was_set_back_is_erased_too(bot, private, stored, clock):
    clock.skip(hours=100)
    await private.picture(f"a jar of {SECRET}")
    clock.skip(hours=-100)
    await bot.restart()
    await forget(private)
    await bot.stop()
    assert SECRET.encode() not in await stored()


async def test_the_chat_is_empty_before_its_rows_are_deleted_and_a_restart_deletes_them(
    bot, anywhere, stored, monkeypatch, at_rest
):
    picture = await anywhere.picture(f"a jar of {SECRET}")
    with monkeypatch.context() as patch:
        patch.setattr(Erasures, "finish", lambda self: asyncio.sleep(0))
        await forget(anywhere)
    assert anywhere.wording("no longer available") in await anywhere.press(picture, "Again")
    anywhere.say("/gallery")
    await anywhere.next_saying("no pictures here")
    await anywhere.picture("a heron")
    assert SECRET.encode() in await stored()

    await bot.restart()
    await at_rest()
    assert SECRET.encode() not in await stored()
    anywhere.say("/gallery")
    assert "1 / 1" in (await anywhere.chat.next_picture()).text
