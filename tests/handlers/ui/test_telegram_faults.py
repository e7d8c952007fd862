"""Whatever Telegram refuses, a card or a picture arrives if it can, and nothing is painted twice."""

import asyncio
import io

import pytest
from PIL import Image

from handlers import routes
from handlers.ui import messenger
from sandbox.models.script import Reply
from sandbox.telegram.methods import METHODS
from sandbox.waiting import until

DRAW = "/draw@ink_sandbox_bot"


def png(width, height, padding=0):
    out = io.BytesIO()
    Image.new("L", (width, height)).save(out, "PNG")
    return out.getvalue() + bytes(padding)


async def test_a_card_and_a_picture_wait_out_an_outage(bot, ann, ben, models, telegram, card_for):
    easel = models.images.hold()
    await ben.press(await card_for(ben, "a carp"), "Approve")
    writing = models.chat.hold()
    ann.say("a crane")
    await models.chat.called(2)
    with telegram.faults.outage():
        writing.set()
        easel.set()
        await until(lambda: {"sendMessage", "sendPhoto"} <= {call.method for call in telegram.refused})

    assert await ann.chat.next_with("Approve")
    assert await ben.chat.next_picture()
    assert len(models.images.calls) == 1


async def test_a_429_in_mid_stream_pauses_that_chat_alone(bot, ann, ben, models, telegram):
    bot.may_slip = True
    rest = asyncio.Event()
    models.chat.script(Reply("A crane stands on a pine.", hold=rest, after_words=2))
    ann.say("a crane")
    preview = await ann.chat.next_saying("A crane")
    telegram.faults.refuse("editMessageText", 429, "retry after 2", chat=ann.chat, retry_after=2)
    rest.set()
    [flooded] = await until(lambda: telegram.refused)
    assert await ben.chat.answer_to(ben.say("/help"))

    assert await ann.chat.next_with("Approve") is preview
    later = [
        call for call in telegram.calls_of("sendMessage", "editMessageText", chat=ann.chat) if call.at > flooded.at
    ]
    assert later[0].at >= flooded.at + 2


async def test_a_notice_that_was_held_up_does_not_replace_the_card_that_came_after_it(
    bot, ann, models, telegram, apps, at_rest, monkeypatch
):
    is_refused, edit_now = True, messenger.Messenger.edit_now

    async def edit(self, chat_id, message_id, content):
        if is_refused and "cut off" in content.text:
            telegram.faults.refuse("editMessageText", 502)
        await edit_now(self, chat_id, message_id, content)

    monkeypatch.setattr(messenger.Messenger, "edit_now", edit)
    rest = asyncio.Event()
    models.chat.script(Reply("A crane", hold=rest, after_words=2, finish="length"))
    ann.say("a crane")
    await ann.chat.next_saying("A crane")
    rest.set()
    await until(lambda: telegram.refused)
    ann.say("on a pine")
    card = await ann.chat.next_with("Approve")
    is_refused = False
    await at_rest()
    await until(lambda: not apps[-1].messenger.pacer._owed, "the notice's last try")
    assert card.now.button("Approve")


async def test_a_preview_that_was_deleted_still_ends_in_a_card(bot, ann, models):
    rest = asyncio.Event()
    models.chat.script(Reply("A crane stands on a pine.", hold=rest, after_words=2))
    ann.say("a crane")
    (await ann.chat.next_saying("A crane")).delete()
    rest.set()
    assert "on a pine" in (await ann.chat.next_with("Approve")).text


async def test_a_picture_arrives_though_its_card_was_deleted(bot, ann, card_for, at_rest):
    card = await card_for(ann, "a crane")
    card.delete()
    assert await ann.press(card, "Approve")
    await at_rest()
    assert ann.chat.bot_messages == [await ann.chat.next_picture()]


