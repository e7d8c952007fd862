"""What a button takes up from the talk around it: the article that it is about, and each wish and photo beside that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from storage.records import IDS_PER_SECOND, IDS_PER_UPDATE, Attachment, Part, Request, Seat, Turn, TurnState
from studio import articles, drafting
from studio.core import Studio
from studio.talk import answer_of

JUST_BEFORE_SECONDS = 120  # the time to say what a file is for, and then to find it
AT_ONCE_SECONDS = 10
NEARBY_TURNS = 20


@dataclass(frozen=True)
class TakenUp:
    request: Request
    unanswered: Sequence[int] = ()  # turns whose words it holds, and which need no answer of their own any more
    parts: Sequence[Part] = ()
    draft_id: int | None = None  # that the words may be about


async def offer_in(studio: Studio, offering: Turn, presser: Seat, press_id: int) -> TakenUp:
    """For Cover and Illustrate under that turn's answer."""
    turn = await _with_the_article(studio, offering)
    nearest = partial(studio.store.turns.nearest, {turn.seat, presser}, turn.id, at_most=NEARBY_TURNS)
    just_before = await nearest(turn.id - JUST_BEFORE_SECONDS * IDS_PER_SECOND)
    about = offered.draft_id if (offered := answer_of(turn)) else None

    def is_beside_it(before: Turn) -> bool:
        was_unanswered = before.id > max(about or 0, turn.id - AT_ONCE_SECONDS * IDS_PER_SECOND)
        return before.may_talk and _is_a_wish(before) and bool(answer_of(before) or was_unanswered)

    earlier = [*takewhile(is_beside_it, just_before)][::-1]
    request, draft_id = Request(), None
    if turn.opening.parent_id:
        parent = await studio.draft(turn.chat_id, turn.opening.parent_id)
        request = Request(style=parent.request.style, ratio=parent.request.ratio)
        if _is_a_wish(turn) and not (offered and offered.is_new):  # as in "a book about him"
            lasting = await drafting.matching_request(studio, parent, None)
            request, draft_id = replace(lasting, article_id=None), parent.id
    parts, _photos = copies_of(turn.parts[turn.failed_parts :], press_id)
    later = _wishes_among(await nearest(press_id), turn.id, press_id, about)
    for each in (*earlier, turn, *later):
        request = request.then(replace(_asked_in(each), wishes=()) if each is turn else _asked_in(each))
    return TakenUp(request, _unanswered(later, presser), parts, draft_id)


async def said_since(
    studio: Studio, presser: Seat, since: int, press_id: int, *, about: int | None = None, if_unanswered: bool = False
) -> TakenUp:
    """The wishes that a person sent between a message of the bot's and their press on it."""
    later = _wishes_among(
        await studio.store.turns.nearest({presser}, since, press_id, NEARBY_TURNS), since, press_id, about
    )
    request = Request()
    for each in (each for each in later if not (if_unanswered and each.outcome)):
        request = request.then(_asked_in(each))
    return TakenUp(request, _unanswered(later, presser))


def copies_of(parts: Sequence[Part], first_id: int) -> tuple[list[Part], tuple[int, ...]]:
    """For another turn. The photos that are stored already are given apart, so that they are stored only once."""
    stored = tuple(each.id for each in parts if each.attachment == Attachment.PHOTO and each.content is not None)
    left = [replace(each, attachment=None, source=None) if each.id in stored else each for each in parts]
    if len(left) > IDS_PER_UPDATE:
        left = [Part(0, Request.of(left).text, link=next(filter(None, (each.link for each in left)), None))]
    return [replace(each, id=key, album=None) for key, each in enumerate(left, first_id)], stored


async def _with_the_article(studio: Studio, turn: Turn) -> Turn:
    """An offer that was repeated after a "yes" is still about what came before."""
    while turn.opening.answer_id and _is_a_wish(turn):
        earlier = await studio.store.turns.get(turn.chat_id, turn.opening.answer_id)
        if not earlier or not (answer := answer_of(earlier)) or not answer.offers_an_article:
            break
        turn = earlier
    return turn


def _wishes_among(later: Sequence[Turn], after: int, press_id: int, about: int | None) -> list[Turn]:
    """Plain talk, up to where the person turned to another article, or to a picture other than the draft `about`."""
    wishes = list[Turn]()
    for turn in (each for each in later if each.may_talk or each.opening.is_for_a_prompt):
        own, taken = Request.of(turn.parts), [each.id for each in wishes]
        made_a_card = turn.state not in (TurnState.OPEN, TurnState.FAILED) and not turn.outcome and own.text
        is_a_fresh_photo = own.photos and press_id - turn.id < JUST_BEFORE_SECONDS * IDS_PER_SECOND
        is_elsewhere = turn.opening.parent_id not in (None, about, *taken) or (made_a_card and not is_a_fresh_photo)
        answers_the_talk = turn.opening.answer_id in (after, *taken)
        if not turn.may_talk or not _is_a_wish(turn) or (is_elsewhere and not answers_the_talk):
            break
        wishes.append(turn)
    return wishes


def _is_a_wish(turn: Turn) -> bool:
    return not articles.is_an_article(turn.parts, articles.REMARK_LENGTH)


def _asked_in(turn: Turn) -> Request:
    own, answer = Request.of(turn.parts), answer_of(turn)
    stored = copies_of(turn.parts, 0)[1]
    look = Request(style=turn.opening.style or "", ratio=turn.opening.ratio or "")
    if answer:
        look = look.then(Request(style=answer.style, ratio=answer.ratio))
    return replace(look, wishes=(own.text,) if own.text else (), photos=turn.opening.request.photos + stored)


def _unanswered(turns: Sequence[Turn], presser: Seat) -> list[int]:
    """One whose file is still being fetched is left to go on."""
    is_read = [each for each in turns if all(not part.attachment or part.content is not None for part in each.parts)]
    return [each.id for each in is_read if each.state == TurnState.OPEN and each.seat == presser]
