"""Decides, before anything is stored, whether an update is for the bot. A group's own talk never gets past here."""

from telegram import Message, Update
from telegram.ext.filters import StatusUpdate

from handlers.context.app import App
from handlers.context.reading import draft_shown_by, replied_to, words_of
from handlers.conversation.gathering import SPLIT_LENGTH
from handlers.conversation.parts import attachment_of
from handlers.routes import COMMANDS
from storage.records import Seat


async def is_for_the_bot(app: App, seat: Seat, update: Update) -> bool:
    if not (message := update.message):
        return update.callback_query is not None
    if await _follow_migration(app, message) or message.is_automatic_forward or StatusUpdate.ALL.check_update(update):
        return False
    words = words_of(message, app.username)
    if words.is_for_another_bot:
        return False
    if message.chat.type == message.chat.PRIVATE:
        return True
    if words.command:
        is_ours = words.command in COMMANDS or words.names_the_bot
    elif message.text or attachment_of(message):
        is_ours = words.names_the_bot or seat in app.pastes or await _answers_the_bot(app, seat, message)
    else:
        return False
    if is_ours and len(words.text) > SPLIT_LENGTH:  # only the first piece of a long paste names the bot
        app.pastes.admits(seat)
    if album := message.media_group_id:  # only one photo of an album carries the caption
        if is_ours:
            app.albums.admits(album)
        return album in app.albums
    return is_ours


async def _follow_migration(app: App, message: Message) -> bool:
    """Done here, not in a lane, so that no later message can overtake it."""
    old_id, new_id = message.migrate_from_chat_id or message.chat_id, message.migrate_to_chat_id or message.chat_id
    if old_id != new_id:
        await app.store.chats.move(old_id, new_id)
    return old_id != new_id


async def _answers_the_bot(app: App, seat: Seat, message: Message) -> bool:
    """A reply to a card or a question is a request. A reply to a picture is a comment."""
    replied = replied_to(message)
    if not replied or not replied.from_user or replied.from_user.id != app.messenger.bot.id:
        return False
    if draft_shown_by(replied):
        return replied.text is not None
    return await app.store.seats.question(seat, replied.message_id) is not None
