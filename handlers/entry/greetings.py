"""What the bot says in a group without being asked: a greeting when it is added, and one hint for each member."""

import asyncio
from contextlib import suppress

from telegram import Update

from handlers.context.app import App
from handlers.context.rights import Barrier
from handlers.context.visit import MessageVisit, Visit
from handlers.entry.guard import Guard
from handlers.features.help import how_to_begin
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.text import paragraphs
from storage.facts import HINTED
from storage.records import Seat

UPGRADE_SECONDS = 0.5  # for the news of one to come
_GREETED, _GONE = "greeted:{chat}", "gone:{chat}"


async def come_or_go(visit: Visit, guard: Guard, *, is_added: bool) -> None:
    """Telegram tells of an arrival twice, in either order, and may tell of an upgrade to a supergroup as of one."""
    chats, facts, chat_id = visit.store.chats, visit.store.facts, visit.seat.chat_id
    if is_added and not visit.app.permissions.admits(visit.seat.of_the_chat):
        await asyncio.sleep(UPGRADE_SECONDS)
    greeted, gone = (each.format(chat=chats.first_id(chat_id)) for each in (_GREETED, _GONE))
    if not is_added:
        await facts.establish(gone)
        await facts.retract(greeted)
    elif (not chats[chat_id].former_id or await facts.get(gone) is not None) and await facts.claim(greeted, visit.id):
        await visit.choose_language()
        hello, more = _("Hello! I make illustrations."), _("/help shows the rest: covers, sets and picture books.")
        if visit.app.permissions.admits(visit.seat.of_the_chat):
            await visit.say(paragraphs(hello, how_to_begin(visit), more))
        else:
            await guard.turn_away(visit, Barrier.NO_ACCESS, hello)


async def hint_at_refining(app: App, seat: Seat, comment: Update) -> None:
    """For a plain reply to a picture, whose words are neither stored nor sent to a model."""
    assert comment.message
    visit = MessageVisit(app, 0, seat, comment, comment.message)
    fact = HINTED.format(chat=app.store.chats.first_id(visit.seat.chat_id), person=seat.person_id)
    if await app.store.facts.establish(fact):
        await visit.choose_language(visit.text)
        hint = _("I leave comments alone. To change a picture, press Refine under it, or Redo under its set.")
        with suppress(Undeliverable):
            await app.messenger.send(visit.address, Content(hint), rank=Rank.SPARE)
