"""The loopback Telegram, as python-telegram-bot meets it."""

import asyncio

import pytest
from aiohttp import web
from telegram import Bot, ForceReply, InlineKeyboardButton, InlineKeyboardMarkup, InputMediaPhoto, ReplyParameters
from telegram.error import BadRequest, ChatMigrated, Conflict, Forbidden, NetworkError, RetryAfter, TimedOut

from sandbox.loopback import serving
from sandbox.models.painter import swatch
from sandbox.telegram import Telegram
from sandbox.waiting import until


@pytest.fixture
async def telegram():
    async with Telegram().running() as telegram:
        yield telegram


@pytest.fixture
async def bot(telegram):
    async with Bot(telegram.token, f"{telegram.url}/bot", f"{telegram.url}/file/bot") as bot:
        yield bot


@pytest.fixture
def ann(telegram):
    return telegram.person(101, "Ann")


def keyboard(label, data):
    return InlineKeyboardMarkup.from_button(InlineKeyboardButton(label, callback_data=data))


async def test_html_becomes_text_and_utf16_entities(bot, ann):
    sent = await bot.send_message(ann.id, " 🖌 <b>a &lt;crane&gt;</b> <pre>/ink</pre> /help", parse_mode="HTML")

    assert sent.text == "🖌 a <crane> /ink /help"
    marked = [(entity.type, text) for entity, text in sent.parse_entities().items()]
    assert marked == [("bold", "a <crane>"), ("pre", "/ink"), ("bot_command", "/help")]


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("<b>open", {}, "can't parse entities"),
        ("1 < 2", {}, "can't parse entities"),
        ("<b><i>crossed</b></i>", {}, "can't parse entities"),
        ("<br>", {}, "can't parse entities"),
        ("<b> </b>", {}, "text is empty"),
        ("x" * 4097, {}, "message is too long"),
        ("hi", {"reply_markup": keyboard("Go", "鹤" * 22)}, "button_data_invalid"),
        ("hi", {"reply_parameters": ReplyParameters(9)}, "message to be replied not found"),
        ("hi", {"message_thread_id": 9}, "message thread not found"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_a_bad_message_is_refused(bot, ann, text, options, reason):
    with pytest.raises(BadRequest, match=f"(?i){reason}"):
        await bot.send_message(ann.id, text, parse_mode="HTML", **options)
    assert not ann.chat.messages


async def test_an_edit_must_change_something_and_keeps_the_versions(bot, ann):
    sent = await bot.send_message(ann.id, "a crane", reply_markup=keyboard("✅ Approve", "1"))
    card = await ann.chat.next_with("Approve")
    with pytest.raises(BadRequest, match="not modified"):
        await sent.edit_text("a crane", reply_markup=keyboard("✅ Approve", "1"))
    with pytest.raises(TimeoutError, match=r"(?s)a button 'Approve'.*a crane"):
        await ann.chat.next_with("Approve", timeout=0.01)

    await sent.edit_text("two cranes", reply_markup=keyboard("✅ Approve", "2"))

    assert await ann.chat.next_with("Approve") is card
    assert [version.text for version in card.versions] == ["a crane", "two cranes"]


async def test_a_press_is_answered_once(bot, ann):
    await bot.send_message(ann.id, "a crane", reply_markup=keyboard("Approve", "1"))
    press = ann.press(await ann.chat.next_with("Approve"), "Approve")
    (update,) = await bot.get_updates()

    await update.callback_query.answer("Painting")

    assert await press == "Painting"
    with pytest.raises(BadRequest, match="too old"):
        await update.callback_query.answer()


async def test_files_go_both_ways(bot, ann):
    ann.send_album([swatch(1), swatch(2)], caption="my cat")
    first, second = (update.message for update in await bot.get_updates())
    assert (first.caption, second.caption, first.media_group_id) == ("my cat", None, second.media_group_id)
    assert await (await second.photo[-1].get_file()).download_as_bytearray() == swatch(2)

    sent = await bot.send_photo(ann.id, first.photo[-1].file_id)
    await sent.edit_media(InputMediaPhoto(swatch(3), caption="another"))
    await bot.send_document(ann.id, b"words", filename="鹤.txt")

    assert (await ann.chat.next_picture()).file.data == swatch(3)
    assert (await ann.chat.next_document()).file.name == "鹤.txt"
    with pytest.raises(BadRequest, match=r"(?i)image_process_failed"):
        await bot.send_photo(ann.id, b"not a picture")


@pytest.mark.filterwarnings("ignore::telegram.warnings.PTBDeprecationWarning")
async def test_flood_control_lets_a_burst_through_and_counts_edits(bot, ann):
    sent = await bot.send_message(ann.id, "0")
    with pytest.raises(RetryAfter):
        for number in range(1, 20):
            await sent.edit_text(str(number))
    assert len(ann.chat.messages[0].versions) >= 5


async def test_updates_stay_until_confirmed_and_a_second_poll_ends_the_first(telegram, bot, ann):
    ann.say("a crane")
    (update,) = await bot.get_updates()
    assert await bot.get_updates() == (update,)

    first = asyncio.create_task(bot.get_updates(update.update_id + 1, timeout=10))
    await until(lambda: not telegram.updates.unconfirmed)
    async with Bot(telegram.token, f"{telegram.url}/bot") as rival:
        assert await rival.get_updates() == ()
    with pytest.raises(Conflict):
        await first


async def test_a_webhook_is_tried_until_it_answers(telegram, bot, ann):
    secrets = []

    async def receive(request):
        secrets.append(request.headers["X-Telegram-Bot-Api-Secret-Token"])
        return web.Response(status=500 if len(secrets) == 1 else 200)

    async with serving([web.post("/", receive)]) as url:
        await bot.set_webhook(url, secret_token="hush")
        ann.say("a crane")
        await until(lambda: not telegram.updates.unconfirmed)

    assert secrets == ["hush", "hush"]
    with pytest.raises(Conflict, match="webhook is active"):
        await bot.get_updates()


async def test_privacy_mode_withholds_a_groups_talk(telegram, bot, ann):
    group, ben = telegram.group(-1001, forum=True, admins=[ann]), telegram.person(102, "Ben")
    topic = group.topic("Covers")
    ann.say("lunch?", group)
    ann.say("/draw unheard", group)
    asked = ann.say(f"/draw@{bot.username} a crane", group, topic=topic)
    await bot.send_message(group.id, "What?", reply_to_message_id=asked.id, reply_markup=ForceReply(selective=True))
    question = await group.next_question()
    ann.say("snow", reply_to=question, anonymously=True)

    _, command, answer = (update.message for update in await bot.get_updates())

    assert (command.message_thread_id, command.reply_to_message.forum_topic_created.name) == (topic.id, "Covers")
    assert (answer.text, answer.from_user.id, answer.sender_chat.id) == ("snow", 1087968824, group.id)
    assert question.asks(ann) and not question.asks(ben)
    assert (await bot.get_chat_member(group.id, ann.id)).status == "administrator"


async def test_chats_that_are_gone_say_why(telegram, bot, ann):
    telegram.group(-5, basic=True).upgrade(-1005, by=ann)
    ann.block_bot()

    with pytest.raises(ChatMigrated, match="-1005"):
        await bot.send_message(-5, "hi")
    with pytest.raises(Forbidden, match="blocked"):
        await bot.send_message(ann.id, "hi")
    assert (await bot.get_updates())[-1].my_chat_member.new_chat_member.status == "kicked"


async def test_faults_strike_and_pass(telegram, bot, ann):
    telegram.faults.refuse("sendMessage", 500, chat=ann.chat)
    with pytest.raises(NetworkError):
        await bot.send_message(ann.id, "lost")
    with telegram.faults.outage(), pytest.raises(NetworkError):
        await bot.send_message(ann.id, "lost")
    telegram.faults.hang("getUpdates")
    with pytest.raises(TimedOut):
        await bot.get_updates(read_timeout=0.05)

    await bot.send_message(ann.id, "kept")

    assert ann.chat.transcript == "#1 Inkbot: kept"
    assert [call.refusal.code for call in telegram.refused] == [500, 502]
