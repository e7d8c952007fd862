"""What a person's next words mean. `next_step` decides it, with no I/O, from their state and their message."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import assert_never

from storage.records import Attachment, Opening, Seat, ToFollow, ToGoOn, ToRetouch, Turn, TurnState
from storage.store import Store
from studio.words import number_in, plain, says_try_again

ASSENT = {
    *("ok", "okay", "yes", "sure", "👍", "👌", "好", "好的", "好啊", "好吧", "行", "可以", "嗯", "确认", "確認"),
    *("はい", "いいね", "да", "ок", "хорошо", "sí", "si", "vale", "sim", "beleza", "بله", "آره", "باشه"),
}


@dataclass(frozen=True)
class AtDraft:
    draft_id: int | None = None  # none at first, and after a long silence


@dataclass(frozen=True)
class Working:
    turn: Turn  # which more words can still join


@dataclass(frozen=True)
class Asked:
    opening: Opening
    draft_id: int | None = None  # that is current meanwhile


@dataclass(frozen=True)
class Answered:
    opening: Opening


State = AtDraft | Working | Asked | Answered


@dataclass(frozen=True)
class ToFailure:
    turn: Turn  # whose notice still offers Retry


@dataclass(frozen=True)
class ToFile:
    attachment: Attachment
    is_waiting: bool = False  # it is one of the photos that the open question holds


@dataclass(frozen=True, kw_only=True)
class Message:
    text: str = ""
    attachment: Attachment | None = None
    album: str | None = None
    is_link: bool = False  # and nothing more
    is_an_article: bool = False  # a long text, several lines, or one with a link
    is_forwarded: bool = False
    says_approve: bool = False  # as the button does
    points_at_something: bool = False  # it only calls the bot, or calls it under someone's message
    replies_to: Opening | ToFailure | ToFile | None = None  # a card, a picture, a question or an answer is an opening
    sketches: int = 0  # how many the person is looking at


@dataclass(frozen=True)
class Begin:
    opening: Opening
    with_file: bool = False  # the one that the message replies to


@dataclass(frozen=True)
class Join:
    turn_id: int


@dataclass(frozen=True)
class PointToSketch:
    number: int


class Do(Enum):
    START_AFRESH = auto()
    OFFER_A_COVER = auto()
    POINT_TO_APPROVE = auto()  # the words only agree, and words never buy
    POINT_TO_RETRY = auto()  # words cannot mend that failure, such as an export's
    REFUSE = auto()  # there is nothing in it to work from


Step = Begin | Join | PointToSketch | Do


async def state_of(store: Store, seat: Seat) -> State:
    """A question waits however long the silence, but in a group only a reply answers it."""
    row, turn = await store.turns.at_seat(seat)
    asked = row.asked and await as_shown_now(store, seat.chat_id, row.asked)
    if asked and asked.is_question and seat.is_private:
        return Asked(asked, row.draft_id if row.is_fresh else None)
    if not row.is_fresh:
        return AtDraft()
    if turn:
        return Working(turn)
    return Answered(asked) if asked and not asked.is_question else AtDraft(row.draft_id)


async def as_shown_now(store: Store, chat_id: int, opening: Opening) -> Opening:
    """A card can change between a question about it and the answer."""
    card = await store.cards.get(chat_id, opening.card_id) if opening.card_id else None
    return replace(opening, parent_id=card.draft_id) if card else opening


def next_step(state: State, message: Message) -> Step:
    """The first match wins. A reply goes where it points, and anything else goes on from the state."""
    target = message.replies_to
    if isinstance(state, Working) and message.album and message.album in (each.album for each in state.turn.parts):
        return Join(state.turn.id)
    if _only_agrees(state, message):
        return Do.POINT_TO_APPROVE
    if message.sketches and not message.attachment and 0 < (number := number_in(message.text) or 0) <= message.sketches:
        return PointToSketch(number)
    if message.points_at_something and not isinstance(target, Opening | ToFailure):
        return Do.START_AFRESH
    if not message.text and not message.attachment:
        return Do.REFUSE
    match target:
        case ToFailure(turn) if turn.awaits_more and not turn.opening.aside:
            return Join(turn.id)
        case ToFailure(turn) if turn.opening.aside:  # such as Ideas, which takes no words
            beside = Opening(parent_id=turn.opening.parent_id, card_id=turn.opening.card_id)
            return _reply(state, beside) if beside.parent_id else Do.POINT_TO_RETRY
        case ToFailure(turn):
            return _reply(state, turn.opening) if turn.opening.is_for_a_prompt else Do.POINT_TO_RETRY
        case Opening():
            return _instead_of(target, state, message) or _reply(state, target)
        case ToFile(attachment, is_waiting=False):
            was_asked_for = isinstance(state, Asked) and attachment == Attachment.FILE and state.opening
            return Begin(was_asked_for or Opening(), with_file=True)
        case _:
            return _go_on(state, message)


def _reply(state: State, opening: Opening) -> Step:
    if isinstance(state, Working) and _adds_to(state.turn.opening, opening):
        return Join(state.turn.id)
    return Begin(opening)


def _instead_of(question: Opening, state: State, message: Message) -> Step | None:
    """A few words are no article."""
    brings_one = message.is_an_article or message.attachment == Attachment.FILE
    if question.wants_an_article and not brings_one and not (question.request.text and says_try_again(message.text)):
        return _go_on(AtDraft(state.draft_id if isinstance(state, Asked | AtDraft) else None), message)
    return None


def _go_on(state: State, message: Message) -> Step:
    is_about_a_draft = isinstance(state, Asked) and state.opening.is_for_a_prompt and state.opening.parent_id
    asks_for_it = isinstance(state, Asked) and not is_about_a_draft
    if not asks_for_it and (message.is_link or message.attachment == Attachment.FILE):
        return Do.OFFER_A_COVER
    is_photo, new_idea = message.attachment == Attachment.PHOTO, Begin(Opening())
    match state:
        case Asked(question):
            answer = new_idea if is_photo and not _photo_answers(message, question) else Begin(question)
            return _instead_of(question, state, message) or answer
        case Working(turn):
            return new_idea if is_photo and turn.state == TurnState.FAILED else Join(turn.id)
        case Answered(opening):
            return new_idea if is_photo else Begin(opening)
        case AtDraft(draft_id):
            return new_idea if is_photo else Begin(Opening(parent_id=draft_id))
        case _:
            assert_never(state)


def _photo_answers(message: Message, question: Opening) -> bool:
    """Only if it merely comes with a forwarded post, or has no words and can wait for those of the answer."""
    if message.text:
        return message.is_forwarded and not question.is_for_a_prompt
    adds_to_others = question.request.photos and not isinstance(question.aim, ToRetouch | ToFollow)
    return bool(adds_to_others) or not question.is_for_a_prompt


def _adds_to(running: Opening, reply: Opening) -> bool:
    is_same_draft = running.is_for_a_prompt and reply.parent_id and running.parent_id == reply.parent_id
    is_another_picture = isinstance(reply.aim, ToGoOn) and reply.aim.picture_id and reply.aim != running.aim
    return running == reply or bool(is_same_draft and reply.only_goes_on and not is_another_picture)


def _only_agrees(state: State, message: Message) -> bool:
    target = message.replies_to
    if message.attachment or isinstance(target, ToFailure):
        return False
    follows = target if isinstance(target, Opening) else state.opening if isinstance(state, Asked | Answered) else None
    is_about_a_card = not follows or (follows.is_for_a_prompt and follows.is_question)
    return message.says_approve or (is_about_a_card and plain(message.text) in ASSENT)
