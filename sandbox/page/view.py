"""A chat as one person's app shows it."""

import time

from sandbox.loopback import Json, picture_header
from sandbox.telegram import Chat, Message, Person
from sandbox.telegram.files import File


def chat_view(chat: Chat, person: Person) -> Json:
    action, ends_at = chat.action or ("", 0)
    return {
        "messages": [_message_view(message, person) for message in chat.messages],
        "action": action if time.monotonic() < ends_at else "",
        "question": _open_question(chat, person),
        "menu": chat.telegram.menus.seen_by(person, chat),
        "botName": chat.telegram.bot["username"],
    }


def _open_question(chat: Chat, person: Person) -> Json | None:
    """The newest reply box meant for this person, unless they have written since."""
    for message in reversed(chat.messages):
        if message.sender is person.user:
            break
        if message.force_reply and message.asks(person):
            return {"id": message.id, "placeholder": message.force_reply.get("input_field_placeholder", "")}
    return None


def _message_view(message: Message, person: Person) -> Json:
    return {
        **_gist(message, person),
        "side": "mine" if message.sender is person.user else "bot" if message.is_from_bot else "other",
        "album": message.extra.get("media_group_id"),
        "date": message.date,
        "entities": message.now.entities,
        "keyboard": message.now.keyboard,
        "replyTo": message.reply_to and _gist(message.reply_to, person),
        "unheard": not message.is_from_bot and message.update is None,
    }


def _gist(message: Message, person: Person) -> Json:
    return {
        "id": message.id,
        "sender": message.sender["first_name"],
        "text": message.text,
        "file": message.file and _file_view(message.file),
        "poll": (poll := message.now.poll) and poll.as_json() | {"mine": poll.votes.get(person.id)},
    }


def _file_view(file: File) -> Json:
    header = picture_header(file.data) if file.kind == "photo" else None
    size = header and header.size
    return {"kind": file.kind, "url": f"/files/{file.id}", "name": file.name, "bytes": len(file.data), "size": size}