@pytest.mark.parametrize("trouble", ["502", "429", "timeout"])
async def test_a_photo_that_did_not_go_through_is_sent_again_not_painted_again(
    bot, ann, models, telegram, card_for, monkeypatch, trouble
):
    bot.may_slip = True
    if trouble == "timeout":
        monkeypatch.setattr(messenger, "UPLOAD_ANSWER_SECONDS", 1)
        telegram.faults.hang("sendPhoto")
    else:
        telegram.faults.refuse("sendPhoto", int(trouble), **{"retry_after": 1} if trouble == "429" else {})
    ann.press(await card_for(ann, "a crane"), "Approve")
    picture = await ann.chat.next_picture()

    [painted] = models.images.calls
    assert picture.file.data == painted.picture


@pytest.mark.parametrize("method", ["sendPhoto", "sendMediaGroup"])
async def test_what_telegram_takes_but_always_answers_too_late_is_sent_only_a_few_times(
    bot, ann, telegram, at_rest, monkeypatch, method
):
    async def too_late(network, call, take=METHODS[method]):
        await take(network, call)
        await asyncio.Event().wait()

    monkeypatch.setitem(METHODS, method, too_late)
    monkeypatch.setattr(messenger, "UPLOAD_ANSWER_SECONDS", 1)
    ann.say("a crane" if method == "sendPhoto" else "/illustrate a fox, in 2 pages")
    await ann.press(await ann.chat.next_with("Approve"), "Approve")
    await at_rest()

    first, second, third = (call.at for call in telegram.calls_of(method))
    assert third - second > second - first + 0.5
    assert not telegram.calls_of("sendDocument")


async def test_a_silent_outage_uses_up_none_of_those_tries(bot, ann, telegram, card_for, monkeypatch):
    monkeypatch.setattr(messenger, "UPLOAD_ANSWER_SECONDS", 1)
    card = await card_for(ann, "a crane")
    for _try in range(4):
        telegram.faults.hang("sendPhoto")
    telegram.faults.refuse("getMe", 502, times=4)
    ann.press(card, "Approve")
    assert await ann.chat.next_picture(timeout=60)


async def test_an_answer_that_waits_for_room_outlasts_a_restart(bot, ann, group, telegram, at_rest):
    bot.may_slip = True
    telegram.faults.refuse("sendChatAction", 429, retry_after=600)
    ann.say(f"{DRAW} a crane", group)
    await until(lambda: telegram.refused)
    ann.say("/templates@ink_sandbox_bot", group)
    await until(lambda: not telegram.updates.unconfirmed)
    await asyncio.sleep(1)
    await bot.restart()
    await at_rest()
    await bot.restart()
    await at_rest()
    assert group.transcript.count("There are no templates") == 1


@pytest.mark.parametrize("size", [(64, 36, 11 * 2**20), (6560, 3690)], ids=["over 10 MB", "too many pixels across"])
async def test_a_picture_too_large_for_a_photo_is_shrunk_and_its_original_kept(bot, ann, models, card_for, size):
    models.images.script(Reply(picture=png(*size)))
    ann.press(await card_for(ann, "a crane"), "Approve")
    ann.press(await ann.chat.next_picture(), "File")
    assert (await ann.chat.next_document()).file.data == models.images.calls[0].picture


@pytest.mark.parametrize(
    "refusal",
    [(400, "not enough rights to send photos to the chat"), (400, "PHOTO_INVALID_DIMENSIONS"), (413, "")],
)
async def test_a_picture_that_is_refused_as_a_photo_comes_as_a_file(bot, ann, group, telegram, card_for, refusal):
    telegram.faults.refuse("sendPhoto", *refusal, times=100)
    ann.press(await card_for(ann, f"{DRAW} a crane", group), "Approve")
    assert (await group.next_document()).now.button("Again")


async def test_where_no_media_is_allowed_the_picture_waits_in_the_gallery(
    bot, ann, group, telegram, card_for, answer_for
):
    group.photos_allowed = False
    telegram.faults.refuse("sendDocument", 400, "not enough rights to send documents to the chat")
    await card_for(ann, f"{DRAW} a crane", group)
    assert "/gallery" in await answer_for(ann, "/approve", group)

    group.photos_allowed = True
    ann.say("/gallery", group)
    assert await group.next_picture()


