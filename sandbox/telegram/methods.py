"""The methods of the Bot API that Inkbot uses."""

import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from sandbox.loopback import MEGABYTE, Json
from sandbox.telegram.calls import Call
from sandbox.telegram.chats import Chat
from sandbox.telegram.content import file_of, force_reply_of, keyboard_of, media_version, text_version
from sandbox.telegram.files import Kind
from sandbox.telegram.members import membership
from sandbox.telegram.messages import Message, Poll, Topic, Version
from sandbox.telegram.network import Network
from sandbox.telegram.refusals import Refusal

_ACTION_SECONDS = 5


async def get_me(telegram: Network[Chat], call: Call) -> Json:
    return telegram.bot | {
        "supports_inline_queries": telegram.inline_mode,
        "can_join_groups": True,
        "can_read_all_group_messages": not telegram.privacy_mode,
    }


async def get_updates(telegram: Network[Chat], call: Call) -> list[Json]:
    _subscribe(telegram, call)
    limit = min(max(call.number("limit", 100), 1), 100)
    updates = await telegram.updates.poll(call.number("offset"), limit, float(call.text("timeout") or 0))
    telegram.faults.check_outage()  # it may have begun while this poll was open
    return updates


async def set_webhook(telegram: Network[Chat], call: Call) -> bool:
    _subscribe(telegram, call)
    await telegram.updates.set_webhook(call.text("url"), call.text("secret_token"))
    return True


async def get_webhook_info(telegram: Network[Chat], call: Call) -> Json:
    updates = telegram.updates
    return {"url": updates.webhook_url, "has_custom_certificate": False, "pending_update_count": updates.unconfirmed}


async def send_message(telegram: Network[Chat], call: Call) -> Json:
    return _send(_chat(telegram, call), call, text_version(call, telegram.users))


async def send_photo(telegram: Network[Chat], call: Call) -> Json:
    if not _chat(telegram, call).photos_allowed:
        raise Refusal("not enough rights to send photos to the chat")
    return _send_file(telegram, call, "photo")


async def send_document(telegram: Network[Chat], call: Call) -> Json:
    return _send_file(telegram, call, "document")


async def send_media_group(telegram: Network[Chat], call: Call) -> list[Json]:
    chat, items = _chat(telegram, call), call.json("media")
    if not chat.photos_allowed:
        raise Refusal("not enough rights to send photos to the chat")
    if not 2 <= len(items) <= 10:
        raise Refusal("wrong number of messages in the album")
    files = [file_of(call, item["type"], item["media"], telegram.files) for item in items]
    versions = [media_version(call, file, item, telegram.users) for file, item in zip(files, items, strict=True)]
    return [message.as_json() for message in _post(chat, call, versions)]


async def answer_inline_query(telegram: Network[Chat], call: Call) -> bool:
    if len(call.json("results")) > 50:
        raise Refusal("RESULTS_TOO_MUCH")
    if not (asked := telegram.inline_queries.pop(call.text("inline_query_id"), None)) or asked.done():
        raise Refusal("query is too old and response timeout expired or query ID is invalid")
    asked.set_result(call)
    return True


async def send_poll(telegram: Network[Chat], call: Call) -> Json:
    if not 2 <= len(options := call.json("options")) <= 12:
        raise Refusal("poll must have 2 to 12 options")
    poll = Poll(call.text("question"), [option["text"] for option in options])
    return _send(_chat(telegram, call), call, Version(poll=poll))


async def edit_message_caption(telegram: Network[Chat], call: Call) -> Json:
    if not (message := _editable(telegram, call)).file:
        raise Refusal("there is no caption in the message to edit")
    return _edit(telegram, message, media_version(call, message.file, call.params, telegram.users))


async def edit_message_text(telegram: Network[Chat], call: Call) -> Json:
    message = _editable(telegram, call)
    if message.file:
        raise Refusal("there is no text in the message to edit")
    return _edit(telegram, message, text_version(call, telegram.users))


async def edit_message_media(telegram: Network[Chat], call: Call) -> Json:
    message, media = _editable(telegram, call), call.json("media")
    file = file_of(call, media["type"], media["media"], telegram.files)
    return _edit(telegram, message, media_version(call, file, media, telegram.users))


async def edit_message_reply_markup(telegram: Network[Chat], call: Call) -> Json:
    message = _editable(telegram, call)
    return _edit(telegram, message, replace(message.now, keyboard=keyboard_of(call), at=time.monotonic()))


async def delete_message(telegram: Network[Chat], call: Call) -> bool:
    message = _chat(telegram, call).find(call.number("message_id"))
    if message is None:
        raise Refusal("message to delete not found")
    if not message.is_from_bot and message.chat.type != "private":
        raise Refusal("message can't be deleted")
    message.delete()
    return True


async def send_chat_action(telegram: Network[Chat], call: Call) -> bool:
    chat = _chat(telegram, call)
    telegram.flood.admit_action(chat.id)
    chat.action = call.text("action"), time.monotonic() + _ACTION_SECONDS
    chat.changed.notify()
    return True


async def answer_callback_query(telegram: Network[Chat], call: Call) -> bool:
    press = telegram.presses.get(call.text("callback_query_id"))
    if press is None or not press.is_open:
        raise Refusal("query is too old and response timeout expired or query ID is invalid")
    press.answer(call.text("text"), alert=call.flag("show_alert"))
    return True


async def get_file(telegram: Network[Chat], call: Call) -> Json:
    file = telegram.files.get(call.text("file_id"))
    if file is None:
        raise Refusal("invalid file_id")
    if len(file.data) > 20 * MEGABYTE:
        raise Refusal("file is too big")
    return file.identity | {"file_path": file.path}


