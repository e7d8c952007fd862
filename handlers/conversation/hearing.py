"""Collects what `meaning_of` decides from: what a message shows, and what the store knows."""

from dataclasses import replace

from telegram import Bot, Chat, Message, Update

from handlers.context import cards
from handlers.context.app import App
from handlers.context.reading import (
    button_on,
    buttons_on,
    draft_shown_by,
    is_from,
    is_link_alone,
    picture_shown_by,
    replied_to,
    words_of,
)
from handlers.context.visit import MessageVisit
from handlers.conversation.meaning import Known, Meaning, Said, meaning_of, number_in
from handlers.conversation.parts import attachment_of, material_in, material_of
from handlers.conversation.purposes import ForPrompt
from handlers.renders.sheets import sketches_in
from handlers.ui.buttons import Action
from handlers.ui.window import Window
from storage.records import Attachment, Kind, Opening, Seat, Turn, TurnState
from storage.seats import Standing


class Sequels:
    """Only the first piece of a long paste names the bot, and only one photo of an album has the caption."""

    def __init__(self) -> None:
        self.pastes = Window(20, 2)  # by seat
        self.albums = Window(1, 60)


async def understand(visit: MessageVisit) -> Meaning:
    """For a message that has passed screening."""
    app, seat = visit.app, visit.seat
    said = said_in(visit.message, app.messenger.bot)
    said = replace(said, words=replace(said.words, command=None))  # a command may pass its words on
    if not said.replies_to_draft and (page := await visit.picture_replied_to()):
        said = replace(said, replies_to_draft=page.draft_id, replies_to_picture=page.id, replies_to_material=None)
    is_erased = bool(said.replies_to_draft and not await app.store.drafts.get(seat.chat_id, said.replies_to_draft))
    question = None if is_erased else await question_answered_by(visit.message, app, seat)
    standing, running = await app.store.turns.at_seat(seat)
    if standing.asked:
        standing = replace(standing, asked=await cards.as_shown_now(app, seat.chat_id, standing.asked))
    failed = await _turn_replied_to(visit.answered, app, seat)
    known = Known(
        is_awaited=True,
        draft_is_erased=is_erased,
        question=question and await cards.as_shown_now(app, seat.chat_id, question),
        failed=failed if failed and failed.state == TurnState.FAILED else None,
        replies_to_waiting_photo=await _is_waiting(visit.quoted, app, standing.asked),
        sketches_in_view=await _sketches_in_view(visit, standing),
        standing=standing,
        is_fresh=standing.is_fresh,
        running=running,
    )
    return meaning_of(said, known)


def said_in(message: Message, bot: Bot) -> Said:
    replied, words = replied_to(message), words_of(message, bot.username)
    own = replied if is_from(replied, bot.id) else None
    carrier = material_in(message)
    is_shared = message.via_bot and message.via_bot.id == bot.id and not message.forward_origin
    material = carrier and material_of(carrier)
    return Said(
        words=words,
        is_private=message.chat.type == Chat.PRIVATE,
        attachment=attachment_of(message),
        album=message.media_group_id,
        is_text=bool(message.text or (words.text and not message.caption)),
        is_link=is_link_alone(message, words.text) and not message.caption,
        is_forwarded=bool(message.forward_origin),
        is_automatic=bool(message.is_automatic_forward or is_shared or _is_a_service_message(message)),
        replies_to_draft=draft_shown_by(own) if own else None,
        replies_to_picture=picture_shown_by(own),
        replies_to_sketches=len(buttons_on(own, Action.FINISH, Action.TAKE)),
        replies_to_material=None if material == Attachment.VOICE else material or None,
        replies_to_someone=bool((replied and not own) or message.external_reply),
    )


async def question_answered_by(message: Message, app: App, seat: Seat) -> Opening | None:
    replied = replied_to(message)
    if not replied or not is_from(replied, app.messenger.bot.id) or replied.text is None:
        return None
    if refine := button_on(replied, Action.REFINE, Action.BACK):  # on Ideas, its choice is the id of the card
        return Opening(parent_id=refine.id, card_id=refine.number) if refine.number else None
    if turn := await _turn_replied_to(replied, app, seat):
        return turn.opening if turn.opening.kind == Opening.kind else Opening()
    return await app.store.seats.question(seat, replied.message_id)


def _is_a_service_message(message: Message) -> bool:
    if message.text:
        return False
    from telegram.ext.filters import StatusUpdate  # which brings the library's whole framework with it

    return bool(StatusUpdate.ALL.check_update(Update(0, message)))


async def _turn_replied_to(notice: Message | None, app: App, seat: Seat) -> Turn | None:
    retry = button_on(notice, Action.RETRY)
    return await app.store.turns.get(seat.chat_id, retry.id) if retry else None


async def _sketches_in_view(visit: MessageVisit, standing: Standing) -> int:
    """Only a message that could name one is worth the queries."""
    if replied_to(visit.message) or not standing.draft_id or not number_in(visit.text):
        return 0
    renders = await visit.store.ledger.of_draft(standing.draft_id, with_sketches=True)
    if not renders or renders[-1].kind != Kind.SKETCH or await visit.store.turns.any_after(visit.seat, renders[-1].id):
        return 0
    return len(sketches_in([each for each in renders if each.purchase_id == renders[-1].purchase_id]))


async def _is_waiting(replied: Message | None, app: App, asked: Opening | None) -> bool:
    if not (asked and replied and replied.photo):
        return False
    return replied.photo[-1].file_id in await app.store.turns.sources_of(ForPrompt.of(asked).photos)
