"""Reads a Telegram message: who sent it, where, and what it says to the bot."""

import re
import time
from collections.abc import Collection
from dataclasses import dataclass

from telegram import Chat, ChatMember, Message, MessageEntity, Update, User

from handlers.context import marks, rich
from handlers.ui.buttons import Action, Press
from storage.records import Seat

_COMMAND = re.compile(r"[/／](\w+)(?:@(\w+))?(.*)", re.ASCII | re.DOTALL)
_PICTURES_FILE = re.compile(r"inkbot-([0-9]{12,18})(?:-[0-9.x]+)?\.(?:png|jpeg|webp)")
_LINK = re.compile(r"(?:https?://|www\.|(?:[a-z0-9-]+\.)+[a-z]{2,}/)[^\s，。！？]+", re.IGNORECASE)


@dataclass(frozen=True)
class Words:
    text: str  # less the command and the bot's name
    command: str | None = None
    names_the_bot: bool = False
    is_for_another_bot: bool = False


def words_of(message: Message, usernames: Collection[str], *, as_markdown: bool = False) -> Words:
    """`usernames` are the bot's, in lower case."""
    text = markdown_of(message).strip() if as_markdown else text_of(message)
    if message.forward_origin:  # somebody else's words are material, never a command
        return Words(text)
    marked = message.parse_entities([MessageEntity.MENTION]) | message.parse_caption_entities([MessageEntity.MENTION])
    mentions = marked.values() if message.text or message.caption else re.findall(r"(?a)(?<!\w)@\w+", text)
    mentioned = any(each[1:].lower() in usernames for each in mentions)
    if mentioned:
        text = re.sub(
            rf"(?<!\w)@(?:{'|'.join(usernames)})\b[,:，：]? *", "", text, flags=re.IGNORECASE | re.ASCII
        ).strip()
    if not (found := _COMMAND.fullmatch(text)):
        return Words(text, names_the_bot=mentioned)
    command, addressee, rest = found[1].lower(), (found[2] or "").lower(), found[3].strip()
    is_ours = addressee in usernames
    return Words(rest, command, mentioned or is_ours, is_for_another_bot=bool(addressee) and not is_ours)


def text_of(message: Message) -> str:
    return (message.text or message.caption or rich.text_of(message)).strip()


def markdown_of(message: Message) -> str:
    return marks.markdown_of(message) or rich.markdown_of(message)


def hidden_link(message: Message) -> str | None:
    """The first web address that stands behind a word."""
    links = (
        *(each.url or "" for each in (*message.entities, *message.caption_entities)),
        *rich.links_in(message),
    )
    return next((link for link in links if link.lower().startswith(("http://", "https://"))), None)


def is_link_alone(message: Message, text: str) -> bool:
    marked = message.parse_entities([MessageEntity.URL, MessageEntity.TEXT_LINK])
    return text in marked.values() or bool(_LINK.fullmatch(text))


def replied_to(message: Message) -> Message | None:
    """A post in a topic has the topic's first message as its reply, though nobody replied to anything."""
    replied = message.reply_to_message
    return None if not replied or replied.forum_topic_created else replied


def is_from(message: Message | None, user_id: int) -> bool:
    return bool(message and message.from_user and message.from_user.id == user_id)


def draft_shown_by(message: Message) -> int | None:
    """Read from the buttons, so a card can be answered before the store has heard that it was sent."""
    if front := button_on(message, Action.FRONT, Action.GALLERY_FRONT):
        return front.number
    press = button_on(message, Action.REFINE, Action.BACK)
    return press.id if press else None


def picture_shown_by(message: Message | None) -> int | None:
    """By a button that every picture has, whatever its host can do."""
    press = button_on(message, Action.MORE, Action.SERIES, Action.FRONT, Action.GALLERY_FRONT)
    return press.id if press else None


def picture_filed_in(message: Message | None) -> int | None:
    """By the name that File and Crop give it."""
    found = _PICTURES_FILE.fullmatch((message and message.document and message.document.file_name) or "")
    return int(found[1]) if found else None


def set_closed_by(message: Message | None) -> int | None:
    """One of its plans."""
    if press := button_on(message, Action.REDO, Action.REST):
        return press.id
    return reword.number or None if (reword := button_on(message, Action.REWORD)) else None


def button_on(message: Message | None, *actions: Action) -> Press | None:
    return next(iter(buttons_on(message, *actions)), None)


def buttons_on(message: Message | None, *actions: Action) -> list[Press]:
    rows = message.reply_markup.inline_keyboard if message and message.reply_markup else ()
    presses = (Press.parse(str(button.callback_data)) for row in rows for button in row)
    return [press for press in presses if press and press.action in actions]


def sender_of(update: Update) -> User | Chat | None:
    """Anonymous admins and channels all share a user id or two, so the chat that they speak as stands for them."""
    message = update.message or update.edited_message
    return (message and message.sender_chat) or update.effective_user


def age_of(update: Update) -> float:
    """Seconds since a message was sent. A press has no date, and does not wait long."""
    return time.time() - update.message.date.timestamp() if update.message else 0


def is_now_a_member(update: Update, bot_id: int) -> bool | None:
    """Whether the bot was added to a group or removed from it. None if the update says neither."""
    if change := update.my_chat_member:
        was, is_now = (_is_in(each) for each in (change.old_chat_member, change.new_chat_member))
        return None if was == is_now else is_now
    if not (message := update.message):
        return None
    return message.group_chat_created or any(each.id == bot_id for each in message.new_chat_members) or None


def _is_in(member: ChatMember) -> bool:
    return member.status not in (ChatMember.LEFT, ChatMember.BANNED) and getattr(member, "is_member", True)


def seat_of(update: Update) -> Seat | None:
    """None for any update but a message, an edit or a press, in a private chat or a group, or a change of groups."""
    if change := update.my_chat_member:
        is_a_group = change.chat.type in (Chat.GROUP, Chat.SUPERGROUP)
        return Seat(change.chat.id, 0, change.from_user.id) if is_a_group else None
    message = update.callback_query.message if update.callback_query else update.message or update.edited_message
    sender = sender_of(update)
    if not message or not sender or message.chat.type == Chat.CHANNEL:
        return None
    # Reply chains have thread ids too.
    topic_id = message.message_thread_id if isinstance(message, Message) and message.is_topic_message else None
    return Seat(message.chat.id, topic_id or 0, sender.id)