async def get_chat_member(telegram: Network[Chat], call: Call) -> Json:
    chat, user = _chat(telegram, call), telegram.users.get(call.number("user_id"))
    if user is None:
        raise Refusal("user not found")
    return membership(user, chat.status_of(user["id"]))


async def get_chat_administrators(telegram: Network[Chat], call: Call) -> list[Json]:
    chat = _chat(telegram, call)
    members = [membership(user, chat.status_of(user["id"])) for user in telegram.users.values()]
    return [member for member in members if member["status"] in ("creator", "administrator")]


async def set_my_commands(telegram: Network[Chat], call: Call) -> bool:
    scope = call.json("scope") or {"type": "default"}
    if "chat_id" in scope and int(scope["chat_id"]) not in telegram.chats:
        raise Refusal("chat not found")
    telegram.menus.set(call.json("commands"), scope, call.text("language_code"))
    return True


async def get_chat(telegram: Network[Chat], call: Call) -> Json:
    """Only of the bot itself."""
    if call.chat_id != telegram.bot["id"]:
        raise Refusal("chat not found")
    gifts = "unlimited_gifts", "limited_gifts", "unique_gifts", "premium_subscription", "gifts_from_channels"
    required = {"accent_color_id": 0, "max_reaction_count": 0, "accepted_gift_types": dict.fromkeys(gifts, False)}
    usernames = [telegram.bot["username"], *telegram.further_usernames]
    return {"id": call.chat_id, "type": "private", "active_usernames": usernames} | required


async def get_my_description(telegram: Network[Chat], call: Call) -> Json:
    return {"description": telegram.descriptions.get(call.text("language_code"), "")}


async def set_my_description(telegram: Network[Chat], call: Call) -> bool:
    if len(call.text("description")) > 512:
        raise Refusal("BOT_DESC_INVALID")
    telegram.descriptions[call.text("language_code")] = call.text("description")
    return True


METHODS: dict[str, Callable[[Network[Chat], Call], Awaitable[object]]] = {
    "getMe": get_me,
    "getUpdates": get_updates,
    "setWebhook": set_webhook,
    "deleteWebhook": set_webhook,  # the same, with no URL
    "getWebhookInfo": get_webhook_info,
    "sendMessage": send_message,
    "sendPhoto": send_photo,
    "sendDocument": send_document,
    "sendMediaGroup": send_media_group,
    "answerInlineQuery": answer_inline_query,
    "sendPoll": send_poll,
    "editMessageCaption": edit_message_caption,
    "editMessageText": edit_message_text,
    "editMessageMedia": edit_message_media,
    "editMessageReplyMarkup": edit_message_reply_markup,
    "deleteMessage": delete_message,
    "sendChatAction": send_chat_action,
    "answerCallbackQuery": answer_callback_query,
    "getFile": get_file,
    "getChatMember": get_chat_member,
    "getChatAdministrators": get_chat_administrators,
    "setMyCommands": set_my_commands,
    "getChat": get_chat,
    "getMyDescription": get_my_description,
    "setMyDescription": set_my_description,
}


def _subscribe(telegram: Network[Chat], call: Call) -> None:
    if (kinds := call.json("allowed_updates")) is not None:
        telegram.updates.allowed_kinds = kinds
    if call.flag("drop_pending_updates"):
        telegram.updates.drop_pending()


def _chat(telegram: Network[Chat], call: Call) -> Chat:
    chat = telegram.chats.get(call.chat_id)
    if chat is None:
        raise Refusal("chat not found")
    if chat.barred:
        raise chat.barred.with_traceback(None)
    return chat


def _send_file(telegram: Network[Chat], call: Call, kind: Kind) -> Json:
    chat, file = _chat(telegram, call), file_of(call, kind, call.text(kind), telegram.files)
    return _send(chat, call, media_version(call, file, call.params, telegram.users))


def _send(chat: Chat, call: Call, version: Version) -> Json:
    return _post(chat, call, [version])[0].as_json()


def _post(chat: Chat, call: Call, versions: list[Version]) -> list[Message]:
    reply_to = _replied(chat, call)
    topic = _topic(chat, call) or (reply_to.topic if reply_to else None)
    if topic and topic.closed:
        raise Refusal("TOPIC_CLOSED")
    chat.telegram.flood.admit_message(chat.id, len(versions))
    album = {"media_group_id": secrets.token_hex(8)} if len(versions) > 1 else {}
    return [
        chat.post(Message(chat, chat.telegram.bot, [each], topic, reply_to, force_reply_of(call), album))
        for each in versions
    ]


def _replied(chat: Chat, call: Call) -> Message | None:
    if not (reply := call.json("reply_parameters")):
        return None
    message = chat.find(reply["message_id"])
    if message is None and not reply.get("allow_sending_without_reply"):
        raise Refusal("message to be replied not found")
    return message


def _topic(chat: Chat, call: Call) -> Topic | None:
    thread_id = call.number("message_thread_id")
    if thread_id and thread_id not in chat.topics:
        raise Refusal("message thread not found")
    return chat.topics.get(thread_id)


def _editable(telegram: Network[Chat], call: Call) -> Message:
    message = _chat(telegram, call).find(call.number("message_id"))
    if message is None:
        raise Refusal("message to edit not found")
    if not message.is_from_bot or message.force_reply:
        raise Refusal("message can't be edited")
    if force_reply_of(call):
        raise Refusal("inline keyboard expected")
    return message


def _edit(telegram: Network[Chat], message: Message, version: Version) -> Json:
    telegram.flood.admit_message(message.chat.id)
    if version == message.now:
        raise Refusal("message is not modified: specified new message content and reply markup are exactly the same")
    message.revise(version)
    return message.as_json()
