"""Decides, before anything is stored, whether an update is for the bot. A group's own talk never gets past here."""

from dataclasses import replace

from telegram import Message, Update

from handlers.context.app import App
from handlers.conversation.gathering import SPLIT_LENGTH
from handlers.conversation.hearing import Sequels, question_answered_by, said_in
from handlers.conversation.meaning import Known, NotForTheBot, meaning_of
from handlers.entry import guard
from handlers.routes import COMMANDS
from storage.records import Seat


async def is_for_the_bot(app: App, seat: Seat, update: Update) -> bool:
    is_wanted = await _is_wanted(app, seat, update)
    if is_wanted or app.store.access.decisions.get(seat.person_id) is False:
        _note_member(app, seat)
    return is_wanted


def _note_member(app: App, seat: Seat) -> None:
    """For `spending.require_a_person`."""
    access = app.store.access
    is_new = not seat.is_private and seat.person_id > 0 and seat.person_id not in access.members.get(seat.chat_id, ())
    if is_new and guard.admits(app, replace(seat, person_id=seat.chat_id)):
        app.tasks.spawn(access.note_member(seat.chat_id, seat.person_id))


async def _is_wanted(app: App, seat: Seat, update: Update) -> bool:
    if not (message := update.message):
        return update.callback_query is not None
    if await _follow_migration(app, message):
        return False
    bot, sequels, album = app.messenger.bot, app.state(Sequels), message.media_group_id
    said = said_in(message, bot)
    may_be_talk = not (said.is_private or said.replies_to_draft)  # intake waits on this, so it reads only then
    known = Known(
        commands=COMMANDS,
        is_awaited=seat in sequels.pastes or album in sequels.albums,
        question=await question_answered_by(message, app, seat) if may_be_talk else None,
    )
    if isinstance(meaning_of(said, known), NotForTheBot):
        return False
    if len(said.words.text) > SPLIT_LENGTH:
        sequels.pastes.admits(seat)
    if album:
        sequels.albums.admits(album)
    return True


async def _follow_migration(app: App, message: Message) -> bool:
    """Done here, not in a lane, so that no later message can overtake it."""
    old_id, new_id = message.migrate_from_chat_id or message.chat_id, message.migrate_to_chat_id or message.chat_id
    if old_id != new_id:
        await app.store.chats.move(old_id, new_id)
    return old_id != new_id
