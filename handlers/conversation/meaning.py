"""Reads a Telegram message as the studio's plain one, for `studio.conversation` to say what it means."""

from dataclasses import replace

from telegram import Message

from handlers.context.app import App
from handlers.context.reading import (
    button_on,
    buttons_on,
    hidden_link,
    is_from,
    is_link_alone,
    picture_shown_by,
    replied_to,
    set_closed_by,
)
from handlers.context.visit import MessageVisit
from handlers.conversation.parts import attachment_of, material_in, material_of
from handlers.ui.buttons import Action
from handlers.ui.catalogue import N_, in_every_language
from storage.records import Attachment, Opening, Part, Seat, ToGoOn, Turn, TurnState
from storage.renders import Sketches
from studio import buying, conversation, sets
from studio.articles import REMARK_LENGTH, is_an_article
from studio.conversation import Asked, AtDraft, State, Step, ToFailure, ToFile, as_shown_now
from studio.words import number_in, plain


async def next_step(visit: MessageVisit) -> Step:
    message, attachment = visit.message, attachment_of(visit.message)
    state = await conversation.state_of(visit.store, visit.seat)
    is_under_someones = visit.quoted or message.external_reply
    typed = Part(visit.id, visit.text, link=hidden_link(message))
    said = conversation.Message(
        text=visit.text if attachment or not message.caption or message.forward_origin else "",  # not a video's caption
        attachment=attachment,
        album=message.media_group_id,
        is_link=is_link_alone(message, visit.text) and not message.caption,
        is_an_article="\n" in visit.text or is_an_article([typed], REMARK_LENGTH),
        is_forwarded=bool(message.forward_origin),
        says_approve=plain(visit.text) in in_every_language(N_("approve")),
        points_at_something=visit.words.names_the_bot and bool(is_under_someones or not (visit.text or attachment)),
        replies_to=await _target_of(visit, state),
        sketches=await _sketches_in_view(visit, state),
    )
    return conversation.next_step(state, said)


async def question_answered_by(message: Message, app: App, seat: Seat) -> Opening | Turn | None:
    """What the bot's question or answer that this replies to was about, or the turn whose failure it told of."""
    replied = replied_to(message)
    if not replied or not is_from(replied, app.messenger.bot.id) or replied.text is None:
        return None
    if (set_id := set_closed_by(replied)) and (plan := await app.store.drafts.get(seat.chat_id, set_id)):
        return Opening(parent_id=(await sets.present(app.studio, plan)).draft.id)
    if refine := button_on(replied, Action.REFINE, Action.BACK):  # on Ideas, its choice is the id of the card
        return Opening(parent_id=refine.id, card_id=refine.number) if refine.number else None
    if (retry := button_on(replied, Action.RETRY)) and (turn := await app.store.turns.get(seat.chat_id, retry.id)):
        return turn
    return await app.store.seats.question(seat, replied.message_id)


async def _target_of(visit: MessageVisit, state: State) -> Opening | ToFailure | ToFile | None:
    store, chat_id = visit.store, visit.seat.chat_id
    draft_id, picture_id = visit.answered_draft_id, picture_shown_by(visit.answered)
    if not draft_id and (page := await visit.picture_replied_to()):
        draft_id, picture_id = page.draft_id, page.id
    if draft_id and not await store.drafts.get(chat_id, draft_id):  # it was erased
        return None
    match await question_answered_by(visit.message, visit.app, visit.seat):
        case Opening() as question:
            return await as_shown_now(store, chat_id, question)
        case Turn() as turn:
            opening = await as_shown_now(store, chat_id, replace(turn.opening, author_id=None))
            if turn.person_id != visit.seat.person_id:  # of which they take only the card
                return Opening(parent_id=opening.parent_id, card_id=opening.card_id)
            if turn.state == TurnState.FAILED:
                return ToFailure(replace(turn, opening=opening))
            return opening if opening.is_for_a_prompt else Opening()
        case None:
            return Opening(parent_id=draft_id, aim=ToGoOn(picture_id)) if draft_id else await _file_under(visit, state)


async def _file_under(visit: MessageVisit, state: State) -> ToFile | None:
    carrier = material_in(visit.message)
    if not carrier or (attachment := material_of(carrier)) not in (Attachment.PHOTO, Attachment.FILE):
        return None
    if not (isinstance(state, Asked) and visit.quoted and visit.quoted.photo):
        return ToFile(attachment)
    waiting = await visit.store.turns.sources_of(state.opening.request.photos)
    return ToFile(attachment, is_waiting=visit.quoted.photo[-1].file_id in waiting)


async def _sketches_in_view(visit: MessageVisit, state: State) -> int:
    """On the sheet that it replies to, or on one that is the last thing that the person asked for."""
    if replied_to(visit.message):
        return len(buttons_on(visit.answered, Action.FINISH, Action.TAKE))
    if not isinstance(state, AtDraft) or not state.draft_id or not number_in(visit.text):  # spares most the queries
        return 0
    renders = await visit.store.renders.of_draft(state.draft_id)
    if not renders or not isinstance(renders[-1].kind, Sketches):
        return 0
    sheet = [each for each in renders if each.purchase_id == renders[-1].purchase_id]
    return 0 if await visit.store.turns.any_after(visit.seat, renders[-1].id) else len(buying.sketches_among(sheet))
