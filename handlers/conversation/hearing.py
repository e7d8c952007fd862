"""Collects what `meaning_of` decides from: what a message shows, and what the store knows."""

from dataclasses import replace

from telegram import Bot, Chat, Message, Update
from telegram.ext.filters import StatusUpdate

from handlers.context.reading import draft_shown_by, is_from, replied_to, words_of
from handlers.context.visit import MessageVisit
from handlers.conversation.meaning import Known, Meaning, Said, meaning_of
from handlers.conversation.parts import attachment_of
from handlers.ui.window import Window
from storage.records import Opening, Seat
from storage.store import Store


class Sequels:
    """Only the first piece of a long paste names the bot, and only one photo of an album has the caption."""

    def __init__(self) -> None:
        self.pastes = Window(20, 2)  # by seat
        self.albums = Window(1, 60)


async def understand(visit: MessageVisit) -> Meaning:
    """For a message that has passed screening."""
    store, bot = visit.store, visit.app.messenger.bot
    said = said_in(visit.message, bot)
    said = replace(said, words=replace(said.words, command=None))  # a command may pass its words on
    draft = said.replies_to_draft and await store.drafts.get(visit.seat.chat_id, said.replies_to_draft)
    question = None if draft else await question_answered_by(visit.message, bot, store, visit.seat)
    standing, running = await store.turns.at_seat(visit.seat)
    known = Known(
        is_awaited=True,
        draft_is_erased=not draft,
        question=question,
        standing=standing,
        is_fresh=standing.is_fresh,
        running=running,
    )
    return meaning_of(said, known)


def said_in(message: Message, bot: Bot) -> Said:
    replied = replied_to(message)
    own = replied if is_from(replied, bot.id) else None
    return Said(
        words=words_of(message, bot.username),
        is_private=message.chat.type == Chat.PRIVATE,
        attachment=attachment_of(message),
        is_text=bool(message.text),
        is_forwarded=bool(message.forward_origin),
        is_automatic=bool(message.is_automatic_forward or StatusUpdate.ALL.check_update(Update(0, message))),
        replies_to_draft=draft_shown_by(own) if own else None,
        replies_to_picture=bool(own and own.text is None),
        replies_to_someone=bool(replied and not own),
    )


async def question_answered_by(message: Message, bot: Bot, store: Store, seat: Seat) -> Opening | None:
    replied = replied_to(message)
    return await store.seats.question(seat, replied.message_id) if replied and is_from(replied, bot.id) else None
