"""An edit of one's latest request, while its card is unapproved, gives a new card. Any other edit does nothing."""

from dataclasses import replace

from handlers.context.reading import words_of
from handlers.context.visit import MessageVisit
from handlers.conversation import turns
from handlers.conversation.parts import part_of
from storage.records import Attachment, Opening, Request, Turn
from studio import buying, conversation, offers
from studio.conversation import Working


async def take_edit(visit: MessageVisit) -> None:
    if not (latest := await _latest_request(visit)):
        return
    turn, opening = latest
    if not (edited := next((each for each in turn.parts if each.message_id == visit.message.message_id), None)):
        return
    quoted = words_of(visit.quoted, visit.app.usernames).text if visit.quoted else ""
    now = part_of(visit, with_quoted=bool(quoted) and edited.text.startswith(quoted))
    has_its_own_words = edited.text or edited.attachment  # and not a command such as /use, which has read them
    if now.text == edited.text or not has_its_own_words or not (now.text or edited.attachment):
        return
    manuscript = edited.manuscript if edited.attachment == Attachment.FILE else now.manuscript
    changed = replace(edited, text=now.text, link=now.link, manuscript=manuscript)
    reworded = [changed if each is edited else each for each in turn.parts]
    parts, photos = offers.copies_of(reworded, visit.id)
    opening = replace(opening, request=opening.request.then(Request(photos=photos)))
    await turns.begin(visit, opening, parts, may_talk=turn.may_talk)
    await turns.cancel(visit, only=[turn.id])


async def _latest_request(visit: MessageVisit) -> tuple[Turn, Opening] | None:
    """Its turn, and what to begin it again with, which has any shape or style that was picked on its card."""
    store, seat = visit.store, visit.seat
    if isinstance(state := await conversation.state_of(store, seat), Working):
        return state.turn, state.turn.opening
    current_id = (await store.seats.get(seat)).draft_id
    line = await store.drafts.line(current_id) if current_id else []
    for place in reversed(range(len(line))):  # past what buttons have changed since
        if (turn := await store.turns.get(seat.chat_id, line[place].id)) and Request.of(turn.parts).text:
            break
    else:
        return None
    later = [each.opening for each in await store.turns.nearest(seat, turn.id, visit.id) if each.seat == seat]
    if turn.seat != seat or not all(each.is_for_a_prompt or each.aside for each in later):
        return None
    since = line[place:]
    for each in since:
        if await buying.is_approved(visit.studio, await visit.studio.draft(seat.chat_id, each.id)):
            return None
    style = since[-1].style if since[-1].style != since[0].style else turn.opening.style
    ratio = since[-1].ratio if since[-1].ratio != since[0].ratio else turn.opening.ratio
    return turn, replace(turn.opening, style=style, ratio=ratio)