@pytest.mark.parametrize("fate", ["blocked", "kicked"])
async def test_a_picture_for_a_chat_that_shut_the_bot_out_is_kept_and_not_tried_again(
    bot, ann, group, models, telegram, card_for, at_rest, fate
):
    chat, easel = ann.chat if fate == "blocked" else group, models.images.hold()
    await ann.press(await card_for(ann, f"{DRAW} a crane", chat), "Approve")
    ann.block_bot()
    group.kick_bot(ann)
    easel.set()
    await at_rest()
    ann.unblock_bot()
    group.add_bot(ann)
    await bot.restart()
    await at_rest()
    assert len(telegram.calls_of("sendPhoto", "sendDocument")) == 1

    ann.say("/gallery@ink_sandbox_bot", chat)
    assert (await chat.next_picture()).file.data == models.images.calls[0].picture


async def test_a_person_who_blocks_the_bot_in_mid_stream_can_come_back(bot, ann, models, card_for, at_rest):
    writing = models.chat.hold()
    ann.say("a crane")
    await models.chat.called()
    ann.block_bot()
    writing.set()
    await at_rest()
    assert await card_for(ann, "/new a carp")


async def test_markup_that_telegram_cannot_parse_is_sent_plain(bot, ann, telegram, answer_for):
    bot.may_slip = True
    telegram.faults.refuse("sendMessage", 400, "can't parse entities: unexpected end tag")
    guide = await answer_for(ann, "/help")
    assert "A fisherman" in guide
    assert "<b>" not in guide


async def test_a_press_that_is_too_old_to_answer_still_counts(bot, ann, telegram, card_for):
    telegram.faults.refuse("answerCallbackQuery", 400, "query is too old")
    ann.press(await card_for(ann, "a crane"), "Approve")
    assert await ann.chat.next_picture()


async def test_updates_of_unknown_shapes_hold_up_nothing(bot, ann, telegram, answer_for):
    bot.may_slip = True
    message = {"message_id": 900, "date": 1, "chat": ann.chat.as_json(), "from": ann.user}
    for update in (
        {"telepathy": {"thought": "a crane"}},
        {"message": "a crane"},
        {"message": {"message_id": 1}},
        {"message": message | {"photo": [{}]}},
        {"message": message | {"text": 7}},
        {"message": message | {"text": "🎨", "entities": [{"type": "mention", "offset": 1, "length": 9}]}},
        {"callback_query": {"id": "1", "from": ann.user, "chat_instance": "1", "inline_message_id": "1"}},
        {"channel_post": message | {"text": "/draw a crane"}},
    ):
        telegram.updates.push(update)
    assert "For example" in await answer_for(ann, "/help")


async def test_a_handler_that_raises_is_owned_up_to_once_and_holds_up_nothing(bot, ann, answer_for, monkeypatch):
    async def broken(visit):
        raise RuntimeError("an inner detail")

    bot.may_slip = True
    monkeypatch.setitem(routes.COMMANDS, "history", routes.Command(broken))
    assert "went wrong" in await answer_for(ann, "/history")
    await bot.restart()
    assert "For example" in await answer_for(ann, "/help")
    assert len(ann.chat.bot_messages) == 2
    assert "inner detail" not in ann.chat.transcript


async def test_many_chats_at_once_each_get_their_own_card_and_picture(idle_bot, telegram, at_rest, caplog):
    await idle_bot.start(ALLOWED_USERS="*")
    people = [telegram.person(1000 + number, f"Person {number}") for number in range(20)]

    async def converse(person):
        person.say(f"crane {person.id}")
        person.press(await person.chat.next_with("Approve"), "Approve")
        return await person.chat.next_picture()

    pictures = await asyncio.gather(*map(converse, people))
    assert all(f"crane {picture.chat.id}" in picture.reply_to.text for picture in pictures)
    assert "locked" not in caplog.text
